"""Backends and their CUDA contexts. Another library may own a context, and destroy it."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from ... import pickles
from ...errors import ArgumentError, CudaError
from ..driver.allocators import DriverAllocator
from ..driver.api import Driver
from ..driver.attributes import ATTRIBUTES
from ..driver.platform import Platform
from ..driver.preload import preload_during
from ..interop.frameworks import StreamSource, loaded_sources
from ..interop.host_arrays import HostArray
from .cleanup import Garbage, Leases
from .pool import BlockMaker, Pool

COPY_THREAD = "ctypes_bridge-copy"


class Recording(Protocol):
    """What a launch or a copy needs of the `graph.Graph` that is being captured."""

    stream: Any
    _context: Context

    def _instead_of(self, stream: Any) -> Any: ...

    def _keep(
        self, blocks: Iterable[Any], others: Iterable[object], sources: Iterable[StreamSource]
    ) -> None: ...

    def _zero_before_first_replay(self, block: Any) -> None: ...


class Copier(Protocol):
    """Copies large host arrays. A context keeps its own, so that the buffers go when it does."""

    is_usable: bool

    def copy(self, host: HostArray, device: int, is_upload: bool) -> None: ...


class _ThisThread(threading.local):
    """`recording` is the graph that this thread is capturing."""

    recording: Recording | None = None


class _Here(threading.local):
    """`context` was current when this thread last checked. Each launch verifies that it is."""

    context: Context | None = None


this_thread = _ThisThread()


class Context:
    """One CUDA context, with its pool. It is known by `id`, which unlike a handle is never reused.

    Attributes:
        launch_id: The id that a fast launch expects to be current. While a graph is `recording`,
            it matches no context, so that launches take the slow path.
        primary_device: The device, if this is its primary context, which PyTorch and CuPy use.
    """

    def __init__(self, backend: Backend, identity: int) -> None:
        """Describe the current context."""
        self.backend = backend
        self.driver = driver = backend.driver
        self.id = self.launch_id = identity
        self.recording: Recording | None = None
        self.copier: Copier | None = None
        self.handle: int = driver.get("cuCtxGetCurrent")
        self.device: int = driver.get("cuCtxGetDevice", result=ctypes.c_int)
        self.pool = Pool(
            self,
            backend.make_block,
            lambda: backend.allocator_for(driver, self.handle, self.device),
        )
        self.garbage = Garbage(driver)
        self.leases = Leases()
        is_primary = backend.name == "gpu" and driver.is_primary(self.handle, self.device)
        self.primary_device = self.device if is_primary else None
        # Asking about a destroyed context's handle can crash, so `is_alive` asks about this byte.
        with driver.beside_any_capture():
            self._sentinel = driver.allocation_at(driver.get("cuMemAlloc", 1))

    def is_alive(self) -> bool:
        assert self._sentinel is not None
        return self.driver.allocation_at(self._sentinel.start) == self._sentinel

    def check_alive(self) -> None:
        if not self.is_alive():
            raise CudaError(
                "The CUDA context of this object was destroyed, and took the object with it. "
                "Copy results to the host before detach().",
                709,
                "CUDA_ERROR_CONTEXT_IS_DESTROYED",
            )

    def may_wait(self) -> bool:
        """Whether this thread can wait for the device without spoiling a capture of its own.

        The capture may be ours or a framework's. The context must be current.
        """
        sources = () if self.primary_device is None else loaded_sources()
        if not sources:
            return not self.recording
        streams = filter(None, (source(self.device) for source in sources))
        return not self.recording and not any(map(self.driver.is_capturing, streams))

    def may_synchronize(self) -> bool:
        """Whether to synchronize the whole context, when the user has not asked for that.

        That spoils a capture on any thread, and neither CUDA nor a framework reveals one on another
        thread. So the answer is no wherever there could be one.
        """
        has_framework = self.primary_device is not None and loaded_sources()
        if has_framework and sum(each.name != COPY_THREAD for each in threading.enumerate()) > 1:
            return False
        return self.may_wait()

    def check_not_recording(self, work: str) -> None:
        if self.recording or this_thread.recording:
            raise ArgumentError(
                f"{work} cannot be part of a graph, and one is being captured. Do it before or "
                "after the `with cb.capture()` block."
            )

    def graph_for_work(self) -> Recording | None:
        """The graph that records this thread's work in this context, or None to run the work."""
        if self.recording is not this_thread.recording:
            elsewhere = "on another device" if this_thread.recording else "from another thread"
            self.check_not_recording(f"Work {elsewhere}")
        return self.recording

    @contextlib.contextmanager
    def entered(self) -> Iterator[Driver]:
        """Make the context current for a `with` block."""
        driver = self.driver
        if driver.current_context_id() == self.id:
            yield driver
            return
        self.check_alive()
        driver.call("cuCtxPushCurrent", self.handle)
        try:
            yield driver
        finally:
            driver.get("cuCtxPopCurrent")

    def synchronize(self) -> None:
        self.check_not_recording("Waiting for the device")
        with self.entered() as driver:
            number = self.pool.start_synchronization()
            with self.leases.ending():
                driver.call("cuCtxSynchronize")
            self.pool.finish_synchronization(number)
            self.collect_garbage(is_synchronizing=True)

    def collect_garbage(self, is_synchronizing: bool = False) -> None:
        """Make the driver calls that finalizers have queued. The context must be current."""
        if self.garbage and not self.recording:
            self.garbage.collect(
                lambda is_much: is_synchronizing
                or (self.may_wait() if is_much else self.may_synchronize())
            )

    def end_leases(self) -> None:
        """Wait for the default stream, if that spoils no capture, and release the leases."""
        if self.leases:
            with self.entered() as driver:
                if self.may_wait():
                    with self.leases.ending():
                        driver.call("cuStreamSynchronize", None)


class Backend(Platform):
    """Where kernels run, "gpu" or "sim". It keeps one Context for each CUDA context it has met."""

    def __init__(
        self,
        name: str,
        start: Callable[[], Driver | None],
        allocator_for: Callable[[Driver, int, int], DriverAllocator],
        make_block: BlockMaker,
    ) -> None:
        super().__init__(name, start)
        self.allocator_for = allocator_for
        self.make_block = make_block
        self.here = _Here()
        self._contexts: dict[int, Context] = {}
        self._main_context: Context | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return pickles.reduced("backend", self.name)

    def current_context(self) -> Context:
        """The thread's CUDA context, which is set if there is none.

        A worker thread then gets the main thread's, and otherwise device 0's primary one is used.
        """
        context = self.here.context
        if context is not None and context.driver.context_id() == context.launch_id:
            return context
        identity = self.driver.current_context_id()
        is_main = threading.current_thread() is threading.main_thread()
        if identity is not None:
            context = self._known(identity)
        else:
            inherited = None if is_main else self._main_context
            context = inherited if inherited and inherited.is_alive() else self._primary(0)
            self.driver.call("cuCtxSetCurrent", context.handle)
        self.here.context = None if this_thread.recording else context
        if is_main:
            self._main_context = context
        return context

    def restore(self, handle: int) -> None:
        """Make a context current again. A handle of 0 leaves the thread with none."""
        self.driver.call("cuCtxSetCurrent", handle)
        self.here.context = None
        if threading.current_thread() is threading.main_thread():
            self._main_context = self.context_with_handle(handle) if handle else None

    def context_with_handle(self, handle: int) -> Context:
        """The Context for a handle. The driver must have just given it, so that it is alive."""
        identity = self.driver.id_of(handle)
        if context := self._contexts.get(identity):
            return context
        self.driver.call("cuCtxPushCurrent", handle)
        try:
            return self._known(identity)
        finally:
            self.driver.get("cuCtxPopCurrent")

    def context_of(self, address: int) -> Context:
        """The context in which to use the memory at an address."""
        allocation = self.driver.allocation_at(address)
        if allocation is None:
            raise ArgumentError(f"The address {address:#x} is not device memory, or was freed.")
        if allocation.is_shared_with_host:
            return self.current_context()
        if allocation.context:
            return self.context_with_handle(allocation.context)
        return self.context_on(allocation.device)

    def device_address(self, address: int) -> int:
        """The address to give a kernel for memory that is shared with the host.

        Under WDDM and WSL2, registered memory has another address on the device.
        """
        code = ATTRIBUTES["can_use_host_pointer_for_registered_mem"]
        is_the_same = self.driver.attribute(code, self.current_context().device)
        return address if is_the_same else self.driver.mapped_address(address)

    def context_on(self, device: int) -> Context:
        """The context to use for a device: the latest that was used on it, or its primary one."""
        if not 0 <= device < (count := self.device_count()):
            raise ArgumentError(f"There is no device {device}. Choose from 0 to {count - 1}.")
        if self.driver.current_context_id() and self.current_context().device == device:
            return self.current_context()
        known = self.contexts_on(device)
        return known[-1] if known else self._primary(device)

    def contexts_on(self, device: int) -> list[Context]:
        known = list(self._contexts.values())
        return [each for each in known if each.device == device and each.is_alive()]

    def _after_fork(self) -> None:
        super()._after_fork()
        self.here.context = None
        for context in self._contexts.values():
            context.pool.reset_lock()

    def _primary(self, device: int) -> Context:
        retain = functools.partial(self.driver.get, "cuDevicePrimaryCtxRetain", device)
        return self.context_with_handle(preload_during(retain) if self.name == "gpu" else retain())

    def _known(self, identity: int) -> Context:
        """Find or make the Context for the current CUDA context, whose id is `identity`."""
        if context := self._contexts.get(identity):
            return context
        with self._lock:
            if identity not in self._contexts:
                alive = {key: each for key, each in self._contexts.items() if each.is_alive()}
                self._contexts = alive | {identity: Context(self, identity)}
            return self._contexts[identity]
