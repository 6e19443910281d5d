"""A library file that is loaded into this process, and the statuses of its entry points."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..abi.compatibility import check_fits_gpus
from ..abi.manifest import Manifest, Variable
from ..abi.packet import HOST_FAILED, KERNEL_FAULT, LIMITS
from ..abi.signature import Signature
from ..errors import ArgumentError, CudaError, Error, HostError, KernelFault, LoadError
from ..runtime.context import Context
from ..runtime.driver import ForkedError, launches_are_synchronous
from ..runtime.selection import backend_named
from ..runtime.simulator import offer_runtime

if TYPE_CHECKING:
    from .pickling import Arrival

# The simulated device that has each loaded library's variables.
_homes: dict[int, int] = {}


class Module:
    """`path` is the file as the user knows it. `handle` may be that of a copy of its `content`."""

    declared: Manifest | None = None
    arrival: Arrival | None = None
    latest_context: Context | None = None

    def __init__(self, manifest: Manifest, path: Path, handle: Any, content: bytes) -> None:
        self.content = content
        self.manifest = manifest
        self.path = path
        self.backend = backend_named(manifest.backend)
        self.is_synchronous = launches_are_synchronous()
        self._handle = handle
        self.reporter = None
        if manifest.backend == "sim":
            from .checking import reporter_for

            offer_runtime(handle)
            self.reporter = reporter_for(handle, content if manifest.checked else b"")
        else:
            self._check_fits_gpus()

    def __reduce__(self) -> tuple[Any, ...]:
        from .pickling import pack, unpack

        return unpack, (pack(self),)

    @property
    def needs_slow_path(self) -> bool:
        """Whether `running` has work to do for each call."""
        has_one_home = (
            self.reporter and self.manifest.device_state and self.backend.device_count() > 1
        )
        return bool(self.is_synchronous or self.manifest.checked or has_one_home or self.arrival)

    def receive(self, arrival: Arrival) -> None:
        self.arrival = arrival
        if self.reporter:
            _homes.pop(self._handle._handle, None)

    def use_in(self, context: Context) -> None:
        """Each GPU has its own copy of a library's variables, and the simulator has just one."""
        device = context.device
        if self.reporter and self.manifest.device_state:
            home = _homes.setdefault(self._handle._handle, device)
            if device != home:
                raise ArgumentError(
                    f"The simulator keeps one copy of {', '.join(self.manifest.device_state)}, "
                    f"which is on device {home}. For device {device}, build the library again with "
                    f'defines={{"DEVICE": {device}}}.'
                )
        if self.arrival:
            self.arrival.settle(self, context)
        self.latest_context = context

    def entry(self, symbol: str) -> Any:
        """A C function. Entry points take only bytes and ctypes buffers, so need no argtypes."""
        try:
            return self._handle[symbol]
        except AttributeError:
            raise LoadError(f"{self.path} does not export {symbol}. Build it again.") from None

    def launch_entry(self, signature: Signature) -> Callable[[bytes], int]:
        """Takes a packet, and returns a status."""
        entry: Callable[[bytes], int] = self.entry(f"cb_launch_{signature.symbol}")
        return entry

    def limits_of(self, signature: Signature) -> tuple[int, ...]:
        """The fields of a kernel's `cb_limits`."""
        limits = ctypes.create_string_buffer(LIMITS.size)
        if status := self.entry(f"cb_limits_{signature.symbol}")(limits):
            raise self.error(status, signature)
        return LIMITS.unpack(limits.raw)

    def address_of(self, variable: Variable) -> int:
        """Where a device variable is, in the current context."""
        found = ctypes.c_uint64()
        if status := self.entry(f"cb_locate_{variable.symbol}")(ctypes.byref(found)):
            raise self.error(status, f"Locating {variable.name}")
        return found.value

    def host_entry(self, signature: Signature) -> Callable[[bytes, Any], int]:
        """Takes a packet and a buffer for the result, and returns a status."""
        entry: Callable[[bytes, Any], int] = self.entry(f"cb_call_{signature.symbol}")
        return entry

    @contextlib.contextmanager
    def running(
        self, name: str, context: Context | None, slices: Sequence[tuple[int, int]]
    ) -> Iterator[None]:
        """Note a call, for the report of a later fault, and wait for it if launches are to."""
        waits = self.is_synchronous and context is not None and not context.recording
        if context:
            self.use_in(context)
            if waits:
                context.driver.recent.clear()
            context.driver.recent.append(name)
        if self.reporter and self.manifest.checked:
            with self.reporter.watching(slices):
                yield
        else:
            yield
        if context and waits:
            context.synchronize()

    def describe(self, status: int) -> int:
        """Treat a `cudaError_t` as the status of the last call."""
        return int(self.entry("cb_describe_status")(status))

    def _check_fits_gpus(self) -> None:
        """A forked child hears of its plight at its first call, since a pool would lose it here."""
        backend = self.backend
        with contextlib.suppress(ForkedError):
            if backend.is_available():
                version = backend.driver.get("cuDriverGetVersion", result=ctypes.c_int)
                check_fits_gpus(self.manifest, backend.architectures(), version, str(self.path))

    def error_text(self, status: int) -> str:
        text = self.entry("cb_error_text")
        text.restype = ctypes.c_char_p
        return str(text().decode(errors="replace"))

    def error(self, status: int, subject: object) -> Error:
        """The exception for a status that an entry point has just returned on this thread."""
        detail = self.error_text(status)
        if status == HOST_FAILED:
            return HostError(f"{subject} {detail}")
        name, _, text = detail.partition(": ")
        if status == KERNEL_FAULT:
            code, _, name = name.partition(" ")
            assert self.reporter is not None
            return KernelFault(self.reporter.readable(text), int(code), name)
        if self.backend.is_available():
            return self.backend.driver.explain(status, f"{subject} failed", name, text)
        return CudaError(
            f"{subject} failed: {text} ({name}). This machine has no GPU that CUDA can use.",
            status,
            name,
        )
