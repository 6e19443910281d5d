"""`pycuda.gpuarray`: the functions that make, combine and reduce GPUArrays."""

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import ops
from ..abi.dtypes import DType
from ..errors import ArgumentError
from .arrays.array import GPUArray, empty_like, holding, promoted, to_gpu
from .arrays.array import to_gpu_async as to_gpu_async
from .arrays.c_types import dtype_to_ctype
from .arrays.c_types import vec as vec
from .arrays.maps import leader_of, mapped
from .arrays.strided import Allocator
from .device.errors import lacking
from .elementwise import ElementwiseKernel
from .reduction import ReductionKernel

__getattr__ = lacking("pycuda.gpuarray")

_BOOL = np.dtype(bool)

empty, reshape, transpose = GPUArray, GPUArray.reshape, GPUArray.transpose
any, all = GPUArray.any, GPUArray.all


def zeros(
    shape: Any, dtype: DTypeLike = np.float64, allocator: Allocator | None = None, order: str = "C"
) -> GPUArray:
    return GPUArray(shape, dtype, allocator, order=order)._zeroed()


def ones(
    shape: Any, dtype: DTypeLike = np.float64, allocator: Allocator | None = None, order: str = "C"
) -> GPUArray:
    return GPUArray(shape, dtype, allocator, order=order).fill(1)


def zeros_like(other_ary: Any, dtype: DTypeLike | None = None, order: str = "K") -> GPUArray:
    return empty_like(other_ary, dtype, order)._zeroed()


def ones_like(other_ary: Any, dtype: DTypeLike | None = None, order: str = "K") -> GPUArray:
    return empty_like(other_ary, dtype, order).fill(1)


def arange(*bounds: Any, stream: object = None, **named: Any) -> GPUArray:
    """Takes `stop`, or `start, stop[, step]`, and then a dtype, by position or by name."""
    if bounds and isinstance(bounds[-1], (np.dtype, type)):
        bounds, named["dtype"] = bounds[:-1], bounds[-1]
    if len(bounds) == 1:
        return holding(_steps(stop=bounds[0], **named, stream=stream))
    return holding(_steps(*bounds, **named, stream=stream))


def _steps(
    start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None, *, stream: object
) -> Any:
    """As in PyCUDA, and unlike NumPy, the bounds take the dtype, and each step is `step` long."""
    if stop is None:
        raise ArgumentError("arange() needs a stop.")
    element = np.array([start, stop, step]).dtype if dtype is None else np.dtype(dtype)
    if element.kind in "iu":
        start, stop, step = map(int, (start, stop, step))
    if element.kind != "f" or not step:
        return ops.arange(start, stop, step, element, stream=stream)
    start, stop, step = map(element.type, (start, stop, step))
    data = ops.arange(math.ceil((stop - start) / step), dtype=element, stream=stream)
    ops.multiply(data, step, data, stream=stream)
    return ops.add(data, start, data, stream=stream)


def take(
    a: GPUArray, indices: GPUArray, out: GPUArray | None = None, stream: object = None
) -> GPUArray:
    out = empty_like(indices, a.dtype) if out is None else out
    _gather(indices.dtype, a.dtype)(indices, a, out, stream=stream)
    return out


@functools.cache
def _gather(index: DType, element: DType) -> ElementwiseKernel:
    whole, each = dtype_to_ctype(index), dtype_to_ctype(element)
    parameters = f"const {whole} *indices, const {each} *a, {each} *out"
    return ElementwiseKernel(parameters, "out[i] = a[indices[i]]", "take")


def concatenate(
    arrays: Sequence[GPUArray], axis: int = 0, allocator: Allocator | None = None
) -> GPUArray:
    return _joined(arrays, axis, allocator, "C")


def stack(
    arrays: Sequence[GPUArray], axis: int = 0, allocator: Allocator | None = None
) -> GPUArray:
    """As in PyCUDA, the result is in Fortran order unless its new axis is the first."""
    axis = range(np.stack([np.empty(each.shape, []) for each in arrays], axis).ndim)[axis]
    widened = [x[(*[slice(None)] * axis, None)] for x in arrays]
    return _joined(widened, axis, allocator, "F" if axis else "C")


def _joined(
    arrays: Sequence[GPUArray], axis: int, allocator: Allocator | None, order: str
) -> GPUArray:
    shape = np.concatenate([np.empty(each.shape, []) for each in arrays], axis).shape
    joined = GPUArray(shape, np.result_type(*(x.dtype for x in arrays)), allocator, order=order)
    axis, start = range(len(shape))[axis], 0
    for each in arrays:
        end = start + each.shape[axis]
        same = each if each.dtype == joined.dtype else each.copy().astype(joined.dtype)
        joined[(*[slice(None)] * axis, slice(start, end))]._assign(same, None)
        start = end
    return joined


def _choice(condition: str) -> Callable[..., Any]:
    def choose(
        criterion: GPUArray, then_: Any, else_: Any, out: Any = None, stream: object = None
    ) -> Any:
        *choices, dtype = promoted(then_, else_)
        expression = f"{condition} ? Result(y) : Result(z)"
        return mapped(expression, [criterion, *choices], dtype, out, stream)

    return choose


def _extreme_of_two(name: str) -> Callable[..., Any]:
    def extreme(a: Any, b: Any, out: Any = None, stream: object = None) -> Any:
        *operands, common = promoted(a, b)
        own = (a if isinstance(a, GPUArray) else b).dtype
        dtype = own if own.kind == "f" else common  # PyCUDA does not widen a float array.
        return mapped(_extreme(name, dtype, "Result(x)", "Result(y)"), operands, dtype, out, stream)

    return extreme


def _extreme(name: str, dtype: DType, a: str, b: str) -> str:
    """C++ for the "min" or "max" of two values. As in PyCUDA, it ignores a NaN."""
    if dtype.kind == "f":
        return f"f{name}({a}, {b})"
    return f"{a} {'<' if name == 'min' else '>'} {b} ? {a} : {b}"


def _logical(expression: str) -> Callable[..., Any]:
    def logical(x1: Any, x2: Any, /, out: Any = None, *, allocator: object = None) -> Any:
        operands = [x if isinstance(x, GPUArray) else np.bool_(x) for x in (x1, x2)]
        if not builtins.any(isinstance(each, GPUArray) for each in operands):
            operands[0] = to_gpu(operands[0])
        return mapped(expression, operands, _BOOL, out)

    return logical


if_positive, where = _choice("x > 0"), _choice("bool(x)")
minimum, maximum = _extreme_of_two("min"), _extreme_of_two("max")
logical_and, logical_or = _logical("bool(x) && bool(y)"), _logical("bool(x) || bool(y)")


def logical_not(x: Any, /, out: Any = None, *, allocator: object = None) -> Any:
    return mapped("!x", [x if isinstance(x, GPUArray) else to_gpu(x)], _BOOL, out)


def sum(
    a: GPUArray,
    dtype: DTypeLike | None = None,
    stream: object = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """As in PyCUDA, and unlike NumPy, the sum has the array's own dtype unless one is given."""
    a._check_contiguous()
    data = a._data if dtype is None or dtype == a.dtype else a._data.astype(dtype, stream=stream)
    total, wanted = ops.sum(data, stream=stream), data._dtype
    return holding(total if total._dtype is wanted else total.astype(wanted, stream=stream))


def dot(
    a: GPUArray,
    b: GPUArray,
    dtype: DTypeLike | None = None,
    stream: object = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """The sum of the products of all elements, whatever the arrays' shape."""
    if a._layout is not b._layout:
        leader_of([a, b] if a.shape == b.shape else [a.ravel(), b.ravel()])
    wanted = np.result_type(a.dtype, b.dtype) if dtype is None else np.dtype(dtype)
    return _reduction("sum", wanted, None, a.dtype, b.dtype)(
        a, b, stream=stream, allocator=allocator
    )


def subset_sum(
    subset: GPUArray,
    a: GPUArray,
    dtype: DTypeLike | None = None,
    stream: object = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    kernel = _reduction("sum", np.dtype(dtype or a.dtype), subset.dtype, a.dtype)
    return kernel(subset, a, stream=stream, allocator=allocator)


def subset_dot(
    subset: GPUArray,
    a: GPUArray,
    b: GPUArray,
    dtype: DTypeLike | None = None,
    stream: object = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    kernel = _reduction("sum", np.dtype(dtype or a.dtype), subset.dtype, a.dtype, b.dtype)
    return kernel(subset, a, b, stream=stream, allocator=allocator)


def _extremes(name: str) -> tuple[Callable[..., GPUArray], Callable[..., GPUArray]]:
    def of_all(a: GPUArray, stream: object = None, allocator: Any = None) -> GPUArray:
        return _reduction(name, a.dtype, None, a.dtype)(a, stream=stream, allocator=allocator)

    def of_some(
        subset: GPUArray, a: GPUArray, stream: Any = None, allocator: Any = None
    ) -> GPUArray:
        kernel = _reduction(name, a.dtype, subset.dtype, a.dtype)
        return kernel(subset, a, stream=stream, allocator=allocator)

    return of_all, of_some


min, subset_min = _extremes("min")
max, subset_max = _extremes("max")


@functools.cache
def _reduction(name: str, result: DType, subset: DType | None, *dtypes: DType) -> ReductionKernel:
    """The "sum", "min" or "max" of an array or of two arrays' products, maybe at some indices."""
    arrays = dict(zip("xy", dtypes, strict=False))
    index = "i" if subset is None else "subset[i]"
    value = " * ".join(f"out_type({array}[{index}])" for array in arrays)
    declared = arrays if subset is None else {"subset": subset, **arrays}
    parameters = ", ".join(f"const {dtype_to_ctype(x)} *{array}" for array, x in declared.items())
    if name == "sum":
        return ReductionKernel(result, "0", "a + b", value, parameters, "reduce_sum")
    if result.kind == "c":
        raise TypeError(f"Complex numbers have no {name}.")
    if result.kind == "f":
        neutral = "INFINITY" if name == "min" else "-INFINITY"
    else:
        limits = np.iinfo(np.uint8 if result == _BOOL else result)
        neutral = f"out_type({(limits.max if name == 'min' else limits.min) % 2**64}ull)"
    join = _extreme(name, result, "a", "b")
    return ReductionKernel(result, neutral, join, value, parameters, f"reduce_{name}")
