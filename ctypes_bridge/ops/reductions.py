"""Reductions. Each returns a device array without waiting, and `float()` or `item()` reads it."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..abi.dtypes import DType
from ..errors import ArgumentError
from ..runtime.array import DeviceArray, new_array
from ..runtime.backend import Backend
from ..runtime.host_arrays import Shape
from .arithmetic import common_dtype
from .assignment import convert
from .job import Job
from .kernels import kernel, supported
from .reducing import Plan, cut_at

Axis = int | tuple[int, ...] | None


@dataclass(frozen=True, eq=False)
class _Kind:
    name: str
    family: str
    stem: str
    option: int = 0


_SUM, _MEAN, _DOT, _NORM = (_Kind(name, "sums", name) for name in ("sum", "mean", "dot", "norm"))
_VAR = _Kind("var", "variance", "var")
_MAX, _MIN, _ARGMAX, _ARGMIN = (
    _Kind(name, "extremes", "extreme", option)
    for option, name in enumerate(["max", "min", "argmax", "argmin"])
)


def sum(
    x: Any, axis: Axis = None, *, out: Any = None, keepdims: bool = False, stream: object = None
) -> Any:
    """The sum. That of int32 is int64, and that of uint8 is uint64."""
    return _reduce(_SUM, x, axis, out, keepdims, stream)


def mean(
    x: Any, axis: Axis = None, *, out: Any = None, keepdims: bool = False, stream: object = None
) -> Any:
    """The mean. That of integers is float64."""
    return _reduce(_MEAN, x, axis, out, keepdims, stream)


def min(
    x: Any, axis: Axis = None, *, out: Any = None, keepdims: bool = False, stream: object = None
) -> Any:
    """The least value, or NaN if there is one."""
    return _reduce(_MIN, x, axis, out, keepdims, stream)


def max(
    x: Any, axis: Axis = None, *, out: Any = None, keepdims: bool = False, stream: object = None
) -> Any:
    """The greatest value, or NaN if there is one."""
    return _reduce(_MAX, x, axis, out, keepdims, stream)


def argmin(
    x: Any, axis: Axis = None, *, out: Any = None, keepdims: bool = False, stream: object = None
) -> Any:
    """Where the least value, or a NaN, first stands."""
    return _reduce(_ARGMIN, x, axis, out, keepdims, stream)


def argmax(
    x: Any, axis: Axis = None, *, out: Any = None, keepdims: bool = False, stream: object = None
) -> Any:
    """Where the greatest value, or a NaN, first stands."""
    return _reduce(_ARGMAX, x, axis, out, keepdims, stream)


def var(
    x: Any,
    axis: Axis = None,
    *,
    out: Any = None,
    ddof: int = 0,
    keepdims: bool = False,
    stream: object = None,
) -> Any:
    """The sum of squared distances from the mean, over the count less `ddof`."""
    if not isinstance(ddof, (int, np.integer)) or not 0 <= ddof < 2**31:
        raise ArgumentError(f"var() needs an integer that is 0 or more as ddof, got {ddof!r}.")
    return _reduce(_VAR, x, axis, out, keepdims, stream, int(ddof))


def norm(x: Any, *, out: Any = None, stream: object = None) -> Any:
    """The square root of the sum of all squares."""
    return _reduce(_NORM, x, None, out, False, stream)


def dot(a: Any, b: Any, out: Any = None, *, stream: object = None) -> Any:
    """The sum of the products of two vectors."""
    job = Job("dot", [a, b, out], stream)
    a, b = job.input(a), job.input(b)
    if a.ndim != 1 or a.shape != b.shape:
        raise job.error(
            f"needs two vectors of one length, got {a.shape} and {b.shape}. It has no matrix "
            "product. For the sum of all products, pass reshape(-1) of each"
        )
    dtype = common_dtype(job, a, b)
    a, b = (x if x.dtype == dtype else convert(job, x, job.new(x.shape, dtype)) for x in (a, b))
    return _plan(_DOT, job.backend, dtype, a.shape, None, False).carry_out(job, (a, b), 0, out)


def _reduce(
    kind: _Kind, x: Any, axis: Any, out: Any, keepdims: bool, stream: object, ddof: int = 0
) -> Any:
    is_plain = axis is None or type(axis) is int
    if (
        type(x) is DeviceArray
        and out is None
        and stream is None
        and is_plain
        and (x._block.home or x._block.is_on_default_stream(x._block.context))
    ):
        # This is the hot path. It costs less than the launch.
        context = x._block.context
        plan = _plan(kind, context.backend, x._dtype, x._shape, axis, bool(keepdims))
        out = new_array(context, plan.form)
        plan.run(context, (x,), kind.option + ddof, out)
        return out
    job = Job(kind.name, [x, out], stream)
    x = job.input(x)
    make = _plan if is_plain else _plan.__wrapped__
    plan = make(kind, job.backend, x.dtype, x.shape, axis, bool(keepdims))
    return plan.carry_out(job, (x,), kind.option + ddof, out)


@functools.lru_cache(maxsize=1024)
def _plan(
    kind: _Kind, backend: Backend, dtype: DType, shape: Shape, axis: Any, keepdims: bool
) -> Plan:
    supported(kind.name, dtype)
    cut, result = cut_at(kind.name, shape, axis, keepdims), None
    if kind.family == "extremes":
        if cut.length == 0:
            raise ArgumentError(f"{kind.name}() of no elements has no answer. Check x.size first.")
        result = np.dtype(np.int64) if kind in (_ARGMAX, _ARGMIN) else dtype
    return Plan(
        lambda last: kernel(kind.family, f"{kind.stem}_{{}}_{last}", backend, dtype),
        cut,
        dtype.itemsize,
        result,
    )
