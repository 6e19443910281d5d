"""Lends a DeviceArray's memory to other libraries, and borrows theirs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import dlpack
from .backend import Backend
from .block import Block, BorrowedBlock
from .driver import LEGACY_STREAM
from .foreign import ForeignArray
from .ordering import capturing, streams_of
from .stream import order

if TYPE_CHECKING:
    from .array import DeviceArray

_NO_ORDER = -1


def borrow(array: ForeignArray, owner: object, backend: Backend) -> BorrowedBlock:
    context = backend.context_of(array.address) if array.nbytes else backend.current_context()
    if array.lease is not None:
        context.end_leases()
    return BorrowedBlock(context, array.address, array.nbytes, owner, array.source, array.lease)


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
        return dlpack.capsule_for(host, data, host.shape, host.dtype, device, max_version)
    array = array.copy() if copy else array
    _lend(array._block, stream or LEGACY_STREAM)
    data = array._address, array._readonly
    return dlpack.capsule_for(array, data, array.shape, array.dtype, own, max_version)


def _lend(block: Block, stream: int) -> None:
    """Have the consumer's stream wait for ours. PyTorch names none through the CUDA interface."""
    context = block.context
    block.check_alive()
    block.export()
    if context.backend.name != "gpu":
        return
    with context.entered():
        earlier = streams_of(context, [block]) | {LEGACY_STREAM}
        block.follow_frameworks()
        later = streams_of(context, [block]) | {stream, LEGACY_STREAM}
        if stream != _NO_ORDER and not context.recording and not capturing(context, later):
            for first, then in [(each, LEGACY_STREAM) for each in earlier] + [
                (LEGACY_STREAM, each) for each in later
            ]:
                if first != then:
                    order(context, first, then)
