"""Times device work with CUDA events."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import ArgumentError
from .selection import SIM, is_sim, synchronize
from .stream import Event


class Timer:
    """Times a `with` block. Afterwards `ms` holds the milliseconds."""

    def __init__(self, label: str, stream: object, quiet: bool) -> None:
        self._label = label
        self._stream = stream
        self._quiet = quiet
        self._ms: float | None = None

    @property
    def ms(self) -> float:
        if self._ms is None:
            raise ArgumentError("A timer has its result only after its with block has finished.")
        return self._ms

    def __enter__(self) -> Timer:
        self._ms, self._end = None, Event()
        self._start = Event().record(self._stream)
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if failure is None:
            self._ms = self._end.record(self._stream).time_since(self._start)
            if not self._quiet:
                label = f"{self._label}: " if self._label else ""
                print(f"{label}{self._ms:.3f} ms{_note(self._end._context.backend is SIM)}")


def timer(label: str = "", *, stream: object = None, quiet: bool = False) -> Timer:
    """Time the device work in a `with` block, and print the milliseconds unless `quiet`."""
    return Timer(label, stream, quiet)


@dataclass(frozen=True)
class Timing:
    """Milliseconds per call. `spread_ms` is the distance between the quartiles."""

    median_ms: float
    spread_ms: float
    samples_ms: tuple[float, ...]
    is_simulated: bool

    def __str__(self) -> str:
        details = f"spread {self.spread_ms:.4f} ms, {len(self.samples_ms)} runs"
        return f"{self.median_ms:.4f} ms ({details}){_note(self.is_simulated)}"


def benchmark(
    function: Callable[[], object], *, repeat: int = 30, warmup: int = 3, stream: object = None
) -> Timing:
    """Time calls of `function` back to back, after some that are not counted."""
    if not callable(function):
        raise ArgumentError("benchmark() calls a function. Wrap the launch in `lambda: ...`.")
    are_counts = all(isinstance(each, (int, np.integer)) for each in (repeat, warmup))
    if not (are_counts and repeat > 0 and warmup >= 0):
        raise ArgumentError(f"Need repeat >= 1 and warmup >= 0, got {repeat!r} and {warmup!r}.")
    marks = [Event() for _ in range(repeat + 1)]
    for _ in range(warmup):
        function()
    synchronize()
    marks[0].record(stream)
    for mark in marks[1:]:
        function()
        mark.record(stream)
    samples = tuple(end.time_since(start) for start, end in itertools.pairwise(marks))
    low, median, high = map(float, np.percentile(samples, [25, 50, 75]))
    return Timing(median, high - low, samples, is_sim())


def _note(is_simulated: bool) -> str:
    return " (simulated)" if is_simulated else ""
