"""Shuffles, votes, matches and reductions, against models of what each lane should get."""

import functools
import operator

import numpy as np
import pytest
from conformance.scenarios import library, run_scenario, scenarios_in

MASKS = [0xFFFFFFFF, 0x0000FFFF, 0xAAAAAAAA, 0x80000001, 0x00F3A170, 0x00000400]
POISON = 0x0BADF00D
WORD = 2**32 - 1


def sources(lane, offset, width):
    """The lane that each shuffle reads: by index, up, down and xor."""
    first, step = lane - lane % width, offset % 32
    return {
        "index": first + offset % width,
        "up": lane - step if lane - step >= first else lane,
        "down": lane + step if lane + step < first + width else lane,
        "xor": lane ^ step if lane ^ step < first + width else lane,
    }


@pytest.mark.parametrize("width", [1, 2, 4, 8, 16, 32])
@pytest.mark.parametrize("mask", MASKS, ids=hex)
def test_shuffles(backend, mask, width):
    uniform = [[offset] * 64 for offset in (0, 1, 2, 3, 7, 8, 16, 31, 32, 37, -1)]
    offsets = np.array([*uniform, *np.random.default_rng(0).integers(0, 64, (3, 64))], np.int32)
    results = np.full((len(offsets), 4, 64), POISON, np.int32)
    library("warps", backend).shuffle[len(offsets), 64](mask, width, offsets, results)
    wrong = []
    for (row, thread), offset in np.ndenumerate(offsets):
        lane = thread % 32
        for kind, (name, source) in enumerate(sources(lane, int(offset), width).items()):
            observed, expected = results[row, kind, thread], 100 + thread - lane + source
            # What a lane reads from outside the mask is undefined.
            if mask >> lane & mask >> source & 1 and observed != expected:
                wrong.append(f"{name} {offset}, thread {thread}: {observed}, not {expected}")
    assert not wrong, "\n".join(wrong[:20])


def combined(own, values):
    """What a lane gets, from the values of the lanes in the mask."""
    signed = list(values.values())
    unsigned = [value & WORD for value in signed]
    matching = sum(1 << lane for lane, value in values.items() if value == own)
    all_match = len(set(signed)) == 1
    return {
        "ballot": sum(1 << lane for lane, value in values.items() if value),
        "any": any(signed),
        "all": all(signed),
        "uni": any(signed) == all(signed),
        "match_any": matching,
        "match_any of 64 bits": matching,
        "match_all": matching if all_match else 0,
        "match_all's predicate": all_match,
        **{f"signed {fold.__name__}": fold(signed) & WORD for fold in (sum, min, max)},
        **{f"unsigned {fold.__name__}": fold(unsigned) & WORD for fold in (sum, min, max)},
        **{
            operation.__name__: functools.reduce(operation, unsigned)
            for operation in (operator.and_, operator.or_, operator.xor)
        },
    }


VALUES = {
    "zeros": [0] * 64,
    "equal": [-256] * 64,
    "last differs": ([0] * 31 + [2]) * 2,
    "all true": range(1, 65),
    "extremes": np.random.default_rng(1).choice([-(2**31), -1, 0, 1, 2**31 - 1], 64),
}


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("mask", MASKS, ids=hex)
def test_votes_matches_and_reductions(backend, mask, kind):
    values = np.array(VALUES[kind], np.int32)
    results = np.full((64, 17), POISON, np.uint32)
    library("warps", backend).combine[1, 64](mask, values, results)
    for first in (0, 32):
        present = {lane: int(values[first + lane]) for lane in range(32) if mask >> lane & 1}
        for lane, own in present.items():
            expected = combined(own, present)
            observed = dict(zip(expected, results[first + lane].tolist(), strict=True))
            assert observed == expected, f"thread {first + lane} got {observed}"


@scenarios_in("warps")
def test_scenario(backend, stem, name):
    run_scenario(stem, name, backend)
