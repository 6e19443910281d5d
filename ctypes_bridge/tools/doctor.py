"""Checks each part of the set-up, and says how to mend those that are wrong."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import importlib.util
import os
import platform
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from .. import __version__
from ..abi.systems import THIS_SYSTEM
from ..binding.building import compile
from ..compiler import cache_space
from ..compiler.gpu.gnu_host import newest_gcc
from ..compiler.gpu.msvc_host import find_cl
from ..compiler.gpu.nvrtc import find_nvrtc
from ..compiler.gpu.nvrtc_api import open_nvrtc
from ..compiler.gpu.toolkit import NVCC_VARIABLE, find_nvcc
from ..compiler.locations import KERNELS, cache_root, private_folder
from ..compiler.sim.cxx import CXX_VARIABLE, find_cxx
from ..errors import BuildError, Error
from ..runtime.device_info import toolkit_version
from ..runtime.pool import readable_size
from ..runtime.selection import BACKEND_VARIABLE, GPU, backend_named


class _Absent(Error):
    """Something is not there, and this machine does without it."""


def check_setup() -> int:
    """Print a line for each part, and return 1 if any has a problem."""
    print(f"ctypes_bridge {__version__}, Python {platform.python_version()}, {platform.platform()}")
    checks: dict[str, Callable[[], str]] = {
        "driver": _driver,
        "devices": _devices,
        "toolkit": _toolkit,
        "host compiler": _host_compiler,
        "NVRTC": _nvrtc,
        "C++ compiler": _cxx,
        "PyCUDA": _pycuda,
        "cache": _cache,
        "backend": _backend,
        "test kernel": _test_kernel,
    }
    problems = 0
    for part, check in checks.items():
        try:
            verdict, text = "ok", check()
        except _Absent as absence:
            verdict, text = "-", str(absence)
        except (Error, OSError) as error:
            verdict, text = "PROBLEM", str(error)
            problems += 1
        print(f"{verdict:<9}{part:<15}{textwrap.indent(text, ' ' * 24).lstrip()}", flush=True)
    return int(problems > 0)


def cache_summary() -> str:
    items = cache_space.items()
    size, limit = sum(each.size for each in items), cache_space.limit()
    return (
        f"{len(items)} entries, {readable_size(size)} of {readable_size(limit)}, in {cache_root()}"
    )


def _driver_version() -> tuple[int, int]:
    version: int = GPU.driver.get("cuDriverGetVersion", result=ctypes.c_int)
    return version // 1000, version % 1000 // 10


def _has_working_gpu() -> bool:
    with contextlib.suppress(Error):  # The driver's own line reports that.
        return GPU.is_available()
    return False


def _driver() -> str:
    if GPU.is_available():
        return "supports CUDA {}.{}".format(*_driver_version())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        raise _Absent(f"none, or CUDA_VISIBLE_DEVICES={visible} hides every GPU. Unset it.")
    raise _Absent("none. To use an NVIDIA GPU, install its driver.")


def _devices() -> str:
    if not _has_working_gpu():
        raise _Absent("no GPU")
    names = map(GPU.driver.device_name, range(GPU.device_count()))
    return f"{', '.join(names)} ({', '.join(GPU.architectures())})"


def _toolkit() -> str:
    try:
        nvcc = find_nvcc()
    except BuildError as error:
        if os.environ.get(NVCC_VARIABLE):
            raise
        remedy = "To build for a GPU, run: pip install 'ctypes_bridge[toolkit]'"
        if _has_working_gpu():
            raise BuildError(f"{error}\n{remedy}") from None
        raise _Absent(f"no nvcc. {remedy}") from None
    version = toolkit_version()
    if version is None:
        raise BuildError(f"{nvcc} does not run. Install the toolkit again.")
    if _has_working_gpu() and int(version.split(".")[0]) > (major := _driver_version()[0]):
        raise BuildError(
            f"CUDA {version} is too new for the driver. Update that, or install CUDA {major}."
        )
    return f"CUDA {version}, {nvcc}"


def _host_compiler() -> str:
    try:
        nvcc = find_nvcc()
    except BuildError:
        raise _Absent("only nvcc needs one") from None
    if THIS_SYSTEM == "windows":
        if not ((cl := find_cl(nvcc)).is_file() or (cl / "cl.exe").is_file()):
            raise BuildError(f"nvcc needs {cl}, which is not there. Correct or unset NVCC_CCBIN.")
        return str(cl)
    plan = _output_of([str(nvcc), "--dryrun", "-E", "-x", "cu", "probe.cu"])
    chosen = os.environ.get("NVCC_CCBIN") or "gcc"
    chosen = os.path.join(chosen, "gcc") if os.path.isdir(chosen) else chosen
    version = _output_of([chosen, "-dumpversion"]).strip()
    if not re.match(r"\d", version):
        remedy = "Correct or unset NVCC_CCBIN" if os.environ.get("NVCC_CCBIN") else "Install g++"
        raise BuildError(f"nvcc needs {chosen}, which does not run. {remedy}.")
    folders = re.findall(r'"-I([^"]+)"', plan)
    headers = filter(os.path.isfile, (Path(each, "crt", "host_config.h") for each in folders))
    limit = re.search(r"gcc versions later than (\d+)", "".join(map(Path.read_text, headers)))
    if limit is None or "clang" in chosen:
        return f"{chosen} {version}"
    text = f"{chosen} {version}, and nvcc supports up to {limit[1]}"
    if int(version.split(".")[0]) <= int(limit[1]):
        return text
    if "NVCC_CCBIN" not in os.environ and (older := newest_gcc(int(limit[1]))):
        return f"{text}, so builds use {older}"
    raise BuildError(f"{text}. Install g++-{limit[1]}, and leave NVCC_CCBIN unset.")


def _nvrtc() -> str:
    try:
        library = find_nvrtc(()).library
    except BuildError:
        raise _Absent("not installed. With it, Python kernels build sooner") from None
    return "{}.{}, {}".format(*open_nvrtc(library).version, library)


def _cxx() -> str:
    try:
        cxx = find_cxx()
    except BuildError as error:
        if _has_working_gpu() and not os.environ.get(CXX_VARIABLE):
            raise _Absent(str(error)) from None
        raise
    if "__cplusplus" not in _output_of([*cxx.command, "-dM", "-E", "-x", "c++", "-"]):
        raise BuildError(
            f"{cxx.program} does not work as a C++ compiler. Install g++ or clang++, and set "
            f"{CXX_VARIABLE} to it or leave that unset."
        )
    banner = _output_of([*cxx.command, "--version"]).partition("\n")[0]
    return f"{banner}, {cxx.program}, for the simulator"


def _pycuda() -> str:
    if not _has_working_gpu():
        raise _Absent("not needed without a GPU")
    if importlib.util.find_spec("pycuda") is None:
        raise _Absent("not installed, so memory comes from the driver. It is the gpu extra.")
    try:
        importlib.import_module("pycuda.driver")
    except ImportError as error:
        raise Error(
            f"It cannot be imported: {error}. Build it again, with: "
            "pip install --force-reinstall --no-cache-dir pycuda"
        ) from None
    return str(importlib.import_module("pycuda").VERSION_TEXT)


def _cache() -> str:
    with tempfile.TemporaryFile(dir=private_folder("builds")):
        return cache_summary()


def _backend() -> str:
    if (setting := os.environ.get(BACKEND_VARIABLE) or "auto") != "auto":
        if backend_named(None) is GPU and not _has_working_gpu():
            raise Error(f"{BACKEND_VARIABLE}={setting}, and there is no GPU to use. Unset it.")
        return f"{backend_named(None).name}, because {BACKEND_VARIABLE}={setting}"
    return "gpu, because there is a GPU" if GPU.is_available() else "sim, because there is no GPU"


def _test_kernel() -> str:
    backend = os.environ.get(BACKEND_VARIABLE) or "auto"
    if backend == "auto":
        backend = "gpu" if GPU.is_available() else "sim"
    a = np.arange(1000, dtype=np.float32)
    total = np.zeros_like(a)
    compile(KERNELS / "vector_add.cu", backend=backend).vector_add(
        a, a, total, a.size, threads=a.size
    )
    if not np.array_equal(total, 2 * a):
        raise Error("It ran, and gave wrong sums. Run `ctypes-bridge cache clear`, and try again.")
    return f"built, ran and gave the right answer on {backend}"


def _output_of(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return (done.stdout + done.stderr).decode(errors="replace")
