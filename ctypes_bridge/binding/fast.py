"""The hot path: a launcher written for one signature, which knows only the usual arguments.

It never reports an error. At any doubt it hands the call to the slow path, in call.py, so it may
accept less than that does, but never more. Its source is made of numbers and fixed text alone.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from ..abi import packet
from ..abi.dtypes import dtype_of
from ..abi.signature import Signature
from ..abi.types import CType
from ..runtime.array import DeviceArray, interned
from ..runtime.backend import Backend
from ..runtime.foreign import is_pycuda_allocation, pycuda_class
from ..runtime.stream import Stream
from .mismatch import Mismatch
from .scalars import FLOAT_CODES
from .values import holds_pointers, write_value

Launcher = Callable[..., None]
SlowPath = Callable[[tuple[Any, ...]], None]
LauncherFactory = Callable[[bytes, Stream | None, SlowPath, Callable[[int], None]], Launcher]

_LAUNCHER = """
def configure(configuration, stream, slow_path, fail):
    on_default_stream = stream is None
    stream_context = None if on_default_stream else stream._context

    def launch(*arguments):
        context = here.context
        try:
            [{names}] = arguments
            if not (on_default_stream or stream_context is context):
                raise Unusual
            flags = 0{checks}
            call = pack(configuration, flags, context.id, {names})
        except DOUBTS:
            call = None
        status = DECLINED if call is None else enter(call)
        if not status:
            note_launch(name)
        elif status == DECLINED:
            slow_path(arguments)
        else:
            fail(status)

    return launch
"""

# Of the library's own arrays everything is known. For other pointers, the launcher asks the driver.
_POINTER = """
            if type(a{i}) is DeviceArray and a{i}._key is dtype{i} and (
                a{i}._block.home is context and (on_default_stream or a{i}._block.exposed)
            ):
                a{i} = a{i}._address
            else:
                a{i} = address_in[type(a{i})](a{i}, dtype{i}, context, on_default_stream)
                flags = VERIFY_POINTERS"""
_NUMBER = """
            if type(a{i}) is not {exact}:
                a{i} = {exact}(a{i}) if type(a{i}) in {exact}_like else unusual()"""
_OTHER = """
            a{i} = bytes_of{i}(a{i})"""

_ANY = object()
_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}
_INTEGERS = frozenset(np.dtype(code).type for code in np.typecodes["AllInteger"])


class _Unusual(Exception):
    """This is a call for the slow path."""


def _unusual(*_: object) -> Any:
    raise _Unusual


def _in_gpuarray(array: Any, dtype: object, *_: object) -> int:
    if (dtype is _ANY or array.dtype == dtype) and array.flags.c_contiguous:
        return int(array.gpudata)
    raise _Unusual


def _in_own_array(array: DeviceArray, dtype: object, context: object, on_default: bool) -> int:
    """An array that is given for a `void*`, which has no dtype to match."""
    block = array._block
    is_trusted = block.home is context and (on_default or block.exposed)
    if dtype is _ANY and array._key is not None and is_trusted:
        return array._address
    raise _Unusual


class _AddressReaders(dict[type, Callable[..., int]]):
    def __missing__(self, kind: type) -> Callable[..., int]:
        if kind is int or is_pycuda_allocation(kind):
            self[kind] = lambda value, *_: int(value)
        else:
            self[kind] = _in_gpuarray if pycuda_class(kind) == "GPUArray" else _unusual
        return self[kind]


_CONSTANTS = {
    "DeviceArray": DeviceArray,
    "address_in": _AddressReaders({type(None): lambda *_: 0, DeviceArray: _in_own_array}),
    "int_like": _INTEGERS | {bool},
    "float_like": _INTEGERS | {int, np.float16, np.float32, np.float64},
    "bool_like": frozenset({np.bool_}),
    "unusual": _unusual,
    "Unusual": _Unusual,
    "DOUBTS": (
        *(_Unusual, Mismatch, struct.error),
        *(AttributeError, OverflowError, TypeError, ValueError),
    ),
    "DECLINED": packet.DECLINED,
    "VERIFY_POINTERS": packet.VERIFY_POINTERS,
}


def launcher_factory(
    signature: Signature, backend: Backend, entry: Callable[[bytes], int]
) -> LauncherFactory | None:
    """A function that makes launchers for this kernel, or None if all its calls are unusual."""
    names: dict[str, Any] = dict(_CONSTANTS)
    layout, checks = packet.HEADER.format, ""
    for i, parameter in enumerate(signature.parameters):
        ctype = parameter.type
        if ctype.kind == "pointer" and parameter.elements is None and not ctype.is_stream:
            code, check = "Q", _POINTER.format(i=i)
            names[f"dtype{i}"] = interned(dtype_of(ctype.inner)) if ctype.inner.size else _ANY
        elif holds_pointers(ctype):
            return None
        elif number := _as_number(ctype):
            code, check = number[0], _NUMBER.format(i=i, exact=number[1].__name__)
        else:
            code, check = f"{ctype.size}s", _OTHER.format(i=i)
            names[f"bytes_of{i}"] = functools.partial(_bytes_of, ctype)
        layout += f"{parameter.offset - struct.calcsize(layout)}x{code}"
        checks += check
    names |= {
        "here": backend.here,
        "pack": struct.Struct(layout).pack,
        "enter": entry,
        "note_launch": backend.driver.recent.append,
        "name": signature.name,
    }
    arguments = ", ".join(f"a{i}" for i in range(len(signature.parameters)))
    exec(compile(_LAUNCHER.format(names=arguments, checks=checks), "<launcher>", "exec"), names)
    factory: LauncherFactory = names["configure"]
    return factory


def _as_number(ctype: CType) -> tuple[str, type] | None:
    """The `struct` code of a type, and the Python type that it packs without surprises."""
    ctype = ctype.inner if ctype.kind == "enum" else ctype
    if ctype.kind == "bool":
        return "?", bool
    if ctype.kind == "float" and ctype.size in FLOAT_CODES:
        return FLOAT_CODES[ctype.size], float
    if ctype.is_integer and (code := _INTEGER_CODES.get(ctype.size)):
        return code if ctype.kind == "int" else code.upper(), int
    return None


def _bytes_of(ctype: CType, value: object) -> bytearray:
    content = bytearray(ctype.size)
    write_value(ctype, value, content, 0, _unusual)
    return content
