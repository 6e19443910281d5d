"""Which backend and device new arrays and libraries use."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import sys
from contextlib import AbstractContextManager

from ..errors import ArgumentError
from .allocators import DriverAllocator, gpu_allocator
from .backend import Backend
from .context import Context
from .driver import start_nvidia_driver
from .simulator import SimulatedBlock, start_simulator

GPU = Backend("gpu", start_nvidia_driver, gpu_allocator)
SIM = Backend("sim", start_simulator, lambda driver, *_: DriverAllocator(driver), SimulatedBlock)

BACKEND_VARIABLE = "CTYPES_BRIDGE_BACKEND"

_chosen: str | None = None


def backend_named(name: str | None) -> Backend:
    """The backend of that name, or with None the active one."""
    if name is None:
        name = _chosen or _checked(os.environ.get(BACKEND_VARIABLE) or "auto", BACKEND_VARIABLE)
    if _checked(name, "backend") != "auto":
        return GPU if name == "gpu" else SIM
    if GPU.is_available():
        return GPU
    _announce_simulator()
    return SIM


def use_backend(name: str) -> AbstractContextManager[object]:
    """Choose "gpu", "sim" or "auto" for new arrays and libraries, in the whole process.

    In a `with` statement, the choice ends with it.
    """
    undo = contextlib.ExitStack()
    undo.callback(_choose, _chosen)
    _choose(_checked(name, "backend"))
    return undo


def set_sim(enabled: bool = True) -> None:
    """Use the simulator from now on. With False, use the GPU again if there is one."""
    _choose("sim" if enabled else "auto")


def is_sim() -> bool:
    """Whether new arrays and libraries are on the simulator."""
    return backend_named(None) is SIM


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
    undo.callback(backend.restore, previous)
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


def _choose(name: str | None) -> None:
    global _chosen
    _chosen = name


def _checked(name: str, setting: str) -> str:
    if name not in ("auto", "gpu", "sim"):
        raise ArgumentError(
            f'There is no backend {name!r}. Set {setting} to "gpu", "sim" or "auto".'
        )
    return name


@functools.cache
def _announce_simulator() -> None:
    print(
        "ctypes_bridge: no GPU was found, so kernels run on the CPU simulator. "
        f"Set {BACKEND_VARIABLE}=sim to choose that and skip this notice.",
        file=sys.stderr,
    )
