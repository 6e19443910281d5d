"""Gives an array its values: one value, a range, or another array's."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..abi.dtypes import DType
from ..runtime.array import DeviceArray
from ..runtime.host_arrays import checked_dtype, host_array
from .job import Job, is_on_device
from .kernels import kernel, supported


def fill(x: Any, value: Any, *, stream: object = None) -> Any:
    """Set each element of `x` to a number that its dtype can hold, and return `x`."""
    job = Job("fill", [x], stream)
    given = job.writable(x, "x")
    dtype = supported("fill", given.dtype)
    if is_on_device(value):
        raise job.error(
            "needs its value on the host. Pass value.item(), which waits for the device"
        )
    element = host_array(value, dtype)
    if element.ndim:
        raise job.error(f"needs one value, got shape {element.shape}. Use x.set()")
    target = job.output(x, given.shape, dtype, "x")
    function = kernel("assignment", "fill_{}", job.backend, dtype)
    job.map(function, target, element[()], target, target.size)
    return job.finish(target, x)


def astype(x: Any, dtype: DTypeLike, out: Any = None, *, stream: object = None) -> Any:
    """A copy of `x` in another dtype. Floats become integers by dropping the fraction."""
    job = Job("astype", [x, out], stream)
    wanted = supported("astype", checked_dtype(dtype))
    source = job.input(x)
    return job.finish(convert(job, source, job.output(out, source.shape, wanted)), out)


def convert(job: Job, x: DeviceArray, target: DeviceArray) -> DeviceArray:
    name = f"{{}}_to_{target.dtype.name}"
    source = x.dtype if x.dtype == np.uint64 else supported(job.name, x.dtype)
    function = kernel("assignment", name, job.backend, source)
    widest = x if x.nbytes > target.nbytes else target
    job.map(function, widest, job.apart(x, target, in_step=True), target, x.size)
    return target


def arange(
    start: Any,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike | None = None,
    *,
    out: Any = None,
    stream: object = None,
) -> Any:
    """The numbers from `start` up to `stop`, `step` apart. With one argument, they start at 0."""
    job = Job("arange", [out], stream)
    bounds = (0, start, step) if stop is None else (start, stop, step)
    if not all(map(_is_finite, bounds)) or not step:
        raise job.error(f"needs finite numbers, and a step other than 0, got {bounds}")
    is_exact = all(isinstance(each, numbers.Integral) for each in bounds)
    start, stop, step = map(int if is_exact else float, bounds)
    steps = -((start - stop) // step) if is_exact else (stop - start) / step
    count = math.ceil(min(max(steps, 0), 2**63))  # So many run out of memory, and say so.
    if dtype is None:
        usual = np.int64 if is_exact else np.float64
        dtype = usual if out is None else job.writable(out, "out").dtype
    element = supported("arange", checked_dtype(dtype))
    target = job.output(out, (count,), element)
    if count:
        first, second, _ = _terms(start, step, (0, min(1, count - 1), count - 1), element)
        function = kernel("assignment", "arange_{}", job.backend, element)
        job.map(function, target, first, second, target, count)
    return job.finish(target, out)


def _is_finite(value: Any) -> bool:
    return bool(isinstance(value, numbers.Real)) and bool(abs(value) < 2**1023)


def _terms(start: Any, step: Any, places: tuple[int, ...], dtype: DType) -> list[Any]:
    """Each is refused unless the dtype can hold it."""
    return [host_array(start + place * step, dtype)[()] for place in places]
