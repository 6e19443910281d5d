"""Writes the `.pyi` file from which editors and type checkers learn a library's functions."""

from __future__ import annotations

import keyword
from collections import Counter

from ..abi.manifest import Manifest
from ..abi.signature import Signature
from ..abi.types import CType

_SCALARS = {"bool": "bool", "float": "float", "bfloat": "float", "complex": "complex"}
_TAKEN = frozenset({"path", "globals", "dtypes"})

_START = """\
from typing import Any, Protocol, SupportsComplex, SupportsFloat, SupportsIndex

import ctypes_bridge

"""
_KERNEL = """\
class _Launch_{name}(Protocol):
    def __call__({parameters}) -> None: ...

class _Kernel_{name}(Protocol):
    signature: str
    def __getitem__(self, configuration: tuple[Any, ...], /) -> _Launch_{name}: ...
    def __call__({parameters}, **launch: Any) -> None: ...
"""


def python_stub(manifest: Manifest) -> str:
    """Overloads, and names that only `lib["..."]` reaches, are left to `Library`'s own types."""
    namesakes = Counter(each.name for each in manifest.functions)
    classes, members = [], []
    for each in manifest.functions:
        name = each.name
        if namesakes[name] > 1 or name in _TAKEN or _identifier(name) != name:
            continue
        if each.kind == "kernel":
            classes.append(_KERNEL.format(name=name, parameters=_parameters(each)))
            members.append(f"    @property\n    def {name}(self) -> _Kernel_{name}:")
        else:
            members.append(f"    def {name}({_parameters(each)}) -> {_result(each.result)}:")
        members.append(f"        {each.result.declare() + ' ' + str(each)!r}")
    library = "\n".join(["class Library(ctypes_bridge.Library):", *(members or ["    ..."])])
    return "\n".join([_START, *classes, library, ""])


def _parameters(signature: Signature) -> str:
    # A default that is no literal is not known here, so a call must give all up to that one.
    parameters = list(enumerate(signature.parameters))
    last_required = max((i for i, each in parameters if each.default is None), default=-1)
    listed = [
        f"{_identifier(each.name)}: {_argument(each.type)}{' = ...' * (i > last_required)}"
        for i, each in parameters
    ]
    return ", ".join(["self", *listed, "/"])


def _argument(ctype: CType) -> str:
    if ctype.is_integer:
        return "SupportsIndex | str | bytes" if ctype.size == 1 else "SupportsIndex"
    if ctype.kind == "complex":
        return "SupportsComplex | SupportsFloat | complex"
    return "SupportsFloat" if ctype.kind in _SCALARS else "Any"


def _result(ctype: CType) -> str:
    if ctype.kind == "pointer":
        return "str | None" if ctype.inner.declare() == "const char" else "int | None"
    if ctype.kind == "void":
        return "None"
    return "int" if ctype.is_integer else _SCALARS.get(ctype.kind, "Any")


def _identifier(name: str) -> str:
    plain = name if name.isidentifier() else "_"
    return plain + "_" * (keyword.iskeyword(plain) or plain in ("self", "launch"))
