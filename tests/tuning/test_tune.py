"""cb.tune: what wins, what is rejected and why, and what a later call reuses."""

import collections
import io
import os
import pickle
import re
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT

import ctypes_bridge as cb
from ctypes_bridge.tuning.workers import supervisor

SUMS = Path(__file__).with_name("sums.cu")
BUGS = ["none", "strided", "short", "overrun", "race", "hang", "trap", "misaligned", "idle"]
X = np.arange(3 * 256, dtype=np.float32).reshape(3, 256)
TOTALS = 1 + 2 * X.sum(1)


def tune_sums(bugs, path=SUMS, **changes):
    request = {
        "kernel": "sums",
        "space": {"BUG": bugs},
        "launch": lambda p: ((3, BUGS.index(p["BUG"]) + 1), p.get("WIDTH", 32)),
        "arguments": (X, np.ones(3, np.float32), 256),
        "expected": {"totals": TOTALS},
        "globals": {"weight": 2},
        "quiet": True,
    }
    return cb.tune(path, **request | changes)


def by_bug(found):
    return {each.parameters["BUG"]: each for each in found.variants}


@pytest.fixture(autouse=True)
def runs(monkeypatch, tmp_path):
    """The launch sizes of each variant that is run. No test sees the journals of another."""
    folder = tmp_path / "tuning"
    folder.mkdir()
    monkeypatch.setattr("ctypes_bridge.tuning.journal.private_folder", lambda _: folder)
    seen, run = [], supervisor.Supervisor.run

    def noted(self, build, geometry, *rest):
        seen.append(geometry)
        return run(self, build, geometry, *rest)

    monkeypatch.setattr(supervisor.Supervisor, "run", noted)
    return seen


def test_only_a_right_variant_wins(backend, runs, capsys):
    x, totals = cb.to_device(X), cb.full(3, 1, np.float32)
    bugs = [each for each in BUGS if backend == "sim" or each not in ("race", "hang")]
    timeout = 2 if backend == "sim" else 30
    found = tune_sums(bugs, arguments=(x, totals, 256), timeout=timeout, quiet=False)
    tried = by_bug(found)
    statuses = {"none": "right", "strided": "right", "short": "wrong", "idle": "wrong"}
    assert {bug: each.status for bug, each in tried.items()} == {
        bug: (statuses | {"hang": "timeout"}).get(bug, "fault") for bug in bugs
    }
    assert "wrote element 3 of `totals`, which has 3" in tried["overrun"].reason
    assert "In totals, 3 of 3 values differ" in tried["short"].reason
    assert re.search(r"\noverrun +faulted +sums, block", repr(found))
    if backend == "sim":
        assert found.best == {"BUG": "none"} and "race" in tried["race"].reason
        assert tried["strided"].transactions > 4 * tried["none"].transactions
        assert tried["none"].ms is None and "These are not times" in capsys.readouterr().err
    else:
        best = found.variants[0]
        assert 0 < best.ms < 1 and best.launches > 15
        assert (best.registers, best.occupancy) == (
            found.kernel.resources.registers,
            found.kernel.occupancy(32),
        )
    plot = ElementTree.fromstring(re.search("<svg.*</svg>", found._repr_html_())[0])
    assert len(plot.findall("{*}circle")) == 2

    assert cb.test_close(x, X, tol=0) and cb.test_close(totals, [1, 1, 1], tol=0)
    with pytest.raises(cb.ArgumentError, match="tuned for, and length has 128 in place of 256"):
        found.kernel(x, totals, 128)
    restored = pickle.loads(pickle.dumps(found))
    assert repr(restored) == repr(found)
    restored.kernel(x, totals, 256)
    cb.testing.assert_close(totals, TOTALS)

    runs.clear()
    again = tune_sums(bugs, timeout=timeout)
    assert runs == [(found.grid, found.block, 0)] and again.variants == found.variants


def test_a_mistake_in_expected_is_not_kept(backend):
    with pytest.raises(cb.TuningError, match=r"(?s)2 gave wrong results.*raise tol=") as caught:
        tune_sums(["none", "short"], expected={1: TOTALS * 1.01})
    assert [each.status for each in caught.value.variants] == ["wrong", "wrong"]
    assert tune_sums(["none", "short"], expected={1: TOTALS}).best == {"BUG": "none"}


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_variants_are_checked_even_where_checks_are_off(backend, monkeypatch, compiler):
    monkeypatch.setenv("CTYPES_BRIDGE_CHECKED", "0")
    found = tune_sums(["none", "overrun"], compiler=compiler)
    assert [(each.status, each.reason[:4]) for each in found.variants] == [
        ("right", ""),
        ("fault", "sums"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("tol", [None, 1e-3])
def test_tiny_values_do_not_make_every_variant_right(backend, tol):
    arguments = X * np.float32(1e-12), np.zeros(3, np.float32), 256
    found = tune_sums(
        ["none", "short"], arguments=arguments, expected={1: 2e-12 * X.sum(1)}, tol=tol
    )
    assert [each.status for each in found.variants] == ["right", "wrong"]


@pytest.mark.slow
def test_a_mistake_in_expected_does_not_bar_a_variant_from_a_wider_search(backend):
    tune_sums(["strided"])
    with pytest.raises(cb.TuningError):
        tune_sums(["none"], expected={"totals": TOTALS * 2})
    assert by_bug(tune_sums(["strided", "none"]))["none"].status == "right"


SEARCH = """
struct Peak { float value; int place; };
struct Range { const float* x; int n; };
__global__ void last(Range range, int2 sizes, float* value, int* place, Peak* peak) {
  if (blockIdx.x + threadIdx.x) return;
  const int at = range.n - gridDim.x;  // A grid of 2 is wrong.
  *value = range.x[at], *place = at, *peak = {range.x[at], at};
  extern __shared__ int threads[];
  *threads = blockDim.x;
  if (*threads != 32) *place = -1;
}
"""
PEAK = np.dtype([("value", "f4"), ("place", "i4")])
Range = collections.namedtuple("Range", ["n", "x"])


def last_arguments(x, sizes=(1, 1)):
    return Range(len(x), x), sizes, np.zeros(1, "f4"), np.zeros(1, "i4"), np.zeros(1, PEAK)


def tune_last(arguments, expected, **changes):
    request = {"kernel": "last", "space": {"grid": [1, 2]}, "launch": lambda p: (p["grid"], 32, 4)}
    return cb.tune(source=SEARCH, arguments=arguments, expected=expected, **request | changes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "expected", [{"value": [1], "place": [4999]}, {"peak": np.array([(1, 4999)], PEAK)}]
)
def test_the_tolerance_for_floats_does_not_hide_a_wrong_index(backend, expected):
    found = tune_last(last_arguments(np.ones(5000, np.float32)), expected, tol=1e-3)
    assert [each.status for each in found.variants] == ["right", "wrong"]


@pytest.mark.slow
def test_sizes_in_structs_and_vectors_count_as_scalars(backend, runs):
    x = np.ones(9, np.float32)
    for sizes in ([1, 1], [1, 2]):
        runs.clear()
        found = tune_last(given := last_arguments(x, np.int32(sizes)), {"place": [8]})
        assert (2, 1, 1) in [grid for grid, _, _ in runs]
    for other, problem in [
        (last_arguments(x), r"sizes has \[1, 1\] in place of \[1, 2\]"),
        (last_arguments(x[:5], (1, 2)), r"range has \[\(5,\), 5\] in place of \[\(9,\), 9\]"),
    ]:
        with pytest.raises(cb.ArgumentError, match=problem):
            found.kernel(*other)
    for launch in ({"grid": 1}, {"threads": 32}):  # The block and shared memory are the winner's.
        found.kernel(*(given := last_arguments(x[:5])), **launch)
        assert given[3] == 4


@pytest.mark.slow
def test_a_kept_winner_must_be_right_for_new_values(backend):
    x = X.copy()
    x[:, -32:] = 0  # The short sum leaves out only zeros.
    request = {"arguments": (x, np.ones(3, np.float32), 256)}
    found = tune_sums(["short"], **request, expected={"totals": 1 + 2 * x.sum(1)})
    assert found.best == {"BUG": "short"}
    assert by_bug(tune_sums(["short", "strided"]))["short"].status == "wrong"


@pytest.mark.slow
def test_doing_nothing_does_not_pass_where_the_output_is_right_already(backend):
    with pytest.raises(cb.TuningError, match="had the expected values before any launch"):
        tune_sums(["idle"], arguments=(X, TOTALS, 256))


@pytest.mark.slow
def test_an_interrupted_search_resumes(backend, runs, monkeypatch):
    bugs, run = ["none", "strided", "short", "idle"], supervisor.Supervisor.run
    workers = set()

    def interrupted(self, *arguments):
        workers.add(self._worker._process)
        if len(runs) == 3:
            raise KeyboardInterrupt
        return run(self, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(supervisor.Supervisor, "run", interrupted)
        tune_sums(bugs)
    assert all(each.poll() is not None for each in workers)
    first = set(runs)
    runs.clear()
    assert len(tune_sums(bugs).variants) == 4
    failures = {((3, BUGS.index(each) + 1, 1), (32, 1, 1), 0) for each in ("short", "idle")}
    assert len(first | set(runs)) == 4 and not first & set(runs) & failures


@pytest.mark.slow
def test_all_that_decides_a_result_is_in_its_key(sim, runs, tmp_path):
    (header := tmp_path / "a header.h").write_text("// one\n")
    path = tmp_path / "my sums.cu"
    text = '#define HEADER "a header.h"\n#include HEADER\n' + SUMS.read_text()
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())

    def tries_the_loser(**changes):
        runs.clear()
        tune_sums(["none", "idle"], path, **changes)
        return any(grid[1] > 1 for grid, _, _ in runs)

    assert tries_the_loser() and not tries_the_loser()
    assert tries_the_loser(tol=1e-3)
    assert tries_the_loser(arguments=(X.ravel(), np.ones(3, np.float32), 256))
    assert tries_the_loser(launch=lambda p: ((3, BUGS.index(p["BUG"]) + 1), 32, 16))
    assert tries_the_loser(options="-DUNUSED")
    assert not tries_the_loser()
    header.write_text("// two\n")
    assert tries_the_loser()


@pytest.mark.slow
def test_an_edit_during_a_search_gives_no_untested_winner(sim, tmp_path, monkeypatch):
    (path := tmp_path / "sums.cu").write_text(SUMS.read_text())
    close = supervisor.Supervisor.close

    def edit(self):
        close(self)
        path.write_text(SUMS.read_text().replace("weight * sum", "sum"))

    monkeypatch.setattr(supervisor.Supervisor, "close", edit)
    with pytest.raises(cb.BuildError, match="sums.cu changed during the search"):
        tune_sums(["none"], path)


@pytest.mark.slow
def test_nothing_is_kept_of_an_edit_that_is_undone(sim, tmp_path, monkeypatch):
    (path := tmp_path / "sums.cu").write_text(SUMS.read_text())
    request = {"space": {"BUG": ["none"], "WIDTH": [32, 64]}}
    tune_sums(None, path, **request, where=lambda p: p["WIDTH"] == 32)
    run = supervisor.Supervisor.run

    def edit(*arguments):
        path.write_text(SUMS.read_text() + "half a line")
        return run(*arguments)

    with monkeypatch.context() as patch, pytest.raises(cb.BuildError, match="changed during"):
        patch.setattr(supervisor.Supervisor, "run", edit)
        tune_sums(None, path, **request)
    path.write_text(SUMS.read_text())
    assert [each.status for each in tune_sums(None, path, **request).variants] == ["right"] * 2


@pytest.mark.slow
def test_a_header_that_a_parameter_names_can_be_mended(sim, tmp_path):
    (path := tmp_path / "sums.cu").write_text("#include PART\n" + SUMS.read_text())
    (tmp_path / "a.h").touch()
    for text, status in [("#error unfinished", "unbuilt"), ("", "right")]:
        (tmp_path / "b.h").write_text(text)
        found = tune_sums(None, path, space={"BUG": ["none"], "PART": ['"a.h"', '"b.h"']})
        assert [each.status for each in found.variants] == ["right", status]


@pytest.mark.slow
def test_macros_and_failures_to_build_or_launch(backend):
    found = tune_sums(
        None,
        space={"BUG": ["none"], "WIDTH": np.array([32, 64, 96, 128, 2048])},
        where=lambda p: p["WIDTH"] != 96,
    )
    tried = {each.parameters["WIDTH"]: each for each in found.variants}
    statuses = {32: "right", 64: "right", 128: "unbuilt", 2048: "refused"}
    assert {width: each.status for width, each in tried.items()} == statuses
    assert "too wide" in tried[128].reason and "past the limit" in tried[2048].reason


TEMPLATE = """
struct Arrays { const float* x; float* y; };
template <class T, int Each, bool Twice = false>
__global__ void scale(const T* x, T* y, int n) {
  for (int k = 0; k < Each; ++k)
    if (int i = (blockIdx.x * blockDim.x + threadIdx.x) * Each + k; i < n)
      y[i] = x[i] * T(2 + Twice);
}
__global__ void shift(Arrays arrays, float2 by) {
  auto& [x, y] = arrays;
  if (threadIdx.x < 4 && gridDim.x == 2) ((float4*)y)[0] = {};
  else y[threadIdx.x] = x[threadIdx.x] + by.y;
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["scale", "scale<double, Each, Twice>"])
def test_template_arguments(backend, kernel):
    x = np.arange(1000.0)
    found = cb.tune(
        source=TEMPLATE,
        kernel=kernel,
        space={"Each": [1, 4], "Twice": [False, True], "block": [64]},
        where=lambda p: p["Each"] == 1 or not p["Twice"],
        launch=lambda p: (cb.dim(1000, p["block"] * p["Each"]), p["block"]),
        arguments=(x, x, 1000),  # In place.
        expected={"x": 2 * x},
    )
    assert [each.status for each in found.variants] == ["right", "right", "wrong"]
    assert found.kernel.__name__ == f"scale<double, {found.best['Each']}, false>"


@pytest.mark.slow
def test_a_const_input_is_not_overwritten_with_an_output_that_is_right_already(backend):
    x = np.arange(64.0)
    found = cb.tune(
        source=TEMPLATE,
        kernel="scale<double, 1, false>",
        space={"block": [32, 64]},
        launch=lambda p: (1, p["block"]),
        arguments=(x, 2 * x, 64),
        expected={"x": x, "y": 2 * x},
    )
    assert [each.status for each in found.variants] == ["right", "wrong"]


@pytest.mark.slow
def test_copies_have_the_alignment_of_a_slice_in_a_struct(backend):
    y = cb.zeros(33, np.float32)[1:]
    found = cb.tune(
        source=TEMPLATE,
        kernel="shift",
        space={"blocks": [1, 2]},
        launch=lambda p: (p["blocks"], 32),
        arguments=({"x": cb.zeros(32, np.float32), "y": y}, np.float32([0, 5])),
        expected={"arrays.y": [5] * 32},
    )
    assert found.best == {"blocks": 1} and "misaligned" in found.variants[1].reason


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "complex64", "int64", "bool"])
def test_one_wrong_element_of_any_dtype_is_found(backend, dtype):
    import ml_dtypes

    source = """__global__ void copy(const void* x, void* y, int n, int size) {
      for (int i = threadIdx.x; i < n - size * (blockDim.x == 64); i += blockDim.x)
        ((char*)y)[i] = ((const char*)x)[i];
    }"""
    x = np.ones(777, getattr(ml_dtypes, dtype, dtype))
    if x.dtype.kind not in "bi":
        x[:2] = np.nan, np.inf
    found = cb.tune(
        source=source,
        kernel="copy",
        space={"block": [32, 64]},
        launch=lambda p: (1, p["block"]),
        arguments=(x, np.zeros_like(x), x.nbytes, x.itemsize),
        expected={"y": x},
    )
    assert found.best == {"block": 32} and "1 of 777 values differ" in found.variants[1].reason


@pytest.mark.slow
def test_a_large_array_is_compared_on_the_gpu(gpu):
    source = """__global__ void fill(double* y) {
      y[blockIdx.x * 1024 + threadIdx.x] = 1 + (blockIdx.x > 1999 && threadIdx.x > 6) * ERROR;
    }"""
    found = cb.tune(
        source=source,
        kernel="fill",
        space={"ERROR": [1.9e-4, 2.1e-4]},
        launch=lambda p: (2048, 1024),
        arguments=(np.zeros((2048, 1024)),),
        expected={"y": np.ones((2048, 1024), int)},
    )
    assert found.best == {"ERROR": 1.9e-4}
    assert "is at (2000, 7): got 1.00021, expected 1.0" in found.variants[1].reason


@pytest.mark.slow
def test_a_budget_bounds_a_search_of_billions(backend, runs, monkeypatch):
    tune_sums(["none"])  # The build.
    space = {"BUG": ["none", "strided"], **{name: range(1000) for name in ("a", "b", "c")}}

    def launch(p):
        return (3, BUGS.index(p["BUG"]) + 1), 32, p["a"] + p["b"] + p["c"]

    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    clock = SimpleNamespace(monotonic=lambda: 100.0 * len(runs))  # Each run takes 100 seconds.
    for module in ("api", "search", "progress"):
        monkeypatch.setattr(f"ctypes_bridge.tuning.{module}.time", clock)
    found = tune_sums(None, space=space, launch=launch, budget=950, quiet=False)
    assert 5 < len(found.variants) <= 10 and not found.is_complete
    assert re.search(
        r"\rTuning sums: \d+ tried, best .*within the budget", terminal.getvalue(), re.S
    )
    runs.clear()
    assert len(tune_sums(None, space=space, launch=launch, budget=950).variants) == len(
        found.variants
    )
    assert len(runs) == 1


@pytest.mark.slow
def test_a_process_that_has_loaded_many_libraries_is_replaced(backend, monkeypatch):
    monkeypatch.setattr(supervisor, "MOST_LIBRARIES", 1)
    run, processes = supervisor.Supervisor.run, {}

    def noted(self, build, *rest):
        processes.setdefault(self._worker._process.pid, set()).add(build)
        return run(self, build, *rest)

    monkeypatch.setattr(supervisor.Supervisor, "run", noted)
    found = tune_sums(None, space={"BUG": ["none"], "WIDTH": [32, 64]})
    assert [each.status for each in found.variants] == ["right", "right"]
    assert len(processes) > 1 and all(len(builds) == 1 for builds in processes.values())


@pytest.mark.slow
def test_nvcc_builds_what_nvrtc_cannot(gpu, tmp_path):
    (path := tmp_path / "host.cu").write_text("#include <vector>\n" + SUMS.read_text())
    assert tune_sums(["none"], path).library.path.suffix != ".cubin"
    assert tune_sums(["none"]).library.path.suffix == ".cubin"


@pytest.mark.slow
def test_the_example(backend, python):
    script = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    assert "is best" in python(script, ROOT / "examples" / "tuning.py").stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space": {}}, "space= needs values for each parameter"),
        ({"space": {"BUG": "none"}}, r"BUG needs a list of values. For just one, write \['none'\]"),
        ({"space": {"BUG": []}}, "BUG has no values"),
        ({"space": {"BUG": ["none"], "WIDHT": [1]}}, "WIDHT would change nothing.*mean WIDTH"),
        ({"space": {"BUG": ["none"], "WIDTH": [1]}, "defines": ["WIDTH=2"]}, "in both space= and"),
        ({"space": {"N": [1]}, "source": "#define N 4"}, "between #ifndef N and #endif"),
        ({"launch": (1, 32)}, "launch= takes a function"),
        ({"launch": lambda p: len(p["BUG"])}, r"must return \(grid, block\)"),
        ({"where": lambda p: False}, "where= allows none"),
        ({"arguments": X}, "arguments= takes a tuple"),
        ({"arguments": (X, print.__call__, os)}, "cannot copy a"),
        ({"expected": {}}, "so a wrong variant could win"),
        ({"budget": 0}, "budget= takes a positive number"),
        ({"tol": -1}, "tol= takes a number"),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in [
                ({"kernel": "summs"}, "Did you mean sums"),
                ({"expected": {"total": TOTALS}}, "none of the arrays.*Did you mean totals"),
                (
                    {"expected": {"totals": X}},
                    r"shape \(3, 256\) for totals, whose shape is \(3,\)",
                ),
                ({"expected": {"totals": TOTALS * 1j}}, "which its float32 cannot hold"),
                ({"globals": {"wieght": 2}}, "Did you mean weight"),
            ]
        ),
    ],
)
def test_a_bad_request(sim, changes, message):
    with pytest.raises(cb.ArgumentError, match=message):
        tune_sums(["none"], **changes)
