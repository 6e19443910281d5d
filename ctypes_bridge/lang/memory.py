"""Shared, local and constant arrays, and atomic operations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from ..runtime.host_arrays import HostArray
from .body import CONSTANT, LOCAL, SHARED, Body
from .indexing import element_type, subscript
from .intrinsic import Intrinsic, intrinsic
from .listing import Line, Listing
from .names import Names, quoted
from .types import Array, Refusal, Scalar, Tuple, described, scalar
from .values import Value, call, cast, constant_int, literal, tuple_of

# The kernel parameter that has the launch's bytes of dynamic shared memory.
DYNAMIC_BYTES = "cb_shared_bytes"

_MOST_BYTES = {SHARED: 48 << 10, LOCAL: 512 << 10, CONSTANT: 64 << 10}
_LARGEST_GLOBAL = 4 << 20


def view_code(element: Scalar, label: str, data: str, lengths: Sequence[object]) -> str:
    return f"py::contiguous<{element.cpp}>({', '.join([quoted(label), data, *map(str, lengths)])})"


def _declared(
    body: Body, origin: str, shape: Value, dtype: Value, alignment: Value | None
) -> Value:
    """Each call in the source has one piece of memory, however often it runs."""
    element = element_type(dtype)
    sizes = shape.items if isinstance(shape.type, Tuple) else [shape]
    lengths = tuple(constant_int(each, "an array's length") for each in sizes)
    is_dynamic = origin == SHARED and lengths == (0,)
    size = math.prod(lengths) * element.dtype.itemsize
    if min(lengths, default=0) < 1 and not is_dynamic:
        raise Refusal(f"an array needs lengths of at least 1, got {lengths}.")
    for (site, other, its_lengths), (view, _) in body.storage.items():
        if site is not body.site and origin in view.origins:
            size += math.prod(its_lengths) * other.dtype.itemsize
    if size > _MOST_BYTES[origin]:
        remedy = "cuda.shared.array(0, dtype) takes more from the launch" * (origin == SHARED)
        raise Refusal(
            f"this takes {origin.strip('<>')} memory to {size:,} bytes, and the limit is "
            f"{_MOST_BYTES[origin]:,}. {remedy or 'Pass a device array as an argument'}."
        )
    # Numba aligns dynamic memory for any type, and programs view it as several.
    boundary = constant_int(alignment, "alignment") if alignment else 16 * is_dynamic
    if boundary < 0 or boundary & (boundary - 1):
        raise Refusal(f"alignment must be a power of two, got {boundary}.")
    aligned = f"__align__({boundary}) " * (boundary > element.dtype.itemsize)
    key = body.site, element, lengths
    if key not in body.storage:
        label = body.target or origin.strip("<>")
        # All of a file's `extern` declarations of one name must agree.
        name = (body.unit.names if is_dynamic else body.names).new(label)
        space = "extern " * is_dynamic + "__shared__ " * (origin == SHARED)
        line = body.line(f"{space}{aligned}{element.cpp} {name}[{math.prod(lengths) or ''}];")
        counts = [f"{DYNAMIC_BYTES} / {element.dtype.itemsize}"] if is_dynamic else lengths
        view = Value(
            view_code(element, label, name, counts),
            Array(element, len(lengths)),
            is_stable=True,
            origins=frozenset({origin}),
            lengths=None if is_dynamic else lengths,
        )
        body.storage[key] = view, line
    body.needs.uses_dynamic_shared |= is_dynamic
    return body.storage[key][0]


@intrinsic("cuda.shared.array")
def _shared_array(body: Body, shape: Value, dtype: Value, alignment: Value | None = None) -> Value:
    """An array that a block shares. With shape 0, it is the launch's dynamic shared memory."""
    return _declared(body, SHARED, shape, dtype, alignment)


@intrinsic("cuda.local.array")
def _local_array(body: Body, shape: Value, dtype: Value, alignment: Value | None = None) -> Value:
    """An array of the thread's own."""
    return _declared(body, LOCAL, shape, dtype, alignment)


@intrinsic("cuda.const.array_like")
def _constant_array(body: Body, ary: Value) -> Value:
    """A global NumPy array, in constant memory."""
    body.unit.constants.move_to_constant_memory(ary)
    return ary


shared = SimpleNamespace(array=_shared_array)
local = SimpleNamespace(array=_local_array)
const = SimpleNamespace(array_like=_constant_array)


@dataclass
class _Table:
    name: str
    array: HostArray
    view: Value
    is_in_constant_memory: bool = False


class Constants:
    """The global NumPy arrays that some kernels read, which become part of their source."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._tables: dict[int, _Table] = {}

    def view_of(self, array: HostArray, label: str) -> Value:
        if id(array) not in self._tables:
            element, name = scalar(array.dtype), self._names.new(f"{label}_values")
            if array.nbytes > _LARGEST_GLOBAL:
                raise Refusal(
                    f"{label} has {array.nbytes:,} bytes, and a global array may have "
                    f"{_LARGEST_GLOBAL:,}. Pass it as an argument."
                )
            view = Value(
                view_code(element, label, name, array.shape),
                Array(element, array.ndim),
                is_stable=True,
                origins=frozenset({CONSTANT}),
                lengths=array.shape,
            )
            self._tables[id(array)] = _Table(name, array, view)
        return self._tables[id(array)].view

    def move_to_constant_memory(self, view: Value) -> None:
        if view.origins != {CONSTANT}:
            raise Refusal(f"this needs a global NumPy array, got {described(view.type)}.")
        tables = self._tables.values()
        for table in tables:
            table.is_in_constant_memory |= table.view.code == view.code
        size = sum(each.array.nbytes for each in tables if each.is_in_constant_memory)
        if size > _MOST_BYTES[CONSTANT]:
            raise Refusal(
                f"this takes constant memory to {size:,} bytes, and the limit is "
                f"{_MOST_BYTES[CONSTANT]:,}. Read the global array itself, or pass it."
            )

    def definitions(self) -> Listing:
        lines: Listing = []
        for table in self._tables.values():
            numbers = np.ascontiguousarray(table.array).reshape(-1)
            aligned = f"__align__({numbers.itemsize}) " * (numbers.dtype.kind == "c")
            numbers = numbers.view(scalar(numbers.dtype).part.dtype)
            # A static initializer cannot spell a half, an infinity or a NaN, except by its bits.
            if numbers.dtype == np.float16 or not np.isfinite(numbers).all():
                numbers = numbers.view(f"u{numbers.itemsize}")
            space = "__constant__" if table.is_in_constant_memory else "__device__"
            element = scalar(numbers.dtype).cpp
            lines.append(
                Line(f"{space} {aligned}const {element} {table.name}[{numbers.size or 1}] = {{")
            )
            is_small = numbers.dtype.kind in "iu" and numbers.itemsize < 4
            codes = [str(each) if is_small else literal(each).code for each in numbers]
            lines += [Line(", ".join(codes[i : i + 8]) + ",") for i in range(0, len(codes), 8)]
            lines += [Line("};"), Line("")]
        return lines


_INTEGERS = ("int32", "int64", "uint32", "uint64")
_NUMBERS = (*_INTEGERS, "float32", "float64")


def _atomically(
    body: Body, name: str, dtypes: Sequence[str], array: Value, idx: Value, *operands: Value
) -> Value:
    element = array.array.element
    if element.dtype.name not in dtypes:
        raise Refusal(
            f"cuda.atomic.{name}() takes an array of {', '.join(dtypes[:-1])} or {dtypes[-1]}, got "
            f"{element.dtype}. Make the array with one of those."
        )
    target = subscript(body, array, idx)
    if not isinstance(target.type, Scalar):
        raise Refusal(f"an atomic operation needs one index for each axis of {array.type}.")
    body.write_to(array)
    values = (cast(each, element) for each in operands)
    function = "py::atomic::" + ("xor_" if name == "xor" else name)  # C++ has xor as a keyword.
    return body.effect(call(function, element, target, *values))


def _atomic(name: str, dtypes: Sequence[str]) -> Intrinsic:
    def translate(body: Body, ary: Value, idx: Value, val: Value) -> Value:
        """Change `ary[idx]` in one step, and return its old value."""
        return _atomically(body, name, dtypes, ary, idx, val)

    return Intrinsic(translate, f"cuda.atomic.{name}")


@intrinsic("cuda.atomic.cas")
def _cas(body: Body, ary: Value, idx: Value, old: Value, val: Value) -> Value:
    """Set `ary[idx]` to `val` if it is `old`, and return what it was."""
    return _atomically(body, "cas", _INTEGERS, ary, idx, old, val)


@intrinsic("cuda.atomic.compare_and_swap")
def _compare_and_swap(body: Body, ary: Value, old: Value, val: Value) -> Value:
    """Like `cas`, for the first element."""
    first = tuple_of([literal(0)] * ary.array.ndim)
    return _atomically(body, "cas", _INTEGERS, ary, first, old, val)


atomic = SimpleNamespace(
    add=_atomic("add", (*_NUMBERS, "float16")),
    **{name: _atomic(name, _NUMBERS) for name in ("sub", "exch", "max", "min", "nanmax", "nanmin")},
    **{name: _atomic(name, _INTEGERS) for name in ("and_", "or_")},
    **{name: _atomic(name, ("uint32", "uint64")) for name in ("inc", "dec")},
    xor=_atomic("xor", _INTEGERS),
    cas=_cas,
    compare_and_swap=_compare_and_swap,
)
