"""A cubin that NVRTC built. The driver gives it the entry points that a library has of its own."""

from __future__ import annotations

import ctypes
import functools
import operator
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from ...abi import packet
from ...abi.file.container import read_manifest
from ...abi.file.cubin import images_in
from ...abi.manifest import Variable
from ...abi.request import Slices, address_of_c_function
from ...abi.signature import Signature
from ...errors import CudaError
from ...runtime.device import faults
from ...runtime.device.selection import GPU
from ...runtime.driver import attributes as cu
from .checks.cubin import CubinChecks, Route, Submission
from .checks.kernel import COOPERATIVE, LAUNCH_ATTRIBUTE, LAUNCH_CONFIG, CheckedKernel, twins_in_use
from .checks.wording import Subject
from .module import Entry, Module

# Drivers differ in what they call a cubin for another card: an invalid image or source, or none.
_UNFIT_CUBIN = (200, 209, 300)

_HEADER_SIZE = packet.HEADER.size

_COOPERATIVE = ctypes.create_string_buffer(LAUNCH_ATTRIBUTE.pack(COOPERATIVE, 1))

# How to repeat a launch, while its route holds and it has these arrays. None stands for any arrays.
# A plain tuple unpacks fastest.
_Plan = tuple[Any, bytes, Slices | None, Submission]
_NO_PLAN: _Plan = ctypes.create_string_buffer(1), b"", None, (int, ())
_MOST_PLANS = 1024


class Images:
    """A cubin, loaded in each context that needs it. It is never unloaded: a graph may use it."""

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


class CubinModule(Module):
    """A module that has kernels alone. Its handle is the cubin's `Images`."""

    def __init__(self, path: Path, images: Images, content: bytes) -> None:
        super().__init__(read_manifest(content, str(path)), path, images, content)

    def entry_for(self, signature: Signature) -> Entry:
        checked = None
        for twin in twins_in_use(self.manifest, signature.symbol):
            subject = Subject(signature.name, twin, signature, self.manifest, self.lines.shown)
            checked = CheckedKernel(subject)
        return Entry(_Entry(self._handle, signature, checked).launch)

    def limits_of(self, signature: Signature) -> tuple[int, ...]:
        self.backend.current_context()
        return _limits(_function(self._handle, signature))

    def address_of(self, variable: Variable) -> int:
        with GPU.driver.beside_any_capture():
            module, name = self._handle.in_current_context(), variable.symbol.encode()
            address: int = GPU.driver.get("cuModuleGetGlobal", None, module, name)
        return address

    def error_text(self, status: int) -> str:
        return "{}: {}".format(*GPU.driver.name_and_text(status))


class _Scratch(threading.local):
    """What a thread's launches reuse. Each look-up here takes time, so a repeat needs only one."""

    def __init__(self, signature: Signature, checked: CheckedKernel | None) -> None:
        copy = ctypes.create_string_buffer(
            packet.size_of(each.type for each in signature.parameters)
        )
        addresses = [ctypes.addressof(copy) + each.offset for each in signature.parameters]
        self.pointers = ctypes.byref((ctypes.c_void_p * len(addresses))(*addresses))
        self.checks = checks = checked and CubinChecks(checked, signature, addresses)
        self.routes: dict[tuple[bytes, int], Route] = {}
        self.plans: dict[Hashable, _Plan] = {}
        context = ctypes.c_uint64()
        key_of = operator.itemgetter(*checks.deciding_parts if checks else [slice(_HEADER_SIZE)])
        self.parts = copy, context, ctypes.byref(context), self.plans, key_of


class _Entry:
    """Does for one kernel what `launch_kernel` of `cuda_src/support/gpu/gpu.cpp` does."""

    def __init__(self, images: Images, signature: Signature, checked: CheckedKernel | None) -> None:
        self._images = images
        self._signature = signature
        self._scratch = _Scratch(signature, checked)
        self._prepared: dict[int, tuple[int, int]] = {}

    @functools.cached_property
    def _context_id(self) -> Any:
        """cuCtxGetId, with the GIL kept: releasing that takes longer than the function does."""
        address = address_of_c_function(GPU.driver.functions["cuCtxGetId"])
        function: Any = ctypes.PYFUNCTYPE(ctypes.c_int)(address)
        function.argtypes = None
        return function

    def launch(self, call: bytes, slices: Slices, result: None) -> int:
        copy, context, to_context, plans, key_of = self._scratch.parts
        key = key_of(call), 0 if self._context_id(None, to_context) else context.value
        watched, expected, arrays, (function, arguments) = plans.get(key, _NO_PLAN)
        copy.raw = call
        if watched.raw != expected or (arrays is not None and arrays != slices):
            return self._launch_and_plan(call, slices, key)
        return function(*arguments)

    def _launch_and_plan(self, call: bytes, slices: Slices, key: tuple[Hashable, int]) -> int:
        scratch, header = self._scratch, (call[:_HEADER_SIZE], key[1])
        route, checks, plans = scratch.routes.get(header), scratch.checks, scratch.plans
        if route is None or route.watched.raw != route.expected:
            if route is not None:
                scratch.routes.clear()  # Verdicts expire together, and each route may hold many.
            faults.raise_reported_fault()
            if (route := self._route(*header)) is None:
                return packet.DECLINED
        how, is_for_good = checks.decide(call, slices, route) if checks else (route.plain, True)
        if is_for_good:
            if len(plans) >= _MOST_PLANS:
                plans.clear()
            plans[key] = route.watched, route.expected, slices if checks else None, how
        function, arguments = how
        return function(*arguments)

    def _route(self, header: bytes, context: int) -> Route | None:
        """None if packets with this header are for another context."""
        configuration, flags, wanted = packet.HEADER.unpack(header)
        if wanted and wanted != context:
            return None
        *sizes, stream, shared = packet.CONFIGURATION.unpack(configuration)
        function, scratch = self._function_with(shared, context), self._scratch
        attributes = ctypes.addressof(_COOPERATIVE), bool(flags & packet.COOPERATIVE)
        how = LAUNCH_CONFIG.pack(*sizes, shared, stream, *attributes)
        arguments = how, ctypes.c_void_p(function), scratch.pointers, None
        inbox = faults.inbox_of(GPU.context_with_handle(GPU.driver.get("cuCtxGetCurrent")))
        if len(scratch.routes) >= _MOST_PLANS:
            scratch.routes.clear()
        geometry = LAUNCH_CONFIG.pack(*sizes, shared, 0, *attributes)
        plain = GPU.driver.functions["cuLaunchKernelEx"], arguments
        route = Route(context, function, geometry, stream, plain, inbox.watched, inbox.when_empty())
        scratch.routes[header, context] = route
        return route

    def _function_with(self, shared: int, context: int) -> int:
        """The kernel in the current context, allowed `shared` bytes if the device has them."""
        function, allowed = self._prepared.get(context, (0, -1))
        if shared > allowed:
            function = _function(self._images, self._signature)
            allowed = _attribute(cu.FUNCTION_MOST_DYNAMIC_SHARED, function)
            if shared > allowed:
                # Threads share the setting, so raise it all the way: then none can lower another's.
                allowed = _limits(function)[1]
                GPU.driver.call(
                    "cuFuncSetAttribute", function, cu.FUNCTION_MOST_DYNAMIC_SHARED, allowed
                )
            self._prepared[context] = function, allowed
        return function


def _function(images: Images, signature: Signature) -> int:
    with GPU.driver.beside_any_capture():
        module = images.in_current_context()
        function: int = GPU.driver.get("cuModuleGetFunction", module, signature.symbol.encode())
    return function


def _limits(function: int) -> tuple[int, ...]:
    """A kernel's limits, in the order of `cb_limits`."""
    driver = GPU.driver
    threads, static, registers = (
        _attribute(code, function)
        for code in (cu.FUNCTION_MOST_THREADS, cu.FUNCTION_STATIC_SHARED, cu.FUNCTION_REGISTERS)
    )
    device = driver.get("cuCtxGetDevice", result=ctypes.c_int)
    shared = driver.attribute(cu.ATTRIBUTES["max_shared_memory_per_block_optin"], device)
    return threads, shared - static, static, registers


def _attribute(code: int, function: int) -> int:
    value: int = GPU.driver.get("cuFuncGetAttribute", code, function, result=ctypes.c_int)
    return value
