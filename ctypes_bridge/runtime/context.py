"""One CUDA context, which may belong to another library and may be destroyed at any time."""

from __future__ import annotations

import contextlib
import ctypes
import threading
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..errors import ArgumentError, CudaError
from .driver import Driver
from .frameworks import loaded_sources
from .pool import Pool

if TYPE_CHECKING:
    from .backend import Backend
    from .graph import Graph
    from .relay import Relay


class _ThisThread(threading.local):
    recording: Graph | None = None


this_thread = _ThisThread()


class Context:
    """`garbage` holds the driver calls that finalizers leave, each with what it keeps alive.

    While a graph is `recording`, `launch_id` is no context's, so launches take the slow path.
    `leases` hold other libraries' memory, until the default stream is done with it.
    `primary_device` is None unless this is the context that PyTorch and CuPy use.
    """

    def __init__(self, backend: Backend, identity: int) -> None:
        """Describe the current context."""
        self.backend = backend
        self.driver = driver = backend.driver
        self.id = self.launch_id = identity
        self.recording: Graph | None = None
        self.relay: Relay | None = None
        self.handle: int = driver.get("cuCtxGetCurrent")
        self.device: int = driver.get("cuCtxGetDevice", result=ctypes.c_int)
        self.pool = Pool(self, lambda: backend.allocator_for(driver, self.handle, self.device))
        self.garbage: deque[tuple[str, int, object]] = deque()
        self.leases: deque[object] = deque()
        is_theirs = backend.name == "gpu" and driver.is_primary(self.handle, self.device)
        self.primary_device = self.device if is_theirs else None
        # Asking about a destroyed context's handle can crash. Asking about its memory cannot.
        with driver.beside_any_capture():
            self._witness = driver.allocation_at(driver.get("cuMemAlloc", 1))

    def is_alive(self) -> bool:
        assert self._witness is not None
        return self.driver.allocation_at(self._witness.start) == self._witness

    def check_alive(self) -> None:
        if not self.is_alive():
            raise CudaError(
                "The CUDA context of this object was destroyed, and took the object with it. "
                "Copy results to the host before detach().",
                709,
                "CUDA_ERROR_CONTEXT_IS_DESTROYED",
            )

    def may_wait(self) -> bool:
        """Waiting would spoil a capture, of ours or of a framework's. It must be current."""
        sources = () if self.primary_device is None else loaded_sources()
        streams = filter(None, (source(self.device) for source in sources))
        return not self.recording and not any(map(self.driver.is_capturing, streams))

    def check_not_recording(self, work: str) -> None:
        if self.recording or this_thread.recording:
            raise ArgumentError(
                f"{work} cannot be part of a graph, and one is being captured. Do it before or "
                "after the `with cb.capture()` block."
            )

    def graph_for_work(self) -> Graph | None:
        """The graph that takes this thread's work in this context, in place of the device."""
        if self.recording is not this_thread.recording:
            elsewhere = "on another device" if this_thread.recording else "from another thread"
            self.check_not_recording(f"Work {elsewhere}")
        return self.recording

    @contextlib.contextmanager
    def entered(self) -> Iterator[Driver]:
        """Make this context current for a while."""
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
            with self._ending_leases():
                driver.call("cuCtxSynchronize")
            self.pool.finish_synchronization(number)
            self.collect_garbage()

    def collect_garbage(self) -> None:
        """Run what finalizers left. The context must be current."""
        while self.garbage and not self.recording:
            try:
                function, handle, kept = self.garbage.popleft()
            except IndexError:
                return  # Another thread took the last one.
            if kept is not None:
                self.driver.call("cuCtxSynchronize")
            self.driver.call(function, handle)

    def end_leases(self) -> None:
        if self.leases:
            with self.entered() as driver:
                if self.may_wait():
                    with self._ending_leases():
                        driver.call("cuStreamSynchronize", None)

    @contextlib.contextmanager
    def _ending_leases(self) -> Iterator[None]:
        """Those that were there before a wait end after it."""
        ending = []
        with contextlib.suppress(IndexError):
            while True:
                ending.append(self.leases.popleft())
        yield
