"""Chooses the GPU architectures to build for."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import BuildError

# Older cards lack double-precision atomics and half arithmetic, which much code takes for granted.
_OLDEST_BY_DEFAULT = 60


def choose(requested: Sequence[str], cards: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """`sm_90` stands for machine code and `compute_90` for PTX. `known` is what can be built."""
    numbers = sorted(map(number_of, known))
    chosen: list[str] = []
    for name in requested or ["native" if cards else "all-major"]:
        if name == "native":
            if not cards:
                raise BuildError('arch="native" needs a GPU. Name one, as in arch="sm_90".')
            chosen += [_for_card(card, numbers) for card in cards]
        elif name == "all":
            chosen += [*(f"sm_{number}" for number in numbers), f"compute_{numbers[-1]}"]
        elif name == "all-major":
            usual = [number for number in numbers if number >= _OLDEST_BY_DEFAULT]
            majors = [number for number in usual if number % 10 == 0 or number == usual[0]]
            chosen += [*(f"sm_{number}" for number in majors), f"compute_{majors[-1]}"]
        elif number_of(name) in numbers:
            chosen.append(name)
        else:
            raise BuildError(f"This toolkit cannot build for {name}. It knows {', '.join(known)}.")
    if requested and "native" not in requested and all(name[:3] == "sm_" for name in chosen):
        # PTX lets the library run on cards that are newer than any that was named.
        chosen.append(max(chosen, key=number_of).replace("sm_", "compute_"))
    return tuple(dict.fromkeys(chosen))


def flags_for(architectures: Sequence[str]) -> list[str]:
    return [f"-gencode=arch=compute_{name.split('_')[1]},code={name}" for name in architectures]


def _for_card(card: str, numbers: list[int]) -> str:
    if number_of(card) in numbers:
        return card
    older = [number for number in numbers if number < number_of(card)]
    if not older:
        raise BuildError(
            f"This GPU is {card}, and this toolkit builds only for sm_{numbers[0]} and later. "
            "Install an older CUDA toolkit."
        )
    return f"compute_{older[-1]}"


def number_of(name: str) -> int:
    return int(re.sub(r"\D", "", name))
