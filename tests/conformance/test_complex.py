"""cuComplex.h, in both precisions."""

import math
import operator

import pytest
from conformance.math_exact import limits, representable
from conformance.tabulate_kernels import Table, call, combinations


def on_pairs(function):
    def expect(*pairs):
        result = function(*(complex(*pair) for pair in pairs))
        return result.real, result.imag

    return expect


def precision_cases(real, suffix, name):
    pair = real + "2"
    bits, _, largest = limits(real)
    # Products of these are exact, so it does not matter whether a GPU fuses them.
    parts = [0.0, 1.0, -2.5, 3.0, 0.125]
    numbers = combinations(parts, parts)
    huge, tiny = representable([largest / 64, 1024 / largest], real)
    extremes = [
        (huge, -huge),
        (tiny, tiny),
        (huge, tiny),
        (math.inf, 1.0),
        (-0.0, 0.0),
        (math.nan, 1.0),
    ]
    singles, doubles = combinations(numbers + extremes), combinations(numbers, numbers)

    yield call(f"make_{name}", pair, [real] * 2, lambda a, b: (a, b), numbers + extremes)
    yield call(f"cuCreal{suffix}", real, [pair], lambda a: a[0], singles)
    yield call(f"cuCimag{suffix}", real, [pair], lambda a: a[1], singles)
    yield call(f"cuConj{suffix}", pair, [pair], on_pairs(complex.conjugate), singles)
    yield call(f"cuCabs{suffix}", real, [pair], lambda a: math.hypot(*a), singles, ulps=3)
    for operation in ("add", "sub", "mul"):
        expect = on_pairs(getattr(operator, operation))
        yield call(f"cuC{operation}{suffix}", pair, [pair] * 2, expect, doubles, ulps=0)
    triples = combinations(numbers, numbers, numbers)
    yield call(
        f"cuCfma{suffix}", pair, [pair] * 3, on_pairs(lambda a, b, c: a * b + c), triples, ulps=0
    )

    def quotient(a, b):
        return on_pairs(operator.truediv)(a, b) if any(b) else (math.nan, math.nan)

    rows = [*doubles, ((huge, huge), (huge, -huge)), ((tiny, 0.0), (tiny, tiny))]
    yield call(
        f"cuCdiv{suffix}", pair, [pair] * 2, quotient, rows, ulps=8, absolute=2.0 ** (5 - bits)
    )


TABLE = Table(
    [
        *precision_cases("float", "f", "cuFloatComplex"),
        *precision_cases("double", "", "cuDoubleComplex"),
        call("make_cuComplex", "float2", ["float"] * 2, lambda a, b: (a, b), [(1.5, -0.0)]),
        call("cuComplexFloatToDouble", "double2", ["float2"], tuple, [((1.5, -0.0),)]),
        call("cuComplexDoubleToFloat", "float2", ["double2"], tuple, [((0.1, -1e300),)]),
    ],
    "#include <cuComplex.h>\n",
)


@pytest.mark.parametrize("index", TABLE.indices)
def test_complex(backend, index):
    TABLE.check(index, backend)
