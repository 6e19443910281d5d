"""Launches a kernel's twin in its place, when the policy says so."""

from __future__ import annotations

import ctypes
import functools
import math
import struct
from collections.abc import Hashable, Sequence
from itertools import starmap
from typing import NamedTuple

from ....abi.manifest import Manifest
from ....abi.twins import CHECKS, EXTENT, Twin
from ....compiler.recipe import checks_are_off
from ....errors import CudaError, KernelFault
from ....runtime.device import faults
from ....runtime.device.selection import GPU
from ....runtime.driver import attributes as cu
from .bounds import Range, bounds_of
from .policy import LONGEST_INTERVAL, Policy, Ruling, Verdict
from .wording import Subject

# A CUlaunchConfig: the grid, the block, the bytes of shared memory, the stream, and the address and
# count of its CUlaunchAttributes. Those have an id and a value.
LAUNCH_CONFIG = struct.Struct("<3I3II4xQQI4x")
LAUNCH_ATTRIBUTE = struct.Struct("<I4xI60x")
COOPERATIVE = 2

# What a program can set on a kernel, besides its dynamic shared memory: the carveout, the size of a
# cluster, and how clusters are scheduled.
_SETTINGS = (9, 14, 11, 12, 13, 15)


class Launch(NamedTuple):
    """A launch in the current context, as the driver would be given it.

    Attributes:
        context: The driver's id of that context.
        function: The plain kernel's `CUfunction`.
        configuration: The bytes of a `CUlaunchConfig`.
        arguments: The address of each argument.
        arrays: Those of the Python call.
        is_computed: Whether a launcher chose its pointers, and not Python.
        shape: With `values`, its keys for the policy.
    """

    context: int
    function: int
    configuration: bytes
    arguments: Sequence[int]
    arrays: Sequence[Range]
    is_computed: bool
    shape: Hashable
    values: Hashable


class Answer(NamedTuple):
    """Unless `twin` is 0, that function was launched, with `checks` for its last argument."""

    verdict: Verdict
    twin: int = 0
    checks: bytes = b""


PLAIN_FOR_GOOD = Answer(Verdict(Ruling.PLAIN_FOR_SHAPE, 2**32 - 1))
PLAIN_ONCE = Answer(Verdict(Ruling.PLAIN_FOR_SHAPE))
_PLAIN_FOR_NOW = Answer(Verdict(Ruling.PLAIN_FOR_SHAPE, LONGEST_INTERVAL))

_word_at = ctypes.c_uint64.from_address


class _Loaded(NamedTuple):
    """A twin in one context. `addresses` are those of its inbox, on the device."""

    function: int
    most_threads: int
    inbox: faults.Inbox
    addresses: tuple[int, int]


class CheckedKernel:
    """A kernel that has a twin."""

    def __init__(self, subject: Subject) -> None:
        self.twin = twin = subject.twin
        self.is_always_checked = subject.manifest.checks_every_launch or twin.depends_on_data
        self._subject = subject
        self._policy = Policy(self.is_always_checked)
        self.has_run_clean = self._policy.has_run_clean
        self._loaded: dict[int, _Loaded] = {}
        self._pack_arguments = struct.Struct(f"{len(twin.parameter_sizes) + 1}P").pack
        self._Checks = ctypes.c_char * (CHECKS.size + EXTENT.size * len(twin.arrays))

    def offer(self, launch: Launch) -> Answer:
        """Make a launch if it is to be checked. Otherwise the caller launches the plain kernel."""
        if faults.this_thread.runs_plain_kernels:
            return PLAIN_FOR_GOOD
        keys = launch.shape, launch.values
        verdict = self._policy.decide(*keys)
        if verdict.ruling not in (Ruling.CHECK_ONCE, Ruling.CHECK_ALWAYS):
            return Answer(verdict)
        if not (loaded := self._loaded.get(launch.context) or self._load(launch)):
            return _PLAIN_FOR_NOW
        *grid, x, y, z, shared, stream, attributes, count = LAUNCH_CONFIG.unpack(
            launch.configuration
        )
        if x * y * z > loaded.most_threads:
            return PLAIN_FOR_GOOD
        # A twin may have fewer registers. What its kernel cannot do must fail, checked or not.
        if shared and not _share_limit(shared, launch.function, loaded.function):
            return PLAIN_ONCE
        is_cooperative = count and _has_cooperative(attributes, count)
        blocks, each_block = math.prod(grid), (x * y * z, shared)
        if is_cooperative and blocks > _blocks_at_once(launch.function, *each_block):
            return PLAIN_ONCE
        # Blocks that wait for each other would hang in a twin whose registers let fewer run.
        is_crowded = self.twin.may_wait and blocks > _blocks_at_once(loaded.function, *each_block)
        if is_crowded and blocks <= _blocks_at_once(launch.function, *each_block):
            return PLAIN_FOR_GOOD
        checks, run = self._checks_for(launch, loaded), faults.Run(loaded.inbox)
        last = self._Checks.from_buffer_copy(checks)
        arguments = self._pack_arguments(*launch.arguments, ctypes.addressof(last))
        submit = GPU.driver.functions["cuLaunchKernelEx"]
        if submit(launch.configuration, ctypes.c_void_p(loaded.function), arguments, None):
            return _PLAIN_FOR_NOW  # That runs, or fails with the error that the user should see.
        if verdict.ruling is Ruling.CHECK_ONCE and not self._policy.awaits_outcome(*keys):
            run.follow(stream)
            self._policy.note_launch(*keys, run.was_clean)
        return Answer(verdict, loaded.function, checks)

    def _checks_for(self, launch: Launch, loaded: _Loaded) -> bytes:
        arguments, arrays, is_computed = launch.arguments, launch.arrays, launch.is_computed
        pointers = [_word_at(arguments[place] + offset).value for place, offset in self.twin.arrays]
        bounds = [bounds_of(each, arrays, _allocation_at, is_computed) for each in pointers]
        number = loaded.inbox.expect(functools.partial(self._explain, pointers, bounds))
        return CHECKS.pack(*loaded.addresses, number) + b"".join(starmap(EXTENT.pack, bounds))

    def _explain(self, pointers: list[int], bounds: list[Range], report: bytes) -> KernelFault:
        self._policy.note_fault()
        return self._subject.explain(pointers, bounds, report)

    def _load(self, launch: Launch) -> _Loaded | None:
        """None if the twin cannot be had, as when memory is full. That need not stop the kernel."""
        plain = launch.function
        if not (twin := twin_beside(plain, self.twin)):
            return None
        try:
            inbox = faults.inbox_of(GPU.context_with_handle(GPU.driver.get("cuCtxGetCurrent")))
            addresses = inbox.device_addresses()
        except KernelFault:
            raise
        except CudaError:
            return None
        for code in _SETTINGS:
            if (wanted := _setting(code, plain)) != _setting(code, twin):
                _set(code, twin, wanted)
        most_threads = min(_setting(cu.FUNCTION_MOST_THREADS, each) for each in (plain, twin))
        self._loaded[launch.context] = loaded = _Loaded(twin, most_threads, inbox, addresses)
        return loaded


def twins_in_use(manifest: Manifest, symbol: str) -> list[Twin]:
    """The twins of the kernels with this symbol. Each of a library's files may have such a one."""
    if checks_are_off() and not manifest.checks_every_launch:
        return []
    return [each for each in manifest.twins if each.kernel == symbol and each.symbol]


def twin_beside(plain: int, twin: Twin) -> int:
    """The twin's function in the module of a plain one, or 0 if that has none."""
    driver, found = GPU.driver, ctypes.c_uint64()
    with driver.beside_any_capture():
        module = driver.get("cuFuncGetModule", plain)
        find = driver.functions["cuModuleGetFunction"]
        return 0 if find(ctypes.byref(found), module, twin.symbol.encode()) else found.value


def _allocation_at(address: int) -> Range | None:
    found = GPU.driver.allocation_at(address % 2**64)
    return (found.start, found.size) if found else None


def _setting(code: int, function: int) -> int:
    """0 where the device or the driver has no such attribute."""
    value = ctypes.c_int()
    GPU.driver.functions["cuFuncGetAttribute"](ctypes.byref(value), code, function)
    return value.value


def _set(code: int, function: int, value: int) -> None:
    """If this fails, so does a launch that needs it."""
    GPU.driver.functions["cuFuncSetAttribute"](function, code, value)


def _has_cooperative(attributes: int, count: int) -> bool:
    listed = LAUNCH_ATTRIBUTE.iter_unpack(
        ctypes.string_at(attributes, count * LAUNCH_ATTRIBUTE.size)
    )
    return any(name == COOPERATIVE and value for name, value in listed)


def _blocks_at_once(function: int, threads: int, shared: int) -> int:
    driver, each = GPU.driver, ctypes.c_int()
    occupancy = driver.functions["cuOccupancyMaxActiveBlocksPerMultiprocessor"]
    occupancy(ctypes.byref(each), function, threads, shared)
    device = driver.get("cuCtxGetDevice", result=ctypes.c_int)
    return each.value * driver.attribute(cu.ATTRIBUTES["multiprocessor_count"], device)


def _share_limit(shared: int, plain: int, twin: int) -> bool:
    """Whether the plain kernel may have this much dynamic shared memory. The twin then may too."""
    code = cu.FUNCTION_MOST_DYNAMIC_SHARED
    if shared > _setting(code, plain):
        return False
    if shared > _setting(code, twin):
        _set(code, twin, shared)
    return True
