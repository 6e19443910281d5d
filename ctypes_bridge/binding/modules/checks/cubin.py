"""Does for a cubin's kernel what `cuda_src/support/gpu/checks.cpp` does for a library's."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from ....abi import packet
from ....abi.request import Slices, paired
from ....abi.signature import Signature
from ....runtime.device.selection import GPU
from .bounds import Range
from .kernel import PLAIN_FOR_GOOD, Answer, CheckedKernel, Launch
from .policy import LONGEST_SECONDS, MOST_REMEMBERED, Ruling

# A function that makes a launch and returns its status, and that function's arguments.
Submission = tuple[Callable[..., int], tuple[Any, ...]]

_LAUNCHED: Submission = int, ()


@dataclass(slots=True)
class _Interval:
    """Some more launches with arrays of the same sizes run the plain kernel."""

    left: int
    expiry: float


@dataclass(slots=True)
class Route:
    """How packets with one header reach the driver, and the verdicts on them.

    It holds while an inbox's `watched` has the `expected` bytes. `plain` calls cuLaunchKernelEx.
    """

    context: int
    function: int
    geometry: bytes
    stream: int
    plain: Submission
    watched: Any
    expected: bytes
    intervals: dict[Slices, _Interval] = field(default_factory=dict)
    twins: dict[tuple[tuple[int, ...], Slices], Submission] = field(default_factory=dict)


class CubinChecks:
    """Makes the policy's keys from one thread's packets, whose copy lies at `addresses`.

    `deciding_parts` are all of a packet that a verdict for good depends on.
    """

    def __init__(self, kernel: CheckedKernel, signature: Signature, addresses: list[int]) -> None:
        twin, starts = kernel.twin, [each.offset for each in signature.parameters]
        pointers = [(starts[position] + offset, 8) for position, offset in twin.arrays]
        integers = [(starts[position] + offset, size) for position, offset, size in twin.integers]
        deciding = [(0, packet.HEADER.size), *pointers, *integers * (not kernel.is_always_checked)]
        self.deciding_parts = [slice(start, start + size) for start, size in _merged(deciding)]
        self._pointers_in = _reader(sorted(pointers), "Q")
        self._integers_in = _reader(_merged(integers))
        self._kernel, self._addresses = kernel, addresses

    def decide(self, call: bytes, slices: Slices, route: Route) -> tuple[Submission, bool]:
        """What is left to do for a launch, and whether the same goes for each repeat of it."""
        sizes = slices[1::2]
        interval = route.intervals.get(sizes) if route.intervals else None
        if interval and interval.left and monotonic() < interval.expiry:
            interval.left -= 1
            return route.plain, False
        pointers = self._pointers_in(call)
        if route.twins and (known := route.twins.get((pointers, slices))):
            return known, True
        try:  # Most pointers are the start of an array.
            places: tuple[object, ...] = tuple(map(slices.index, pointers))
        except ValueError:
            places = tuple(_place_in(paired(slices), each) for each in pointers)
        shape, values = (route.geometry, sizes), (self._integers_in(call), places)
        if self._kernel.has_run_clean(shape, values):
            return route.plain, True
        if _may_be_captured(route.stream):
            return route.plain, False

        where = route.context, route.function, route.plain[1][0], self._addresses
        answer = self._kernel.offer(Launch(*where, paired(slices), False, shape, values))
        ruling, repeats = answer.verdict
        if repeats:
            _keep(route.intervals, sizes, _Interval(repeats, monotonic() + LONGEST_SECONDS))
        if not answer.twin:
            return route.plain, answer is PLAIN_FOR_GOOD or ruling is Ruling.PLAIN_ALWAYS
        if ruling is Ruling.CHECK_ALWAYS:
            _keep(route.twins, (pointers, slices), self._repeat_of(answer, route))
        return _LAUNCHED, False

    def _repeat_of(self, answer: Answer, route: Route) -> Submission:
        """Launches an answer's twin again, or else the plain kernel."""
        (launch, plain), stream = route.plain, route.stream
        last = ctypes.create_string_buffer(answer.checks)
        addresses = *self._addresses, ctypes.addressof(last)
        arguments = struct.pack(f"{len(addresses)}P", *addresses)
        checked = plain[0], ctypes.c_void_p(answer.twin), arguments, None

        def repeat(kept: object) -> int:
            # The default stream cannot be captured.
            gives_way = (stream and _may_be_captured(stream)) or launch(*checked)
            return launch(*plain) if gives_way else 0

        return repeat, (last,)


def _keep(table: dict[Any, Any], key: object, value: object) -> None:
    if len(table) >= MOST_REMEMBERED:
        table.clear()
    table[key] = value


def _may_be_captured(stream: int) -> bool:
    """A graph would repeat a twin for good."""
    status = ctypes.c_int()
    return bool(GPU.driver.functions["cuStreamIsCapturing"](stream, ctypes.byref(status)) or status)


def _place_in(arrays: Sequence[Range], pointer: int) -> tuple[int, int]:
    """The size of the largest array that a pointer lies in, and its offset there."""
    found = 0, pointer
    for start, size in arrays:
        if 0 <= pointer - start < size and size > found[0]:
            found = size, pointer - start
    return found


def _merged(parts: Sequence[Range]) -> list[Range]:
    """Sorted parts of a packet, of which none overlap."""
    merged: list[Range] = []
    for start, size in sorted(set(parts)):
        if merged and start <= sum(merged[-1]):
            first, length = merged.pop()
            start, size = first, max(length, start + size - first)
        merged.append((start, size))
    return merged


def _reader(parts: Sequence[Range], code: str = "") -> Callable[[bytes], tuple[Any, ...]]:
    """Reads each part as bytes, or with a `struct` code."""
    layout = "<"
    for start, size in parts:
        layout += f"{start - struct.calcsize(layout)}x{code or f'{size}s'}"
    return struct.Struct(layout).unpack_from
