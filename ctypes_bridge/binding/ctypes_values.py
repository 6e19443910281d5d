"""Holds ctypes' own objects to the C types that they are given for."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from ..abi.dtypes import DType
from ..abi.types import CType
from ..runtime.host_arrays import HostArray
from .elements import check_elements
from .mismatch import Mismatch, needs

_BY_REFERENCE = type(ctypes.byref(ctypes.c_int()))
_FUNCTION: Any = vars(ctypes)["_CFuncPtr"]
_DATA = (ctypes.Array, ctypes.Structure, ctypes.Union, ctypes._SimpleCData)
POINTERS = (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer, _FUNCTION, _BY_REFERENCE)


def as_array(value: Any, pointee: CType) -> HostArray | None:
    """The memory of a ctypes array, struct or number, or of a `byref` to one."""
    if isinstance(value, _BY_REFERENCE):
        whole: Any = value._obj  # type: ignore[attr-defined]
        skipped = address_in(value) - ctypes.addressof(whole)
    elif isinstance(value, _DATA) and not isinstance(value, POINTERS):
        whole, skipped = value, 0
    else:
        return None
    data = np.frombuffer(whole, np.uint8)
    element = _dtype_of(type(whole), pointee) if pointee.size else data.dtype
    if not 0 <= skipped <= data.size or skipped % element.itemsize:
        raise needs("a reference to a whole element", value)
    return data[skipped:].view(element)


def address_in(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def check_pointer(pointer: Any, pointee: CType) -> int | None:
    """Raise a Mismatch unless it may point to `pointee`. Returns the bytes there, if known."""
    if isinstance(pointer, _FUNCTION):
        _check_function(pointer, pointee)
    elif not isinstance(pointer, ctypes.c_void_p) and pointee.size:
        target = ctypes.c_char if isinstance(pointer, ctypes.c_char_p) else pointer._type_
        element = _dtype_of(target, pointee)
        check_elements(pointee, element, (max(1, pointee.size // element.itemsize),))
        return ctypes.sizeof(target) if issubclass(target, ctypes.Array) else None
    return None


def _dtype_of(kind: Any, pointee: CType) -> DType:
    """The dtype of the elements of a ctypes type."""
    while hasattr(kind, "_length_"):
        kind = kind._type_
    if issubclass(kind, POINTERS):
        return np.dtype(np.uintp)
    try:
        dtype: DType = np.dtype(kind)
    except (TypeError, NotImplementedError):
        remedy = f'Use dtype=lib.dtypes["{pointee.name}"], or cast it to c_void_p.'
        raise Mismatch(f"is a {kind.__name__}, whose fields cannot be compared", remedy) from None
    return dtype


def _check_function(function: Any, wanted: CType) -> None:
    # A function of another library has no argtypes unless someone has set them.
    if wanted.kind == "void" or (wanted.kind == "function" and function.argtypes is None):
        return
    given = [_passing(each) for each in (function.restype, *(function.argtypes or ()))]
    types = [wanted.inner, *(each.type for each in wanted.fields)] if wanted.element else []
    if wanted.kind != "function" or given != [(each.kind == "float", each.size) for each in types]:
        raise Mismatch(f"points to {wanted.declare()}, and this ctypes function is another type")


def _passing(kind: Any) -> tuple[bool, int]:
    """Whether a value travels as a float, and its size."""
    is_float = getattr(kind, "_type_", None) in ("f", "d", "g")
    return is_float, 0 if kind is None else ctypes.sizeof(kind)
