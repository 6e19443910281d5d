"""Evaluates many C++ expressions in one kernel, and compares each with what Python expects."""

import dataclasses
import functools
import itertools
import math
import random
from collections.abc import Callable, Sequence

import ml_dtypes
import numpy as np
import pytest

import ctypes_bridge as cb

# The dtype of each C++ type, and how many of them it holds.
TYPES = {
    "bool": (np.bool_, 1),
    "signed char": (np.int8, 1),
    "unsigned char": (np.uint8, 1),
    "short": (np.int16, 1),
    "unsigned short": (np.uint16, 1),
    "int": (np.int32, 1),
    "unsigned": (np.uint32, 1),
    "long": (np.dtype("l").type, 1),
    "unsigned long": (np.dtype("L").type, 1),
    "long long": (np.int64, 1),
    "unsigned long long": (np.uint64, 1),
    "float": (np.float32, 1),
    "double": (np.float64, 1),
    "half": (np.float16, 1),
    "nv_bfloat16": (ml_dtypes.bfloat16, 1),
    "half2": (np.float16, 2),
    "nv_bfloat162": (ml_dtypes.bfloat16, 2),
    "float2": (np.float32, 2),
    "double2": (np.float64, 2),
    "short2": (np.int16, 2),
    "ushort2": (np.uint16, 2),
    "char4": (np.int8, 4),
    "uchar4": (np.uint8, 4),
}
REALS = (np.float32, np.float64, np.float16, ml_dtypes.bfloat16)
OPERANDS = "abcd"
SLOT = 16

KERNEL = """
#include <string.h>

template <class Found, class Wanted> struct Same { static constexpr bool value = false; };
template <class Type> struct Same<Type, Type> { static constexpr bool value = true; };

template <class Type> __device__ Type load(const unsigned char* slot) {
  Type value;
  memcpy((void*)&value, slot, sizeof value);
  return value;
}

template <class Wanted, class Found> __device__ void store(unsigned char* slot, Found value) {
  static_assert(Same<Found, Wanted>::value, "the expression has another type");
  // CUDA 13.0 garbles the low byte of a half that memcpy stores byte by byte.
  *reinterpret_cast<Found*>(slot) = value;
}

__global__ void tabulate(int which, const unsigned char* rows, unsigned char* results, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned char* row = rows + i * %d;
  unsigned char* result = results + i * %d;
  switch (which) {
%s
  }
}
"""


@dataclasses.dataclass(frozen=True)
class Case:
    """An expression in a, b, c and d. With no tolerance, even the sign of zero must match."""

    expression: str
    result: str
    operands: Sequence[str]
    expect: Callable
    rows: Sequence[tuple]
    ulps: float | None = None
    absolute: float = 0.0
    setup: str = ""

    def __str__(self):
        return f"{self.setup} {self.expression} of {', '.join(self.operands)}".strip()

    def statement(self):
        loads = [
            f"{kind} {OPERANDS[i]} = load<{kind}>(row + {i * SLOT});"
            for i, kind in enumerate(self.operands)
        ]
        return f"{' '.join(loads)} {self.setup} store<{self.result}>(result, {self.expression});"


def call(function, result, operands, expect, rows, **tolerance):
    """The case of one function applied to the operands in order."""
    expression = f"{function}({', '.join(OPERANDS[: len(operands)])})"
    return Case(expression, result, operands, expect, rows, **tolerance)


def combinations(*columns, limit=900):
    """Every way to take one value of each column, or a repeatable sample if those are many."""
    if math.prod(map(len, columns)) <= limit:
        return list(itertools.product(*columns))
    choose = random.Random(0).choice
    return [tuple(map(choose, columns)) for _ in range(limit)]


class Table:
    """Cases that share one library, since building takes far longer than running."""

    def __init__(self, cases, preamble=""):
        self.cases = list(cases)
        arms = [f"case {i}: {{ {case.statement()} break; }}" for i, case in enumerate(self.cases)]
        self.source = preamble + KERNEL % (len(OPERANDS) * SLOT, SLOT, "\n".join(arms))
        self.indices = [pytest.param(i, id=str(case)) for i, case in enumerate(self.cases)]

    def check(self, index, backend):
        case = self.cases[index]
        count = len(case.rows)
        rows = np.zeros((count, len(OPERANDS), SLOT), np.uint8)
        for i, kind in enumerate(case.operands):
            column = np.array([row[i] for row in case.rows], TYPES[kind][0])
            column = column.reshape(count, -1).view(np.uint8)
            rows[:, i, : column.shape[1]] = column
        results = np.full((count, SLOT), 0x5A, np.uint8)
        library(self.source, backend).tabulate(index, rows, results, count, threads=count)

        dtype, lanes = TYPES[case.result]
        found = results.view(dtype)[:, :lanes]
        with np.errstate(all="ignore"):
            wanted = np.array([case.expect(*row) for row in case.rows], dtype).reshape(count, lanes)
            wrong = np.flatnonzero(~_agree(found, wanted, case).all(axis=1))
        lines = [
            f"{case.rows[i]} gave {found[i].tolist()}, not {wanted[i].tolist()}" for i in wrong
        ]
        assert not lines, f"{case}: {len(lines)} of {count} are wrong\n" + "\n".join(lines[:8])


@functools.cache
def library(source, backend):
    return cb.compile(source=source, backend=backend, checked=False)


def _agree(found, wanted, case):
    if found.dtype.type not in REALS:
        return found == wanted
    limits = ml_dtypes.finfo(found.dtype)
    found, wanted = found.astype(float), wanted.astype(float)
    same = (found == wanted) | (np.isnan(found) & np.isnan(wanted))
    if case.ulps is None and not case.absolute:
        return same & (np.isnan(wanted) | (np.signbit(found) == np.signbit(wanted)))
    exponent = np.frexp(np.maximum(abs(wanted), float(limits.smallest_normal)))[1]
    allowed = (case.ulps or 0) * np.ldexp(1.0, exponent - 1 - limits.nmant) + case.absolute
    return same | (np.isfinite(wanted) & (abs(found - wanted) <= allowed))
