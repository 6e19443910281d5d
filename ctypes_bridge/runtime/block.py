"""A piece of device memory that arrays share, and who else may be working on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import ArgumentError
from .allocators import PyCudaAllocator
from .frameworks import StreamSource, loaded_sources

if TYPE_CHECKING:
    from .context import Context


class Block:
    """Memory that arrays share. It returns to its pool when the last of them is gone.

    `home` is its context, unless a launch must first ask whether the memory is still there.
    `capacity` is 0 for memory that is not the pool's.
    `safe_after` numbers the synchronization that ends its previous owner's work.
    `serial` is the driver's number for it, once a user has the means to free it.
    `sources` give the streams of other libraries that work on it too.
    """

    __slots__ = (
        "address",
        "capacity",
        "context",
        "exposed",
        "home",
        "safe_after",
        "serial",
        "size",
        "sources",
    )

    def __init__(
        self, context: Context, address: int, size: int = 0, capacity: int = 0, safe_after: int = 0
    ) -> None:
        self.context = context
        self.home: Context | None = context
        self.address = address
        self.size = size
        self.capacity = capacity
        self.safe_after = safe_after
        self.exposed = capacity == 0
        self.serial: int | None = None
        self.sources: tuple[StreamSource, ...] = ()

    def __del__(self) -> None:
        # A finalizer can interrupt any code on any thread, so it only leaves a note.
        if self.capacity:
            note = self.address, self.capacity, self.exposed, self.serial
            self.context.pool.returned.append(note)

    def expose(self, *, after_default_stream: bool = False) -> None:
        """Prepare for a use that the pool cannot follow."""
        self.exposed = True
        if self.safe_after > self.context.pool.finished and not after_default_stream:
            with self.context.entered() as driver:
                if self.context.may_wait():
                    driver.call("cuStreamSynchronize", None)
                    self.safe_after = 0

    def reachable(self, address: int, size: int, may_be_kept: bool) -> list[tuple[int, int]]:
        """For the checker: what a call may touch, when it is given this part."""
        return [(address, size)]

    def export(self) -> None:
        """Prepare for code that is not ours to have the address."""
        self.expose()

    def follow_frameworks(self) -> None:
        """From now on, keep work on it in order with PyTorch's and CuPy's."""
        if sources := loaded_sources():
            self.home, self.sources = None, tuple({*self.sources, *sources})

    def give_to_graph(self) -> None:
        """Another library's graph may use it at any time, and does not say when it is gone."""
        self.exposed = True
        if self.capacity:
            self.follow_frameworks()
            self.context.pool.in_graphs.add(self)

    def is_on_default_stream(self, context: Context | None) -> bool:
        """Whether a launch there may treat it as at `home`."""
        if self.context is not context or self.serial is not None:
            return False
        return not any(source(self.context.device) for source in self.sources)

    def hand_out(self) -> object | None:
        """PyCUDA's object for this memory, which a user may then keep, or free."""
        self.export()
        allocator = self.context.pool.allocator
        if not (self.capacity and isinstance(allocator, PyCudaAllocator)):
            return None
        if self.serial is None:
            self.context.check_alive()
            allocation = self.context.driver.allocation_at(self.address)
            assert allocation is not None
            self.home, self.serial = None, allocation.serial
        return allocator.share(self.address, self.serial)

    def check_alive(self) -> None:
        if self.serial is not None:
            allocation = self.context.driver.allocation_at(self.address)
            if allocation is None or allocation.serial != self.serial:
                raise ArgumentError("This array's memory was freed, through its gpudata.")


class BorrowedBlock(Block):
    """Another library's memory, which `owner`, or else `lease`, keeps alive."""

    def __init__(
        self,
        context: Context,
        address: int,
        size: int,
        owner: object,
        source: StreamSource,
        lease: object,
    ) -> None:
        super().__init__(context, address, size)
        self.home, self.sources, self.owner, self.lease = None, (source,), owner, lease

    def __del__(self) -> None:
        if self.lease is not None:
            self.context.leases.append(self.lease)

    def is_on_default_stream(self, context: Context | None) -> bool:
        return False  # Its owner may have freed it.
