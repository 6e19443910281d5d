"""A place where kernels run, with its driver and the contexts that are known in it."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable

from ..errors import ArgumentError, CudaError
from .allocators import DriverAllocator
from .attributes import ATTRIBUTES
from .block import Block
from .context import Context, this_thread
from .driver import NO_DEVICE, Driver


class _Here(threading.local):
    """`context` was current when this thread last looked. Launchers verify it."""

    context: Context | None = None


class Backend:
    def __init__(
        self,
        name: str,
        start: Callable[[], Driver | None],
        allocator_for: Callable[[Driver, int, int], DriverAllocator],
        block_type: type[Block] = Block,
    ) -> None:
        self.block_type = block_type
        self.name = name
        self.allocator_for = allocator_for
        self.here = _Here()
        self._start = start
        self._started: list[Driver | None] = []
        self._lock = threading.RLock()
        self._contexts: dict[int, Context] = {}
        self._main_context: Context | None = None

    def __reduce__(self) -> tuple[object, ...]:
        from .selection import backend_named

        return backend_named, (self.name,)

    def is_available(self) -> bool:
        """Start the driver if need be. A driver that is present but broken raises."""
        if not self._started:
            with self._lock:
                if not self._started:
                    self._started.append(self._start())
                    if self._started[0] and hasattr(os, "register_at_fork"):
                        os.register_at_fork(after_in_child=self._disown)
        return self._started[0] is not None

    @property
    def has_started(self) -> bool:
        return bool(self._started)

    @property
    def driver(self) -> Driver:
        driver = self._started[0] if self.is_available() else None
        if driver is None:
            raise CudaError(
                "This needs a GPU, and the machine has no NVIDIA driver or no visible device. "
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES.",
                NO_DEVICE,
                "CUDA_ERROR_NO_DEVICE",
            )
        return driver

    def device_count(self) -> int:
        return (
            self.driver.get("cuDeviceGetCount", result=ctypes.c_int) if self.is_available() else 0
        )

    def architectures(self) -> tuple[str, ...]:
        codes = [ATTRIBUTES[f"compute_capability_{part}"] for part in ("major", "minor")]
        names = (
            "sm_" + "".join(str(self.driver.attribute(code, device)) for code in codes)
            for device in range(self.device_count())
        )
        return tuple(dict.fromkeys(names))

    def current_context(self) -> Context:
        """Adopt the thread's context. With none, a worker takes the main thread's."""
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
        """Make a context current again, or with 0 none."""
        self.driver.call("cuCtxSetCurrent", handle)
        if threading.current_thread() is threading.main_thread():
            self._main_context = self.context_with_handle(handle) if handle else None

    def context_with_handle(self, handle: int) -> Context:
        """A context that the driver has just named, and so is alive."""
        identity = self.driver.id_of(handle)
        if context := self._contexts.get(identity):
            return context
        self.driver.call("cuCtxPushCurrent", handle)
        try:
            return self._known(identity)
        finally:
            self.driver.get("cuCtxPopCurrent")

    def context_of(self, address: int) -> Context:
        """The context in which to use some memory."""
        allocation = self.driver.allocation_at(address)
        if allocation is None:
            raise ArgumentError(f"The address {address:#x} is not device memory, or was freed.")
        if allocation.is_shared_with_host:
            return self.current_context()
        if allocation.context:
            return self.context_with_handle(allocation.context)
        return self.context_on(allocation.device)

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

    def _disown(self) -> None:
        self.driver.disown()
        self.here.context = None
        for context in self._contexts.values():
            context.pool.disown()

    def _primary(self, device: int) -> Context:
        return self.context_with_handle(self.driver.get("cuDevicePrimaryCtxRetain", device))

    def _known(self, identity: int) -> Context:
        """The Context for the current one, which has this identity."""
        if context := self._contexts.get(identity):
            return context
        with self._lock:
            if identity not in self._contexts:
                alive = {key: each for key, each in self._contexts.items() if each.is_alive()}
                self._contexts = alive | {identity: Context(self, identity)}
            return self._contexts[identity]
