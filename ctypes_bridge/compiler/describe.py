"""Joins the scanner's names with the compiler's types into a manifest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ..abi.manifest import Manifest, Variable
from ..abi.names import template_of
from ..abi.packet import offsets_of
from ..abi.signature import Parameter, Signature
from ..abi.types import CType
from .entries import Entry
from .parameters import ScannedParameter
from .scanner import DeviceVariable, Function, Scan

_UNKNOWN = ScannedParameter("", "", "", "unknown", None, None)


class Unbindable(Exception):
    """The reason that one function cannot be called."""


def describe(
    blank: Manifest, scans: Sequence[Scan], entries: Sequence[Entry], facts: Mapping[int, CType]
) -> Manifest:
    """Fill in a manifest that has only its toolchain and its first unbound names."""
    functions: list[Signature] = []
    variables: list[Variable] = []
    types: list[tuple[str, CType]] = []
    unbound = dict(blank.unbound)
    for entry in entries:
        ctype, declared = facts[entry.index], entry.declared
        types += _named_types_in(ctype)
        if isinstance(declared, Function):
            try:
                functions.append(_signature(entry, declared, ctype))
            except Unbindable as reason:
                unbound[entry.name] = str(reason)
        elif isinstance(declared, DeviceVariable):
            variables.append(Variable(entry.name, entry.symbol, _as(declared.spelling, ctype)))
        elif ctype.size:
            types.append((entry.name, ctype))

    for name, copies in Counter(variable.name for variable in variables).items():
        if copies > 1:
            variables = [variable for variable in variables if variable.name != name]
            unbound[name] = f"{copies} files each have a copy of it. Define it in one file only"
    functions = list(_distinct(functions))
    for (name, _), copies in Counter((f.name, tuple(f.types)) for f in functions).items():
        if copies > 1:
            functions = [each for each in functions if each.name != name]
            unbound[name] = f"{copies} files each define it in their own way. Rename all but one"
    agreed: dict[str, CType] = {}
    for name, ctype in types:
        if agreed.setdefault(name, ctype) != ctype:
            unbound[name] = "the files define it in different ways. Rename one of them"
    return replace(
        blank,
        functions=tuple(functions),
        variables=tuple(variables),
        types={name: ctype for name, ctype in agreed.items() if name not in unbound},
        templates=tuple({each.qualified: None for scan in scans for each in scan.templates}),
        unbound=unbound,
        device_state=tuple({name: None for scan in scans for name in scan.device_state}),
    )


def _signature(entry: Entry, function: Function, ctype: CType) -> Signature:
    scanned = function.parameters
    if entry.instance:
        # A template's own spelling would show T, where a reader needs the type that it stands for.
        scanned = tuple(replace(each, declaration="") for each in scanned)
    ctype = replace(ctype, element=_as(function.result, ctype.inner))
    return signature_of(entry.name, entry.symbol, function.kind, scanned, ctype)


def signature_of(
    function: str,
    symbol: str,
    kind: Literal["kernel", "host"],
    scanned: Sequence[ScannedParameter],
    ctype: CType,
) -> Signature:
    """Join the type of a function with what its declaration says of each parameter."""
    types = [field.type for field in ctype.fields]
    if len(scanned) != len(types) or any("..." in each.type for each in scanned):
        scanned = (_UNKNOWN,) * len(types)
    parameters = []
    for i, (spelled, own, offset) in enumerate(zip(scanned, types, offsets_of(types), strict=True)):
        name = spelled.name or f"arg{i}"
        declaration = (spelled.name and spelled.declaration) or own.declare(name)
        if spelled.memory != "unknown" and not own.is_address:
            raise Unbindable(f"{name} has an annotation, but is no pointer. Remove the annotation")
        memory = "device" if kind == "kernel" else spelled.memory
        own = _as(spelled.type, own)
        parameters.append(
            Parameter(name, declaration, own, offset, memory, spelled.elements, spelled.default)
        )
        if own.kind == "opaque":
            raise Unbindable(
                f"its parameter {name} is a {own.name}, which is not plain data with public "
                "fields. Pass a pointer to it, or pass its parts"
            )
    if ctype.inner.kind == "opaque" and not ctype.inner.passes_as_in_c:
        raise Unbindable(
            f"it returns a {ctype.inner.name}, which is not plain data. Return its parts through "
            "pointers"
        )
    signature = Signature(function, kind, symbol, tuple(parameters), ctype.inner)
    for parameter in parameters:
        try:
            signature.extent(parameter)
        except ValueError as error:
            raise Unbindable(
                f"the count ({parameter.elements}) in the annotation of {parameter.name} cannot "
                f"be read: {error}"
            ) from None
    return signature


def _as(spelling: str, ctype: CType) -> CType:
    """To the compiler, cuComplex is just float2. Only the spelling says that it is a number."""
    match = re.search(r"\bcu(Float|Double)?Complex\b", spelling)
    if match and (ctype.is_address or ctype.kind == "array"):
        return replace(ctype, element=_as(spelling, ctype.inner))
    if match and ctype.name in ("float2", "double2"):
        return replace(ctype, kind="complex", name=match[0], element=None)
    return ctype


def _named_types_in(ctype: CType) -> Iterator[tuple[str, CType]]:
    if ctype.kind in ("struct", "vector", "enum") and not re.search(
        "unnamed|anonymous", ctype.name
    ):
        yield ctype.name, replace(ctype, const=False)
    if ctype.element:
        yield from _named_types_in(ctype.element)
    for field in ctype.fields:
        yield from _named_types_in(field.type)


def _distinct(functions: list[Signature]) -> tuple[Signature, ...]:
    """An instance can be both requested and written in the source. It is one function."""
    distinct: dict[object, Signature] = {}
    for function in functions:
        types = tuple(parameter.type for parameter in function.parameters)
        is_instance = template_of(function.name) != function.name
        distinct.setdefault((function.name, types) if is_instance else function.symbol, function)
    return tuple(distinct.values())
