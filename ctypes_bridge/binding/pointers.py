"""Turns whatever a caller gives for a pointer into a checked address."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np

from ..abi.dtypes import dtype_of
from ..abi.signature import Memory
from ..abi.types import CType
from ..errors import ArgumentError
from ..runtime.adoption import returned
from ..runtime.array import DeviceArray
from ..runtime.foreign import (
    ForeignArray,
    UnusableArrayError,
    as_numpy,
    default_stream,
    foreign_array,
    is_pycuda_allocation,
)
from ..runtime.frameworks import StreamSource, Torch, framework_of
from ..runtime.host_arrays import HostArray, is_masked
from ..runtime.host_memory import is_readable
from ..runtime.sharing import borrow
from ..runtime.stream import Event, as_stream
from . import ctypes_values
from .elements import check_elements
from .footprint import Footprint
from .mismatch import Mismatch, needs, shown
from .module import Module
from .values import write_value

_READ_ONLY = "Pass a copy of it, or, in C++, declare the parameter const."


class PointerWriter:
    """Writes the pointers of one argument. `room` is the bytes behind the last, where known."""

    def __init__(self, module: Module, memory: Memory, footprint: Footprint) -> None:
        self.backend = module.backend
        self.types = module.manifest.types
        self.memory = memory
        self.footprint = footprint
        self.room: int | None = None

    def __call__(self, ctype: CType, value: Any, target: bytearray, offset: int) -> None:
        pointee = ctype.inner
        # Behind a field, a struct is described by name alone, since it may lead back to itself.
        if pointee.kind == "opaque" and pointee.size and pointee.name in self.types:
            pointee = replace(self.types[pointee.name], const=pointee.const)
            ctype = replace(ctype, element=pointee)
        self.room, is_tensor = None, isinstance(framework_of(value), Torch)
        try:
            value = as_numpy(value) if self.memory == "host" else returned(as_numpy(value))
            host = self._as_host_array(pointee, value)
            address = self._address_of(ctype, value) if host is None else 0
            is_in_place = host is not None and self._is_usable_in_place(pointee, host)
        except UnusableArrayError as error:
            raise Mismatch(f"is {shown(value)} that cannot be used here ({error.reason})") from None
        except Mismatch as mismatch:
            raise _for_tensor(mismatch) if is_tensor else mismatch from None
        if host is None:
            if ctype.is_stream and not address:
                self.footprint.leave_stream_open(target, offset)
        elif is_in_place:
            self.footprint.staging.leave_in_place(host, not pointee.const)
            address = host.ctypes.data
            self.footprint.slices.append((address, host.nbytes))
        else:
            on_device = self.memory == "device"
            self.footprint.staging.add(host, on_device, not pointee.const, target, offset)
            return
        if address % pointee.alignment:
            raise Mismatch(
                f"is misaligned: {pointee.declare()} needs a multiple of {pointee.alignment}, "
                f"and the address is {address:#x}",
                "Start the slice at a whole element, or pass a copy.",
            )
        target[offset : offset + ctype.size] = address.to_bytes(ctype.size, "little")

    def _as_host_array(self, pointee: CType, value: Any) -> HostArray | None:
        """Host data of any kind, as an array that shares its memory."""
        if isinstance(value, np.ndarray):
            if is_masked(value):
                raise Mismatch("is a masked array, whose mask would be lost", "Use {}.filled(...).")
            return np.asarray(value)
        if isinstance(value, (str, os.PathLike)) and pointee.name == "char":
            return self._string(pointee, value)
        if isinstance(value, (bytes, bytearray, memoryview)):
            self.footprint.kept.append(value)
            array = np.asarray(memoryview(value))
            return array.view(np.int8) if pointee.name == "signed char" else array
        if (data := ctypes_values.as_array(value, pointee)) is not None:
            return data
        if pointee.kind == "struct" and isinstance(value, (np.void, tuple, dict)):
            return self._temporary(pointee, value)
        return None

    def _string(self, pointee: CType, value: Any) -> HostArray:
        text = os.fsencode(value) if isinstance(value, os.PathLike) else value.encode()
        if not pointee.const:
            raise needs(
                "a buffer that it may write to", value, "Pass a bytearray or a uint8 array."
            )
        if b"\0" in text:
            raise needs("a string with no null character", value, "Pass it as bytes.")
        return np.frombuffer(text + b"\0", np.uint8)

    def _temporary(self, pointee: CType, value: Any) -> HostArray:
        """A struct given by value, for a pointer to it."""
        if not pointee.const and not (isinstance(value, np.void) and value.base is not None):
            remedy = f'Pass an array of dtype lib.dtypes["{pointee.name}"], which keeps changes.'
            raise needs(f"a {pointee.name} that it may write to", value, remedy)
        if isinstance(value, np.void):
            return np.asarray(value)  # An element of an array, whose memory it shares.
        content = bytearray(pointee.size)
        write_value(pointee, value, content, 0, self)
        return np.frombuffer(content, dtype_of(pointee))

    def _is_usable_in_place(self, pointee: CType, array: HostArray) -> bool:
        if pointee.kind == "function":
            raise needs("a ctypes function", array)
        check_elements(pointee, array.dtype, array.shape)
        if not (pointee.const or array.flags.writeable):
            raise Mismatch("may be written to, and the array is read-only", _READ_ONLY)
        self.room = array.nbytes
        self.footprint.kept.append(array)
        is_aligned = array.ctypes.data % pointee.alignment == 0
        return self.memory != "device" and array.flags.c_contiguous and is_aligned

    def _address_of(self, ctype: CType, value: Any) -> int:
        pointee = ctype.inner
        if ctype.is_stream:
            try:
                return self.footprint.use_stream(as_stream(value, self.backend))
            except ArgumentError:
                raise needs("a stream of this backend, or None", value) from None
        if value is None:
            if ctype.kind == "reference":
                raise needs("an array to refer to", value)
            self.room = 0
            return 0
        if isinstance(value, DeviceArray):
            return self._own_array(pointee, value)
        if isinstance(value, ctypes_values.POINTERS):
            return self._ctypes_pointer(pointee, value)
        if isinstance(value, Event) and pointee.name == "CUevent_st":
            self.footprint.use_event(value)
            return value.handle
        if isinstance(value, (int, np.integer)) and not isinstance(value, bool):
            # The driver knows nothing of a device function's address.
            is_code = (
                pointee.kind == "function" and self.memory == "device" and 0 <= value < 1 << 64
            )
            return int(value) if is_code else self._raw(int(value), value)
        if is_pycuda_allocation(type(value)):
            return self._raw(int(value), value, is_device_memory=True)
        foreign = foreign_array(value)
        if foreign is None:
            is_list = isinstance(value, (list, tuple, range))
            remedy = "Make an array of it, with np.array({}, dtype=...)." if is_list else ""
            wanted = "a ctypes function" if pointee.kind == "function" else "an array or an address"
            raise needs(wanted, value, remedy)
        return self._foreign_array(pointee, foreign, value)

    def _ctypes_pointer(self, pointee: CType, pointer: Any) -> int:
        room, address = (
            ctypes_values.check_pointer(pointer, pointee),
            ctypes_values.address_in(pointer),
        )
        # A handle that a library gave out need not be an address at all.
        if pointee.kind != "function" and (pointee.size or self.memory != "unknown"):
            self._raw(address, pointer)
        self.room = self.room if room is None else room
        return address

    def _own_array(self, pointee: CType, array: DeviceArray) -> int:
        block = array._block
        if block.context.backend is not self.backend:
            raise Mismatch(
                f'is on the "{block.context.backend.name}" backend, and this library runs on '
                f'"{self.backend.name}"',
                "Move it over with cb.to_device({}), under the library's backend.",
            )
        self._check_device_array(pointee, array.dtype, array.shape, array._readonly)
        try:
            block.check_alive()
        except ArgumentError:
            raise Mismatch("was freed, through its gpudata") from None
        self.footprint.use_block(block)
        self.room = array.nbytes
        self.footprint.slices += block.reachable(
            array._address, array.nbytes, self.memory != "device"
        )
        return array._address

    def _foreign_array(self, pointee: CType, array: ForeignArray, value: object) -> int:
        self._check_device_array(pointee, array.dtype, array.shape, array.is_readonly)
        if not array.is_contiguous:
            raise Mismatch(
                "is not contiguous in C order, and a pointer carries no strides",
                "Pass a contiguous copy of it.",
            )
        if array.nbytes:
            self._raw(array.address, value, is_device_memory=True, source=array.source)
            self.footprint.kept.append(array.owner)
            if array.lease is not None:
                self.footprint.use_block(borrow(array, self.backend))
        self.room = array.nbytes
        return array.address

    def _check_device_array(self, pointee: CType, dtype: Any, shape: Any, readonly: bool) -> None:
        if self.memory == "host":
            raise Mismatch("needs host memory, got a device array", "Pass {}.get().")
        check_elements(pointee, dtype, shape)
        if readonly and not pointee.const:
            raise Mismatch("may be written to, and the array is read-only", _READ_ONLY)

    def _raw(
        self,
        address: int,
        value: object,
        is_device_memory: bool = False,
        source: StreamSource = default_stream,
    ) -> int:
        """Check a bare address, as far as the driver and the operating system can tell."""
        if address == 0:
            self.room = 0
            return 0
        in_range = 0 < address < 1 << 63
        needs_device = is_device_memory or self.memory == "device"
        can_ask = in_range and (needs_device or self.backend.is_available())
        allocation = self.backend.driver.allocation_at(address) if can_ask else None
        if allocation:
            if self.memory == "host" and not allocation.is_shared_with_host:
                raise Mismatch("needs host memory, got a device address", "Copy it to the host.")
            self.footprint.use_allocation(allocation)
            self.footprint.follow(source)
            self.footprint.kept.append(value)
            self.footprint.slices.append((allocation.start, allocation.size))
            self.room = allocation.start + allocation.size - address
            return address
        on_host = in_range and is_readable(address)
        if on_host and not needs_device:
            return address
        if is_device_memory:
            raise Mismatch(
                f'is {shown(value)} whose memory was freed, or is not on the "{self.backend.name}" '
                "backend"
            )
        if on_host:
            raise Mismatch(
                f"needs device memory, and {address:#x} is a host address, or was freed",
                "Pass the NumPy array itself, or cb.to_device() of it.",
            )
        raise Mismatch(
            f"needs an array or an address, and {shown(value)} is no address, or was freed",
            "Check the order of the arguments, and keep an allocation alive while it is in use.",
        )


def _for_tensor(mismatch: Mismatch) -> Mismatch:
    mismatch.remedy = re.sub(r"astype\((np|ml_dtypes)\.", "to(torch.", mismatch.remedy)
    return mismatch
