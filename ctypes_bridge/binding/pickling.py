"""Lets a library travel to another process, with its binary and the values of its variables."""

from __future__ import annotations

import pickle
import threading
from dataclasses import dataclass
from pathlib import Path

from ..abi.examination import check_fits_this_machine, examine
from ..abi.manifest import Manifest
from ..compiler.files import digest
from .module import Module
from .opening import open_copy
from .tables import Globals
from .values import holds_pointers

# A worker gets the same library with each task, and loads it once.
_restored: dict[str, Module] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """`declared` describes a library that we did not build. `values` are bytes, by variable."""

    path: str
    content: bytes
    source: str
    declared: Manifest | None
    values: dict[str, bytes]


def pack(module: Module) -> Parcel:
    variables, values = module.manifest.variables, {}
    if variables and module.backend.is_available():
        # An address would mean nothing there.
        names = [
            each.name
            for each in variables
            if each.type.size and not (each.type.const or holds_pointers(each.type))
        ]
        values = {name: Globals(module)[name].get().tobytes() for name in names}
    source = module.reporter.source if module.reporter else ""
    return Parcel(str(module.path), module.content, source, module.declared, values)


def unpack(parcel: Parcel) -> Module:
    identity = digest(parcel.content + pickle.dumps((repr(parcel.declared), parcel.values)))
    with _lock:
        if identity not in _restored:
            _restored[identity] = _load(parcel, identity)
        return _restored[identity]


def _load(parcel: Parcel, identity: str) -> Module:
    path, examined = Path(parcel.path), examine(parcel.content, parcel.path)
    check_fits_this_machine(examined.binary, parcel.path)
    handle = open_copy(path, parcel.content, examined, identity)
    module: Module
    if parcel.declared:
        from .declared import DeclaredModule

        module = DeclaredModule(parcel.declared, examined, path, handle, parcel.content)
    else:
        assert examined.manifest is not None
        module = Module(examined.manifest, path, handle, parcel.content)
    if module.reporter:
        module.reporter.source = parcel.source
    for name, content in parcel.values.items():
        Globals(module)[name].reshape(-1).view("u1").set(memoryview(content))
    return module
