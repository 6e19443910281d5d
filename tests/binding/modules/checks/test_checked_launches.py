"""Which launches a GPU checks, against which memory, and where their faults are raised."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from binding.modules.checks.launching import fault_of, wait_as_another_library_would, zeros

import ctypes_bridge as cb
from ctypes_bridge import lang as cuda
from ctypes_bridge.binding.modules.checks import kernel
from ctypes_bridge.binding.modules.checks.policy import FULLY_CHECKED

MISTAKES = Path(__file__).with_name("mistakes.cu")
sizes = itertools.count(300)  # A size that no test has used is new to the policy.


def test_a_launch_is_checked_until_it_has_run_clean(lib, answers):
    n = next(sizes)
    for x, count in [(zeros(n), n), (zeros(n), n), (zeros(n), n), (zeros(n), 5), (zeros(2 * n), 5)]:
        lib.fill[2, 256](x, count)
        cb.synchronize()
    assert answers == [True, False, True, True]
    answers.clear()
    for _ in range(3):
        lib.fill[2, 256](x, 5)
    assert answers == [False]


@pytest.mark.parametrize("checked", [None, True])
def test_slices_that_start_at_one_address_keep_their_own_verdicts(build, answers, checked):
    lib, n = build(checked=checked) if checked else build(), next(sizes)
    whole, fill = zeros(n + 50), lib.fill[3, 256]
    for length in [n, n + 50] * 4:
        fill(whole[:length], n)
        cb.synchronize()
    assert answers == [True, True] + [False, False] * (not checked)
    assert f"element {n - 1} of `out`, which has {n - 1}" in fault_of(fill, whole[: n - 1], n)


def test_a_mistake_never_runs_unchecked_before_it_is_raised(lib):
    whole = zeros(2000)
    with pytest.raises(cb.KernelFault):
        for _ in range(1000):
            lib.fill[8, 256](whole[:1000], 2000)
        cb.synchronize()
    cb.synchronize()
    assert not whole[1000:].get().any()


def test_an_index_from_memory_is_checked_at_each_launch(lib, answers):
    table, places, out = zeros(10), cb.zeros(4, np.int32), zeros(4)
    for _ in range(5):
        lib.gather[1, 4](table, places, out)
        cb.synchronize()
    assert answers == [True]
    places.set([0, 1, -5, 3])
    assert "read element -5 of `table`" in fault_of(lib.gather[1, 4], table, places, out)


def test_numbers_that_reach_no_address_are_not_new(lib, answers):
    x, lib.globals["total"] = zeros(next(sizes)), 0
    for step in range(50):
        lib.count[1, 1](x, step, 0.5 * step)
        cb.synchronize()
    assert answers == [True, False]
    assert lib.globals["total"].item() == 50  # Both forms have the one variable.


def test_a_step_counter_is_checked_at_growing_intervals(lib, answers):
    x = zeros(30000)
    for step in range(20000):
        lib.at_step[1, 1](x, step)
    assert FULLY_CHECKED < sum(answers) <= len(answers) < 200
    with pytest.raises(cb.KernelFault, match="of `out`, which has 20000"):
        for step in range(22000):
            lib.at_step[1, 1](x[:20000], step)
        cb.synchronize()


def test_checked_true_checks_each_launch(build):
    lib, whole = build(checked=True), zeros(3000)
    for step in range(1000):
        lib.at_step[1, 1](whole[:1000], step)
    assert "wrote element 1000" in fault_of(lib.at_step[1, 1], whole[:1000], 1000)


def test_checked_false_checks_none(build):
    lib, whole = build(checked=False), zeros(20)
    lib.fill[1, 32](whole[:10], 20)
    assert (whole.get() == 7).all()


def test_graphs_and_benchmarks_run_the_plain_kernel(build):
    lib, whole = build(checked=True), zeros(20)
    with cb.capture() as graph:
        lib.fill[1, 32](whole[:10], 15)
    graph.replay()
    assert whole.get().sum() == 7 * 15
    cb.benchmark(lambda: lib.fill[1, 32](whole[:10], 20), warmup=0)
    assert whole.get().sum() == 7 * 20
    with pytest.raises(cb.KernelFault):
        cb.benchmark(lambda: lib.fill[1, 32](whole[:10], 20))
    assert "element 10" in fault_of(lib.fill[1, 32], whole[:10], 20)


@pytest.mark.parametrize(
    "wait",
    [
        lambda lib, x, stream: x.get(),
        lambda lib, x, stream: x[0].item(),
        lambda lib, x, stream: stream.synchronize(),
        lambda lib, x, stream: cb.Event().record(stream).synchronize(),
        lambda lib, x, stream: (wait_as_another_library_would(), stream.is_done()),
        lambda lib, x, stream: (wait_as_another_library_would(), lib.fill[1, 1](x, 1)),
        lambda lib, x, stream: (wait_as_another_library_would(), cb.ops.add(x, x, out=x)),
    ],
)
def test_a_fault_is_raised_once_by_whatever_comes_next(lib, wait):
    x, stream = zeros(10), cb.Stream()
    for _ in range(3):
        wait(lib, x, stream)
    lib.fill[1, 32, stream](x, 11)
    with pytest.raises(cb.KernelFault, match="wrote element 10 of `out`"):
        wait(lib, x, stream)
    wait(lib, x, stream)


def test_a_fault_that_nothing_raised_fails_the_program(gpu, python):
    script = f"cb.compile({str(MISTAKES)!r}).fill[1, 32](cb.zeros(10, np.float32), 11)"
    assert "KernelFault: fill, block (0, 0, 0), thread (10," in python(script, status=1).stderr
    waiting = python(script + "; print('went on')", status=1, CTYPES_BRIDGE_SYNC="1")
    assert "went on" not in waiting.stdout and "element 10 of `out`" in waiting.stderr


def test_a_pointer_in_a_struct(lib):
    image = {"width": 11, "planes": [zeros(20), zeros(10)]}
    assert "element 10 of `image.planes[1]`, which has 10." in fault_of(lib.paint[1, 32], image)


def test_an_end_pointer_may_be_read_backwards(lib):
    x, out = cb.to_device(np.arange(1024, dtype=np.float32)), zeros(1)
    for begin, end, last in [(x, x[1024:], 1023), (x[:512], x[512:], 511), (x, x.ptr + 40, 9)]:
        lib.last_of[1, 1](begin, end, out)
        assert out.item() == last


def test_a_failed_assert_keeps_the_context(lib):
    x = zeros(1)
    assert "thread (0, 0, 0) failed assert(n > 0)" in fault_of(lib.positive[1, 1], x, 0)
    lib.positive[1, 1](x, 3)
    assert x.item() == 3


def test_a_launch_past_the_limits_fails_as_ever(lib):
    with pytest.raises(cb.ArgumentError, match="shared is"):
        lib.stretch_dynamic[1, 32, None, 1 << 20](zeros(32))


def test_much_shared_memory_and_a_cooperative_launch(lib):
    assert "element 10 of" in fault_of(lib.stretch_dynamic[1, 11, None, 60000], zeros(10))
    assert "element 10 of" in fault_of(
        lambda: lib.fill(zeros(10), 12, grid=2, block=8, cooperative=True)
    )


def test_a_twin_that_cannot_launch_gives_way(lib, answers):
    x, most = zeros(32), cb.devices()[0].max_shared_memory_per_block
    for _ in range(3):
        lib.look_up_in_shared[1, 32, None, most](x.view(np.int32), out := zeros(32))
        assert (out.get() == 7).all()
    assert answers[0] is False


def test_blocks_that_may_wait_for_each_other_all_run_at_once(lib, monkeypatch):
    is_busy, whole = cb.zeros(1, np.int32), zeros(5)
    assert "element 2 of `out`" in fault_of(lib.when_free[3, 1], is_busy, whole[:2])
    capacities = iter([3, 4])  # Those of a twin with more registers, and of its kernel.
    monkeypatch.setattr(kernel, "_blocks_at_once", lambda *_: next(capacities))
    lib.when_free[4, 1](is_busy, whole[:2])
    assert whole.get().tolist() == [7, 7, 7, 7, 0]


def test_a_lost_context_still_has_its_report(gpu, python):
    script = f"""
        lib = cb.compile({str(MISTAKES)!r})
        try:
            lib.overrun_then_crash[1, 64](cb.zeros(63, np.float32), 64)
            cb.synchronize()
        except cb.KernelFault as fault:
            print(fault)
    """
    done = python(script)
    assert "wrote element 63 of `out`" in done.stdout and "context is lost" in done.stdout


def test_threads_that_are_right_get_no_report(lib):
    def work(seed):
        stream = cb.Stream()
        for n in np.random.default_rng(seed).integers(1, 200, 100).tolist():
            x = zeros(n)
            lib.fill[1, 256, stream](x, n)
            assert (x.get(stream=stream) == 7).all()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
        assert "element 3 of" in threads.submit(fault_of, lib.fill[1, 4], zeros(3), 4).result()


def test_a_pickled_library_is_checked(lib):
    assert "element 3 of" in fault_of(pickle.loads(pickle.dumps(lib)).fill[1, 4], zeros(3), 4)


def test_tensors(lib):
    torch = pytest.importorskip("torch")
    x, neighbour = torch.zeros(128, device="cuda"), torch.zeros(128, device="cuda")
    for stream in (torch.cuda.current_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            for _ in range(2):
                assert "element 128 of `out`, which has 128" in fault_of(lib.fill[1, 256], x, 256)
            assert "element 9 of `out`, which has 9" in fault_of(lib.fill[1, 256], x[1:10], 10)
    image = {"width": 129, "planes": [x, x]}
    assert "which has 128" in fault_of(lib.paint[1, 256], image)
    assert not neighbour.any()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        lib.fill[1, 256](neighbour[:5], 6)
    graph.replay()
    assert neighbour.sum() == 42


def test_cupy_arrays(lib):
    x = pytest.importorskip("cupy").zeros(100, np.float32)
    for _ in range(2):
        assert "element 50 of `out`, which has 50" in fault_of(lib.fill[1, 256], x[50:], 51)


@pytest.mark.parametrize("compiler", ["nvcc", "nvrtc"])
def test_pycuda_in_one_context_after_another(pycuda, python, compiler):
    script = f"""
        import pycuda.driver as driver, pycuda.gpuarray as gpuarray
        driver.init()
        for _ in range(3):
            context = driver.Device(0).make_context()
            lib = cb.compile({str(MISTAKES)!r}, compiler={compiler!r})
            array, memory = gpuarray.empty(100, np.float32), driver.mem_alloc(400)
            for x in (array[:60], memory, int(memory) + 200):
                lib.fill[1, 128](x, 50)
                try:
                    lib.fill[1, 128](x, 101)
                    cb.synchronize()
                except cb.KernelFault as fault:
                    print(str(fault).split("which has ")[1].split(".")[0])
            del array, memory, x
            context.pop()
            context.detach()
    """
    assert python(script).stdout.split() == ["60", "100", "50"] * 3


@cuda.jit
def python_fill(out, n):
    i = cuda.grid(1)
    if n < 0:
        raise ValueError("negative")
    if i < n:
        out[i] = 7


def test_python_kernels(gpu):
    report = fault_of(python_fill[1, 32], zeros(10), 11)
    assert report.startswith("python_fill, block (0, 0, 0), thread (10, 0, 0) wrote element 10 of")
    assert report.endswith(": out[i] = 7")
    assert "thread (0, 0, 0) raised ValueError" in fault_of(python_fill[1, 32], zeros(10), -1)


def test_a_check_spoils_no_capture_on_another_thread(lib):
    torch = pytest.importorskip("torch")
    x, y, side = (*(torch.zeros(n, device="cuda") for n in (1, 900)), torch.cuda.Stream())
    lib.fill[1, 1](y, 1)
    lib.at_step[1, 1](y, 1)

    def work():
        with torch.cuda.stream(side):
            for n in range(800, 900):
                lib.fill[4, 256](y[:n], n)

    with ThreadPoolExecutor(1) as thread, torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        x += 1
        thread.submit(work).result()
    graph.replay()
    assert x.item() == 1 and y[:899].min() == 7


def test_a_report_arrives_after_a_fork(gpu, python):
    script = f"""
        import os
        lib, x = cb.compile({str(MISTAKES)!r}), cb.zeros(10, np.float32)
        lib.fill[1, 32](x, 10)
        if os.fork() == 0:
            raise SystemExit
        assert os.wait()[1] == 0
        cb.benchmark(lambda: lib.fill[1, 32](x, 10))
        lib.fill[1, 32](x, 11)
        x.get()
    """
    assert "wrote element 10 of `out`" in python(script, status=1).stderr


@pytest.mark.parametrize("compiler, checked", [("nvcc", True), ("nvrtc", None)])
def test_a_prebuilt_file_has_its_twins(gpu, tmp_path, compiler, checked):
    lib = cb.load(cb.build(MISTAKES, output=tmp_path, compiler=compiler, checked=checked))
    assert "element 3 of `out`" in fault_of(lib.fill[1, 4], zeros(3), 4)
