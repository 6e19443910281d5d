"""Lets CPU tensors stand in for CUDA tensors, on the simulator.

The checker knows only the simulator's own memory. So the storage of a CUDA tensor is a CPU storage
with a mirror in that memory. C++ gets addresses in the mirror, and PyTorch works on the tensor
itself, so that views, autograd and version counters behave as on a GPU.
"""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import ArgumentError
from ...runtime.device.context import Backend
from ...runtime.device.selection import SIM
from ...runtime.interop.dlpack import view_of
from .operations import Operations, instances_in, operations

# Values of `Memory` in sim/interface.h. An argument may have been meant as a CPU tensor, which host
# code can read, so its mirror is managed memory.
_DEVICE, _MANAGED = 0, 2
_POISON = 0xFF  # A float with all bits set is NaN.

# The methods that never touch an element. Any other waits for the device and gets its writes.
_WITHOUT_ELEMENTS = {
    *("__getattribute__", "requires_grad_", "storage_offset", "detach", "expand", "narrow"),
    *("permute", "select", "squeeze", "t", "transpose", "unsqueeze", "view"),
}


class _Mirror:
    """A copy of a CPU storage, on one of the simulator's devices."""

    def __init__(self, storage: Any, kind: int, device: int | None) -> None:
        self.storage, self.key, self.kind = storage, _key_of(storage), kind
        size = storage.nbytes()
        with (SIM.current_context() if device is None else SIM.context_on(device)).entered():
            self.address: int = SIM.driver.get("simAllocate", max(size, 1), kind)
        weakref.finalize(self, SIM.driver.functions["simRelease"], self.address, kind)
        allocation = SIM.driver.allocation_at(self.address)
        assert allocation
        self.device = allocation.device
        self._ours, self._theirs = (
            view_of(None, (start, False), (size,), np.dtype(np.uint8))
            for start in (self.address, storage.data_ptr() or self.address)
        )
        self._ours[:] = self._agreed = self._theirs.copy()

    def merge(self, part: slice = slice(None)) -> None:
        """Give each side the other's changes. The storage may be read-only, or overlap another."""
        ours, theirs, agreed = self._ours[part], self._theirs[part], self._agreed[part]
        if (changed := ours != agreed).any():
            np.copyto(theirs, ours, where=changed)
        ours[:] = agreed[:] = theirs

    def mark_written(self, part: slice = slice(None)) -> None:
        ours, theirs = self._ours[part], self._theirs[part]
        SIM.driver.call("simMove", ours.ctypes.data, theirs.ctypes.data, ours.size)


@dataclass(eq=False)
class _Hold:
    """Keeps a tensor on the device. Each `at::Tensor` has one."""

    tensor: Any
    mirror: _Mirror


class SimulatedOperations(Operations):
    """A tensor is on a CUDA device if its storage has a mirror."""

    def __init__(self) -> None:
        super().__init__()
        address, size = ctypes.c_void_p, ctypes.c_size_t
        SIM.driver.add(
            {"simAllocate": (address, size, ctypes.c_int), "simMove": (address, address, size)}
        )
        self._mirrors = weakref.WeakValueDictionary[tuple[int, int], _Mirror]()
        self._holds = weakref.WeakSet[_Hold]()
        # A GPU's kernel can still use the memory of a temporary, as in x.contiguous().data_ptr().
        self._held_in_call: list[_Hold] = []

    def call(self, function: Callable[..., Any], arguments: Sequence[Any], as_cuda: bool) -> Any:
        """Call a function, perhaps with its tensors on the device."""
        with self.lock:
            try:
                self._follow_storages()
                self._merge_all()
                for each in instances_in(self.torch.Tensor, list(arguments)) if as_cuda else ():
                    if each.is_cuda:
                        raise ArgumentError("The simulator got a CUDA tensor. Pass its cpu().")
                    if not self.problem_with(each):  # The call itself reports a problem.
                        self._put_on_device(each, _MANAGED)
                try:
                    result = function(arguments)
                finally:
                    self._merge_all()
                for each in instances_in(self.torch.Tensor, result):
                    self._hand_over(each, is_written=True)  # Python may write to one that is kept.
                return result
            finally:
                self._held_in_call.clear()

    def hold(self, tensor: Any) -> _Hold | None:
        if (mirror := self._mirror_of(tensor)) is None:
            return None
        self._holds.add(hold := _Hold(tensor, mirror))
        return hold

    def shortcuts(self) -> dict[str, Any]:
        return {"is_simulated": True}

    def address(self, tensor: Any) -> int:
        if (mirror := self._mirror_of(tensor)) is None or not tensor.numel():
            return super().address(tensor)
        return mirror.address + int(self._part_of(tensor).start)

    def device_index(self, tensor: Any) -> int:
        mirror = self._mirror_of(tensor)
        return mirror.device if mirror else -1

    def stream(self, device: int) -> int:
        return 0

    def empty(
        self, sizes: tuple[int, ...], like: Any, dtype: Any, device: Any, format: int, pinned: bool
    ) -> Any:
        tensor = super().empty(sizes, like, dtype, "cpu", format, False)
        if device.type == "cuda":
            storage = tensor.untyped_storage()
            ctypes.memset(storage.data_ptr(), _POISON, storage.nbytes())
            self._put_on_device(tensor, _DEVICE, device.index)
        return tensor

    def copy(self, tensor: Any, dtype: Any, device: Any, format: int, non_blocking: bool) -> Any:
        self._hand_over(tensor)
        copy = super().copy(tensor, dtype, "cpu", format, False)
        if device.type == "cuda":
            self._put_on_device(copy, _DEVICE, device.index).mark_written()
        return copy

    def call_method(self, tensor: Any, name: str, *arguments: Any) -> Any:
        method = getattr(tensor, name)
        if name in _WITHOUT_ELEMENTS:
            return method(*arguments)
        for each in instances_in(self.torch.Tensor, [tensor, *arguments]):
            self._hand_over(each)
        mirror = self._mirror_of(tensor)
        if name == "resize_":
            self._merge_all()  # The whole storage may move.
        result = method(*arguments)
        if name == "resize_":
            self._follow_storages()
        elif result is tensor and name.endswith("_"):
            self._hand_over(tensor, is_written=True)
        elif mirror:
            for each in instances_in(self.torch.Tensor, result):
                if not self._mirror_of(each):  # It is new, as from reshape or max.
                    self._put_on_device(each, _DEVICE, mirror.device).mark_written()
        return result

    def _mirror_of(self, tensor: Any) -> _Mirror | None:
        return self._mirrors.get(_key_of(tensor.untyped_storage()))

    def _mirror_for(self, tensor: Any, kind: int, device: int | None) -> _Mirror:
        if (mirror := self._mirror_of(tensor)) is None:
            mirror = _Mirror(tensor.untyped_storage(), kind, device)
            self._mirrors[mirror.key] = mirror
        return mirror

    def _put_on_device(self, tensor: Any, kind: int, device: int | None = None) -> _Mirror:
        hold = _Hold(tensor, self._mirror_for(tensor, kind, device))
        self._holds.add(hold)
        self._held_in_call.append(hold)
        return hold.mirror

    def _follow_storages(self) -> None:
        """Mirror anew each held tensor that got other memory, by `resize_` or `.data =`."""
        for key, mirror in list(self._mirrors.items()):
            if key != _key_of(mirror.storage):
                del self._mirrors[key]
        for hold in list(self._holds):
            old = hold.mirror
            hold.mirror = self._mirror_for(hold.tensor, old.kind, old.device)
            if hold.mirror is not old:
                hold.mirror.merge()
                hold.mirror.mark_written()

    def _merge_all(self) -> None:
        _wait()
        for each in list(self._mirrors.values()):
            each.merge()

    def _hand_over(self, tensor: Any, is_written: bool = False) -> None:
        """Make a tensor's elements the same for PyTorch and for the device."""
        if (mirror := self._mirror_of(tensor)) is not None:
            _wait()
            mirror.merge(part := self._part_of(tensor))
            if is_written:
                mirror.mark_written(part)

    def _part_of(self, tensor: Any) -> slice:
        start = tensor.storage_offset() * tensor.element_size()
        return slice(start, start + self.extent(tensor))


def _key_of(storage: Any) -> tuple[int, int]:
    """Storages over the same memory share a mirror. Empty ones have no memory to tell them by."""
    return (storage.data_ptr() if storage.nbytes() else storage._cdata), storage.nbytes()


def _wait() -> None:
    SIM.driver.functions["cuCtxSynchronize"]()  # The call itself raises any fault.


@functools.cache
def simulated_operations() -> SimulatedOperations:
    return SimulatedOperations()


def operations_on(backend: Backend) -> Operations:
    return simulated_operations() if backend is SIM else operations()


def connection_address(is_simulated: bool) -> int:
    """A library asks for this if it makes a global tensor while it loads."""
    return (simulated_operations() if is_simulated else operations()).connection_address()
