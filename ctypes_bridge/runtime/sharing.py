"""Lends a DeviceArray's memory to other libraries, and borrows theirs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import dlpack
from .backend import Backend
from .block import Block, BorrowedBlock
from .context import Context
from .driver import LEGACY_STREAM
from .foreign import ForeignArray
from .ordering import capturing, streams_of
from .stream import order

if TYPE_CHECKING:
    from .array import DeviceArray

_NO_ORDER = -1


def borrow(array: ForeignArray, backend: Backend) -> BorrowedBlock:
    context = context_for(array, backend)
    if array.lease is not None:
        context.end_leases()
    return BorrowedBlock(
        context, array.address, array.nbytes, array.owner, array.source, array.lease
    )


def context_for(array: ForeignArray, backend: Backend) -> Context:
    if array.nbytes:
        return backend.context_of(array.address)
    return backend.current_context() if array.device is None else backend.context_on(array.device)


def cuda_interface(array: DeviceArray) -> dict[str, Any]:
    block = array._block
    if block.context.backend.name != "gpu":
        raise AttributeError("A simulated array has no CUDA array interface. Use DLPack, or get().")
    _lend(block, LEGACY_STREAM)
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        **({"descr": array.dtype.descr} if array.dtype.names else {}),
        "strides": None,
        "data": (array._address if array.size else 0, array._readonly),
        "stream": LEGACY_STREAM,
    }


def dlpack_device(array: DeviceArray) -> tuple[int, int]:
    """The simulator's memory is the CPU's."""
    context = array._block.context
    return (dlpack.CUDA, context.device) if context.backend.name == "gpu" else (dlpack.CPU, 0)


def dlpack_capsule(
    array: DeviceArray,
    stream: int | None,
    max_version: tuple[int, int] | None,
    device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    own = dlpack_device(array)
    if device is not None and tuple(device) != own:
        if tuple(device) != (dlpack.CPU, 0) or copy is False:
            raise BufferError(f"{array!r} cannot be shared with the DLPack device {device}.")
        host = array.get()
        data = host.ctypes.data, False
        return dlpack.capsule_for(host, data, host.shape, host.dtype, device, max_version, True)
    array = array.copy() if copy else array
    _lend(array._block, stream or LEGACY_STREAM)
    data = array._address, array._readonly
    return dlpack.capsule_for(array, data, array.shape, array.dtype, own, max_version, bool(copy))


def _lend(block: Block, stream: int) -> None:
    """Have the consumer's stream wait for ours. PyTorch names none through the CUDA interface."""
    context = block.context
    block.check_alive()
    block.export()
    if context.backend.name != "gpu":
        return
    with context.entered():
        earlier = streams_of(context, [block])
        block.follow_frameworks()
        later = streams_of(context, [block]) | {stream}
        if stream == _NO_ORDER or context.recording or capturing(context, later):
            return
        for each in earlier - {LEGACY_STREAM}:
            order(context, each, LEGACY_STREAM)
        for each in later - {LEGACY_STREAM}:
            order(context, LEGACY_STREAM, each)
