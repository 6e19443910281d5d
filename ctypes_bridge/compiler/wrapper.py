"""Writes the C++ that includes a user's file, and adds entry points and descriptions to it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..abi.names import split_overload
from .entries import Entry
from .scanner import DeviceVariable, Function, NamedType, Scan

# The compiler's messages give this as the file name, so each error is traced to its entry.
ENTRY_FILE = "cb-entry-"

_VECTOR_FIELDS = ("x", "y", "z", "w")


def field_names(scan: Scan) -> list[str]:
    """Every name that a wrapper probes for. Descriptions refer to a field by its place here."""
    named = [name for each in scan.types for name in each.fields or ()]
    return list(dict.fromkeys([*_VECTOR_FIELDS, *scan.other_fields, *named]))


def include_only(unit: Path) -> bytes:
    return b'#include "%s"\n' % os.fsencode(unit.as_posix())


def wrapper(unit: Path, scan: Scan, entries: Sequence[Entry], macros: Iterable[str]) -> bytes:
    """`macros` are the user's. They apply to the user's code, and are hidden from ours."""
    hidden = sorted(name for name in macros if not name.startswith(("_", "CB_")))
    places = {name: i for i, name in enumerate(field_names(scan))}

    def probes(names: Iterable[str]) -> str:
        listed = ", ".join(f"cb_field_{places[name]}" for name in dict.fromkeys(names))
        return f"{{ using type = List<{listed}>; }};"

    lines = ["", "// Requested instances, whose arguments may be macros."]
    for entry in entries:
        if entry.instance:
            lines += [_marker(entry), _instance_pointer(entry.index, entry.instance)]

    lines += ["", "// What follows is spelled as it was after preprocessing."]
    lines += [f"#undef {name}" for name in hidden]

    lines += ["", '#line 1 "cb-wrapper"', "#ifndef CB_DEVICE_PASS"]
    lines += [f"CB_FIELD({place}, {name})" for name, place in places.items()]
    reflect = "ctypes_bridge::reflect"
    others = probes([*_VECTOR_FIELDS, *scan.other_fields])
    lines.append(f"template <class cb_other> struct {reflect}::ProbesFor {others}")
    for entry in entries:
        if isinstance(entry.declared, NamedType) and entry.declared.fields is not None:
            own = probes([*entry.declared.fields, *_VECTOR_FIELDS])
            specialization = f"{reflect}::ProbesFor<{_type_name(entry.declared)}>"
            lines += [_marker(entry), f"template <> struct {specialization} {own}"]
    lines.append("#endif")

    for entry in entries:
        lines += ["", *_entry_lines(entry)]
    head = [
        "#ifndef __CUDACC_RTC__  // NVRTC has no push_macro, and gets our header before any macro.",
        *(f'#pragma push_macro("{name}")\n#undef {name}' for name in hidden),
        '#include "ctypes_bridge/wrapper.h"',
        *(f'#pragma pop_macro("{name}")' for name in hidden),
        "#endif",
    ]
    return _encoded(head) + include_only(unit) + _encoded(lines)


def addresses_in(wrapper: str) -> dict[int, str]:
    """C++ for the address of each kernel and device variable in a wrapper, by its entry's index."""
    found = re.findall(r"^CB_(KERNEL|\w*VARIABLE)\((\d+), \w+, (.*)\)$", wrapper, re.MULTILINE)
    return {int(index): "&" * (macro != "KERNEL") + name for macro, index, name in found}


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def _marker(entry: Entry) -> str:
    return f'#line 1 "{ENTRY_FILE}{entry.index}"'


def _instance_pointer(index: int, instance: str) -> str:
    name, parameters = split_overload(instance)
    pointer = f"&::{name}" if parameters is None else _overload("kernel", f"::{name}", parameters)
    return f"constexpr auto cb_function_{index} = {pointer};"


def _overload(kind: str, name: str, parameters: str) -> str:
    """A pointer to one function, though its name may be shared, even with CUDA's own `norm`."""
    return f"::ctypes_bridge::Overload<void({parameters})>::{kind}(&{name})"


def _type_name(declared: NamedType) -> str:
    return f"{declared.key} ::{declared.qualified}".lstrip()


def _entry_lines(entry: Entry) -> list[str]:
    declared, index = entry.declared, entry.index
    if isinstance(declared, DeviceVariable):
        macro = "CB_MANAGED_VARIABLE" if declared.is_managed else "CB_VARIABLE"
        return [_marker(entry), f"{macro}({index}, {entry.symbol}, ::{declared.qualified})"]
    if isinstance(declared, NamedType):
        lines = [f"CB_DESCRIBE({index}, {_type_name(declared)})"]
    elif entry.instance:
        return [_marker(entry), f"CB_KERNEL({index}, {entry.symbol}, cb_function_{index})"]
    else:
        lines = _function_lines(entry, declared)
        if declared.kind == "kernel":
            return [_marker(entry), *lines]
    return ["#ifndef CB_DEVICE_PASS", _marker(entry), *lines, "#endif"]


def _function_lines(entry: Entry, function: Function) -> list[str]:
    # The parameter types are looked up from the function's own namespace.
    parameters = ", ".join(each.declaration or each.type for each in function.parameters)
    name = f"cb_function_{entry.index}"
    pointer = f"constexpr auto {name} = {_overload(function.kind, function.name, parameters)};"
    for namespace in reversed(function.scope):
        pointer = f"namespace {namespace} {{ {pointer} }}"
    macro = "CB_KERNEL" if function.kind == "kernel" else "CB_HOST_FUNCTION"
    qualified = "::".join(["", *filter(None, function.scope), name])
    return [pointer, f"{macro}({entry.index}, {entry.symbol}, {qualified})"]
