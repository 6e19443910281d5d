"""A cubin that NVRTC built. The driver gives it the entry points that a library has of its own."""

from __future__ import annotations

import ctypes
import functools
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..abi import packet
from ..abi.container import read_manifest
from ..abi.cubin import images_in
from ..abi.manifest import Variable
from ..abi.signature import Signature
from ..errors import CudaError
from ..runtime.attributes import ATTRIBUTES
from ..runtime.driver import Driver
from ..runtime.selection import GPU
from .call import packet_size
from .module import Module

# Drivers differ in what they call a cubin for another card: an invalid image or source, or none.
_UNFIT_CUBIN = (200, 209, 300)

# CUfunction_attribute
_MOST_THREADS, _STATIC_SHARED, _REGISTERS, _MOST_DYNAMIC_SHARED = 0, 1, 4, 8

_LAUNCH_CONFIG = struct.Struct("<24sI4xQ16x")  # A CUlaunchConfig with no attributes.


class Images:
    """One load of a cubin in each context that needs it. A graph may outlive it, so none ends."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._loaded: dict[int, int] = {}
        self._lock = threading.Lock()

    def in_current_context(self) -> int:
        driver = GPU.driver
        with self._lock:
            if (context := driver.context_id() or 0) not in self._loaded:
                cubin, ptx = images_in(self._content)
                try:
                    self._loaded[context] = driver.get("cuModuleLoadData", cubin)
                except CudaError as error:
                    if error.code not in _UNFIT_CUBIN:
                        raise
                    self._loaded[context] = driver.get("cuModuleLoadData", ptx)
            return self._loaded[context]


@functools.cache
def shared_images(content: bytes) -> Images:
    """As with a library, a second load of the same code has the variables of the first."""
    return Images(content)


class CubinModule(Module):
    def __init__(self, path: Path, images: Images, content: bytes) -> None:
        super().__init__(read_manifest(content, str(path)), path, images, content)
        self._images = images

    def launch_entry(self, signature: Signature) -> Callable[[bytes], int]:
        return _Entry(self._images, signature).launch

    def limits_of(self, signature: Signature) -> tuple[int, ...]:
        self.backend.current_context()
        return _limits(_function(self._images, signature))

    def address_of(self, variable: Variable) -> int:
        with GPU.driver.beside_any_capture():
            module, name = self._images.in_current_context(), variable.symbol.encode()
            address: int = GPU.driver.get("cuModuleGetGlobal", None, module, name)
        return address

    def error_text(self, status: int) -> str:
        return "{}: {}".format(*GPU.driver.name_and_text(status))


class _Arguments(threading.local):
    """A thread's copy of a packet, at addresses that stay the same from launch to launch."""

    def __init__(self, signature: Signature) -> None:
        content = ctypes.create_string_buffer(packet_size(signature))
        addresses = [ctypes.addressof(content) + each.offset for each in signature.parameters]
        pointers = (ctypes.c_void_p * len(addresses))(*addresses)
        context = (ctypes.c_uint64 * 1)()
        self.parts = content, pointers, context


@dataclass(frozen=True)
class _Prepared:
    function: ctypes.c_void_p
    shared_bytes: int


class _Entry:
    """Does for one kernel what `launch_kernel` of `cuda_src/support/gpu.cpp` does."""

    def __init__(self, images: Images, signature: Signature) -> None:
        self._images = images
        self._signature = signature
        self._arguments = _Arguments(signature)
        self._prepared: dict[int, _Prepared] = {}

    @functools.cached_property
    def _functions(self) -> dict[str, Any]:
        return GPU.driver.functions

    def launch(self, call: bytes) -> int:
        functions = self._functions
        content, pointers, current = self._arguments.parts
        sizes, stream, shared, flags, wanted = packet.HEADER_FIELDS.unpack_from(call)
        context = 0 if functions["cuCtxGetId"](None, current) else current[0]
        if wanted and wanted != context:
            return packet.DECLINED
        if flags & packet.VERIFY_POINTERS and not self._pointers_are_valid(call):
            return packet.DECLINED
        prepared = self._prepared.get(context)
        if prepared is None or shared > prepared.shared_bytes:
            prepared = self._prepared[context] = self._prepare(shared)
        content.raw = call
        status: int
        if flags & packet.COOPERATIVE:
            status = functions["cuLaunchCooperativeKernel"](
                prepared.function, *struct.unpack("<6I", sizes), shared, stream, pointers
            )
        else:
            configuration = _LAUNCH_CONFIG.pack(sizes, shared, stream)
            status = functions["cuLaunchKernelEx"](configuration, prepared.function, pointers, None)
        return status

    def _prepare(self, shared: int) -> _Prepared:
        driver, function = GPU.driver, _function(self._images, self._signature)
        allowed = _attribute(driver, _MOST_DYNAMIC_SHARED, function)
        if shared > allowed:
            # Threads share the setting, so raise it all the way: then none can lower another's.
            allowed = _limits(function)[1]
            driver.call("cuFuncSetAttribute", function, _MOST_DYNAMIC_SHARED, allowed)
        return _Prepared(ctypes.c_void_p(function), allowed)

    def _pointers_are_valid(self, call: bytes) -> bool:
        context = GPU.current_context()
        for parameter in self._signature.parameters:
            if parameter.type.is_address:
                (address,) = struct.unpack_from("<Q", call, parameter.offset)
                if not address:
                    continue
                found = GPU.driver.allocation_at(address)
                if found is None or address % parameter.type.inner.alignment:
                    return False
                if found.device != context.device or found.context not in (0, context.handle):
                    return False
        return True


def _function(images: Images, signature: Signature) -> int:
    with GPU.driver.beside_any_capture():
        module = images.in_current_context()
        function: int = GPU.driver.get("cuModuleGetFunction", module, signature.symbol.encode())
    return function


def _limits(function: int) -> tuple[int, ...]:
    """As `cb_limits` has them."""
    driver = GPU.driver
    threads, static, registers = (
        _attribute(driver, code, function) for code in (_MOST_THREADS, _STATIC_SHARED, _REGISTERS)
    )
    device = driver.get("cuCtxGetDevice", result=ctypes.c_int)
    shared = driver.attribute(ATTRIBUTES["max_shared_memory_per_block_optin"], device)
    return threads, shared - static, static, registers


def _attribute(driver: Driver, code: int, function: int) -> int:
    value: int = driver.get("cuFuncGetAttribute", code, function, result=ctypes.c_int)
    return value
