"""A library file that is loaded into this process, and the statuses of its entry points."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from ...abi import request
from ...abi.file.compatibility import check_fits_gpus
from ...abi.manifest import Manifest, Variable, encode
from ...abi.packet import DECLINED, HEADER, HOST_FAILED, KERNEL_FAULT, LIMITS
from ...abi.signature import Signature
from ...errors import ArgumentError, CudaError, HostError, KernelFault, LoadError
from ...pickles import reduced
from ...runtime.device.context import Context
from ...runtime.device.faults import raise_reported_fault
from ...runtime.device.selection import backend_named
from ...runtime.device.simulator import offer_runtime
from ...runtime.driver.api import ForkedError, launches_are_synchronous
from .variables import PendingValues, changeable, read_values

if TYPE_CHECKING:
    from .source_lines import SourceLines

# The simulated device that has each loaded library's variables.
_homes: dict[int, int] = {}

_NO_RESULT = ctypes.create_string_buffer(0)


class Entry(NamedTuple):
    """`enter` takes a packet, the call's arrays and any result's buffer, and returns a status.

    With a `target`, the library's own code can make the call as well.
    """

    enter: Callable[[bytes, request.Slices, Any], int]
    target: request.Target | None = None


class Module:
    """`path` is the file as the user knows it. `handle` may be that of a copy of its `content`.

    `raised` has the exceptions of callbacks, by the thread whose call is to raise them.
    `pointed_to` keeps the arrays that device variables point to, by variable and context.
    `used_in` has the ids of the contexts that `use_in` has prepared.
    With `uses_whole_arrays`, each kernel reads all of its const arrays, and writes all of the rest.
    """

    declared: Manifest | None = None
    pending: PendingValues | None = None
    latest_context: Context | None = None
    uses_whole_arrays = False
    raised: ClassVar[dict[int, BaseException]] = {}

    def __init__(self, manifest: Manifest, path: Path, handle: Any, content: bytes) -> None:
        self.content = content
        self.manifest = manifest
        self.path = path
        self.backend = backend_named(manifest.backend)
        self.is_synchronous = launches_are_synchronous()
        self._handle = handle
        self.pointed_to: dict[tuple[str, int], object] = {}
        self.used_in: set[int] = set()
        self.reporter = self._checks = None
        if manifest.backend == "sim":
            from .reporter import reporter_for

            offer_runtime(handle, manifest.format)
            self.reporter = reporter_for(handle, content, manifest.checked)
        else:
            self._check_fits_gpus()
            if self.exports("cb_set_checks"):
                from .checks.library import checks_for

                self._checks = checks_for(handle, manifest, content)

    def __reduce__(self) -> tuple[Any, ...]:
        """The binary travels, with the values that its variables have in the latest context."""
        context, values = self.latest_context, self.pending.values if self.pending else {}
        variables = changeable(self)
        if variables and (context or (not self.pending and self.backend.is_available())):
            values = read_values(self, variables, context or self.backend.current_context())
        source = self.lines.source
        declared = encode(self.declared) if self.declared else None
        return reduced("module", str(self.path), self.content, source, declared, values)

    def reduced_function(self, signature: Signature, settings: dict[str, Any]) -> tuple[Any, ...]:
        """The result of `__reduce__` for one of its functions."""
        return reduced("function", self, self.manifest.functions.index(signature), settings)

    @property
    def needs_slow_path(self) -> bool:
        """Whether `running` has work to do for each call, other than the checker's."""
        return self.is_synchronous

    @property
    def checks_order(self) -> bool:
        """Whether the simulator looks for a missing synchronization around its kernels."""
        return bool(self.reporter) and (self.manifest.checked or self.uses_whole_arrays)

    def start_with(self, values: dict[str, bytes]) -> None:
        """Take over a load that no other module uses. Its variables are to have these values."""
        self.pending = PendingValues(values) if values else None
        if self.reporter:
            _homes.pop(self._handle._handle, None)

    def use_in(self, context: Context) -> None:
        """Prepare the variables for use in a context.

        Each GPU has its own copy of them. The simulator has one, so it refuses a second device.
        """
        device = context.device
        if self.reporter and self.manifest.device_state:
            home = _homes.setdefault(self._handle._handle, device)
            if device != home:
                raise ArgumentError(
                    f"The simulator keeps one copy of {', '.join(self.manifest.device_state)}, "
                    f"which is on device {home}. For device {device}, build the library again with "
                    f'defines={{"DEVICE": {device}}}.'
                )
        if self.pending:
            self.pending.write(self, context)
        self.used_in.add(context.id)
        self.latest_context = context

    def entry(self, symbol: str) -> Any:
        """A C function. Entry points take only bytes and ctypes buffers, so need no argtypes."""
        try:
            return self._handle[symbol]
        except AttributeError:
            raise LoadError(f"{self.path} does not export {symbol}. Build it again.") from None

    def entry_for(self, signature: Signature) -> Entry:
        """The way to call a function. A library of format 1 has only its plain entry points."""
        if (send := self._request) is None:
            return self.plain_entry(signature)
        is_kernel = signature.kind == "kernel"
        entry = self.entry(f"cb_{'launch' if is_kernel else 'call'}_{signature.symbol}")
        name = None if is_kernel else signature.name.encode()
        target = request.Target(request.address_of_c_function(entry), name)

        def enter(packet: bytes, slices: request.Slices, result: Any) -> int:
            arrays = struct.pack(f"{len(slices)}Q", *slices)
            return send(ctypes.byref(target), packet, arrays, len(slices) // 2, result)

        return Entry(enter, target)

    def plain_entry(self, signature: Signature) -> Entry:
        if signature.kind == "kernel":
            launch = self.launch_entry(signature)
            return Entry(lambda packet, slices, result: launch(packet))
        call = self.host_entry(signature)

        def enter(packet: bytes, slices: request.Slices, result: Any) -> int:
            context = HEADER.unpack_from(packet)[-1]
            if context and context != self.backend.driver.current_context_id():
                return DECLINED
            return call(packet, _NO_RESULT if result is None else result)

        return Entry(enter)

    def exports(self, symbol: str) -> bool:
        return hasattr(self._handle, symbol)

    @functools.cached_property
    def _request(self) -> Callable[..., int] | None:
        """`cb_request`, which is called with Python's lock, and releases that itself."""
        if not self.exports("cb_request"):
            return None
        self.entry("cb_set_interpreter")(request.interpreter())
        function: Any = ctypes.PYFUNCTYPE(ctypes.c_int)(("cb_request", self._handle))
        function.argtypes = None  # Bytes and buffers need no conversion.
        return cast(Callable[..., int], function)

    def check_as_program(self) -> None:
        """Check the launches of C callers too, on a GPU, and end the process at a fault."""
        if self._checks and self.manifest.twins:
            from .checks.library import ProgramChecks

            ProgramChecks(self.manifest, self.lines).install(self._handle)

    def interrupter(self) -> Callable[[], object]:
        """Stops this thread's host function at its next launch, and says whether there is one."""
        return self.entry("cb_interrupt") if self._request else bool

    def has_raised_in_callback(self) -> bool:
        return threading.get_ident() in self.raised

    def note_discarded(self, addresses: Sequence[int]) -> None:
        """Have the checker report a write to the allocations that are not copied back."""
        if addresses and self.manifest.checked and self._request:
            listed = struct.pack(f"{len(addresses)}Q", *addresses)
            self.entry("cb_describe_discarded")(listed, len(addresses))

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
        """Surround a call: name it for the report of a later fault, and have the checker watch it.

        With CTYPES_BRIDGE_SYNC set, wait for the device afterwards.
        """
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
            raise_reported_fault()

    def describe(self, status: int) -> int:
        """Set the library's error text for a `cudaError_t` that a host function returned."""
        return int(self.entry("cb_describe_status")(status))

    def _check_fits_gpus(self) -> None:
        """Raise unless the library has code for this machine's GPUs.

        In a forked child, put off the "CUDA cannot be used after fork" error until the first call:
        a process pool would swallow it here.
        """
        backend = self.backend
        with contextlib.suppress(ForkedError):
            if backend.is_available():
                version = backend.driver.get("cuDriverGetVersion", result=ctypes.c_int)
                check_fits_gpus(self.manifest, backend.architectures(), version, str(self.path))

    def error_text(self, status: int) -> str:
        text = self.entry("cb_error_text")
        text.restype = ctypes.c_char_p
        return str(text().decode(errors="replace"))

    def error(self, status: int, subject: object) -> BaseException:
        """The exception for a status that an entry point has just returned on this thread."""
        if raised := self.raised.pop(threading.get_ident(), None):
            return raised
        detail = self.error_text(status)
        if status == HOST_FAILED:
            return HostError(f"{subject} {self.lines.readable(detail)}")
        name, _, text = detail.partition(": ")
        if status == KERNEL_FAULT:
            code, _, name = name.partition(" ")
            return KernelFault(self.lines.readable(text), int(code), name)
        text, newline, cause = text.partition("\n")
        if self.backend.is_available():
            message = str(self.backend.driver.explain(status, f"{subject} failed", name, text))
        else:
            message = (
                f"{subject} failed: {text} ({name}). This machine has no GPU that CUDA can use."
            )
        return CudaError(message + newline + (cause and self.lines.readable(cause)), status, name)

    @functools.cached_property
    def lines(self) -> SourceLines:
        """What shows the library's source in a message."""
        from .source_lines import SourceLines

        return self.reporter or (self._checks.lines if self._checks else SourceLines(self.content))
