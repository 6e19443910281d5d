"""The cost of launching a kernel with four arguments, beside each peer that is installed."""

from __future__ import annotations

import contextlib
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from peers import start_pycuda
from report import Target, is_installed, medians, publish, times_and_targets

import ctypes_bridge as cb

SOURCE = Path(__file__).with_name("launch.cu")
N, LAUNCHES, ROUNDS = 1024, 5000, 31

TARGETS = [
    Target("configured kernel", "C loop", 1.25),
    Target("configured kernel", "cuda.core, unchecked", 1.0),
    Target("`lib.add[g, b](...)`", "CuPy RawKernel", 1.0),
    Target("`lib.add[g, b](...)`", "PyCUDA call", 1 / 2.3),
    Target("with PyCUDA arrays", "PyCUDA call", 1 / 1.7),
    Target("with PyCUDA allocations", "PyCUDA call", 1 / 1.7),
    Target("with PyCUDA allocations", "PyCUDA call, on allocations", 1 / 1.7),
    Target("with tensors", "torch.add(out=)", 1.1),
    Target("with tensors, in a stream", "torch.add(out=), in a stream", 1.1),
    Target("with CuPy arrays", "CuPy RawKernel", 1.25),
]

# A name, the statement that launches once, and its variables.
Case = tuple[str, str, dict[str, Any]]


def our_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    names = arrays | {"lib": lib, "k": lib.add[4, 256], "n": N}
    yield "configured kernel", "k(a, b, c, n)", names
    yield "`lib.add[g, b](...)`", "lib.add[4, 256](a, b, c, n)", names
    yield "threads=n", "lib.add(a, b, c, n, threads=n)", names


def pycuda_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    from pycuda import compiler, gpuarray

    add = compiler.SourceModule(SOURCE.read_text(), no_extern_c=True).get_function("add")
    add.prepare("PPPi")
    theirs = {
        name: gpuarray.GPUArray(N, np.float32, gpudata=array.gpudata)
        for name, array in arrays.items()
    }
    raw = {name: array.gpudata for name, array in theirs.items()}
    ours, call = {"lib": lib, "n": N}, {"add": add, "n": np.int32(N)}
    yield "with PyCUDA arrays", "lib.add[4, 256](a, b, c, n)", theirs | ours
    yield "with PyCUDA allocations", "lib.add[4, 256](a, b, c, n)", raw | ours
    their_call = "add(a, b, c, n, grid=(4, 1), block=(256, 1, 1))"
    yield "PyCUDA call", their_call, theirs | call
    yield "PyCUDA call, on allocations", their_call, raw | call
    yield "PyCUDA prepared_call", "add.prepared_call((4, 1), (256, 1, 1), a, b, c, n)", raw | call


def cupy_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    import cupy

    names = {name: cupy.asarray(array) for name, array in arrays.items()}
    names |= {"add": cupy.RawKernel(SOURCE.read_text(), "add"), "n": np.int32(N)}
    yield "CuPy RawKernel", "add((4,), (256,), (a, b, c, n))", names
    yield "with CuPy arrays", "lib.add[4, 256](a, b, c, n)", names | {"lib": lib, "n": N}


def torch_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    import torch

    names = {name: torch.from_dlpack(array) for name, array in arrays.items()}
    names |= {"torch": torch, "lib": lib, "n": N}
    for suffix, within in {"": None, ", in a stream": torch.cuda.Stream()}.items():
        names = names | {"within": torch.cuda.stream(within)}
        yield f"torch.add(out=){suffix}", "torch.add(a, b, out=c)", names
        yield f"with tensors{suffix}", "lib.add[4, 256](a, b, c, n)", names


def cuda_core_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    from cuda import core

    device = core.Device()
    device.set_current()
    program = core.Program(SOURCE.read_text(), "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    names: dict[str, Any] = {name: int(array) for name, array in arrays.items()}
    names |= {"launch": core.launch, "stream": device.default_stream, "n": np.int32(N)}
    names |= {"add": program.compile("cubin").get_kernel("add")}
    names |= {"config": core.LaunchConfig(grid=4, block=256)}
    yield "cuda.core, unchecked", "launch(stream, config, add, a, b, c, n)", names


def verified(run: Callable[[], object], arrays: dict[str, Any], count: int) -> Callable[[], float]:
    """Microseconds per launch, until the device is idle, for a `run` that gives the right sum."""

    def measure() -> float:
        arrays["c"].set(np.full(N, np.nan, np.float32))
        cb.synchronize()
        start = time.perf_counter()
        run()
        cb.synchronize()
        seconds = time.perf_counter() - start
        cb.testing.assert_close(arrays["c"], np.full(N, 3.0), tol=0)
        return seconds / count * 1e6

    return measure


def repeated(statement: str, variables: dict[str, Any]) -> Callable[[], None]:
    timer = timeit.Timer(statement, globals=variables)

    def run() -> None:
        with variables.get("within", contextlib.nullcontext()):
            timer.timeit(LAUNCHES)

    return run


def new_arrays() -> dict[str, Any]:
    return {name: cb.full(N, i, np.float32) for i, name in enumerate("abc", 1)}


def main() -> None:
    if not cb.has_gpu():
        print("The launch benchmark needs a GPU.\n")
        return
    start_pycuda()
    lib, own = cb.compile(SOURCE, defines=["WITH_LOOP"]), new_arrays()
    measures = {"C loop": verified(lambda: lib.loop(*own.values(), N, LAUNCHES), own, LAUNCHES)}
    for module, cases in {
        "ctypes_bridge": our_cases,
        "pycuda": pycuda_cases,
        "cupy": cupy_cases,
        "torch": torch_cases,
        "cuda.core": cuda_core_cases,
    }.items():
        arrays = new_arrays()
        for name, statement, variables in cases(lib, arrays) if is_installed(module) else ():
            measures[name] = verified(repeated(statement, variables), arrays, LAUNCHES)
    publish(
        "launch",
        f"{cb.devices()[0].name}, {LAUNCHES:,} launches, median of {ROUNDS}.",
        times_and_targets(medians(measures, ROUNDS), "µs per launch", TARGETS),
    )


if __name__ == "__main__":
    main()
