"""What the toolkit can settle with no GPU: that scenarios build, constants, and errors' words."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from conformance.scenarios import LINKING, SOURCES, library

import ctypes_bridge as cb

HEADERS = Path(__file__).parents[2] / "cuda_src" / "simulator" / "include"


@pytest.mark.slow
@pytest.mark.parametrize("stem", sorted(SOURCES.keys() - LINKING))
def test_nvcc_builds(nvcc, stem):
    library(stem, "gpu")


def words(backend, code):
    devices = library("devices", backend)
    return [
        ctypes.string_at(ask(code)).decode() for ask in (devices.error_name, devices.error_text)
    ]


@pytest.mark.parametrize(
    ("code", "name", "text"),
    [
        (0, "cudaSuccess", "no error"),
        (1, "cudaErrorInvalidValue", "invalid argument"),
        (700, "cudaErrorIllegalAddress", "an illegal memory access was encountered"),
        (998, "unrecognized error code", "unrecognized error code"),
    ],
)
def test_words_for_an_error(toolchain, code, name, text):
    assert words(toolchain, code) == [name, text]


def test_every_error_has_cudas_words(nvcc):
    if "release 13.0" not in subprocess.check_output([nvcc, "--version"], text=True):
        pytest.skip("the simulator has the words of CUDA 13.0")
    assert [words("sim", code) for code in range(1000)] == [
        words("gpu", code) for code in range(1000)
    ]


def constant_names():
    """Each enumerator and each macro with a value that the simulator's runtime API has."""
    files = ["driver_types.h", "sim/launch_attributes.h", "sim/errors.inc", "sim/attributes.inc"]
    files += ["device_types.h", "library_types.h", "sim/textures/types.h", "sim/rare_api/types.h"]
    text = "".join((HEADERS / file).read_text() for file in files)
    enumerations = " ".join(re.findall(r"enum \w+ \{(.*?)\}", text, re.S))
    listed = re.findall(r"(?:^CB_\w+\(\d+, |^#define )(cuda\w+)(?:,| [0(])", text, re.M)
    return sorted({*listed, *re.findall(r"\b(?:cuda|CUDA_)\w+", enumerations)})


def test_constants_have_cudas_values(nvcc, tmp_path):
    names, source = constant_names(), tmp_path / "constants.cu"
    assert len(names) > 300
    # nvcc has the two streams for kernels' launches only in device code.
    names = [
        name for name in names if name not in ("cudaStreamTailLaunch", "cudaStreamFireAndForget")
    ]
    values = ", ".join(f"(long long){name}" for name in names)
    source.write_text(
        f"static const long long values[] = {{{values}}};\n"
        'extern "C" long long value(int i) { return values[i]; }\n'
    )
    simulated = cb.compile(source, backend="sim")
    real = cb.compile(source, backend="gpu", arch="compute_80")
    assert [name for i, name in enumerate(names) if simulated.value(i) != real.value(i)] == []
