"""Copies large arrays between ordinary host memory and a device, on several threads.

A device reaches only pinned memory. The driver's own relay has one thread, whose memcpy and page
faults are several times slower than the bus.
"""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import os
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import Error
from .context import Context
from .host_arrays import HostArray
from .pinned import PinnedPages
from .stream import NON_BLOCKING

MOST_LANES = 12
BUFFER_BYTES = 2 << 20

_tasks: queue.SimpleQueue[tuple[_Lane, _Copy]] = queue.SimpleQueue()
_threads: list[threading.Thread] = []


@dataclass
class _Copy:
    """Lanes take the offsets of pieces from `offsets` until none is left."""

    host: HostArray
    device: int
    is_upload: bool
    offsets: Iterator[int]
    failures: list[Error] = field(default_factory=list)


class Relay:
    """The lanes of one context, which must be current."""

    def __init__(self, context: Context) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._lanes = [_Lane(context) for _ in range(min(MOST_LANES, cores or 1))]
        self._turn = threading.Lock()

    def copy(self, host: HostArray, device: int, is_upload: bool) -> None:
        """The device's memory must be idle. When this returns, even by an error, so is the copy."""
        copy = _Copy(host, device, is_upload, iter(range(0, host.nbytes, BUFFER_BYTES)))
        own, *others = self._lanes
        with self._turn:
            try:
                for lane in others[: _hire(len(others))]:
                    _tasks.put((lane, copy))
                own.work_on(copy)
            finally:
                sum(copy.offsets)  # After Ctrl-C, this leaves the others nothing more to start.
                for lane in others:
                    with lane.is_busy:
                        pass
        if copy.failures:
            raise copy.failures[0]


class _Lane:
    """Two buffers, each with a stream. The CPU works on one while the bus works on the other."""

    def __init__(self, context: Context) -> None:
        self.is_busy = threading.Lock()
        self._context = context
        self._pages = PinnedPages(context, 2 * BUFFER_BYTES)
        self._buffers = [
            (self._pages.address + start, context.driver.get("cuStreamCreate", NON_BLOCKING))
            for start in (0, BUFFER_BYTES)
        ]

    def work_on(self, copy: _Copy) -> None:
        with self.is_busy:
            first = next(copy.offsets, None)
            if first is None:
                return
            try:
                with self._context.entered() as driver:
                    try:
                        self._move(copy, itertools.chain([first], copy.offsets))
                    finally:
                        for _, stream in self._buffers:
                            driver.call("cuStreamSynchronize", stream)
            except Error as error:
                copy.failures.append(error)

    def _move(self, copy: _Copy, offsets: Iterator[int]) -> None:
        call, host, total = self._context.driver.call, copy.host.ctypes.data, copy.host.nbytes
        arriving = None
        for offset, (buffer, stream) in zip(offsets, itertools.cycle(self._buffers)):
            size = min(BUFFER_BYTES, total - offset)
            if copy.is_upload:
                call("cuStreamSynchronize", stream)
                ctypes.memmove(buffer, host + offset, size)
                call("cuMemcpyHtoDAsync", copy.device + offset, buffer, size, stream)
            else:
                call("cuMemcpyDtoHAsync", buffer, copy.device + offset, size, stream)
                if arriving:
                    self._deliver(*arriving)
                arriving = stream, host + offset, buffer, size
        if arriving:
            self._deliver(*arriving)

    def _deliver(self, stream: int, to: int, buffer: int, size: int) -> None:
        self._context.driver.call("cuStreamSynchronize", stream)
        ctypes.memmove(to, buffer, size)


def _hire(wanted: int) -> int:
    """How many threads there are to help. As Python exits, it may start no more."""
    _threads[:] = filter(threading.Thread.is_alive, _threads)  # A fork leaves them behind.
    with contextlib.suppress(RuntimeError):
        while len(_threads) < wanted:
            thread = threading.Thread(target=_serve, name="ctypes_bridge-copy", daemon=True)
            thread.start()
            _threads.append(thread)
    return len(_threads)


def _serve() -> None:
    while True:
        _Lane.work_on(*_tasks.get())
