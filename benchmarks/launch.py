"""The cost of calling a launcher or a kernel with four arguments, beside each installed peer."""

from __future__ import annotations

import contextlib
import ctypes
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
N, LAUNCHES, ROUNDS = 1024, 1000, 61  # Short rounds, as the speed of a shared host comes and goes.

BARE = "launcher by bare ctypes"
TARGETS = [
    Target("launcher", BARE, 1.15),
    Target("launcher, with annotations", BARE, 1.35),
    Target("launcher, on `int(allocation)`", BARE, 1.35),
    Target("`add_vectors`, on `int(allocation)`", BARE, 1.35),
    Target("launcher, on tensors", "torch.add(out=)", 0.9),
    Target("launcher, on tensors", "tvm-ffi, on tensors", 1.15),
    Target("with tensors", "tvm-ffi, on tensors", 1.15),
    Target("`cb.ops.add(out=)`", "torch.add(out=)", 0.95),
    Target("`cb.ops.add(out=)`", "cupy.add(out=)", 0.95),
    Target("configured kernel", "C loop", 1.25),
    Target("configured kernel", "cuda.core, unchecked", 1.0),
    Target("`lib.add[g, b](...)`", "CuPy RawKernel", 1.0),
    Target("`lib.add[g, b](...)`", "PyCUDA call", 1 / 2.3),
    Target("with PyCUDA arrays", "PyCUDA call", 1 / 1.7),
    Target("with PyCUDA allocations", "PyCUDA call", 1 / 1.7),
    Target("with PyCUDA allocations", "PyCUDA call, on allocations", 1 / 1.7),
    Target("with tensors", "torch.add(out=)", 0.9),
    Target("with tensors, in a stream", "torch.add(out=), in a stream", 0.9),
    Target("with CuPy arrays", "CuPy RawKernel", 1.25),
]

EMPTY_CALL_TARGETS = [
    Target("our arrays", "bare ctypes", 6),
    Target("our arrays, checked", "bare ctypes", 6),
    Target("addresses", "bare ctypes", 6),
    Target("NumPy arrays", "bare ctypes, with `ndpointer`", 1),
]

# A name, the statement that launches once, and its variables.
Case = tuple[str, str, dict[str, Any]]


def by_bare_ctypes(lib: cb.Library, name: str, pointer: Any = ctypes.c_void_p) -> ctypes.CDLL:
    """The same library, with that function's `argtypes` set."""
    bare = ctypes.CDLL(str(lib.path))
    function = getattr(bare, name)
    function.argtypes, function.restype = [*[pointer] * 3, ctypes.c_int], None
    return bare


def our_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    addresses = {name: int(array) for name, array in arrays.items()}
    bare = addresses | {"lib": by_bare_ctypes(lib, "launcher"), "n": N}
    names = arrays | {"cb": cb, "lib": lib, "k": lib.add[4, 256], "n": N}
    yield BARE, "lib.launcher(a, b, c, n)", bare
    yield "launcher", "lib.launcher(a, b, c, n)", names
    yield "launcher, with annotations", "lib.annotated(a, b, c, n)", names
    yield "`cb.ops.add(out=)`", "cb.ops.add(a, b, out=c)", names
    yield "configured kernel", "k(a, b, c, n)", names
    yield "`lib.add[g, b](...)`", "lib.add[4, 256](a, b, c, n)", names
    yield "threads=n", "lib.add(a, b, c, n, threads=n)", names
    with contextlib.suppress(cb.BuildError):
        by_nvrtc = names | {"lib": cb.compile(SOURCE, compiler="nvrtc")}
        yield "built by NVRTC", "lib.add[4, 256](a, b, c, n)", by_nvrtc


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
    addresses = {name: int(allocation) for name, allocation in raw.items()}
    yield "launcher, on `int(allocation)`", "lib.launcher(a, b, c, n)", addresses | ours
    shipped = addresses | {"lib": cb.load("vector_add"), "n": N}
    yield "`add_vectors`, on `int(allocation)`", "lib.add_vectors(a, b, c, n)", shipped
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
    yield "cupy.add(out=)", "cupy.add(a, b, out=c)", names | {"cupy": cupy}
    yield "with CuPy arrays", "lib.add[4, 256](a, b, c, n)", names | {"lib": lib, "n": N}


def torch_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    import torch

    names = {name: torch.from_dlpack(array) for name, array in arrays.items()}
    names |= {"torch": torch, "lib": lib, "n": N}
    yield "launcher, on tensors", "lib.launcher(a, b, c, n)", names
    for suffix, within in {"": None, ", in a stream": torch.cuda.Stream()}.items():
        names = names | {"within": torch.cuda.stream(within)}
        yield f"torch.add(out=){suffix}", "torch.add(a, b, out=c)", names
        yield f"with tensors{suffix}", "lib.add[4, 256](a, b, c, n)", names


def tvm_ffi_cases(lib: cb.Library, arrays: dict[str, Any]) -> Iterator[Case]:
    import torch
    from tvm_ffi import cpp

    source = f"#define WITH_TVM_FFI\n{SOURCE.read_text()}"
    module = cpp.load_inline("launch", cuda_sources=source, functions=["tvm_launcher"])
    names = {name: torch.from_dlpack(array) for name, array in arrays.items()}
    yield "tvm-ffi, on tensors", "lib.tvm_launcher(a, b, c, n)", names | {"lib": module, "n": N}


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


def measure_empty_calls() -> None:
    """What a call of a host function costs by itself. It runs on the simulator."""

    def timed(lib: object, arguments: dict[str, Any]) -> Callable[[], float]:
        timer = timeit.Timer("lib.empty(a, b, c, n)", globals=arguments | {"lib": lib, "n": N})
        return lambda: timer.timeit(LAUNCHES) / LAUNCHES * 1e6

    with cb.use_backend("sim"):
        unchecked, checked = (
            cb.compile(SOURCE, defines=["WITH_HOST_CODE"], checked=each) for each in (False, True)
        )
        arrays = new_arrays()
        addresses = {name: int(array) for name, array in arrays.items()}
        on_host = {name: array.get() for name, array in arrays.items()}
        floats = np.ctypeslib.ndpointer(np.float32, flags="C")
        measures = {
            "bare ctypes": timed(by_bare_ctypes(unchecked, "empty"), addresses),
            "our arrays": timed(unchecked, arrays),
            "our arrays, checked": timed(checked, arrays),
            "addresses": timed(unchecked, addresses),
            "bare ctypes, with `ndpointer`": timed(
                by_bare_ctypes(unchecked, "empty", floats), on_host
            ),
            "NumPy arrays": timed(unchecked, on_host),
        }
        times = medians(measures, ROUNDS)
    publish(
        "empty-call",
        f"{LAUNCHES:,} calls, median of {ROUNDS}.",
        times_and_targets(times, "µs per call", EMPTY_CALL_TARGETS),
    )


def main() -> None:
    measure_empty_calls()
    if not cb.has_gpu():
        print("The rest of the launch benchmark needs a GPU.\n")
        return
    start_pycuda()
    lib, own = cb.compile(SOURCE, defines=["WITH_HOST_CODE"]), new_arrays()
    measures = {"C loop": verified(lambda: lib.loop(*own.values(), N, LAUNCHES), own, LAUNCHES)}
    for module, cases in {
        "ctypes_bridge": our_cases,
        "pycuda": pycuda_cases,
        "cupy": cupy_cases,
        "torch": torch_cases,
        "tvm_ffi": tvm_ffi_cases,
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
