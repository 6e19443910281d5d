"""All that one call touches, which decides where it runs and what it must wait for."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..runtime.backend import Backend
from ..runtime.context import Context, this_thread
from ..runtime.driver import Allocation
from ..runtime.pool import Block
from ..runtime.stream import LEGACY_STREAM, Event, Stream, order
from .mismatch import Mismatch
from .staging import Staging


class Footprint:
    """`kept` holds the objects that the call's pointers lead into.

    `slices` has the start and size of what each pointer may reach, for the checker.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.staging = Staging()
        self.kept: list[object] = []
        self.slices: list[tuple[int, int]] = []
        self._context: Context | None = None
        self._device: int | None = None
        self._blocks: list[Block] = []
        self._stream: Stream | None = None
        self._producers: set[int] = set()

    def use_block(self, block: Block) -> None:
        self._use_context(block.context)
        self._blocks.append(block)
        self.follow_producer(block.producer)

    def use_allocation(self, allocation: Allocation) -> None:
        if allocation.is_shared_with_host:
            return
        if allocation.context:
            self._use_context(self.backend.context_with_handle(allocation.context))
        else:
            self._use_device(allocation.device)

    def use_stream(self, stream: Stream | None) -> int:
        """Note the stream that the call runs on, and return its handle."""
        if (graph := this_thread.recording) and graph._context.backend is self.backend:
            stream = graph._instead_of(stream)
        if stream is None:
            return 0
        self._use_context(stream._context)
        self._stream = stream
        return stream.handle

    def use_event(self, event: Event) -> None:
        self._use_context(event._context)
        event._is_recorded = True  # The function may be the one to record it.

    def follow_producer(self, stream: int | None) -> None:
        if stream:
            self._producers.add(stream)

    @contextlib.contextmanager
    def in_place(self, is_kernel: bool) -> Iterator[Context | None]:
        """Enter the arguments' context, with their copies made, and then copy results back.

        A host function needs no device, and so may run with no context at all.
        """
        if not (is_kernel or self.staging.needs_device or self.backend.is_available()):
            self.staging.copy_in(None)
            yield None
            self.staging.copy_back()
            return
        context = self.backend.current_context()
        if self._context or self._device not in (None, context.device):
            context = self._context or self.backend.context_on(self._device or 0)
        with context.entered():
            if graph := context.graph_for_work():
                if not self.staging.is_empty:
                    context.check_not_recording("A call that copies a NumPy array")
                graph._keep(self._blocks, self.kept, self._producers)
                yield context
                return
            self._blocks += [array._block for array in self.staging.copy_in(context)]
            handle = self._stream.handle if self._stream else LEGACY_STREAM
            if self._stream or not is_kernel:
                for block in self._blocks:
                    block.expose(after_default_stream=is_kernel)
            if self._stream and self._blocks and not self._stream._is_blocking:
                order(context, LEGACY_STREAM, handle)
            producers = self._producers - {handle}
            for producer in producers:
                order(context, producer, handle)
            yield context
            for producer in producers:
                order(context, handle, producer)
            self.staging.copy_back()

    def _use_context(self, context: Context) -> None:
        if context is self._context:
            return
        if context.driver.current_context_id() != context.id and not context.is_alive():
            raise Mismatch("was freed, when its CUDA context was destroyed")
        self._use_device(context.device)
        if self._context:
            raise Mismatch(
                "belongs to another CUDA context than the arguments before it",
                "Make them all under one. pycuda.autoprimaryctx gives the context that other "
                "libraries use, and pycuda.autoinit does not.",
            )
        self._context = context

    def _use_device(self, device: int) -> None:
        if self._device not in (None, device):
            raise Mismatch(
                f"is on device {device}, and the arguments before it are on device {self._device}",
                f"Copy it over with cb.to_device({{}}), under cb.use_device({self._device}).",
            )
        self._device = device
