"""Decides what a library exports, from the scans of all its translation units."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..abi.names import split_overload, template_of
from ..errors import BuildError, suggestion
from .scanner import Declared, DeviceVariable, Function, NamedType, Scan

Exported = Function | DeviceVariable | NamedType


@dataclass(frozen=True)
class Entry:
    """One thing for a wrapper to describe.

    `instance` is a requested template instance, as the user wrote it.
    """

    index: int
    unit: int
    name: str
    symbol: str
    declared: Exported
    instance: str | None = None


def plan(
    scans: Sequence[Scan], instantiate: Sequence[str], with_host_code: bool
) -> tuple[list[Entry], dict[str, str]]:
    """The entries of a library, and the reason for each name that gets none."""
    unbound = {name: reason for scan in scans for name, reason in scan.unbound.items()}
    entries: list[Entry] = []
    seen: set[Declared] = set()
    for unit, scan in enumerate(scans):
        found: list[Exported] = [*scan.functions, *scan.variables, *scan.types]
        for declared in found:
            if isinstance(declared, Function):
                # A header's kernel is the same kernel in each file that includes it.
                if declared in seen:
                    continue
                seen.add(declared)
                if declared.kind == "host" and not with_host_code:
                    unbound[declared.qualified] = (
                        'it is host code, which NVRTC does not build. Use compiler="nvcc"'
                    )
                    continue
                if declared.parameters and declared.parameters[-1].type == "...":
                    unbound[declared.qualified] = (
                        "it takes a variable number of arguments, which cannot be checked. "
                        "Wrap it in a function with fixed parameters"
                    )
                    continue
            entries.append(Entry(0, unit, declared.qualified, "", declared))
    entries += [_instance(name, scans) for name in instantiate]
    return _numbered(entries), unbound


def _instance(text: str, scans: Sequence[Scan]) -> Entry:
    name, parameters = split_overload(text)
    for unit, scan in enumerate(scans):
        templates = [each for each in scan.templates if each.qualified == template_of(name)]
        if templates:
            # Among overloaded templates, the scanner cannot tell whose parameter names apply.
            declared = templates[0] if len(templates) == 1 else replace(templates[0], parameters=())
            return Entry(0, unit, name, "", declared, text if parameters is not None else name)
    known = [template.qualified for scan in scans for template in scan.templates]
    raise BuildError(
        f"Cannot instantiate {text}: the source has no kernel template named {template_of(name)}. "
        + suggestion(template_of(name), known)
    )


def _numbered(entries: list[Entry]) -> list[Entry]:
    """Give out symbols. A plain name is its own symbol wherever that is free."""
    taken: set[tuple[type, str]] = set()
    numbered = []
    for index, entry in enumerate(sorted(entries, key=lambda each: not each.name.isidentifier())):
        stem = entry.name
        if not (stem.isascii() and stem.isidentifier()):
            stem = "_".join(re.findall(r"\w+", stem, re.ASCII)) or "entry"
        kind = type(entry.declared)
        choices = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        symbol = next(choice for choice in choices if (kind, choice) not in taken)
        taken.add((kind, symbol))
        numbered.append(replace(entry, index=index, symbol=symbol))
    return numbered
