"""Builds the files in cuda/, and runs the scenarios that they define with expect.cuh."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import ctypes_bridge as cb

SOURCES = {path.stem: path for path in (Path(__file__).parent / "cuda").rglob("*.cu")}
OPTIONS = {
    "nested_launches": ["-rdc=true"],
    "declarations": ["-rdc=true"],
    "launches": ["--extended-lambda"],
    "lambdas": ["--extended-lambda"],
    "thrust": ["--extended-lambda"],
    "modules": ["-lnvrtc", "-lcuda"],
    "driver_textures": ["-lcuda"],
    "fft_callbacks": ["-rdc=true", "-lcufft_static", "-lculibos"],
    "virtual_memory": ["-lcuda"],
}
# These link one of NVIDIA's libraries, which a machine with only nvcc lacks.
LINKING = [stem for stem, options in OPTIONS.items() if any(each[:2] == "-l" for each in options)]
OUTCOME = np.dtype(
    [(name, "u4") for name in ("runs", "failures", "block", "thread")]
    + [("observed", "f8"), ("expected", "f8")]
)
MOST_LINES = 400
COMPARISON = re.compile(r"\b(CHECK|EXPECT\w*)\(")


def library(stem, backend, checked=False):
    built = _build(stem, backend, checked)
    if isinstance(built, cb.BuildError):
        pytest.fail(str(built), pytrace=False)
    return built


@functools.cache
def _build(stem, backend, checked):
    """A failure is kept too, so that each test of a broken file does not build it again."""
    arch = {"arch": "sm_90"} if backend == "gpu" and not cb.has_gpu() else {}
    try:
        return cb.compile(
            SOURCES[stem],
            backend=backend,
            options=OPTIONS.get(stem),
            checked=checked,
            **arch,
        )
    except cb.BuildError as error:
        return error


def scenarios_in(*stems):
    """Parametrizes a test with the `stem` and `name` of each scenario."""
    found = [(stem, name) for stem in stems for name in _comparison_counts(stem)]
    return pytest.mark.parametrize(("stem", "name"), found)


def run_scenario(stem, name, backend, checked=False):
    outcomes = np.zeros(MOST_LINES, OUTCOME)
    last_error = getattr(library(stem, backend, checked), name)(outcomes.ctypes.data)
    lines = ["", *SOURCES[stem].read_text().splitlines()]
    problems = [
        f"{stem}.cu:{number}: {lines[number].strip()}\n"
        f"    observed {observed:.17g}, expected {expected:.17g}, in {failures} of {runs} runs, "
        f"first in block {block}, thread {thread}"
        for number, (runs, failures, block, thread, observed, expected) in enumerate(outcomes)
        if failures
    ]
    if last_error:
        problems.append(f"it left the error {last_error}")
    reached, written = np.flatnonzero(outcomes["runs"]), _comparison_counts(stem)[name]
    if len(reached) != written or not written:
        problems.append(f"of its {written} comparisons, it reached those on lines {reached}")
    if problems:
        pytest.fail("\n".join([f"{name} on {backend}:", *problems]), pytrace=False)


@functools.cache
def _comparison_counts(stem):
    """How many comparisons each scenario has, with the code that stands before it."""
    text = SOURCES[stem].read_text()
    sections = re.finditer(r".*?^SCENARIO\((\w+)\) \{(?:[^\n]*\}$|.*?^\}$)", text, re.M | re.S)
    return {section[1]: len(COMPARISON.findall(section[0])) for section in sections}
