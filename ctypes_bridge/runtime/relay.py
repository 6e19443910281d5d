"""Copies large arrays between ordinary host memory and a device, on several threads.

A device reaches only pinned memory. The driver's own relay has one thread, whose memcpy and page
faults are several times slower than the bus.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterator

from ..errors import Error
from .context import Context
from .host_arrays import HostArray
from .pinned import PinnedPages
from .stream import NON_BLOCKING

MOST_LANES = 12
BUFFER_BYTES = 2 << 20
BYTES_PER_LANE = 4 << 20  # Less would not pay for starting its thread.


class Relay:
    """Each lane has a pinned buffer and a stream. The context must be current."""

    def __init__(self, context: Context) -> None:
        usable = (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        )
        lanes = range(min(MOST_LANES, usable or 1))
        self._context = context
        self._pages = PinnedPages(context, len(lanes) * BUFFER_BYTES)
        self._streams = [context.driver.get("cuStreamCreate", NON_BLOCKING) for _ in lanes]
        self._turn = threading.Lock()

    def copy(self, host: HostArray, device: int, is_upload: bool) -> None:
        """The device's memory must be idle. When this returns, even by an error, so is the copy."""
        pieces = iter(range(0, host.nbytes, BUFFER_BYTES))
        failures: list[Error] = []

        def work(lane: int) -> None:
            try:
                self._move(lane, host, device, is_upload, pieces)
            except Error as error:
                failures.append(error)

        with self._turn, contextlib.ExitStack() as ending:
            try:
                # As Python exits, it may start no thread. Then this one does it all.
                with contextlib.suppress(RuntimeError):
                    for lane in range(1, min(len(self._streams), host.nbytes // BYTES_PER_LANE)):
                        thread = threading.Thread(target=work, args=[lane])
                        thread.start()
                        ending.callback(thread.join)
                work(0)
            finally:
                sum(pieces)  # After Ctrl-C, this leaves the others nothing more to do.
        if failures:
            raise failures[0]

    def _move(
        self, lane: int, host: HostArray, device: int, is_upload: bool, pieces: Iterator[int]
    ) -> None:
        start, total = host.ctypes.data, host.nbytes
        buffer, stream = self._pages.address + lane * BUFFER_BYTES, self._streams[lane]
        with self._context.entered() as driver:
            driver.call("cuStreamSynchronize", stream)  # Ctrl-C may have left a copy behind.
            for offset in pieces:
                size = min(BUFFER_BYTES, total - offset)
                if is_upload:
                    ctypes.memmove(buffer, start + offset, size)
                    driver.call("cuMemcpyHtoDAsync", device + offset, buffer, size, stream)
                    driver.call("cuStreamSynchronize", stream)
                else:
                    driver.call("cuMemcpyDtoHAsync", buffer, device + offset, size, stream)
                    driver.call("cuStreamSynchronize", stream)
                    ctypes.memmove(start + offset, buffer, size)
