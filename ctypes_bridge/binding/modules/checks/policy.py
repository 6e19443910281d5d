"""Decides which launches of a kernel are checked. Kernels, launchers and cubins all ask here.

A launch is known by two keys. Its `shape` stands for its geometry and the sizes of its arrays, and
its `values` for the other arguments that reach an address or a branch.
"""

from __future__ import annotations

import enum
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

# This many sets of values are checked for each shape. Later ones are, at growing intervals.
FULLY_CHECKED = 64
LONGEST_INTERVAL, LONGEST_SECONDS = 1024, 5
MOST_REMEMBERED = 4096
MOST_PENDING = 32

# Whether a checked launch ended with no fault, or None while it runs.
Outcome = Callable[[], bool | None]

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Ruling(enum.IntEnum):
    """`Ruling` of cuda_src/support/gpu/verdicts.h. It says how long the caller may rely on it."""

    CHECK_ONCE = 0
    CHECK_ALWAYS = 1
    PLAIN_ALWAYS = 2
    PLAIN_FOR_SHAPE = 3


class Verdict(NamedTuple):
    """With PLAIN_FOR_SHAPE, `repeats` more launches need not ask, within `LONGEST_SECONDS`."""

    ruling: Ruling
    repeats: int = 0


_CHECK_ONCE, _CHECK_ALWAYS = Verdict(Ruling.CHECK_ONCE), Verdict(Ruling.CHECK_ALWAYS)


@dataclass(slots=True)
class _Schedule:
    """When one shape's new values are checked."""

    checked: int = 0
    interval: int = 0
    is_due: bool = True


class Policy:
    """What is known of one kernel's launches. Each table is bounded, and drops its oldest row."""

    def __init__(self, checks_every_launch: bool) -> None:
        self._checks_every_launch = checks_every_launch
        self._clean: OrderedDict[Hashable, None] = OrderedDict()
        self._pending: OrderedDict[Hashable, Outcome] = OrderedDict()
        self._schedules: OrderedDict[Hashable, _Schedule] = OrderedDict()
        self._lock = threading.RLock()

    def decide(self, shape: Hashable, values: Hashable) -> Verdict:
        if self._checks_every_launch:
            return _CHECK_ALWAYS
        key = shape, values
        with self._lock:
            if outcome := self._pending.get(key):
                if (was_clean := outcome()) is not None:
                    del self._pending[key]
                if was_clean:
                    _remember(self._clean, key, None)
            if key in self._clean:
                return Verdict(Ruling.PLAIN_ALWAYS)
            return _CHECK_ONCE if outcome else self._for_new_values(shape)

    def has_run_clean(self, shape: Hashable, values: Hashable) -> bool:
        return (shape, values) in self._clean

    def awaits_outcome(self, shape: Hashable, values: Hashable) -> bool:
        """Whether an earlier launch will tell if these run clean."""
        return (shape, values) in self._pending

    def note_launch(self, shape: Hashable, values: Hashable, outcome: Outcome) -> None:
        with self._lock:
            self._pending[shape, values] = outcome
            if len(self._pending) > MOST_PENDING:
                oldest, its_outcome = self._pending.popitem(last=False)
                if its_outcome():
                    _remember(self._clean, oldest, None)

    def note_fault(self) -> None:
        """The values that follow a faulty one are likely to be faulty too."""
        self._schedules = OrderedDict()

    def _for_new_values(self, shape: Hashable) -> Verdict:
        schedule = self._schedules.get(shape) or _remember(self._schedules, shape, _Schedule())
        if not schedule.is_due:
            schedule.is_due = True
            return Verdict(Ruling.PLAIN_FOR_SHAPE, schedule.interval - 1)
        schedule.checked += 1
        if schedule.checked >= FULLY_CHECKED:
            schedule.interval = min(schedule.interval * 5 // 4 + 1, LONGEST_INTERVAL)
            schedule.is_due = False
        return _CHECK_ONCE


def _remember(table: OrderedDict[_Key, _Value], key: _Key, value: _Value) -> _Value:
    if len(table) >= MOST_REMEMBERED:
        table.popitem(last=False)
    table[key] = value
    return value
