"""Makes device arrays, and pinned host arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import ArgumentError
from . import transfer
from .adoption import as_array
from .array import DeviceArray
from .foreign import as_numpy, foreign_array, is_device_memory
from .host_arrays import HostArray, Shape, checked_dtype, checked_shape, host_array
from .pinned import PinnedPages
from .selection import GPU, current_context
from .sharing import context_for


def empty(shape: int | Shape, dtype: DTypeLike = np.float64) -> DeviceArray:
    """A device array whose contents are undefined."""
    sizes, element = checked_shape(shape), checked_dtype(dtype)
    return DeviceArray._allocate(current_context(), sizes, element)


def zeros(shape: int | Shape, dtype: DTypeLike = np.float64) -> DeviceArray:
    """A device array of zeros."""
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
    foreign = None if isinstance(other, DeviceArray) else foreign_array(other)
    if isinstance(other, DeviceArray):
        context = other._block.context
    elif foreign:
        other, context = foreign, context_for(foreign, GPU)
    else:
        other, context = as_numpy(other), current_context()
        other = other if isinstance(other, np.ndarray) else host_array(other)
    element = checked_dtype(other.dtype if dtype is None else dtype)
    return DeviceArray._allocate(context, other.shape, element)


def zeros_like(other: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """Zeros with the shape and dtype of another array. They are beside it, if on a device."""
    return _filled(empty_like(other, dtype), b"\0")


def to_device(source: Any, dtype: DTypeLike | None = None, *, stream: object = None) -> DeviceArray:
    """Copy an array, or anything that NumPy makes one of, to the current device in C order."""
    wanted, source = None if dtype is None else checked_dtype(dtype), as_array(source)
    if not isinstance(source, DeviceArray) or (wanted is not None and wanted != source.dtype):
        source = host_array(source, wanted)
    array = DeviceArray._allocate(current_context(), source.shape, source.dtype)
    array.set(source, stream=stream)
    return array


def asarray(x: Any) -> DeviceArray:
    """`x` as a DeviceArray. One that another library has on a GPU is shared, and not copied."""
    array = as_array(x)
    return array if isinstance(array, DeviceArray) else to_device(array)


def pinned_empty(shape: int | Shape, dtype: DTypeLike = np.float64) -> HostArray:
    """A NumPy array in page-locked memory, which the device copies to and from fastest."""
    sizes, element = checked_shape(shape), checked_dtype(dtype)
    size = math.prod(sizes) * element.itemsize
    pages = np.asarray(PinnedPages(current_context(), max(size, 1)))
    return np.ndarray(sizes, element, buffer=pages.data)


def device(x: object) -> str:
    """Where an array lives: "cuda" or "cpu"."""
    return "cuda" if isinstance(x, DeviceArray) or is_device_memory(x) else "cpu"


def _filled(array: DeviceArray, pattern: bytes) -> DeviceArray:
    transfer.fill(array._block, array._address, array.nbytes, pattern, None)
    return array
