"""Device arrays and pinned arrays, made and copied in Numba's spelling."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..abi.dtypes import DType
from ..errors import ArgumentError
from ..runtime import creation
from ..runtime.array import DeviceArray, IndexingError
from ..runtime.host_arrays import HostArray, Shape
from .signatures import as_dtype


class DeviceNDArray(DeviceArray):
    """A DeviceArray that also has Numba's methods. An index for each axis gives a number."""

    __slots__ = ("_plain",)

    def __init__(self, plain: DeviceArray) -> None:
        super().__init__(plain._block, plain._address, plain.shape, plain.dtype, plain._readonly)
        self._plain = plain  # A launch's hot path takes nothing but that very class.

    @property
    def strides(self) -> Shape:
        sizes = np.cumprod([self.dtype.itemsize, *self.shape[:0:-1]])
        return tuple(map(int, sizes[::-1]))[: self.ndim]

    def copy_to_host(self, ary: HostArray | None = None, stream: object = 0) -> HostArray:
        return self.get(ary, stream=stream)

    def copy_to_device(self, ary: Any, stream: object = 0) -> None:
        self.set(ary, stream=stream)

    def copy(self, *, stream: object = None) -> DeviceNDArray:
        return DeviceNDArray(self._plain.copy(stream=stream))

    def ravel(self) -> DeviceArray:
        return self.reshape(-1)

    def __getitem__(self, index: Any) -> Any:
        part = self._selected(index)
        return DeviceNDArray(part) if part.shape else part.get()[()]

    def __setitem__(self, index: Any, source: Any) -> None:
        part = self._selected(index)
        if isinstance(source, (int, float, complex, np.generic)):
            try:
                source = np.full(part.shape, source, part.dtype)
            except OverflowError:
                raise ArgumentError(f"{source} is out of range for {part.dtype}.") from None
        part.set(source)

    def _selected(self, index: Any) -> DeviceArray:
        indices = list(index) if isinstance(index, tuple) else [index]
        if len(indices) > self.ndim:
            raise IndexingError(f"Shape {self.shape} cannot take {len(indices)} indices.")
        for axis, (each, length) in enumerate(zip(indices, self.shape, strict=False)):
            if isinstance(each, (int, np.integer)) and not -length <= each < length:
                raise IndexingError(f"Index {each} is outside axis {axis} of shape {self.shape}.")
        while indices and isinstance(indices[-1], slice) and indices[-1] == slice(None):
            indices.pop()
        if any(isinstance(each, slice) for each in indices[:-1]):
            raise IndexingError(
                f"Cannot take [{index!r}] on the host, since a device array is contiguous. Slice "
                "it in the kernel, or after copy_to_host()."
            )
        part = self._plain
        for each in indices:
            part = part[each]
        return part

    def _part(self, offset: int, shape: Shape, dtype: DType) -> DeviceArray:
        return DeviceNDArray(self._plain._part(offset, shape, dtype))


def to_device(
    obj: Any, stream: object = 0, copy: bool = True, to: DeviceArray | None = None
) -> DeviceArray:
    """A copy on the device, or in the array `to`. An array that is on a device is not copied."""
    if to is None and is_cuda_array(obj):
        return as_cuda_array(obj)
    if to is None:
        return (
            DeviceNDArray(creation.to_device(obj, stream=stream))
            if copy
            else device_array_like(obj)
        )
    if not isinstance(to, DeviceArray):
        raise ArgumentError(
            f"to_device() needs a device array as to, got {type(to).__name__}. Make one with "
            "device_array(), or share another library's with as_cuda_array()."
        )
    if copy:
        to.set(obj, stream=stream)
    return to


def device_array(
    shape: int | Shape,
    dtype: Any = np.float64,
    strides: Shape | None = None,
    order: str = "C",
    stream: object = 0,
) -> DeviceNDArray:
    """An array with undefined contents. It lies in C order, which no index can tell from F."""
    array = DeviceNDArray(creation.empty(shape, as_dtype(dtype)))
    if strides is not None and not np.array_equal(strides, array.strides):
        raise ArgumentError(f"A device array has the strides {array.strides}. Leave strides= out.")
    return array


def device_array_like(ary: Any, stream: object = 0) -> DeviceNDArray:
    return DeviceNDArray(creation.empty_like(ary))


def pinned_array(shape: int | Shape, dtype: Any = np.float64, *, order: str = "C") -> HostArray:
    """It lies in C order, as a device array does."""
    return creation.pinned_empty(shape, as_dtype(dtype))


def pinned_array_like(ary: Any) -> HostArray:
    if not (hasattr(ary, "shape") and hasattr(ary, "dtype")):
        raise ArgumentError(f"pinned_array_like() needs an array, got {type(ary).__name__}.")
    return pinned_array(ary.shape, ary.dtype)


def is_cuda_array(obj: object) -> bool:
    return creation.device(obj) == "cuda"


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """Another library's device array, shared and not copied."""
    if not is_cuda_array(obj):
        raise ArgumentError(f"This {type(obj).__name__} is not on a device. Use to_device().")
    return obj if isinstance(obj, DeviceNDArray) else DeviceNDArray(creation.asarray(obj))
