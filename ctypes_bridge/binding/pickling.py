"""Lets a library travel to another process, with its binary and the values of its variables.

A worker gets the same library with each task, and a process can never unload one. So a library with
no variables loads once. One with variables loads once for each copy that is alive at the same time.
"""

from __future__ import annotations

import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..abi.container import read_manifest
from ..abi.cubin import is_cubin
from ..abi.examination import check_fits_this_machine, examine
from ..abi.manifest import Manifest, Variable
from ..abi.types import CType
from ..compiler.files import digest
from ..runtime.array import DeviceArray
from ..runtime.context import Context
from .cubin import CubinModule, Images
from .module import Module
from .opening import open_copy
from .tables import variable_in
from .values import holds_pointers


@dataclass(frozen=True)
class Parcel:
    """`declared` describes a library that we did not build. `values` are bytes, by variable."""

    path: str
    content: bytes
    source: str
    declared: Manifest | None
    values: dict[str, bytes]


@dataclass
class _Instance:
    """One load of a library. `initial` has its variables as they were at first, by context."""

    identity: str
    handle: Any
    initial: dict[int, dict[str, bytes]] = field(default_factory=dict)


_unused: defaultdict[str, list[_Instance]] = defaultdict(list)
_loads: defaultdict[str, int] = defaultdict(int)
_lock = threading.Lock()


class Arrival:
    """Gives a copy its values in each context that it is used in. Until then it needs no device."""

    def __init__(self, instance: _Instance, values: dict[str, bytes]) -> None:
        self.values = values
        self._instance = instance
        self._settled: set[int] = set()
        self._lock = threading.Lock()

    def settle(self, module: Module, context: Context) -> None:
        with self._lock, context.entered():
            if context.id in self._settled:
                return
            # The simulator's devices share one copy.
            key = context.id if module.backend.name == "gpu" else 0
            if key not in self._instance.initial:
                self._instance.initial[key] = _read(module, context)
            for variable in _changeable(module):
                initial = np.frombuffer(self._instance.initial[key][variable.name], np.uint8)
                given = np.frombuffer(self.values.get(variable.name, initial.data), np.uint8)
                content = np.where(_pointer_bytes(variable.type), initial, given)
                _bytes_of(module, variable, context).set(content)
            self._settled.add(context.id)


def pack(module: Module) -> Parcel:
    context, values = module.latest_context, module.arrival.values if module.arrival else {}
    if _changeable(module) and (context or (not module.arrival and module.backend.is_available())):
        values = _read(module, context or module.backend.current_context())
    source = module.reporter.source if module.reporter else ""
    return Parcel(str(module.path), module.content, source, module.declared, values)


def unpack(parcel: Parcel) -> Module:
    module, instance = _as_cubin(parcel) if is_cubin(parcel.content) else _as_library(parcel)
    if module.reporter:
        module.reporter.source = parcel.source
    if module.manifest.device_state:
        module.receive(Arrival(instance, parcel.values))
        weakref.finalize(module, _unused[instance.identity].append, instance)
    return module


def _as_cubin(parcel: Parcel) -> tuple[Module, _Instance]:
    content = parcel.content
    instance = _instance_of(content, read_manifest(content, parcel.path), lambda _: Images(content))
    return CubinModule(Path(parcel.path), instance.handle, content), instance


def _as_library(parcel: Parcel) -> tuple[Module, _Instance]:
    path, content = Path(parcel.path), parcel.content
    examined = examine(content, parcel.path)
    check_fits_this_machine(examined.binary, parcel.path)
    instance = _instance_of(content, examined.manifest, partial(open_copy, path, content, examined))
    if parcel.declared:
        from .declared import DeclaredModule

        return DeclaredModule(parcel.declared, examined, path, instance.handle, content), instance
    assert examined.manifest is not None
    return Module(examined.manifest, path, instance.handle, content), instance


def _instance_of(
    content: bytes, manifest: Manifest | None, load: Callable[[str], Any]
) -> _Instance:
    """One that no other copy uses, if it has variables. `load` takes a name for a new one."""
    identity = digest(content)
    with _lock:
        unused = _unused[identity]
        if not unused:
            _loads[identity] += 1
            unused.append(_Instance(identity, load(f"{identity}-{_loads[identity]}")))
        return unused.pop() if manifest and manifest.device_state else unused[0]


def _changeable(module: Module) -> list[Variable]:
    return [each for each in module.manifest.variables if each.type.size and not each.type.const]


def _read(module: Module, context: Context) -> dict[str, bytes]:
    return {
        each.name: _bytes_of(module, each, context).get().tobytes() for each in _changeable(module)
    }


def _bytes_of(module: Module, variable: Variable, context: Context) -> DeviceArray:
    return variable_in(module, variable, context).reshape(-1).view(np.uint8)


def _pointer_bytes(ctype: CType) -> np.typing.NDArray[np.bool_]:
    """An address would mean nothing in another process, so those bytes stay as they were there."""
    if ctype.kind == "array" and holds_pointers(ctype):
        return np.tile(_pointer_bytes(ctype.inner), ctype.size // ctype.inner.size)
    found = np.full(ctype.size, ctype.is_address)
    for each in ctype.fields if ctype.kind == "struct" else ():
        found[each.offset : each.offset + each.type.size] |= _pointer_bytes(each.type)
    return found
