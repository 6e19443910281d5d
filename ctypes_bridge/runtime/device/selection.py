"""Chooses the backend and the device for new arrays and libraries."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import sys
from contextlib import AbstractContextManager

from ...errors import ArgumentError
from ..driver.allocators import DriverAllocator, gpu_allocator
from ..driver.nvidia import start_nvidia_driver
from .block import Block
from .context import Backend, Context
from .faults import raise_reported_fault
from .simulator import SimulatedBlock, start_simulator

GPU = Backend("gpu", start_nvidia_driver, gpu_allocator, Block)
SIM = Backend("sim", start_simulator, lambda driver, *_: DriverAllocator(driver), SimulatedBlock)

BACKEND_VARIABLE = "CTYPES_BRIDGE_BACKEND"

_chosen: str | None = None


def backend_named(name: str | None) -> Backend:
    """The backend of that name, or with None the active one."""
    if name is None:
        name = _chosen or _checked(os.environ.get(BACKEND_VARIABLE) or "auto", BACKEND_VARIABLE)
    else:
        _checked(name, "backend")
    if name != "auto":
        return GPU if name == "gpu" else SIM
    if GPU.is_available():
        return GPU
    _announce_simulator()
    return SIM


def use_backend(name: str) -> AbstractContextManager[object]:
    """Choose the backend for new arrays and libraries, in the whole process.

    Args:
        name: `"gpu"`, `"sim"`, or `"auto"` for the GPU if there is one.

    Returns:
        A context manager. In a `with` statement, the choice ends with the block.

    Raises:
        ArgumentError: There is no backend of that name.

    Example:
        >>> with cb.use_backend("sim"):
        ...     cb.zeros(3)
        <DeviceArray float64 (3,) on sim:0>
    """
    undo = contextlib.ExitStack()
    undo.callback(_choose, _chosen)
    _choose(_checked(name, "backend"))
    return undo


def set_sim(enabled: bool = True) -> None:
    """Use the simulator from now on, or stop using it.

    Args:
        enabled: True means `use_backend("sim")`, and False `use_backend("auto")`.

    Example:
        >>> cb.set_sim()
        >>> cb.is_sim()
        True
    """
    _choose("sim" if enabled else "auto")


def is_sim() -> bool:
    """Say whether the simulator is the active backend.

    Returns:
        True if new arrays and libraries are on the simulator.

    Example:
        >>> with cb.use_backend("sim"):
        ...     cb.is_sim()
        True
    """
    return backend_named(None) is SIM


def current_context() -> Context:
    return backend_named(None).current_context()


def has_gpu() -> bool:
    """Say whether this machine has a GPU, whichever backend is active.

    Returns:
        True if the NVIDIA driver shows at least one device.

    Raises:
        CudaError: A driver is installed, but does not start.

    Example:
        >>> backends = ["sim", "gpu"] if cb.has_gpu() else ["sim"]
    """
    return GPU.is_available()


def use_device(index: int) -> AbstractContextManager[object]:
    """Make a device of the active backend current, on this thread.

    Args:
        index: The device's index, as in `devices()`.

    Returns:
        A context manager. In a `with` statement, the choice ends with the block.

    Raises:
        ArgumentError: There is no such device.

    Example:
        >>> with cb.use_device(0):
        ...     cb.zeros(3).device
        0
    """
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
    """Wait for all work on the current device.

    Raises:
        KernelFault: A checked launch went out of bounds, or failed an `assert`.
        CudaError: Some of that work failed. The message names the latest launches.
        ArgumentError: A graph is being captured.

    Example:
        >>> x = cb.zeros(1000)
        >>> cb.synchronize()
    """
    current = current_context()
    current.synchronize()
    for context in current.backend.contexts_on(current.device):
        if context is not current:
            context.synchronize()
    current.driver.recent.clear()
    raise_reported_fault()


def release_memory() -> None:
    """Wait for the current device, and free the memory that its pool keeps for later arrays.

    Raises:
        CudaError: Earlier work on the device failed.
        ArgumentError: A graph is being captured.

    Example:
        >>> x = cb.empty(1_000_000)
        >>> del x
        >>> cb.release_memory()  # Other libraries can now have those 8 MB.
    """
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
