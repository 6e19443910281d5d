"""Long runs on Linux, which must stay right and leak nothing. An argument divides their lengths."""

from __future__ import annotations

import ctypes
import gc
import itertools
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from report import publish, table

import ctypes_bridge as cb

SOURCE = """__global__ void add(int* x, int step, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += step + %d;
}"""
MEASURES = ("Host KiB", "Device KiB", "Files", "Maps")
SLACK = (8192, 2048, 0, 16)
PER_LIBRARY = (1024, 0, 0, 8)  # Five maps hold its file, and two its checker's shared memory.

_edits = itertools.count(1)


def resources() -> np.ndarray:
    gc.collect()
    cb.release_memory()
    if cb.is_sim() and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc keeps megabytes of freed memory for each thread, which would hide a leak.
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    files, maps = os.listdir("/proc/self/fd"), Path("/proc/self/maps").read_text().splitlines()
    return np.array([resident >> 10, cb.devices()[0].used_memory >> 10, len(files), len(maps)])


def add_kernel() -> Callable[..., None]:
    return cb.compile(source=SOURCE % 0, checked=False).add


def launches(count: int) -> None:
    launch, x = add_kernel()[1, 32], cb.zeros(32, np.int32)
    for _ in range(count):
        launch(x, 1, 32)
    assert (x.get() == count).all()


def allocations(count: int) -> None:
    """Each array is checked as it goes, up to 64 allocations after it came."""
    add, rng, alive = add_kernel(), np.random.default_rng(count), {}
    for i, (slot, size) in enumerate(
        zip(rng.integers(64, size=count), 2 ** rng.uniform(0, 18, count), strict=True)
    ):
        if slot in alive:
            x, value = alive.pop(slot)
            assert (x[0].item(), x[-1].item()) == (value, value + 1) or x.size == 1
        x = cb.full(int(size), i, np.int32)
        add[1, 1, cb.Stream() if i % 16 == 0 else None](x[-1:], 1, 1)
        alive[slot] = x, i


def on_eight_threads(count: int) -> None:
    def work(seed: int) -> None:
        allocations(count // 80 + seed)
        launches(count // 8)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))


def out_of_memory(count: int) -> None:
    piece, kept = cb.devices()[0].total_memory // 16, cb.full(9, 7)
    for _ in range(count):
        arrays = []
        try:
            while True:
                arrays.append(cb.empty(piece, np.uint8))
        except cb.CudaError as error:
            assert "Out of device memory" in str(error)
        arrays.clear()
        cb.empty(2 * piece, np.uint8)
        assert kept.get().sum() == 63


def edits(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for edit in itertools.islice(_edits, count):
            Path(folder, "edited.cu").write_text(SOURCE % edit)
            x = cb.zeros(1, np.int32)
            cb.compile(Path(folder, "edited.cu")).add[1, 1](x, 0, 1)
            assert x.item() == edit


def soak(divisor: int) -> list[list[str]]:
    runs = {launches: 1_000_000, allocations: 100_000, on_eight_threads: 200_000}
    # A short run may share its GPU, and so neither fills it nor minds how full it is.
    is_alone = divisor == 1 or cb.is_sim()
    runs |= {out_of_memory: 20} if is_alone else {}
    runs |= {edits: 200} if cb.is_sim() else {}
    rows = []
    for run, whole in runs.items():
        count = max(whole // divisor, 2)
        run(1 if run is edits else max(count // 4, 2))  # Pools and caches fill up.
        before = resources()
        run(count)
        growth = resources() - before
        rows.append(
            [f"{run.__name__.replace('_', ' ')}: {count:,}", *(f"{each:+,}" for each in growth)]
        )
        allowed = np.add(SLACK, np.multiply(PER_LIBRARY, count * (run is edits)))
        assert (growth <= allowed)[[True, is_alone, True, True]].all(), rows[-1]
    return rows


if __name__ == "__main__":
    divisor = int(sys.argv[1]) if sys.argv[1:] else 1
    results = f"{cb.devices()[0].name}.", table(["Run", *MEASURES], soak(divisor))
    if divisor == 1:
        publish("soak-sim" if cb.is_sim() else "soak-gpu", *results)
    else:
        print(*results, sep="\n")
