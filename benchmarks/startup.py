"""What a new process pays: importing, a cold build and a cached one."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from report import Target, medians, publish, times_and_targets

import ctypes_bridge as cb
from ctypes_bridge.compiler.cache.prebuilt import prebuild_objects
from ctypes_bridge.compiler.locations import BUILT_OBJECTS
from ctypes_bridge.compiler.nvcc.toolkit import find_nvcc

SOURCE = Path(__file__).with_name("launch.cu")
ROUNDS = 3
BUDGETS_MS = {"cached budget": 30, "first call's budget": 1000, "first kernel's budget": 3000}
FIRST_SUMS = {"first cb.ops.sum, on the simulator": True}
if cb.has_gpu():
    FIRST_SUMS["first cb.ops.sum, on the GPU"] = False

TARGETS = [
    Target("import ctypes_bridge", "import numpy", 1.3),
    Target("cold build", "nvcc -shared", 1.5),
    Target("build for the simulator", "nvcc -shared", 0.5),
    Target("cached compile", "cached budget", 1.0),
    *(Target(each, "first call's budget", 1.0) for each in FIRST_SUMS),
    Target("first checked kernel", "first kernel's budget", 1.0),
]


def in_new_process(setup: str, statement: str, cache: str) -> float:
    script = (
        f"import sys, time; {setup}; start = time.perf_counter(); {statement}; "
        "print((time.perf_counter() - start) * 1000)"
    )
    # An installed package has its bytecode, and so must this checkout for a fair comparison.
    environment = os.environ | {"CTYPES_BRIDGE_CACHE": cache, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", script, str(SOURCE)]
    return float(subprocess.check_output(command, env=environment))


def main() -> None:
    card = "sm_{}{}".format(*cb.devices()[0].compute_capability) if cb.has_gpu() else "sm_90"
    # Starting the driver costs every library the same, so it is timed apart.
    started = "import ctypes_bridge as cb; cb.has_gpu()"
    forbid_processes = "sys.addaudithook(lambda e, _: e == 'subprocess.Popen' and sys.exit(e))"
    compile_ = f"cb.compile(sys.argv[1], backend='gpu', arch={None if cb.has_gpu() else card!r})"
    # A new define misses the cache.
    for_simulator = (
        "cb.compile(sys.argv[1], backend='sim', checked=False, defines={'NOW': time.time()})"
    )

    # The prebuilt library is hidden, as in a fresh installation.
    hidden = "import ctypes_bridge.binding.load.loading as it; it.BUILT_LIBRARIES /= 'none'"
    first_checked = (
        "import os, ctypes_bridge as cb; cb.set_sim(); "
        "os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])",
        "add = cb.compile(sys.argv[1], checked=True).add; x = cb.full(1, 1, 'f4'); "
        "add[1, 1](x, x, x, 1); assert x.item() == 2",
    )

    no_objects = "import ctypes_bridge.compiler.cache.objects as it; it.BUILT_OBJECTS /= 'none'"
    for backend in ("gpu", "sim"):  # An installation has these, and so has a built checkout.
        prebuild_objects(backend, BUILT_OBJECTS)

    with tempfile.TemporaryDirectory() as scratch:
        warm = os.path.join(scratch, "warm")
        in_new_process(started, f"{compile_}; {for_simulator}", warm)

        def on_empty_cache(setup: str, statement: str) -> float:
            return in_new_process(setup, statement, tempfile.mkdtemp(dir=scratch))

        def first_sum(is_simulated: bool) -> float:
            setup = (
                f"{started}; {hidden}; cb.set_sim({is_simulated}); x = cb.to_device([2.0, 4], 'f4')"
            )
            return on_empty_cache(setup, "assert float(cb.ops.sum(x)) == 6")

        def bare_nvcc() -> float:
            flags = ["-shared", "-Xcompiler", "-fPIC", f"-arch={card}", "-o", "bare.so"]
            start = time.perf_counter()
            subprocess.run([find_nvcc(), SOURCE, *flags], cwd=scratch, check=True)
            return (time.perf_counter() - start) * 1000

        measures = {
            "import numpy": lambda: in_new_process("pass", "import numpy", warm),
            "import ctypes_bridge": lambda: in_new_process("pass", "import ctypes_bridge", warm),
            "starting the driver": lambda: in_new_process(*started.split("; "), cache=warm),
            "nvcc -shared": bare_nvcc,
            "cold build": lambda: on_empty_cache(started, compile_),
            "build for the simulator": lambda: in_new_process(started, for_simulator, warm),
            **{name: functools.partial(first_sum, each) for name, each in FIRST_SUMS.items()},
            "first checked kernel": lambda: on_empty_cache(*first_checked),
            "cached compile": lambda: in_new_process(
                f"{started}; {forbid_processes}", compile_, warm
            ),
        }
        times = medians(measures, ROUNDS)
        for name, (setup, statement) in {
            "cold build": (started, compile_),
            "first checked kernel": first_checked,
        }.items():
            times[f"{name}, with no prebuilt objects"] = on_empty_cache(
                f"{setup}; {no_objects}", statement
            )
        times |= BUDGETS_MS
    machine = f"{os.cpu_count()} cores, {'with' if cb.has_gpu() else 'without'} a GPU, for {card}"
    publish("startup", f"{machine}, median of {ROUNDS}.", times_and_targets(times, "ms", TARGETS))


if __name__ == "__main__":
    main()
