"""Python-syntax kernels beside numba-cuda: a launch, three kernels' run times, and a first call."""

from __future__ import annotations

import importlib
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from report import Target, is_installed, medians, publish, times_and_targets

import ctypes_bridge as cb

OURS, NUMBA = "ctypes_bridge", "numba-cuda"
LAUNCHES, RUNS, ROUNDS, PROCESSES = 5000, 20, 15, 5
VECTOR, FIELD, MATRIX, TILE = 1 << 26, 8192, 2048, 16

Measure = Callable[[], float]


def module_of(library: str) -> Any:
    if library == OURS:
        return cb.lang
    np.row_stack = np.vstack  # numba-cuda still names it, and NumPy has dropped it.
    return importlib.import_module("numba.cuda")


def kernels_for(cuda: Any) -> SimpleNamespace:
    """One text serves both. Its constants are float32, or Numba would compute in float64."""

    @cuda.jit
    def add(a, b, c):
        i = cuda.grid(1)
        if i < a.size:
            c[i] = a[i] + b[i]

    @cuda.jit
    def stencil(old, new):
        x, y = cuda.grid(2)
        if 0 < y < old.shape[0] - 1 and 0 < x < old.shape[1] - 1:
            around = old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1]
            new[y, x] = np.float32(0.25) * around

    @cuda.jit
    def matmul(a, b, c):
        tile_a = cuda.shared.array((TILE, TILE), np.float32)
        tile_b = cuda.shared.array((TILE, TILE), np.float32)
        x, y = cuda.grid(2)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        total = np.float32(0)
        for start in range(0, a.shape[1], TILE):
            tile_a[ty, tx] = a[y, start + tx]
            tile_b[ty, tx] = b[start + ty, x]
            cuda.syncthreads()
            for k in range(TILE):
                total += tile_a[ty, k] * tile_b[k, tx]
            cuda.syncthreads()
        c[y, x] = total

    return SimpleNamespace(add=add, stencil=stencil, matmul=matmul)


def verified(
    cuda: Any, kernel: Any, shape: tuple[Any, Any], inputs: list[Any], wanted: Any, count: int
) -> Measure:
    """Microseconds for each launch, until the device is idle, of a kernel that is right."""
    out = cuda.to_device(np.full_like(wanted, -1))
    names = {f"a{i}": array for i, array in enumerate([*map(cuda.to_device, inputs), out])}
    statement = f"kernel[{shape[0]}, {shape[1]}]({', '.join(names)})"
    timer = timeit.Timer(statement, globals=names | {"kernel": kernel})
    timer.timeit(1)
    cb.testing.assert_close(out.copy_to_host(), wanted, tol=0)

    def measure() -> float:
        cuda.synchronize()
        start = time.perf_counter()
        timer.timeit(count)
        cuda.synchronize()
        return (time.perf_counter() - start) / count * 1e6

    return measure


def measures_for(library: str) -> dict[str, Measure]:
    cuda = module_of(library)
    kernels, rng = kernels_for(cuda), np.random.default_rng(0)
    # Small whole numbers keep each sum exact.
    few, many, field, matrix = (
        rng.integers(0, 8, shape, np.int8).astype(np.float32)
        for shape in (1024, VECTOR, (FIELD, FIELD), (MATRIX, MATRIX))
    )
    smooth = np.full_like(field, -1)
    smooth[1:-1, 1:-1] = (
        field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]
    ) / 4
    rows, tiles = ((FIELD // 32, FIELD // 8), (32, 8)), ((MATRIX // TILE,) * 2, (TILE, TILE))
    cases = {
        "launch": (kernels.add, (4, 256), [few, few], 2 * few, LAUNCHES),
        "vector add": (kernels.add, (VECTOR // 256, 256), [many, many], 2 * many, RUNS),
        "stencil": (kernels.stencil, rows, [field], smooth, RUNS),
        "matrix product": (kernels.matmul, tiles, [matrix, matrix], matrix @ matrix, RUNS),
    }
    return {f"{name}, {library}": verified(cuda, *case) for name, case in cases.items()}


def print_first_call(library: str) -> None:
    """From the decorator to the result, once the device has started."""
    cuda = module_of(library)
    x, out = (cuda.to_device(np.ones(1024, np.float32)) for _ in range(2))
    start = time.perf_counter()
    kernels_for(cuda).add[4, 256](x, x, out)
    assert out.copy_to_host()[-1] == 2
    print((time.perf_counter() - start) * 1e6)


def first_call(library: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"CTYPES_BRIDGE_CACHE": empty, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, __file__, library]
        return float(subprocess.check_output(command, env=environment))


def main() -> None:
    if not cb.has_gpu():
        print("The benchmark of Python kernels needs a GPU.\n")
        return
    libraries = [OURS, NUMBA] if is_installed("numba_cuda") else [OURS]
    measures = {name: each for library in libraries for name, each in measures_for(library).items()}
    firsts = {f"first call, {each}": lambda each=each: first_call(each) for each in libraries}
    times = dict(sorted((medians(measures, ROUNDS) | medians(firsts, PROCESSES)).items()))
    limits = {"launch": 1 / 4, "vector add": 1, "stencil": 1, "matrix product": 1, "first call": 1}
    targets = [Target(f"{name}, {OURS}", f"{name}, {NUMBA}", most) for name, most in limits.items()]
    publish(
        "python-kernels",
        f"{cb.devices()[0].name}, float32: {VECTOR:,} sums, a five-point stencil on {FIELD}², and "
        f"a {MATRIX}² product in tiles of {TILE}². Median of {ROUNDS}, and of {PROCESSES} new "
        "processes with an empty cache for the first call.",
        times_and_targets(times, "µs", targets),
    )


if __name__ == "__main__":
    print_first_call(sys.argv[1]) if sys.argv[1:] else main()
