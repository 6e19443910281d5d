"""Starts the simulator's runtime, of which every simulator library carries a copy."""

from __future__ import annotations

import contextlib
import ctypes
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...abi.manifest import FORMAT
from ...errors import ArgumentError, BuildError, CudaError, KernelFault, LoadError
from ..driver.api import TEXTURE_SIGNATURES, Driver
from .block import Block, Parts
from .reports import users_line, with_library_lines

DEVICES_VARIABLE = "CTYPES_BRIDGE_SIM_DEVICES"

_MOST_KEPT_PARTS = 64
_DEVICE_MEMORY = 0
_TEXTURE_FINDER = "cb_texture_function"


class _Supplier(NamedTuple):
    library: ctypes.CDLL
    format: int


_suppliers: list[_Supplier] = []
_texture_suppliers: list[ctypes.CDLL] = []


class _Allocation(ctypes.Structure):
    """`Allocation` of sim/interface.h."""

    _fields_ = (
        ("start", ctypes.c_size_t),
        ("size", ctypes.c_size_t),
        ("memory", ctypes.c_int),
        ("device", ctypes.c_int),
        ("serial", ctypes.c_uint64),
        ("written", ctypes.c_size_t),
        ("is_freed", ctypes.c_bool),
    )


class SimulatedBlock(Block):
    """Tells the checker an array's exact size and lifetime, which the pool would hide from it.

    One that checked code may have seen does not go back to the pool, whose next array would hide a
    use after free. It is released, and the simulator reuses its addresses as late as it can.
    """

    __slots__ = ("_is_quarantined", "kept_parts")
    tracks_writes = True

    def __init__(self, *details: Any) -> None:
        super().__init__(*details)
        self.kept_parts = ()
        self._is_quarantined = False
        if self.size:
            self.context.driver.call("simResize", self.address, self.size)

    def __del__(self) -> None:
        functions = self.context.driver.functions
        if self._is_quarantined and self.capacity:
            functions["simRelease"](self.address, _DEVICE_MEMORY)
            return
        if self.size:
            functions["simResize"](self.address, 0)
        super().__del__()

    def unwritten_bytes(self, address: int, size: int) -> NDArray[np.bool_] | None:
        """For each byte of a range, whether nothing wrote it. None if all were written."""
        found = _Allocation()
        self.context.driver.functions["simFind"](address, ctypes.byref(found))
        if not (found.written and size):
            return None
        first, skipped = divmod(address - found.start, 8)
        content = ctypes.string_at(found.written + first, (skipped + size + 7) // 8)
        if not content.lstrip(b"\xff"):
            return None
        bits = np.unpackbits(~np.frombuffer(content, np.uint8), bitorder="little")
        unwritten = bits[skipped : skipped + size].view(np.bool_)
        return unwritten if unwritten.any() else None

    def mark_unwritten(self, address: int, size: int) -> None:
        if function := _function_of(_suppliers[0].library, "simMarkUnwritten"):  # 0.1.0 has none.
            function(ctypes.c_void_p(address), ctypes.c_size_t(size))

    def reachable(self, address: int, size: int, may_be_kept: bool) -> Parts:
        """The ranges that a call may touch: the given one, and those whose pointers were kept.

        With `may_be_kept`, the pointer goes to code that may store it, and use it in a later call.
        """
        if (address, size) in self.kept_parts:
            return self.kept_parts
        self._quarantine_when_dropped()
        parts = (*self.kept_parts, (address, size))
        if may_be_kept:
            is_few = len(parts) <= _MOST_KEPT_PARTS
            self.kept_parts = parts if is_few else ((self.address, self.size),)
        return parts

    def export(self) -> None:
        super().export()
        self._quarantine_when_dropped()
        self.kept_parts = ((self.address, self.size),)
        if self.size:
            self.context.driver.call("simMarkWritten", self.address)

    def _quarantine_when_dropped(self) -> None:
        self._is_quarantined = True


class _OrderCheckingDriver(Driver):
    """Has Python's own work take part in the search for a missing synchronization."""

    def name_caller(self, is_starting: bool) -> None:
        self.call("simNameCaller", users_line().encode(errors="replace") if is_starting else b"")

    def note_use(self, who: str, address: int, size: int, is_write: bool, stream: int) -> None:
        self.call("simQueueTouch", who.encode(), address, size, is_write, stream)

    def error(self, code: int, operation: str) -> CudaError:
        if report := self.get("simTakeConflict", result=ctypes.c_char_p):
            text = with_library_lines(report.decode(errors="replace"))
            return KernelFault(text, code, self.name_and_text(code)[0])
        return super().error(code, operation)


def prefer_own_runtime() -> None:
    """Start this release's runtime ahead of an older library's, if it builds and loads."""
    if not _suppliers:
        with contextlib.suppress(BuildError, OSError):
            offer_runtime(_library_of(""))


def offer_runtime(library: ctypes.CDLL, format: int = FORMAT) -> None:
    """Use the runtime of the first simulator library that is loaded, which saves building one.

    Only a library that uses textures has the functions for those.
    """
    if _suppliers and _suppliers[0].format < format:
        raise LoadError(
            "This library needs a newer simulator than the one that runs, which came with a "
            "library of an earlier release. Load the newer library first, or let this release "
            "build its own simulator: `ctypes-bridge doctor` shows what that lacks."
        )
    if not _texture_suppliers and hasattr(library, _TEXTURE_FINDER):
        _texture_suppliers.append(library)
    if not _suppliers:
        wanted = os.environ.get(DEVICES_VARIABLE) or "1"
        count = int(wanted) if wanted.isdecimal() and len(wanted) < 9 else 0
        if _function_of(library, "simSetDeviceCount")(count):
            raise ArgumentError(
                f"{DEVICES_VARIABLE} is {wanted!r}. Set it to a number from 1 to 8."
            )
        _suppliers.append(_Supplier(library, format))


def start_simulator() -> Driver:
    from ...compiler.recipe import checks_are_off

    if not _suppliers:
        offer_runtime(_library_of(""))
    own = {
        "simFind": (ctypes.c_void_p, ctypes.c_void_p),
        "simMarkWritten": (ctypes.c_void_p,),
        "simRelease": (ctypes.c_void_p, ctypes.c_int),
        "simResize": (ctypes.c_void_p, ctypes.c_size_t),
    }
    text, pointer = ctypes.c_char_p, ctypes.c_void_p
    for_order = {
        "simNameCaller": (text,),
        "simQueueTouch": (text, pointer, ctypes.c_size_t, ctypes.c_int, pointer),
        "simTakeConflict": (pointer,),
    }
    if checks_are_off() or not all(map(_function_named, for_order)):  # 0.1.0 has none of them.
        return Driver(_function_named, own)
    return _OrderCheckingDriver(_function_named, {**own, **for_order})


def _function_named(name: str) -> Any:
    if name not in TEXTURE_SIGNATURES:
        return _function_of(_suppliers[0].library, name)
    if not _texture_suppliers:
        offer_runtime(_library_of("auto needs_textures = cudaDestroyTextureObject;"))
    return _function_of(_texture_suppliers[0], name, _TEXTURE_FINDER)


def _function_of(library: ctypes.CDLL, name: str, finder: str = "cb_simulator_function") -> Any:
    find = library[finder]
    find.restype = ctypes.c_void_p
    address = find(name.encode())
    return ctypes.CFUNCTYPE(ctypes.c_int)(address) if address else None


def _library_of(source: str) -> ctypes.CDLL:
    from ...compiler.cache.builds import cached_build
    from ...compiler.recipe import Recipe
    from ...compiler.simulator.toolchain import find_cxx

    return ctypes.CDLL(str(cached_build(Recipe(source=source), find_cxx()).path))
