"""Makes device arrays, and pinned host arrays."""

from __future__ import annotations

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import ArgumentError, CudaError
from .array import DeviceArray
from .context import Context
from .driver import OUT_OF_MEMORY
from .foreign import is_device_memory
from .host_arrays import HostArray, Shape, checked_dtype, checked_shape, host_array
from .pool import readable_size
from .selection import current_context

_PORTABLE_AND_MAPPED = 3


def empty(shape: int | Shape, dtype: DTypeLike = np.float64) -> DeviceArray:
    """A device array whose contents are undefined."""
    sizes, element = checked_shape(shape), checked_dtype(dtype)
    return DeviceArray._allocate(current_context(), sizes, element)


def zeros(shape: int | Shape, dtype: DTypeLike = np.float64) -> DeviceArray:
    return _filled(empty(shape, dtype), b"\0")


def full(shape: int | Shape, value: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """A device array with `value` in each element. The dtype defaults to NumPy's for it."""
    wanted = None if dtype is None else checked_dtype(dtype)
    element = host_array(value, wanted)
    if element.shape not in ((), wanted.shape if wanted is not None else ()):
        raise ArgumentError(f"full() needs one value, got shape {element.shape}. Use to_device().")
    return _filled(empty(shape, element.dtype if wanted is None else wanted), element.tobytes())


def empty_like(other: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """An undefined array with the shape and dtype of another. It is beside it, if on a device."""
    shape, own_dtype = _shape_and_dtype(other)
    context = other._block.context if isinstance(other, DeviceArray) else current_context()
    with context.entered():
        return DeviceArray._allocate(
            context, shape, checked_dtype(own_dtype if dtype is None else dtype)
        )


def zeros_like(other: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    return _filled(empty_like(other, dtype), b"\0")


def to_device(source: Any, dtype: DTypeLike | None = None, *, stream: object = None) -> DeviceArray:
    """Copy an array, or anything that NumPy makes one of, to the current device in C order."""
    wanted = None if dtype is None else checked_dtype(dtype)
    if not isinstance(source, DeviceArray) or (wanted is not None and wanted != source.dtype):
        source = host_array(source, wanted)
    array = empty(source.shape, source.dtype)
    array.set(source, stream=stream)
    return array


def pinned_empty(shape: int | Shape, dtype: DTypeLike = np.float64) -> HostArray:
    """A NumPy array in page-locked memory, which the device copies to and from fastest."""
    sizes, element = checked_shape(shape), checked_dtype(dtype)
    size = math.prod(sizes) * element.itemsize
    pages = np.asarray(_PinnedPages(current_context(), max(size, 1)))
    return np.ndarray(sizes, element, buffer=pages.data)


def device(x: object) -> str:
    """Where an array lives: "cuda" or "cpu"."""
    return "cuda" if isinstance(x, DeviceArray) or is_device_memory(x) else "cpu"


class _PinnedPages:
    """The pages are ours and are only registered with CUDA, so they outlive its context."""

    _is_registered = False

    def __init__(self, context: Context, size: int) -> None:
        self._context = context
        context.collect_garbage()
        try:
            self._pages = np.frombuffer(mmap.mmap(-1, size), np.uint8)
        except (OSError, OverflowError) as error:
            message = f"Out of host memory: asked for {readable_size(size)}."
            raise CudaError(message, OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY") from error
        self._address = self._pages.ctypes.data
        context.driver.call("cuMemHostRegister", self._address, size, _PORTABLE_AND_MAPPED)
        self._is_registered = True
        self.__array_interface__ = self._pages.__array_interface__

    def __del__(self) -> None:
        if self._is_registered:
            self._context.garbage.append(("cuMemHostUnregister", self._address, self._pages))


def _shape_and_dtype(other: Any) -> tuple[Shape, Any]:
    if not isinstance(getattr(other, "dtype", None), np.dtype):
        if interface := getattr(other, "__cuda_array_interface__", None):
            return tuple(interface["shape"]), interface["typestr"]
        other = host_array(other)
    return tuple(other.shape), other.dtype


def _filled(array: DeviceArray, pattern: bytes) -> DeviceArray:
    address, size = array._address, array.nbytes
    if size == 0:
        return array
    with array._block.context.entered() as driver:
        if len(set(pattern)) == 1:
            driver.call("cuMemsetD8Async", address, pattern[0], size, None)
        elif len(pattern) == 4:
            driver.call(
                "cuMemsetD32Async", address, int.from_bytes(pattern, "little"), size // 4, None
            )
        else:
            # No memset has a pattern of this width. Write some, then keep doubling what is there.
            start = (pattern * max(1, (1 << 16) // len(pattern)))[:size]
            driver.call("cuMemcpyHtoDAsync", address, start, len(start), None)
            done = len(start)
            while done < size:
                driver.call(
                    "cuMemcpyDtoDAsync", address + done, address, min(done, size - done), None
                )
                done *= 2
    return array
