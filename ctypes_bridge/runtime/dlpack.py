"""Reads and writes DLPack capsules.

A capsule's deleter may run on any thread, or as Python exits, so it cannot be a ctypes callback.
NumPy makes the capsules, for memory that it never touches, and their fields are then set right.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np

from ..abi.dtypes import DType, bfloat16
from .host_arrays import HostArray, Shape

CPU, CUDA, CUDA_MANAGED = 1, 2, 13

_VERSION = (1, 0)
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_BFLOAT = 4
_READ_ONLY, _IS_COPIED = 1, 2


class Tensor(ctypes.Structure):
    """A `DLTensor`. Its strides count elements."""

    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )

    def dtype(self) -> DType:
        if (self.code, self.bits, self.lanes) == (_BFLOAT, 16, 1):
            return bfloat16()
        if self.code not in _KINDS or self.bits % 8 or self.lanes != 1:
            raise ValueError(f"NumPy has no dtype for its {self.bits}-bit elements")
        return np.dtype(f"{_KINDS[self.code]}{self.bits // 8}")


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


class _Memory:
    """What NumPy takes for an array, and then keeps alive."""

    def __init__(self, owner: object, interface: dict[str, object]) -> None:
        self.owner, self.__array_interface__ = owner, interface


def view_of(
    owner: object, data: tuple[int, bool], shape: Shape, dtype: DType, strides: Shape | None = None
) -> HostArray:
    """A NumPy array over `data`, which is an address and whether it is read-only."""
    interface = {"version": 3, "shape": shape, "strides": strides, "typestr": f"|V{dtype.itemsize}"}
    return np.asarray(_Memory(owner, interface | {"data": data})).view(dtype)


def capsule_from(producer: Any, stream: int) -> object:
    """The producer makes `stream` wait for the array. The capsule, unconsumed, frees it once."""
    try:
        return producer.__dlpack__(stream=stream, max_version=_VERSION)
    except TypeError:
        return producer.__dlpack__(stream=stream)


def contents(capsule: object) -> tuple[Tensor, bool]:
    """The tensor, which lives as long as its capsule, and whether it is read-only."""
    name = _capsule_function("GetName", ctypes.c_char_p)(capsule)
    address = _capsule_function("GetPointer", ctypes.c_void_p, ctypes.c_char_p)(capsule, name)
    if name == b"dltensor":
        return Tensor.from_address(address), False
    managed = _Versioned.from_address(address)
    if name != b"dltensor_versioned" or managed.major != _VERSION[0]:
        raise ValueError("its DLPack capsule was used before, or is of a later version")
    return managed.tensor, bool(managed.flags & _READ_ONLY)


def capsule_for(
    owner: object,
    data: tuple[int, bool],
    shape: Shape,
    dtype: DType,
    device: tuple[int, int],
    max_version: tuple[int, int] | None,
    is_copy: bool,
) -> object:
    is_bfloat = dtype.name == "bfloat16"
    array: Any = view_of(owner, data, shape, np.dtype(np.uint16) if is_bfloat else dtype)
    has_versions = max_version and np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    capsule = array.__dlpack__(max_version=max_version) if has_versions else array.__dlpack__()
    tensor, _ = contents(capsule)
    tensor.data, (tensor.device_type, tensor.device) = data[0], device
    if is_bfloat:
        tensor.code = _BFLOAT
    if is_copy and has_versions and max_version and max_version[0]:
        _Versioned.from_address(
            ctypes.addressof(tensor) - _Versioned.tensor.offset
        ).flags |= _IS_COPIED
    return capsule


@functools.cache
def _capsule_function(name: str, result: Any, *more: Any) -> Any:
    """A prototype of our own, as other libraries set the `argtypes` of ctypes' shared one."""
    prototype = ctypes.PYFUNCTYPE(result, ctypes.py_object, *more)
    return prototype((f"PyCapsule_{name}", ctypes.pythonapi))
