"""Copies and fills of plain memory, each checked against the size of its allocation."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...errors import ArgumentError
from ...runtime.device.block import Block
from ...runtime.device.faults import raise_reported_fault
from ...runtime.driver import descriptors as cu
from ...runtime.driver.api import TEXTURE_SIGNATURES
from ...runtime.interop.host_arrays import HostArray
from ...runtime.memory import transfer
from ...runtime.memory.array import DeviceArray
from .errors import lacks
from .host_memory import host_elements, order_of
from .memory import DeviceAllocation, mem_alloc, memory_at


def memcpy_htod(dest: Any, src: Any) -> None:
    if type(dest) is DeviceAllocation and type(src) is np.ndarray and src.dtype in dest._views:
        data = dest._data  # The usual case, for speed: kernels have this dtype from it already.
        if src.flags.forc and src.nbytes <= data.nbytes:
            dest._uploaded = None
            return transfer.upload(data._block, data._address, src, None)
    return transfer.upload(*_for_upload(dest, src), None)


def memcpy_htod_async(dest: Any, src: Any, stream: object = None) -> None:
    transfer.queue_with_host(*_for_upload(dest, src), stream, is_upload=True)


def memcpy_dtoh(dest: Any, src: Any) -> None:
    block, address, host = _for_download(dest, src)
    DeviceArray(block, address, host.shape, host.dtype).get(host)


def memcpy_dtoh_async(dest: Any, src: Any, stream: object = None) -> None:
    transfer.queue_with_host(*_for_download(dest, src), stream, is_upload=False)


def memcpy_dtod_async(dest: Any, src: Any, size: int, stream: object = None) -> None:
    source = memory_at(src, size, "The source")
    transfer.copy(*_written(dest, size), *source, operator.index(size), stream)


def memcpy_dtod(dest: Any, src: Any, size: int) -> None:
    memcpy_dtod_async(dest, src, size)


def memcpy_peer_async(
    dest: Any,
    src: Any,
    size: int,
    dest_context: object = None,
    src_context: object = None,
    stream: object = None,
) -> None:
    memcpy_dtod(dest, src, size)  # The default streams keep it in order with `stream`.


memcpy_peer = memcpy_peer_async


def to_device(buffer: Any) -> DeviceAllocation:
    allocation = mem_alloc(host_elements(buffer, "The source").nbytes)
    memcpy_htod(allocation, buffer)
    return allocation


def from_device(devptr: Any, shape: Any, dtype: DTypeLike, order: Any = "C") -> HostArray:
    host: HostArray = np.empty(shape, dtype, order)
    memcpy_dtoh(host, devptr)
    return host


def from_device_like(devptr: Any, other_ary: HostArray) -> HostArray:
    return from_device(devptr, other_ary.shape, other_ary.dtype, order_of(other_ary))


def _memsets(itemsize: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """The functions that fill a run and a rectangle. Each is asynchronous, as in CUDA."""

    def memset(dest: Any, data: int, count: int, stream: object = None) -> None:
        if not hasattr(data, "__index__") or not 0 <= data < 1 << 8 * itemsize:
            raise ArgumentError(f"This memset takes {8 * itemsize} unsigned bits, got {data!r}.")
        size = operator.index(count) * itemsize
        target = memory_at(dest, size, "The destination")
        if isinstance(dest, DeviceAllocation):
            dest._uploaded = None
        pattern = operator.index(data).to_bytes(itemsize, "little")
        transfer.fill(*target, size, pattern, stream)

    def memset_2d(
        dest: Any, pitch: int, data: int, width: int, height: int, stream: object = None
    ) -> None:
        rows, copy = mem_alloc(width * height * itemsize), Memcpy2D()
        memset(rows, data, width * height, stream)
        copy.set_src_device(rows)
        copy.set_dst_device(dest)
        copy.width_in_bytes, copy.height, copy.dst_pitch = width * itemsize, height, pitch
        copy(stream)

    return memset, memset_2d


memset_d8, memset_d2d8 = memset_d8_async, memset_d2d8_async = _memsets(1)
memset_d16, memset_d2d16 = memset_d16_async, memset_d2d16_async = _memsets(2)
memset_d32, memset_d2d32 = memset_d32_async, memset_d2d32_async = _memsets(4)


@lacks("set_src_array", "set_dst_array", "set_src_unified", "set_dst_unified")
class Memcpy3D:
    """A copy of a box, between host or device memory with any pitches. Calling it copies."""

    src_x_in_bytes = src_y = src_z = src_pitch = src_height = 0
    dst_x_in_bytes = dst_y = dst_z = dst_pitch = dst_height = 0
    width_in_bytes = height = depth = 0

    def __init__(self) -> None:
        self._memory: dict[str, Any] = {}

    def set_src_host(self, buffer: Any) -> None:
        self._memory["src"] = host_elements(buffer, "The source")

    def set_dst_host(self, buffer: Any) -> None:
        self._memory["dst"] = _writable(buffer)

    def set_src_device(self, devptr: Any) -> None:
        self._memory["src"] = devptr

    def set_dst_device(self, devptr: Any) -> None:
        self._memory["dst"] = devptr

    def __call__(self, stream: object = None, *, aligned: bool = True) -> None:
        """With a stream, the host does not wait. A bool in its place is PyCUDA's `aligned`."""
        stream = None if isinstance(stream, bool) else stream
        if len(self._memory) < 2:
            raise ArgumentError(
                "This copy needs a source and a destination. Call its set_ methods."
            )
        if not (self.width_in_bytes and self.height and self.depth):
            return
        copy = cu.CUDA_MEMCPY3D(WidthInBytes=self.width_in_bytes, Height=self.height)
        copy.Depth = self.depth
        blocks = [*self._describe(copy, "src"), *self._describe(copy, "dst")]
        if not blocks:
            raise ArgumentError("This copy has host memory on both sides. Copy it with NumPy.")
        with transfer.access(blocks, stream) as (driver, handle):
            driver.add(TEXTURE_SIGNATURES)
            driver.call("cuMemcpy3DAsync", ctypes.byref(copy), handle)
            if stream is None:
                driver.call("cuStreamSynchronize", handle)
        raise_reported_fault()

    def _describe(self, copy: cu.CUDA_MEMCPY3D, side: str) -> list[Block]:
        """Check one side and write it into `copy`. On a device, the result has its block."""
        x, y, z, pitch, rows = (
            int(getattr(self, f"{side}_{name}"))
            for name in ("x_in_bytes", "y", "z", "pitch", "height")
        )
        width, height = x + int(self.width_in_bytes), y + int(self.height)
        pitch, rows = pitch or width, rows or height
        role = "The source" if side == "src" else "The destination"
        if width > pitch or height > rows:
            raise ArgumentError(
                f"{role} has {rows} rows of {pitch} bytes, and the copy needs {height} of {width}."
            )
        size = ((z + int(self.depth) - 1) * rows + height - 1) * pitch + width
        memory, fields = self._memory[side], {"XInBytes": x, "Y": y, "Z": z}
        blocks = []
        if not isinstance(memory, np.ndarray):
            block, start = (
                _written(memory, size) if side == "dst" else memory_at(memory, size, role)
            )
            blocks.append(block)
            fields |= {"MemoryType": cu.CU_MEMORYTYPE_DEVICE, "Device": start}
        elif memory.nbytes < size:
            raise ArgumentError(f"{role} has {memory.nbytes} bytes, and {size} are needed.")
        else:
            fields |= {"MemoryType": cu.CU_MEMORYTYPE_HOST, "Host": memory.ctypes.data}
        for name, value in (fields | {"Pitch": pitch, "Height": rows}).items():
            setattr(copy, side + name, value)
        return blocks


class Memcpy2D(Memcpy3D):
    depth = 1


def _written(dest: Any, size: int) -> tuple[Block, int]:
    """The memory that a copy is about to fill with bytes of no known dtype."""
    target = memory_at(dest, size, "The destination")
    if isinstance(dest, DeviceAllocation):
        dest._uploaded, dest._is_shared = None, True
    return target


def _writable(buffer: Any) -> HostArray:
    host = host_elements(buffer, "The destination")
    if not host.flags.writeable or isinstance(buffer, np.generic):
        raise ArgumentError("The destination is read-only. Pass a writable NumPy array.")
    return host


def _for_upload(dest: Any, src: Any) -> tuple[Block, int, HostArray]:
    host = host_elements(src, "The source")
    block, address = memory_at(dest, host.nbytes, "The destination")
    if isinstance(dest, DeviceAllocation):
        dest._note_upload(host)
    return block, address, host


def _for_download(dest: Any, src: Any) -> tuple[Block, int, HostArray]:
    host = _writable(dest)
    block, address = memory_at(src, host.nbytes, "The source")
    if isinstance(src, DeviceAllocation):
        src._check_download(host)
    return block, address, host
