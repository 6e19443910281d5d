"""Reuses device memory, but never while earlier work may still touch it.

Work on the default stream runs in order. So a block that only that stream has seen can go to a
new array at once. A block is *exposed* when its address goes anywhere else: to another stream,
to a host function or to the user. It is reused only after the whole context has synchronized.
"""

from __future__ import annotations

import functools
import gc
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ..abi.types import align_up
from ..errors import CudaError
from .allocators import DriverAllocator, PyCudaAllocator
from .block import Block
from .driver import OUT_OF_MEMORY

if TYPE_CHECKING:
    from .context import Context

# Past these, waiting for retired blocks is cheaper than allocating more.
_MOST_RETIRED_BYTES = 256 << 20
_MOST_RETIRED_BLOCKS = 256
_LARGEST_REQUEST = 1 << 62


class _Spare(NamedTuple):
    address: int
    capacity: int
    safe_after: int
    serial: int | None


class Pool:
    """The memory of one context. Synchronizations are numbered as they start."""

    def __init__(self, context: Context, make_allocator: Callable[[], DriverAllocator]) -> None:
        self.context = context
        self.returned: deque[tuple[int, int, bool, int | None]] = deque()
        self.in_graphs: set[Block] = set()
        self.finished = 0
        self._started = 0
        self._make_allocator = make_allocator
        self._block = context.backend.block_type
        self._lock = threading.RLock()
        self._idle: defaultdict[int, list[_Spare]] = defaultdict(list)
        self._idle_bytes = 0
        self._retired: list[_Spare] = []
        self._retired_bytes = 0

    @functools.cached_property
    def allocator(self) -> DriverAllocator:
        return self._make_allocator()

    def take(self, size: int) -> Block:
        """A block of at least `size` bytes."""
        if size == 0:
            return Block(self.context, 0)
        capacity = _capacity_for(size)
        # A loop mostly wants what it has just dropped. Popping is atomic, and so needs no lock.
        try:
            address, its_capacity, exposed, _ = note = self.returned.pop()
            if its_capacity == capacity and not exposed:
                return self._block(self.context, address, size, capacity, self._started + 1)
            self.returned.append(note)
        except IndexError:
            pass
        if block := self._reuse(capacity, size):
            return block
        with self.context.entered():
            if (
                self._retired_bytes > _MOST_RETIRED_BYTES
                or len(self._retired) > _MOST_RETIRED_BLOCKS
                or self._idle_bytes > self._most_idle_bytes
            ) and self.context.may_wait():
                self.context.synchronize()
                block = self._reuse(capacity, size)
            return block or self._allocate(capacity, size)

    def start_synchronization(self) -> int:
        with self._lock:
            self._collect()
            self._started += 1
            return self._started

    def finish_synchronization(self, number: int) -> None:
        with self._lock:
            self.finished = max(self.finished, number)
            safe = [spare for spare in self._retired if spare.safe_after <= self.finished]
            self._retired = [spare for spare in self._retired if spare.safe_after > self.finished]
            for spare in safe:
                self._retired_bytes -= spare.capacity
                if spare.serial is None:
                    self._shelve(spare)
                elif isinstance(self.allocator, PyCudaAllocator):
                    self.allocator.forget(spare.serial)
            if self._idle_bytes:
                self._shrink_to(self._most_idle_bytes)

    def release(self) -> None:
        """Give all unused memory back. The context must be current."""
        self.context.synchronize()
        with self._lock:
            self._shrink_to(0)

    def disown(self) -> None:
        """In a forked child. The thread that held the lock may not have come along."""
        self._lock = threading.RLock()

    @functools.cached_property
    def _most_idle_bytes(self) -> int:
        total: int = self.context.driver.get("cuDeviceTotalMem", self.context.device)
        return total // 4

    def _collect(self) -> None:
        while self.returned:
            try:
                address, capacity, exposed, serial = self.returned.popleft()
            except IndexError:
                return  # Another thread took the last one.
            spare = _Spare(address, capacity, self._started + 1, serial)
            if exposed:
                self._retired.append(spare)
                self._retired_bytes += capacity
            else:
                self._shelve(spare)

    def _shelve(self, spare: _Spare) -> None:
        self._idle[spare.capacity].append(spare)
        self._idle_bytes += spare.capacity

    def _reuse(self, capacity: int, size: int) -> Block | None:
        with self._lock:
            self._collect()
            if not (spares := self._idle.get(capacity)):
                return None
            spare = spares.pop()
            self._idle_bytes -= capacity
        return self._block(self.context, spare.address, size, capacity, spare.safe_after)

    def _shrink_to(self, most_bytes: int) -> None:
        if self._idle_bytes <= most_bytes:
            return
        for capacity in sorted(self._idle, reverse=True):
            spares = self._idle[capacity]
            while spares and spares[0].safe_after <= self.finished:
                self.allocator.free(spares.pop(0).address)
                self._idle_bytes -= capacity
                if self._idle_bytes <= most_bytes:
                    return

    def _allocate(self, capacity: int, size: int) -> Block:
        if block := self._try(capacity, size):
            return block
        gc.collect()  # Arrays in reference cycles hold memory too.
        if self.context.may_wait():
            self.release()
        if block := self._try(capacity, size) or self._try(size, size):
            return block
        free, total = self.context.driver.free_and_total_memory()
        raise CudaError(
            f"Out of device memory: asked for {readable_size(size)}, and {readable_size(free)} of "
            f"{readable_size(total)} is free. Delete arrays that you no longer need, or work on "
            "smaller pieces.",
            OUT_OF_MEMORY,
            "CUDA_ERROR_OUT_OF_MEMORY",
        )

    def _try(self, capacity: int, size: int) -> Block | None:
        if capacity > _LARGEST_REQUEST:
            return None
        try:
            with self._lock, self.context.driver.beside_any_capture():
                return self._block(self.context, self.allocator.allocate(capacity), size, capacity)
        except CudaError as error:
            if error.code != OUT_OF_MEMORY:
                raise
            return None


def readable_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:,.1f} {' KMGT'[power]}iB" if power else f"{size} bytes"


@functools.lru_cache(maxsize=1024)
def _capacity_for(size: int) -> int:
    """Round up by an eighth at most, so that arrays of about one size share blocks."""
    return align_up(size, min(max(512, 1 << max(size.bit_length() - 4, 0)), 16 << 20))
