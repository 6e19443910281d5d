"""Timing in interleaved rounds, and tables of ratios against targets."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """The time of `ours` divided by that of `peer` should be `at_most` this."""

    ours: str
    peer: str
    at_most: float


def medians(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Take turns, so that a drift in the machine's speed touches all alike."""
    samples: dict[str, list[float]] = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            samples[name].append(measure())
    return {name: statistics.median(values) for name, values in samples.items()}


def print_table(times: Mapping[str, float], unit: str, targets: Sequence[Target]) -> None:
    print(f"| | {unit} |\n|---|---|")
    for name, time in times.items():
        print(f"| {name} | {time:,.2f} |")
    print("\n| Ours | Beside | Ratio | Target | |\n|---|---|---|---|---|")
    for target in targets:
        if target.ours in times and target.peer in times:
            ratio = times[target.ours] / times[target.peer]
            outcome = f"{ratio:.3g} | {target.at_most:.3g} | "
            outcome += "met" if ratio <= target.at_most else "MISSED"
        else:
            outcome = f" | {target.at_most:.3g} | not measured"
        print(f"| {target.ours} | {target.peer} | {outcome} |")
    print()
