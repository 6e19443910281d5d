"""Subscripts and attributes of arrays, tuples and numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .body import Body
from .intervals import LONGEST, Interval
from .intrinsic import Intrinsic
from .operators import binary
from .signatures import as_type
from .types import INT, Array, Refusal, Scalar, Static, Tuple, described, scalar
from .unions import checked_union, conformed
from .values import (
    NONE,
    Binding,
    Value,
    call,
    cast,
    constant_int,
    index,
    literal,
    static,
    tuple_of,
)

# A slice is a tuple of its three parts, with field names that no class could have.
SLICE = (":",) * 3
_LENGTHS = Interval(0, LONGEST)


def subscript(body: Body, owner: Value, key: Value) -> Value:
    """An element's code can also be assigned to."""
    if isinstance(owner.type, Tuple):
        return _item(owner, key)
    if not isinstance(owner.type, Array):
        raise Refusal(f"{described(owner.type)} cannot be indexed. Use an array, or a tuple.")
    array = owner.type
    keys = _one_per_axis(key, array)
    if len(keys) == array.ndim and not any(map(_is_slice, keys)):
        code = f"{owner.within(Binding.ATOM)}({', '.join(map(_position, keys))})"
        return Value(code, array.element)
    view, axis = owner, 0
    for each in keys:
        view = _sliced(view, axis, each) if _is_slice(each) else _taken(view, axis, each)
        axis += _is_slice(each)
    return view


def store(body: Body, owner: Value, key: Value, value: Value) -> None:
    if isinstance(owner.type, Tuple):
        raise Refusal("a tuple or list cannot be changed in a kernel. Use cuda.local.array().")
    target = subscript(body, owner, key)
    body.write_to(owner)
    if isinstance(target.type, Scalar):
        body.emit(f"{target.code} = {cast(value, target.type).code};")
    elif isinstance(value.type, Array):
        if value.cpp != target.cpp or value.type.ndim != 1:
            raise Refusal(
                f"{described(value.type)} cannot be assigned to {described(target.type)}. That "
                "takes one axis and one dtype. Write a loop."
            )
        body.emit(f"{target.within(Binding.ATOM)}.copy_from({value.code});")
    elif isinstance(value.type, Tuple):
        target, value = body.copied(target), body.copied(value)
        count = len(value.items)
        message = f'"assigned {count} items to %lld elements", {target.code}.shape[0]'
        body.emit(f"CB_PY_CHECK({target.code}.shape[0] == {count}, {message});")
        for place, item in enumerate(value.items):
            store(body, target, literal(place), item)
    else:
        body.emit(f"{target.within(Binding.ATOM)}.fill({cast(value, target.array.element).code});")


def length_of(array: Value, axis: int) -> Value:
    if array.lengths:
        return literal(array.lengths[axis])
    return replace(_member(array, f"shape[{axis}]", INT), bounds=_LENGTHS)


def attribute(owner: Value, name: str) -> Value:
    kind = owner.type
    if isinstance(kind, Tuple) and name in kind.fields:
        return owner.items[kind.fields.index(name)]
    if isinstance(kind, Scalar) and name in ("real", "imag"):
        if kind.kind == "c":
            return _member(owner, name, kind.part)
        return owner if name == "real" else cast(literal(0), kind)
    if isinstance(kind, Array) and (found := _of_array(owner, kind, name)):
        return found
    known = " It has shape, size, ndim, strides, dtype, itemsize, nbytes, T, reshape(), ravel(), "
    known += "view() and fill(). For the rest, write a loop."
    raise Refusal(
        f"{described(kind)} has no attribute {name} in a kernel.{known * isinstance(kind, Array)}"
    )


def element_type(dtype: Value) -> Scalar:
    spelled = dtype.type.value if isinstance(dtype.type, Static) else None
    try:
        kind = as_type(np.dtype(spelled) if isinstance(spelled, str) else spelled)
    except TypeError:
        kind = None
    if not isinstance(kind, Scalar):
        raise Refusal(f"this needs a dtype, got {described(dtype.type)}. Write np.float32, say.")
    return scalar(kind.dtype)


def _of_array(array: Value, kind: Array, name: str) -> Value | None:
    axes, itemsize = range(kind.ndim), literal(kind.element.dtype.itemsize)
    size = replace(_member(array, "size()", INT), bounds=_LENGTHS)
    size = literal(math.prod(array.lengths)) if array.lengths else size
    match name:
        case "shape":
            return tuple_of([length_of(array, axis) for axis in axes])
        case "strides":
            steps = (_member(array, f"strides[{axis}]", INT) for axis in axes)
            return tuple_of([binary("*", step, itemsize) for step in steps])
        case "size":
            return size
        case "nbytes":
            return binary("*", size, itemsize)
        case "ndim":
            return literal(kind.ndim)
        case "itemsize":
            return itemsize
        case "dtype":
            return static(kind.element.dtype)
        case "T":
            is_contiguous = kind.is_contiguous and kind.ndim < 2
            return _member(array, "transposed()", replace(kind, is_contiguous=is_contiguous))
    return None


def _member(owner: Value, text: str, kind: Scalar | Array, *operands: Value) -> Value:
    return Value(
        f"{owner.within(Binding.ATOM)}.{text}",
        kind,
        is_stable=all(leaf.is_stable for each in (owner, *operands) for leaf in each.leaves()),
        origins=owner.origins if isinstance(kind, Array) else frozenset(),
    )


def _is_slice(key: Value) -> bool:
    return isinstance(key.type, Tuple) and key.type.fields == SLICE


def _one_per_axis(key: Value, array: Array) -> list[Value]:
    keys = list(key.items) if isinstance(key.type, Tuple) and not _is_slice(key) else [key]
    for place, each in enumerate(keys):
        if each.type == Static(...):
            keys[place : place + 1] = [tuple_of([NONE] * 3, SLICE)] * (array.ndim - len(keys) + 1)
            break
    if len(keys) > array.ndim:
        axes = "1 axis" if array.ndim == 1 else f"{array.ndim} axes"
        raise Refusal(f"this array has {axes}, and is given {len(keys)} indices. Leave some out.")
    return keys


def _position(key: Value) -> str:
    if not isinstance(key.type, Scalar) or key.type.kind == "b":
        raise Refusal(
            f"an index must be an integer or a slice, got {described(key.type)}. Convert a bool "
            "with int(), and write a loop for an array of indices."
        )
    position = index(key)
    return position.code if key.span.low >= 0 else f"py::wrap({position.code})"


def _taken(view: Value, axis: int, key: Value) -> Value:
    array = view.array
    kind = Array(array.element, array.ndim - 1, array.is_contiguous and axis == 0)
    lengths = view.lengths and view.lengths[:axis] + view.lengths[axis + 1 :]
    return replace(_member(view, f"take({axis}, {_position(key)})", kind, key), lengths=lengths)


def _sliced(view: Value, axis: int, key: Value) -> Value:
    if not key.leaves():
        return view
    start, stop, step = (
        None if each.type == NONE.type else index(each, "a slice's bound") for each in key.items
    )
    parts = [each.code if each else "py::Open{}" for each in (start, stop)]
    parts += [step.code] if step else []
    is_contiguous = view.array.is_contiguous and axis == 0 and (not step or step.constant == 1)
    kind = replace(view.array, is_contiguous=is_contiguous)
    return _member(view, f"slice({axis}, {', '.join(parts)})", kind, key)


def _item(owner: Value, key: Value) -> Value:
    items = owner.items
    if _is_slice(key):
        role = "the bound of a tuple's slice"
        start, stop, step = (
            None if each.type == NONE.type else constant_int(each, role) for each in key.items
        )
        if step == 0:
            raise Refusal("a slice's step cannot be 0.")
        return tuple_of(items[start:stop:step])
    position = index(key)
    known = position.span.low if position.is_known_integer else None
    if not items or (known is not None and not -len(items) <= known < len(items)):
        raise Refusal(
            f"this index is outside a tuple whose length is {len(items)}. If that is a shape, pass "
            "an array with more axes."
        )
    return _picked(items, position) if known is None else items[known]


def _picked(items: Sequence[Value], position: Value) -> Value:
    whole = checked_union(items, "an item of this tuple")
    columns = zip(*(conformed(item, whole).leaves() for item in items), strict=True)
    return whole.with_leaves(
        replace(
            call("py::pick", leaf.type, position, *column, bounds=leaf.bounds), origins=leaf.origins
        )
        for leaf, column in zip(whole.leaves(), columns, strict=True)
    )


def _contiguous(array: Value) -> Array:
    if not array.array.is_contiguous:
        raise Refusal("this needs an array that is known to be contiguous. Index it instead.")
    return array.array


def _reshape(body: Body, array: Value, /, *shape: Value) -> Value:
    lengths = [index(each, "a length") for each in tuple_of(shape).leaves()]
    kind = replace(_contiguous(array), ndim=len(lengths))
    return _member(array, f"reshaped({', '.join(each.code for each in lengths)})", kind, *lengths)


def _ravel(body: Body, array: Value, /) -> Value:
    return _reshape(body, array, attribute(array, "size"))


def _view(body: Body, array: Value, /, dtype: Value) -> Value:
    element = element_type(dtype)
    if isinstance(array.type, Scalar) and array.type.bits == element.bits and element.kind != "b":
        return call(f"py::same_bits<{element.cpp}>", element, array)
    if not _contiguous(array).ndim:
        raise Refusal("view() needs an array with an axis. Use reshape(1) first.")
    return _member(array, f"viewed_as<{element.cpp}>()", replace(array.array, element=element))


def _fill(body: Body, array: Value, /, value: Value) -> Value:
    body.write_to(array)
    body.emit(f"{array.within(Binding.ATOM)}.fill({cast(value, array.array.element).code});")
    return NONE


def conjugate(body: Body, number: Value, /) -> Value:
    return _member(number, "conjugate()", number.scalar) if number.scalar.kind == "c" else number


METHODS = {
    name: Intrinsic(translate, name)
    for translate in (_reshape, _ravel, _view, _fill, conjugate)
    for name in [translate.__name__.lstrip("_")]
}
