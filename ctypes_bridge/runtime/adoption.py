"""Makes DeviceArrays of what comes from other libraries, and from other processes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import ArgumentError, CudaError
from . import sharing
from .array import DeviceArray
from .backend import Backend
from .block import BorrowedBlock
from .foreign import as_numpy, default_stream, foreign_array
from .host_arrays import HostArray, checked_dtype
from .selection import GPU, SIM


def as_array(value: Any) -> Any:
    """Another library's array as a DeviceArray or NumPy array that shares it. All else stays."""
    if isinstance(value, DeviceArray):
        return value
    if isinstance(value, np.ndarray) or (foreign := foreign_array(value)) is None:
        return returned(as_numpy(value))
    if not foreign.is_contiguous:
        raise ArgumentError(
            "This array is not contiguous in C order. Pass a contiguous copy of it."
        )
    block, dtype = sharing.borrow(foreign, GPU), checked_dtype(foreign.dtype)
    return DeviceArray(block, foreign.address, foreign.shape, dtype, foreign.is_readonly)


def returned(value: Any) -> Any:
    """A host array over the simulator's memory, as DLPack gives, is a DeviceArray again."""
    if not (
        SIM.has_started and type(value) is np.ndarray and value.size and value.flags.c_contiguous
    ):
        return value
    address = value.ctypes.data
    if (found := SIM.driver.allocation_at(address)) is None or found.is_shared_with_host:
        return value
    block = BorrowedBlock(
        SIM.context_of(address), address, value.nbytes, value, default_stream, None
    )
    return DeviceArray(block, address, value.shape, value.dtype, not value.flags.writeable)


def unpickled(backend: Backend, host: HostArray) -> object:
    try:
        context = backend.current_context()
    except CudaError as error:
        return _Stranded(backend, host, error)
    array = DeviceArray._allocate(context, host.shape, host.dtype)
    array.set(host)
    return array


class _Stranded:
    """An array that arrived where its backend cannot run. It can travel on, as through a scheduler.

    Raising on arrival would kill a pool's worker, and leave its caller waiting.
    """

    def __init__(self, backend: Backend, host: HostArray, error: CudaError) -> None:
        self._contents, self._error = (backend, host), error

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickled, self._contents

    def __getattr__(self, name: str) -> Any:
        is_use = name in dir(DeviceArray) and not name.startswith("_")
        raise self._error if is_use or name == "__dlpack_device__" else AttributeError(name)
