"""Moves bytes to, from and within device memory, in order with the work that came before."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from ..device.block import Block
from ..device.faults import raise_reported_fault
from ..device.ordering import Route
from ..device.stream import stream_in
from ..driver.api import LEGACY_STREAM, Driver
from ..interop.frameworks import loaded_sources
from ..interop.host_arrays import HostArray, address_of

# Below this, waking threads takes longer than they save.
STAGED_BYTES = 32 << 20


def upload(block: Block, address: int, host: HostArray, stream: object) -> None:
    """Copy a contiguous array's memory as it lies. It may be changed as soon as this returns."""
    size, driver = host.nbytes, block.context.driver
    if not (0 < size < STAGED_BYTES and _is_simple(block, stream)):
        _copy_with_host(block, address, host, stream, is_upload=True)
    elif status := driver.functions["cuMemcpyHtoD"](address, address_of(host), size):
        raise driver.error(status, "cuMemcpyHtoD")


def download(block: Block, address: int, host: HostArray, stream: object) -> None:
    size, driver = host.nbytes, block.context.driver
    if not (0 < size < STAGED_BYTES and _is_simple(block, stream)):
        _copy_with_host(block, address, host, stream, is_upload=False)
    elif status := driver.functions["cuMemcpyDtoH"](address_of(host), address, size):
        raise driver.error(status, "cuMemcpyDtoH")
    raise_reported_fault()


def queue_with_host(
    block: Block, address: int, host: HostArray, stream: object, is_upload: bool
) -> None:
    """Start a copy as CUDA's asynchronous ones do. A pinned `host` is in use until it has run."""
    name = "cuMemcpyHtoDAsync" if is_upload else "cuMemcpyDtoHAsync"
    to, start = (address, address_of(host)) if is_upload else (address_of(host), address)
    with access([block], stream) as (driver, handle):
        if host.nbytes:
            driver.call(name, to, start, host.nbytes, handle)


def copy(target: Block, to: int, source: Block, start: int, size: int, stream: object) -> None:
    """Copy between device addresses, which may overlap or be in different contexts."""
    if source.context is not target.context:
        host = np.empty(size, np.uint8)
        download(source, start, host, None)
        upload(target, to, host, stream)
    elif abs(to - start) >= size:
        with access([source, target], stream) as (driver, handle):
            driver.call("cuMemcpyDtoDAsync", to, start, size, handle)
    elif to != start:  # The driver's copy is undefined for ranges that overlap.
        spare = target.context.pool.take(size)
        copy(spare, spare.address, source, start, size, stream)
        copy(target, to, spare, spare.address, size, stream)


def fill(block: Block, address: int, size: int, pattern: bytes, stream: object) -> None:
    """Repeat a pattern of bytes over `size` bytes, which is a multiple of its length."""
    if size == 0:
        return
    # A memset needs an aligned address, which a struct of four bytes may not have.
    if (memset := memset_for(pattern)) is None or address % memset[2]:
        _fill_by_doubling(block, address, size, pattern, stream)
        return
    name, value, width = memset
    if _is_simple(block, stream) and block.context.may_wait():
        driver = block.context.driver
        driver.name_caller(True)
        status = driver.functions[name](address, value, size // width, LEGACY_STREAM)
        driver.name_caller(False)
        if status:
            raise driver.error(status, name)
    else:
        with access([block], stream) as (driver, handle):
            driver.call(name, address, value, size // width, handle)


@functools.lru_cache(maxsize=64)
def memset_for(pattern: bytes) -> tuple[str, int, int] | None:
    """The driver's function that repeats a pattern, with its value and that value's width."""
    if len(set(pattern)) == 1:
        return "cuMemsetD8Async", pattern[0], 1
    return ("cuMemsetD32Async", int.from_bytes(pattern, "little"), 4) if len(pattern) == 4 else None


def _fill_by_doubling(
    block: Block, address: int, size: int, pattern: bytes, stream: object
) -> None:
    """Write the pattern a few times, and then keep copying what is there."""
    with access([block], stream) as (driver, handle):
        if driver.is_capturing(handle):
            for offset, byte in enumerate(pattern):
                driver.call("cuMemsetD8Async", address + offset, byte, 1, handle)
        else:
            pattern = (pattern * max(1, (1 << 16) // len(pattern)))[:size]
            driver.call("cuMemcpyHtoDAsync", address, pattern, len(pattern), handle)
        done = len(pattern)
        while done < size:
            driver.call(
                "cuMemcpyDtoDAsync", address + done, address, min(done, size - done), handle
            )
            done *= 2


def _is_simple(block: Block, stream: object) -> bool:
    """Whether work on a block can go straight to the default stream, as most can."""
    context = block.context
    return (
        stream is None
        and not block.exposed
        and context.backend.here.context is context
        and context.driver.context_id() == context.launch_id
    )


def _copy_with_host(
    block: Block, address: int, host: HostArray, stream: object, is_upload: bool
) -> None:
    context, start, size = block.context, host.ctypes.data, host.nbytes
    work = f"A copy {'from' if is_upload else 'to'} the host"
    with access([block], stream, work) as (driver, handle):
        if size >= STAGED_BYTES and driver.allocation_at(start) is None:
            from .staged_copy import StagedCopier

            context.copier = context.copier or StagedCopier(context)
            if context.copier.is_usable:
                for earlier in {LEGACY_STREAM, handle}:
                    driver.call("cuStreamSynchronize", earlier)
                context.copier.copy(host, address, is_upload)
                return
        if size and is_upload:
            driver.call("cuMemcpyHtoDAsync", address, start, size, handle)
        elif size:
            driver.call("cuMemcpyDtoHAsync", start, address, size, handle)
        driver.call("cuStreamSynchronize", handle)


@contextlib.contextmanager
def access(blocks: Sequence[Block], stream: object, wait: str = "") -> Iterator[tuple[Driver, int]]:
    """Make the blocks' context current, and yield the driver and the stream to copy on.

    If the work ends in a wait on the host, `wait` names it, for the error inside a capture.
    """
    context = blocks[0].context
    if wait:
        context.check_not_recording(wait)
    with context.entered() as driver:
        for block in blocks:
            block.check_alive()
        queue = stream_in(context, stream)
        if graph := context.graph_for_work():
            graph._keep(blocks, [], [])
            yield driver, graph._instead_of(queue).handle
            return
        # While a framework captures, filling a new array of ours belongs in its graph too.
        is_in_foreign_graph = not (queue or wait or context.may_wait())
        route = Route(context, queue, blocks, loaded_sources() if is_in_foreign_graph else ())
        if wait:
            route.check_not_captured(wait)
        for block in blocks if queue else ():
            block.expose(after_default_stream=True)
        may_be_in_use = any(block.exposed and (wait or not block.sources) for block in blocks)
        if may_be_in_use and not queue and not route.is_captured and context.may_wait():
            context.synchronize()  # The default stream does not wait for non-blocking ones.
        with route as handle:
            yield driver, handle
