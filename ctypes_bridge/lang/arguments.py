"""A launch's arguments: their types, and the pointers and numbers that the C++ kernel takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..binding.kernel import Kernel
from ..binding.mismatch import Mismatch, needs, shown
from ..runtime.array import DeviceArray
from ..runtime.backend import Backend
from ..runtime.foreign import ForeignArray, UnusableArrayError, as_numpy, foreign_array
from ..runtime.host_arrays import interned
from ..runtime.selection import backend_named
from ..runtime.sharing import borrow
from .device_arrays import DeviceNDArray
from .intervals import LONGEST
from .types import Array, Refusal, Static, Tuple, Type, scalar
from .values import type_of_number

Shortcut = Callable[[Any, tuple[Any, ...]], bool]


def flatten(value: Any, flat: list[Any]) -> Type:
    """Add what is passed for one argument to `flat`, and return the argument's type."""
    try:
        if isinstance(value, int) and not -(1 << 63) <= value < 1 << 64:
            raise needs("an integer of at most 64 bits", value, "Pass it as a float.")
        if kind := type_of_number(value):
            flat.append(value)
            return kind
        if isinstance(value, tuple):
            return Tuple(
                tuple(flatten(each, flat) for each in value), getattr(value, "_fields", ())
            )
        if value is None or hasattr(value, "py_func"):
            return Static(value)
        return _flatten_array(value, flat)
    except Refusal as refusal:
        raise Mismatch(f"is {shown(value)}, and {str(refusal)[:-1]}") from None
    except UnusableArrayError as error:
        raise Mismatch(f"is {shown(value)} that cannot be used here ({error.reason})") from None


def _flatten_array(value: Any, flat: list[Any]) -> Array:
    if isinstance(value, DeviceNDArray):
        value = value._plain
    elif not isinstance(value, (DeviceArray, np.ndarray)):
        if foreign := foreign_array(value):
            kind = Array(scalar(foreign.dtype), len(foreign.shape), foreign.is_contiguous)
            flat += [value, *foreign.shape] if kind.is_contiguous else _strided(foreign)
            return kind
        if not isinstance(value := as_numpy(value), np.ndarray):
            remedy = "Make an array of it, with np.array({})." * isinstance(value, (list, range))
            raise needs("an array, a number, a tuple of those, or None", value, remedy)
    # A NumPy array reaches the device in C order, whatever its strides.
    flat += [value, *value.shape]
    return Array(scalar(value.dtype), value.ndim)


def _strided(array: ForeignArray) -> list[Any]:
    """A contiguous array from its first element to its highest, its shape, and its strides."""
    itemsize, strides = array.dtype.itemsize, array.strides or ()
    if any(each % itemsize for each in strides) or array.nbytes > LONGEST:
        raise Mismatch(
            f"has shape {array.shape} and strides {strides}, which a kernel cannot follow in "
            f"elements of {itemsize} bytes",
            "Pass a contiguous copy of it.",
        )
    steps = [each // itemsize for each in strides]
    count = 1 + sum(
        (size - 1) * max(step, 0) for size, step in zip(array.shape, steps, strict=True)
    )
    block = borrow(replace(array, shape=(count,), strides=None), backend_named(None))
    covering = DeviceArray(block, array.address, (count,), array.dtype, array.is_readonly)
    return [covering, *array.shape, *steps]


def backend_for(flat: Sequence[Any]) -> Backend:
    arrays = (each for each in flat if isinstance(each, DeviceArray))
    return next((each._block.context.backend for each in arrays), None) or backend_named(None)


def pattern_of(arguments: Sequence[Any]) -> tuple[object, ...] | None:
    """What a shortcut tests for, or None if these arguments cannot have one."""
    parts: list[object] = []
    for each in arguments:
        if type(each) in (DeviceArray, DeviceNDArray) and each._key is not None:
            parts.append((each.dtype, each.ndim))
        elif isinstance(each, tuple) and (inner := pattern_of(each)) is not None:
            parts.append((type(each), inner))
        elif each is None or (type_of_number(each) and not _is_huge(each)):
            parts.append(type(each))
        else:
            return None
    return tuple(parts)


def _is_huge(value: object) -> bool:
    return isinstance(value, int) and value >= 1 << 63


def shortcut_for(
    arguments: Sequence[Any], kernel: Kernel, backend: Backend, passes_shared: bool
) -> Shortcut:
    """The hot path: it launches arguments with the pattern of these, and declines any others.

    Its source is made of numbers and fixed text alone.
    """
    names: dict[str, Any] = {"kernel": kernel, "backend": backend, "active": backend_named}
    names |= {"DeviceArray": DeviceArray, "DeviceNDArray": DeviceNDArray}
    passed: list[str] = []
    arrays: list[str] = []

    def checks(name: str, value: Any) -> Iterator[str]:
        names[f"type_{name}"] = type(value)
        if isinstance(value, DeviceArray):
            names[f"dtype_{name}"] = interned(value.dtype)
            lengths = [f"{name}_{axis}" for axis in range(value.ndim)]
            yield f"if type({name}) is DeviceNDArray: {name} = {name}._plain"
            yield f"elif type({name}) is not DeviceArray: return False"
            yield f"if {name}._key is not dtype_{name}: return False"
            yield f"[{', '.join(lengths)}] = {name}._shape"
            passed.extend([name, *lengths])
            arrays.append(name)
            return
        is_huge = f" or {name} >= {1 << 63}" * isinstance(value, int)
        yield f"if type({name}) is not type_{name}{is_huge}: return False"
        if isinstance(value, tuple):
            yield from unpacked(name, value)
        elif value is not None:
            passed.append(name)

    def unpacked(name: str, values: Sequence[Any]) -> Iterator[str]:
        yield f"[{', '.join(f'{name}_{place}' for place in range(len(values)))}] = {name}"
        for place, value in enumerate(values):
            yield from checks(f"{name}_{place}", value)

    tests = list(unpacked("given", arguments))
    own = f"{arrays[0]}._block.context.backend" if arrays else "active(None)"
    passed += ["key[3] if len(key) > 3 else 0"] * passes_shared
    lines = [
        "def shortcut(key, given):",
        "    try:",
        *(f"        {line}" for line in tests),
        "    except ValueError: return False",
        f"    if {own} is not backend: return False",
        f"    kernel[key]({', '.join(passed)})",
        "    return True",
    ]
    exec(compile("\n".join(lines), "<shortcut>", "exec"), names)
    shortcut: Shortcut = names["shortcut"]
    return shortcut
