"""Makes device arrays, and pinned host arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...errors import ArgumentError
from ..device.selection import current_context
from ..interop.foreign import as_numpy, foreign_array, is_device_memory
from ..interop.host_arrays import HostArray, Shape, checked_dtype, checked_shape, host_array
from . import transfer
from .array import DeviceArray
from .asarray import as_array
from .pinned import PinnedPages
from .sharing import backend_of, context_for


def empty(shape: int | Shape, dtype: DTypeLike = np.float64) -> DeviceArray:
    """Allocate an array on the current device, and leave its contents undefined.

    Args:
        shape: An int, or a tuple of ints.
        dtype: Any NumPy dtype that holds no Python objects, or `"bfloat16"`.

    Returns:
        A `DeviceArray`.

    Raises:
        ArgumentError: The shape or dtype is not valid.
        CudaError: The device is out of memory.

    Example:
        >>> cb.empty((2, 3), np.float32)
        <DeviceArray float32 (2, 3) on sim:0>
    """
    sizes, element = checked_shape(shape), checked_dtype(dtype)
    return DeviceArray._allocate(current_context(), sizes, element)


def zeros(shape: int | Shape, dtype: DTypeLike = np.float64) -> DeviceArray:
    """Allocate an array of zeros on the current device.

    Args:
        shape: An int, or a tuple of ints.
        dtype: Any NumPy dtype that holds no Python objects, or `"bfloat16"`.

    Returns:
        A `DeviceArray`.

    Raises:
        ArgumentError: The shape or dtype is not valid.
        CudaError: The device is out of memory.

    Example:
        >>> cb.zeros(3, np.int32).get().tolist()
        [0, 0, 0]
    """
    return _filled(empty(shape, dtype), b"\0")


def full(shape: int | Shape, value: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """Allocate an array on the current device, with one value in each element.

    Args:
        shape: An int, or a tuple of ints.
        value: A number, or for a structured dtype a tuple or dict of its fields.
        dtype: By default, the one that NumPy gives `value`.

    Returns:
        A `DeviceArray`.

    Raises:
        ArgumentError: The dtype cannot hold `value`, or the shape or dtype is not valid.
        CudaError: The device is out of memory.

    Example:
        >>> cb.full(2, 1.5).get().tolist()
        [1.5, 1.5]
    """
    wanted = None if dtype is None else checked_dtype(dtype)
    element = host_array(value, wanted)
    if element.shape not in ((), wanted.shape if wanted is not None else ()):
        raise ArgumentError(f"full() needs one value, got shape {element.shape}. Use to_device().")
    return _filled(empty(shape, element.dtype if wanted is None else wanted), element.tobytes())


def empty_like(other: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """Allocate an array with the shape of another, and leave its contents undefined.

    Args:
        other: An array of any library, or anything that NumPy makes one of.
        dtype: By default, that of `other`.

    Returns:
        A `DeviceArray` on the device of `other`, or for a host array on the current one.

    Raises:
        ArgumentError: The shape or dtype is not valid.
        CudaError: The device is out of memory.

    Example:
        >>> cb.empty_like(np.ones((2, 3)), np.uint8)
        <DeviceArray uint8 (2, 3) on sim:0>
    """
    foreign = None if isinstance(other, DeviceArray) else foreign_array(other)
    if isinstance(other, DeviceArray):
        context = other._block.context
    elif foreign:
        other, context = foreign, context_for(foreign, backend_of(foreign))
    else:
        other, context = as_numpy(other), current_context()
        other = other if isinstance(other, np.ndarray) else host_array(other)
    element = checked_dtype(other.dtype if dtype is None else dtype)
    return DeviceArray._allocate(context, other.shape, element)


def zeros_like(other: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """Allocate an array of zeros with the shape of another.

    Args:
        other: An array of any library, or anything that NumPy makes one of.
        dtype: By default, that of `other`.

    Returns:
        A `DeviceArray` on the device of `other`, or for a host array on the current one.

    Raises:
        ArgumentError: The shape or dtype is not valid.
        CudaError: The device is out of memory.

    Example:
        >>> cb.zeros_like([4, 5]).get().tolist()
        [0, 0]
    """
    return _filled(empty_like(other, dtype), b"\0")


def to_device(source: Any, dtype: DTypeLike | None = None, *, stream: object = None) -> DeviceArray:
    """Copy an array to the current device, in C order.

    Args:
        source: An array of any library, or anything that NumPy makes one of.
        dtype: A dtype to convert to. By default, that of `source`.
        stream: The stream to run in. None is the default stream.

    Returns:
        A new `DeviceArray`. A host `source` may be changed as soon as this returns.

    Raises:
        ArgumentError: A value does not fit the dtype, or `source` is on a GPU and not contiguous.
        CudaError: The device is out of memory.

    Example:
        >>> cb.to_device([[1, 2], [3, 4]], np.float32)
        <DeviceArray float32 (2, 2) on sim:0>
    """
    wanted, source = None if dtype is None else checked_dtype(dtype), as_array(source)
    if isinstance(source, DeviceArray) and (wanted is None or wanted == source.dtype):
        array = DeviceArray._allocate(current_context(), source.shape, source.dtype)
        array.set(source, stream=stream)
    else:
        host = host_array(source, wanted)
        array = DeviceArray._allocate(current_context(), host.shape, host.dtype)
        transfer.upload(array._block, array._address, host, stream)
    return array


def asarray(x: Any) -> DeviceArray:
    """Make a `DeviceArray` of any array, with no copy if it is on a device already.

    Args:
        x: An array of any library, or anything that NumPy makes one of.

    Returns:
        `x` itself, a view of another library's array on a GPU, or else `to_device(x)`.

    Raises:
        ArgumentError: `x` does not hold numbers, or is on a GPU and not contiguous in C order.

    Example:
        >>> x = cb.asarray([1, 2, 3])
        >>> cb.asarray(x) is x
        True
    """
    array = as_array(x)
    return array if isinstance(array, DeviceArray) else to_device(array)


def pinned_empty(shape: int | Shape, dtype: DTypeLike = np.float64) -> HostArray:
    """Allocate a NumPy array in page-locked memory, which the device copies to and from fastest.

    Args:
        shape: An int, or a tuple of ints.
        dtype: Any NumPy dtype that holds no Python objects, or `"bfloat16"`.

    Returns:
        A NumPy array whose contents are undefined.

    Raises:
        ArgumentError: The shape or dtype is not valid.
        CudaError: The system will not pin that much memory.

    Example:
        >>> cb.full(2, 7.0).get(out=cb.pinned_empty(2)).tolist()
        [7.0, 7.0]
    """
    sizes, element = checked_shape(shape), checked_dtype(dtype)
    size = math.prod(sizes) * element.itemsize
    pages = np.asarray(PinnedPages(current_context(), max(size, 1)))
    return np.ndarray(sizes, element, buffer=pages.data)


def device(x: object) -> str:
    """Say where an array lives.

    Args:
        x: An array of any library, or any other object.

    Returns:
        `"cuda"` for an array on a GPU or on the simulator, and `"cpu"` for all else.

    Example:
        >>> cb.device(cb.zeros(3)), cb.device(np.zeros(3))
        ('cuda', 'cpu')
    """
    return "cuda" if isinstance(x, DeviceArray) or is_device_memory(x) else "cpu"


def _filled(array: DeviceArray, pattern: bytes) -> DeviceArray:
    transfer.fill(array._block, array._address, array.nbytes, pattern, None)
    return array
