"""Recognizes other libraries' device memory, without importing them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..abi.dtypes import DType
from .host_arrays import Shape


@dataclass(frozen=True)
class ForeignArray:
    """What `__cuda_array_interface__` says. `stream` may still be working on the array."""

    address: int
    shape: Shape
    dtype: DType
    is_readonly: bool
    is_contiguous: bool
    stream: int | None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def pycuda_class(kind: type) -> str | None:
    """The name of the PyCUDA class that `kind` is, or derives from."""
    ours = (each for each in kind.__mro__ if each.__module__.startswith("pycuda."))
    return next((each.__name__ for each in ours), None)


def is_pycuda_allocation(kind: type) -> bool:
    return pycuda_class(kind) in ("DeviceAllocation", "PooledDeviceAllocation", "IPCMemoryHandle")


def is_device_memory(value: Any) -> bool:
    if is_pycuda_allocation(type(value)):
        return True
    if isinstance(getattr(value, "is_cuda", None), bool):
        return bool(value.is_cuda)  # PyTorch withholds the interface from tensors with gradients.
    return hasattr(value, "__cuda_array_interface__")


def foreign_array(value: Any) -> ForeignArray | None:
    """Read the CUDA array interface, if there is one. Raises ValueError if it cannot be used."""
    try:
        interface = getattr(value, "__cuda_array_interface__", None)
        return None if interface is None else _read(interface, getattr(value, "dtype", None))
    except (KeyError, TypeError, RuntimeError, BufferError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from error


def _read(interface: dict[str, Any], own_dtype: object) -> ForeignArray:
    if interface.get("mask") is not None:
        raise ValueError("it has a mask")
    # An array's own dtype knows its fields, and bfloat16, where the interface says only "V".
    dtype = own_dtype if isinstance(own_dtype, np.dtype) else np.dtype(interface["typestr"])
    shape = tuple(map(int, interface["shape"]))
    address, is_readonly = interface["data"]
    strides = interface.get("strides")
    is_contiguous = strides is None or 0 in shape or _is_c_order(shape, strides, dtype.itemsize)
    stream = interface.get("stream")
    return ForeignArray(int(address or 0), shape, dtype, is_readonly, is_contiguous, stream)


def _is_c_order(shape: Shape, strides: Shape, itemsize: int) -> bool:
    expected = itemsize
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size > 1 and stride != expected:
            return False
        expected *= size
    return True
