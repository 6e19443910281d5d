"""The hot path: a launcher written for one signature, which knows only the usual arguments.

It never reports an error. At any doubt it hands the call to the slow path, in call.py, so it may
accept less than that does, but never more. Its source is made of numbers and fixed text alone.
"""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..abi import packet
from ..abi.dtypes import DType, dtype_of
from ..abi.extent import as_python, divide, remainder
from ..abi.signature import Signature
from ..abi.types import CType
from ..runtime.array import DeviceArray
from ..runtime.backend import Backend
from ..runtime.foreign import is_pycuda_allocation, pycuda_class
from ..runtime.frameworks import PLAIN_ARRAYS, TENSOR_DTYPES
from ..runtime.host_arrays import interned
from ..runtime.stream import Stream
from .mismatch import Mismatch
from .scalars import FLOAT_CODES
from .values import holds_pointers, write_value

Launcher = Callable[..., None]
SlowPath = Callable[[Sequence[Any]], None]
LauncherFactory = Callable[[bytes, Stream | None, SlowPath, Callable[[int], None]], Launcher]

# Named parameters are bound twice as fast as *arguments. A launch goes to a framework's current
# stream if all its memory is that framework's.
_LAUNCHER = """
def configure(configuration, stream, slow_path, fail):
    on_default_stream = stream is None
    stream_context = None if on_default_stream else stream._context
    before_stream, after_stream = configuration[:STREAM_AT], configuration[STREAM_AT + 8 :]

    def launch({parameters}*extra):
        context = here.context
        try:
            if extra or not (on_default_stream or stream_context is context):
                raise Unusual
            flags, framework, placed = 0, None, configuration{checks}
            if framework and (theirs := framework.stream(context.device)):
                if not (on_default_stream{all_are_theirs}):
                    raise Unusual
                placed = before_stream + pack_stream(theirs) + after_stream
            call = pack(placed, flags, context.launch_id, {values})
        except DOUBTS:
            call = None
        status = DECLINED if call is None else enter(call)
        if not status:
            note_launch(name)
        elif status == DECLINED:
            slow_path([each for each in ({arguments}*extra,) if each is not ABSENT])
        else:
            fail(status)

    return launch
"""

# Our arrays, and a framework's, say where they are. Of other pointers, the C side asks the driver.
_POINTER = """
            if type(a{i}) is DeviceArray:
                block = a{i}._block
                if (
                    a{i}._key {is_dtype}
                    and (block.home is context or block.is_on_default_stream(context))
                    and (on_default_stream or block.exposed)
                ):
                    v{i} = a{i}._address
                else:
                    raise Unusual
            elif own := framework_with(type(a{i})):
                if own.is_torch:
                    suits = TENSOR_DTYPES[a{i}.dtype] {is_dtype} and a{i}.is_contiguous()
                    v{i}, device = not a{i}.is_neg() and a{i}.data_ptr(), a{i}.get_device()
                else:
                    suits = a{i}.dtype {is_dtype} and a{i}._c_contiguous
                    v{i}, device = a{i}.data.ptr, a{i}.data.device_id
                framework = framework or own
                if not (suits and v{i} and device == context.primary_device and own is framework):
                    raise Unusual
                if v{i} % {alignment}:
                    raise Unusual
            elif a{i} is None:
                v{i} = 0
            else:
                flags = VERIFY_POINTERS
                v{i} = int(a{i}) if type(a{i}) in ADDRESSES else address_in(a{i}, dtype{i})"""
_ROOM = """
            size = a{i}._size if type(a{i}) is DeviceArray else size_of(a{i})
            if not 0 <= {needed} <= size{unit}:
                raise Unusual"""
_NUMBER = """
            v{i} = a{i} if type(a{i}) is {exact} else as_{exact}(a{i})"""
_FLOAT32 = """
            if not -3.4e38 < v{i} < 3.4e38:
                check_float32(v{i})"""
_OTHER = """
            v{i} = bytes_of{i}(a{i})"""

_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}
_INTEGERS = frozenset(np.dtype(code).type for code in np.typecodes["AllInteger"])

# PyCUDA's classes join these as they are met.
_ADDRESSES: set[type] = {int}
_GPU_ARRAYS: set[type] = set()


class _Unusual(Exception):
    """This is a call for the slow path."""


def _unusual(*_: object) -> Any:
    raise _Unusual


def _address_in(value: Any, dtype: DType | None) -> int:
    kind = type(value)
    if kind in _GPU_ARRAYS:
        if (value.dtype is dtype or dtype is None or value.dtype == dtype) and (
            value.strides == (value.itemsize,) or value.flags.c_contiguous
        ):
            return int(value.gpudata)
    elif is_pycuda_allocation(kind):
        _ADDRESSES.add(kind)
    elif pycuda_class(kind) == "GPUArray":
        _GPU_ARRAYS.add(kind)
    raise _Unusual


def _size_of(value: Any) -> int:
    """For an address, the slow path asks the driver."""
    if type(value) in PLAIN_ARRAYS:
        return int(math.prod(value.shape))
    return int(value.size) if type(value) in _GPU_ARRAYS else int(_unusual())


def _converter(exact: type, others: frozenset[type]) -> Callable[[object], object]:
    return lambda value: exact(value) if type(value) in others else _unusual()


_CONSTANTS = {
    "ABSENT": object(),
    "ADDRESSES": _ADDRESSES,
    "DECLINED": packet.DECLINED,
    "DOUBTS": (
        _Unusual,
        Mismatch,
        struct.error,
        AttributeError,
        ArithmeticError,
        TypeError,
        KeyError,
        RuntimeError,
    ),
    "DeviceArray": DeviceArray,
    "PLAIN_ARRAYS": PLAIN_ARRAYS,
    "STREAM_AT": struct.calcsize("<3I3I"),
    "TENSOR_DTYPES": TENSOR_DTYPES,
    "Unusual": _Unusual,
    "VERIFY_POINTERS": packet.VERIFY_POINTERS,
    "address_in": _address_in,
    "as_bool": _converter(bool, frozenset({np.bool_})),
    "as_float": _converter(float, _INTEGERS | {int, np.float16, np.float32, np.float64}),
    "as_int": _converter(int, _INTEGERS | {bool}),
    "check_float32": struct.Struct("<f").pack,
    "divide": divide,
    "framework_with": PLAIN_ARRAYS.get,
    "pack_stream": struct.Struct("Q").pack,
    "remainder": remainder,
    "size_of": _size_of,
}


def launcher_factory(
    signature: Signature, backend: Backend, entry: Callable[[bytes], int]
) -> LauncherFactory | None:
    """A function that makes launchers for this kernel, or None if all its calls are unusual."""
    names: dict[str, Any] = dict(_CONSTANTS)
    # Native packing is three times as fast as "<", but lets a float32 overflow.
    layout, checks, rooms, all_are_theirs = packet.HEADER.format.removeprefix("<"), "", "", ""
    for i, parameter in enumerate(signature.parameters):
        ctype = parameter.type
        if ctype.kind == "pointer" and parameter.memory == "device" and not ctype.is_stream:
            dtype = names[f"dtype{i}"] = (
                interned(dtype_of(ctype.inner)) if ctype.inner.size else None
            )
            is_dtype = "is not None" if dtype is None else f"is dtype{i}"
            code, check = (
                "Q",
                _POINTER.format(i=i, is_dtype=is_dtype, alignment=ctype.inner.alignment),
            )
            all_are_theirs += f" and (type(a{i}) in PLAIN_ARRAYS or a{i} is None)"
            if (extent := signature.extent(parameter)) is not None:
                unit = f" * a{i}.dtype.itemsize" * (dtype is None)
                rooms += _ROOM.format(i=i, needed=as_python(extent, "v{}"), unit=unit)
        elif holds_pointers(ctype):
            return None
        elif number := _as_number(ctype):
            code, exact = number
            check = (_NUMBER + _FLOAT32 * (code == "f")).format(i=i, exact=exact)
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
    places = range(len(signature.parameters))
    source = _LAUNCHER.format(
        parameters="".join(f"a{i}=ABSENT, " for i in places) + "/, " * bool(places),
        arguments="".join(f"a{i}, " for i in places),
        values="".join(f"v{i}, " for i in places),
        checks=checks + rooms,
        all_are_theirs=all_are_theirs,
    )
    exec(compile(source, "<launcher>", "exec"), names)
    factory: LauncherFactory = names["configure"]
    return factory


def _as_number(ctype: CType) -> tuple[str, str] | None:
    """The `struct` code of a type, and the Python type that it packs without surprises."""
    ctype = ctype.inner if ctype.kind == "enum" else ctype
    if ctype.kind == "bool":
        return "?", "bool"
    if ctype.kind == "float" and ctype.size in FLOAT_CODES:
        return FLOAT_CODES[ctype.size], "float"
    if ctype.is_integer and (code := _INTEGER_CODES.get(ctype.size)):
        return code if ctype.kind == "int" else code.upper(), "int"
    return None


def _bytes_of(ctype: CType, value: object) -> bytearray:
    content = bytearray(ctype.size)
    write_value(ctype, value, content, 0, _unusual)
    return content
