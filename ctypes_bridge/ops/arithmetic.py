"""Arithmetic between arrays of one shape, and scalars."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ..abi.dtypes import DType
from ..binding.fast import Launcher
from ..runtime.array import DeviceArray, Form, form_of, new_array
from ..runtime.backend import Backend
from ..runtime.context import Context
from ..runtime.host_arrays import Shape, host_array
from .assignment import convert
from .job import MAP_THREADS, Job, as_buffer, is_on_device, map_blocks
from .kernels import DTYPES, kernel, result_dtype, supported

_FLOAT64 = np.dtype(np.float64)


def add(a: Any, b: Any, out: Any = None, *, stream: object = None) -> Any:
    """`a + b`. Either may be a scalar."""
    return _operate("add", a, b, out, stream)


def subtract(a: Any, b: Any, out: Any = None, *, stream: object = None) -> Any:
    """`a - b`. Either may be a scalar."""
    return _operate("subtract", a, b, out, stream)


def multiply(a: Any, b: Any, out: Any = None, *, stream: object = None) -> Any:
    """`a * b`. Either may be a scalar."""
    return _operate("multiply", a, b, out, stream)


def divide(a: Any, b: Any, out: Any = None, *, stream: object = None) -> Any:
    """`a / b`. Either may be a scalar. Integers give float64."""
    return _operate("divide", a, b, out, stream)


def axpy(a: Any, x: Any, y: Any, out: Any = None, *, stream: object = None) -> Any:
    """`a * x + y` for a scalar `a`. With `out=y`, it is the update that BLAS has by this name."""
    job = Job("axpy", [a, x, y, out], stream)
    a, x, y = _operand(job, a), job.input(x), job.input(y)
    if (shape := getattr(a, "shape", ())) or x.shape != y.shape:
        raise job.error(
            f"needs a scalar and two arrays of one shape, got {shape}, {x.shape} and {y.shape}"
        )
    dtype = common_dtype(job, a, x, y)
    target = job.output(out, x.shape, dtype)
    x, y = (_array(job, each, dtype, target) for each in (x, y))
    function = kernel("arithmetic", "axpy_{}", job.backend, dtype)
    job.map(function, target, *_scalar(job, a, dtype, target), x, y, target, target.size)
    return job.finish(target, out)


def _operate(name: str, a: Any, b: Any, out: Any, stream: object) -> Any:
    """The hot path, for device arrays that are alike. It costs less than the launch."""
    if type(a) is DeviceArray is type(b) and stream is None and a._shape == b._shape:
        context = a._block.context
        launch, form = _plan(name, context.backend, a._dtype, a._shape)
        is_here = a._block.home is b._block.home is context or _are_at_rest(context, a, b)
        if launch and a._key is b._key is form.dtype and is_here:
            if out is None:
                out = new_array(context, form)
                launch(a, b, out, form.size)
                return out
            if (
                type(out) is DeviceArray
                and out._key is form.dtype
                and out._shape == form.shape
                and not 0 < abs(out._address - a._address) < form.nbytes
                and not 0 < abs(out._address - b._address) < form.nbytes
            ):
                launch(a, b, out, form.size)
                return out
    return _operate_on_any(Job(name, [a, b, out], stream), a, b, out)


def _are_at_rest(context: Context, *arrays: DeviceArray) -> bool:
    return all(each._block.is_on_default_stream(context) for each in arrays)


@functools.lru_cache(maxsize=1024)
def _plan(name: str, backend: Backend, dtype: DType, shape: Shape) -> tuple[Launcher | None, Form]:
    if dtype.name not in DTYPES or 0 in shape:
        return None, form_of(shape, dtype)
    function = kernel("arithmetic", name + "_{}", backend, dtype)
    form = form_of(shape, result_dtype(function))
    return function[map_blocks(form.nbytes), MAP_THREADS], form


def _operate_on_any(job: Job, a: Any, b: Any, out: Any) -> Any:
    a, b = _operand(job, a), _operand(job, b)
    shapes = [getattr(each, "shape", ()) for each in (a, b)]
    if shapes[0] != shapes[1] and all(shapes):
        raise job.error(
            f"needs arrays of one shape, or a scalar, got {shapes[0]} and {shapes[1]}. It does not "
            "broadcast"
        )
    dtype = common_dtype(job, a, b)
    has_scalar = not all(shapes)
    name = job.name + ("_scalar_{}" if has_scalar else "_{}")
    function = kernel("arithmetic", name, job.backend, dtype)
    target = job.output(out, max(shapes), result_dtype(function))
    if has_scalar:
        scalar_is_first = bool(shapes[1]) or not isinstance(a, DeviceArray)
        scalar, array = (a, b) if scalar_is_first else (b, a)
        operands = [
            _array(job, array, dtype, target),
            *_scalar(job, scalar, dtype, target),
            scalar_is_first,
        ]
    else:
        operands = [_array(job, each, dtype, target) for each in (a, b)]
    job.map(function, target, *operands, target, target.size)
    return job.finish(target, out)


def _operand(job: Job, value: Any) -> Any:
    """A DeviceArray, a NumPy scalar or a Python number."""
    if type(value) in (int, float, bool):
        return int(value) if type(value) is bool else value
    if not is_on_device(value) and (host := host_array(as_buffer(value))).ndim == 0:
        return host[()]
    return job.input(value)


def common_dtype(job: Job, *operands: Any) -> DType:
    """NumPy 2's rule, by which a Python number takes the arrays' dtype if that is of its kind."""
    dtypes = [each.dtype for each in operands if hasattr(each, "dtype")]
    for each in dtypes:
        if each.kind not in "biuf":
            supported(job.name, each)
    dtype: DType = functools.reduce(_promoted, dtypes or [np.dtype(np.int64)])
    # A quotient is float64 anyway, and its operands need not fit one integer dtype.
    is_mixed = len(dtypes) < len(operands) or len(set(dtypes)) > 1
    is_real = float in map(type, operands) or (job.name == "divide" and is_mixed)
    return supported(job.name, _FLOAT64 if dtype.kind in "biu" and is_real else dtype)


def _promoted(a: DType, b: DType) -> DType:
    if a == b or "bfloat16" not in (a.name, b.name):
        return np.promote_types(a, b)
    own, other = (a, b) if a.name == "bfloat16" else (b, a)
    return own if other.itemsize == 1 else np.promote_types(np.float32, other)


def _array(
    job: Job, value: Any, dtype: DType, target: DeviceArray, in_step: bool = True
) -> DeviceArray:
    if not isinstance(value, DeviceArray):
        return job.input(np.asarray(_number(job, value, dtype), dtype))
    if value.dtype != dtype:
        return convert(job, value, job.new(value.shape, dtype))
    return job.apart(value, target, in_step)


def _scalar(job: Job, value: Any, dtype: DType, target: DeviceArray) -> tuple[Any, Any]:
    """A kernel's parameters `given` and `stored`."""
    if isinstance(value, DeviceArray):
        return 0, _array(job, value, dtype, target, in_step=False)
    return _number(job, value, dtype), None


def _number(job: Job, value: Any, dtype: DType) -> Any:
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
        raise job.error(
            f"got {value}, which is out of range for {dtype}. Convert the array with astype"
        )
    try:
        with np.errstate(over="ignore"):
            return dtype.type(value if dtype.kind in "iu" else float(value))
    except OverflowError:
        raise job.error("got an integer that is out of range for any float") from None
