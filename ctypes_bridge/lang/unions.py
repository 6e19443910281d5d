"""The one value that stands for several, where paths meet."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from .intervals import limits
from .types import INT, UINT64, Array, Clash, Refusal, Scalar, Tuple, described, promoted
from .values import Value, mixed_as, tuple_of


def union(values: Sequence[Value]) -> Value:
    """The type that holds each value, with all that is known of each. Its leaves have no code."""
    return functools.reduce(_both, values, values[0])


def checked_union(values: Sequence[Value], subject: str) -> Value:
    whole = union(values)
    if isinstance(whole.type, Clash):
        raise Refusal(f"{subject} may be {whole.type.reason}. Convert them to one type.")
    return whole


def conformed(value: Value, whole: Value) -> Value:
    """A value with the types of a union that it is part of."""
    pairs = zip(value.leaves(), whole.leaves(), strict=True)
    return whole.with_leaves(
        mixed_as(own, its.type) if isinstance(its.type, Scalar) else own for own, its in pairs
    )


def _both(a: Value, b: Value) -> Value:
    one, other = a.type, b.type
    if isinstance(one, Clash) or isinstance(other, Clash):
        return a if isinstance(one, Clash) else b
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        if kind := _holding(a, b):
            is_same = one == other and repr(a.constant) == repr(b.constant)
            bounds = a.span.joined(b.span).narrowed(limits(kind)) if kind.is_integer else None
            return Value("", kind, constant=a.constant if is_same else None, bounds=bounds)
    elif isinstance(one, Array) and isinstance(other, Array):
        if one.cpp == other.cpp:
            return Value(
                "",
                replace(one, is_contiguous=one.is_contiguous and other.is_contiguous),
                origins=a.origins | b.origins,
                lengths=a.lengths if a.lengths == b.lengths else None,
            )
    elif isinstance(one, Tuple) and isinstance(other, Tuple) and len(a.items) == len(b.items):
        items = list(map(_both, a.items, b.items))
        if not any(isinstance(item.type, Clash) for item in items):
            return tuple_of(items, one.fields if one.fields == other.fields else ())
    elif one == other:
        return a
    second = "another" if described(one) == described(other) else described(other)
    return Value("", Clash(f"{described(one)} or {second}"))


def _holding(a: Value, b: Value) -> Scalar | None:
    """As NumPy promotes, except that a Python int is not cut down to a type too small for it."""
    kind = promoted(a.scalar, b.scalar)
    for each in (a, b):
        if each.type == INT and kind.is_integer and not each.span.is_within(limits(kind)):
            if kind != UINT64:
                return INT
            if each.span.high < 0:
                return None
    return kind
