"""Atomics, cache hints, variables on the device, its heap, managed memory, and printf."""

import itertools

import numpy as np
import pytest
from conformance.scenarios import library, run_scenario, scenarios_in

WORDS = ["int32", "uint32", "uint64"]
INTEGERS = [*WORDS, "int64"]

# The types that each atomic takes, and what it leaves in a cell.
ATOMICS = {
    "atomicAdd": ([*WORDS, "float32", "float64"], lambda old, a, b: old + a),
    "atomicSub": (["int32", "uint32"], lambda old, a, b: old - a),
    "atomicExch": ([*WORDS, "float32"], lambda old, a, b: a),
    "atomicMin": (INTEGERS, lambda old, a, b: np.minimum(old, a)),
    "atomicMax": (INTEGERS, lambda old, a, b: np.maximum(old, a)),
    "atomicAnd": (INTEGERS, lambda old, a, b: old & a),
    "atomicOr": (INTEGERS, lambda old, a, b: old | a),
    "atomicXor": (INTEGERS, lambda old, a, b: old ^ a),
    "atomicInc": (["uint32"], lambda old, a, b: np.where(old >= a, 0, old + 1)),
    "atomicDec": (["uint32"], lambda old, a, b: np.where((old == 0) | (old > a), a, old - 1)),
    "atomicCAS": (WORDS, lambda old, a, b: np.where(old == a, b, old)),
}


def edge_values(dtype):
    if dtype.startswith("float"):
        return [0.0, -0.0, 1, -1, 0.1, 2**24, 2**53, np.finfo(dtype).max, np.inf]
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return sorted({0, 1, 7, low, low + 1, high // 2, high // 2 + 1, high - 1, high, max(low, -1)})


@pytest.mark.parametrize(
    ("name", "dtype"), [(name, dtype) for name, (types, _) in ATOMICS.items() for dtype in types]
)
def test_atomic_in_each_scope_and_space(backend, name, dtype):
    kernel = getattr(library("device_memory", backend), f"{name}_on_{dtype}")
    before, a = np.array(list(itertools.product(edge_values(dtype), repeat=2)), dtype).T.copy()
    b = np.full_like(a, 42)
    with np.errstate(over="ignore"):
        after = ATOMICS[name][1](before, a, b)
    for scope, in_shared in itertools.product(range(3), [False, True]):
        cells, returned = before.copy(), np.full_like(before, 99)
        kernel[len(cells), 1](scope, in_shared, cells, a, b, returned)
        wrong = [
            f"{before[i]} with {a[i]} left {cells[i]} and returned {returned[i]}"
            for i in range(len(cells))
            if (cells[i].tobytes(), returned[i].tobytes())
            != (after[i].tobytes(), before[i].tobytes())
        ]
        assert not wrong, "\n".join([f"{scope=}, {in_shared=}", *wrong])


@scenarios_in("device_memory")
def test_scenario(backend, stem, name):
    run_scenario(stem, name, backend)


@scenarios_in("managed")
def test_managed_memory(sim, stem, name):
    run_scenario(stem, name, sim)


def test_printf_formats_and_returns_its_count_of_arguments(backend, capfd):
    lib, returned = library("device_memory", backend), np.full(4, -9, np.int32)
    lib.print_formats[1, 1](returned)
    lib.flush_output()
    assert capfd.readouterr().out.splitlines() == [
        "plain, 100%",
        "-1|    2|ff  |010|z|-3",
        f"{-(2**62)}|{2**64 - 1}",
        "0.100000|+1.23e+04|1e-10|-002.500|text%",
    ]
    assert returned.tolist() == [0, 6, 2, 5]


def test_each_thread_prints_whole_lines(backend, capfd):
    lib = library("device_memory", backend)
    lib.print_ranks[9, 37]()
    lib.flush_output()
    expected = [f"{block}.{thread}" for block in range(9) for thread in range(37)]
    assert sorted(capfd.readouterr().out.splitlines()) == sorted(expected)
