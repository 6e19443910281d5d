"""Which backend and device new arrays and libraries use."""

from __future__ import annotations

import contextlib
import operator
from contextlib import AbstractContextManager

from ..errors import ArgumentError
from .allocators import gpu_allocator
from .backend import Backend
from .context import Context
from .driver import start_nvidia_driver

GPU = Backend("gpu", start_nvidia_driver, gpu_allocator)


def backend_named(name: str | None) -> Backend:
    """The backend of that name, or with None the active one."""
    if name not in (None, "gpu"):
        raise ArgumentError(f'There is no backend {name!r}. Choose "gpu".')
    return GPU


def current_context() -> Context:
    return backend_named(None).current_context()


def has_gpu() -> bool:
    """Whether the NVIDIA driver shows a GPU. A driver that is present but broken raises."""
    return GPU.is_available()


def use_device(index: int) -> AbstractContextManager[object]:
    """Make a device current on this thread. In a `with` statement, the choice ends with it."""
    if not hasattr(index, "__index__"):
        raise ArgumentError(f"use_device needs a device's number, got {index!r}.")
    backend = backend_named(None)
    driver = backend.driver
    previous = driver.get("cuCtxGetCurrent")
    driver.call("cuCtxSetCurrent", backend.context_on(operator.index(index)).handle)
    backend.current_context()
    undo = contextlib.ExitStack()
    undo.callback(driver.call, "cuCtxSetCurrent", previous)
    return undo


def synchronize() -> None:
    """Wait for all work on the current device, and raise any fault that it met."""
    current = current_context()
    current.synchronize()
    for context in current.backend.contexts_on(current.device):
        if context is not current:
            context.synchronize()
    current.driver.recent.clear()


def release_memory() -> None:
    """Give the current device's pooled memory back to the driver, for other libraries to use."""
    context = current_context()
    context.pool.release()
