"""Checks the shapes, dtypes and host data that device arrays are made from."""

from __future__ import annotations

import ctypes
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...abi.dtypes import DType, dtype_named
from ...errors import ArgumentError

HostArray = NDArray[Any]
Shape = tuple[int, ...]

_INTERNED: dict[DType, DType] = {}
_word_at: Callable[[int], ctypes.c_size_t] = ctypes.c_size_t.from_address
_DATA_OFFSET = object.__basicsize__  # In NumPy's ABI, `data` is an array's first field.
# NumPy's dtypes of numbers, by their own ids and those of their scalar types. None is ever freed.
_NUMBERS = {
    id(name): dtype for dtype in map(np.dtype, "?bBhHiIlLqQefdFD") for name in (dtype, dtype.type)
}


def interned(dtype: DType) -> DType:
    """The one object that stands for all equal dtypes, so that a launch can compare with `is`."""
    return _INTERNED.setdefault(dtype, dtype)


def address_of(host: HostArray) -> int:
    """`host.ctypes.data`, which is slow to ask for."""
    return _word_at(id(host) + _DATA_OFFSET).value if type(host) is np.ndarray else host.ctypes.data


def checked_shape(shape: Any, *, may_infer: bool = False) -> Shape:
    if type(shape) is int and shape >= 0:
        return (shape,)
    try:
        sizes = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise ArgumentError(f"A shape is an int or a tuple of ints, got {shape!r}.") from None
    if sizes and min(sizes) < (-1 if may_infer else 0):
        raise ArgumentError(f"The shape {sizes} has a negative size.")
    return sizes


def checked_dtype(dtype: DTypeLike) -> DType:
    if (number := _NUMBERS.get(id(dtype))) is not None:
        return number
    try:
        checked = dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{dtype!r} is no dtype: {error}. Write np.float32, say.") from None
    if checked.hasobject or checked.itemsize == 0:
        raise ArgumentError(f"A device cannot hold dtype {checked}. Use numbers, such as float32.")
    if not checked.base.isnative:
        raise ArgumentError(
            f"The dtype {checked} has the wrong byte order for a device. "
            "Convert the array with x.astype(x.dtype.newbyteorder('='))."
        )
    return checked


def is_masked(value: object) -> bool:
    return "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray)


def host_array(value: Any, dtype: DType | None = None) -> HostArray:
    """`value` as a C-ordered array. Numbers are converted to `dtype` only if they fit it."""
    if is_masked(value):
        raise ArgumentError("A device array has no mask. Fill it first, with x.filled(...).")
    try:
        array = np.asarray(value, order="C") if dtype is None else _converted(value, dtype.base)
    except (TypeError, ValueError, OverflowError, FloatingPointError, RuntimeError) as error:
        wanted = "an array" if dtype is None else f"a {dtype} array"
        raise ArgumentError(
            f"Cannot make {wanted} of this {type(value).__name__}: {error}"
        ) from None
    checked_dtype(array.dtype)
    return array


def may_be_rounded(value: Any, array: HostArray) -> bool:
    """Whether NumPy may have rounded a list's integers for `array`, as it does in [2**63, 1]."""
    is_inferred = isinstance(value, (list, tuple)) and array.dtype.kind == "f"
    return is_inferred and bool((np.abs(array) >= np.float64(2**53)).any())


def _converted(value: Any, dtype: DType) -> HostArray:
    if dtype.names:
        return _records(value, dtype, dtype.names)
    given = np.asarray(value)
    if dtype.kind in "iu" and may_be_rounded(value, given):
        given = np.asarray(value, object)
    if given.dtype.kind == "O" and any(each is None for each in given.flat):
        raise ValueError("None is no number.")
    if given.dtype.kind == "O" and dtype.kind in "iu":  # NumPy 1 would wrap these, and only warn.
        limits = np.iinfo(dtype)
        if not all(limits.min <= each <= limits.max for each in given.flat):
            raise ValueError("some values are out of range.")
    if given.dtype.kind == "c" and dtype.kind != "c":
        raise ValueError("its imaginary part would be lost.")
    with np.errstate(over="raise", invalid="ignore"):
        array: HostArray = np.asarray(given, dtype, order="C")
    if dtype.kind in "iub" and given.dtype != dtype and not np.array_equal(array, given):
        raise ValueError("some values are fractions or out of range.")
    return array


def _records(value: Any, dtype: DType, names: tuple[str, ...]) -> HostArray:
    """Convert to a structured dtype. NumPy would truncate a field, or copy one number to all."""
    if isinstance(value, (np.ndarray, np.void)) and value.dtype == dtype:
        return np.asarray(value, order="C")
    if isinstance(value, list):
        return np.array([_records(each, dtype, names) for each in value], dtype)
    if isinstance(value, dict) and set(value) == set(names):
        value = tuple(value[name] for name in names)
    if not isinstance(value, tuple) or len(value) != len(names):
        raise ValueError(f"each element needs a tuple or dict of {', '.join(names)}.")
    record = np.zeros((), dtype)
    for name, part in zip(names, value, strict=True):
        converted = _converted(part, dtype[name].base)
        if converted.shape != dtype[name].shape:
            raise ValueError(f"the field {name} needs the shape {dtype[name].shape}.")
        record[name] = converted
    return record
