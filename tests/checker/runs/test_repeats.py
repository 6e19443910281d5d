"""A program's launch that repeats an earlier one is spared, and any difference makes it run."""

from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("repeats.cu")
SCRIPT = "import sys; from ctypes_bridge.tools.cli import main; main(sys.argv[1:])"

EXPECTED = """\
runs: 2 cudaSuccess
new input: 12 cudaSuccess
new output: 11 cudaSuccess
new argument: 21 cudaSuccess
cleared each time: 11 cudaSuccess
every other element: 50 cudaSuccess
update: 6 cudaSuccess
pointer in memory: 3 cudaSuccess
read by the C library: 3 cudaSuccess
clock: 1 cudaSuccess
freed input: 0 cudaErrorIllegalAddress
unwritten input: 0 cudaErrorLaunchFailure
larger grid: 0 cudaErrorIllegalAddress
other stream: 0 cudaErrorLaunchFailure
unordered after it: 0 cudaErrorLaunchFailure
destroyed texture: 0 cudaErrorIllegalAddress
smaller stack: 4 cudaErrorIllegalAddress
new unwatched variable: 111 cudaSuccess
new constant: 113 cudaSuccess
"""


@pytest.mark.extended
def test_only_an_exact_repeat_is_spared(sim, python):
    assert python(SCRIPT, "run", "--option=--expt-relaxed-constexpr", PROGRAM).stdout == EXPECTED
