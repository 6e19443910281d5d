"""A checked launch may run several times, and on several cores, and ends as one run would."""

import ctypes
import os
import platform
import re
from pathlib import Path

import numpy as np
import pytest

import ctypes_bridge as cb

SOURCE = Path(__file__).with_name("runs.cu")
BLOCKS, THREADS = 300, 64
N = BLOCKS * THREADS

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def lib(sim):
    return cb.compile(SOURCE, checked=True)


def counting(count=N):
    return cb.to_device(np.arange(count, dtype=np.int32))


@pytest.mark.parametrize("name", ["increment", "increment_and_allocate", "increment_and_print"])
def test_each_thread_takes_effect_once(lib, name, capfd):
    x = counting()
    lib[name][BLOCKS, THREADS](x)
    assert x.get().tolist() == list(range(1, N + 1))
    assert capfd.readouterr().out == "last\n" * name.endswith("print")


def test_an_input_that_is_written_late(lib):
    x, seen = counting(), counting()
    lib.increment_last[BLOCKS, THREADS](x, seen)
    assert seen.get().tolist() == list(range(0, 2 * N, 2))
    assert np.flatnonzero(x.get() - np.arange(N)).tolist() == list(range(N - THREADS, N))


def test_atomic_updates_from_all_blocks(lib):
    bins = cb.zeros(4, np.int32)
    lib.count[BLOCKS, THREADS](counting(), bins)
    assert bins.get().tolist() == [N // 4] * 4


def test_the_results_of_atomics_are_the_same_in_each_run(lib):
    tickets = cb.empty(N, np.int32)
    lib.take_tickets[BLOCKS, THREADS](cb.zeros(1, np.int32), tickets)
    assert tickets.get().tolist() == list(range(N))


def test_static_variables_take_each_update_once(lib):
    x, totals = counting(), cb.empty(2, np.int32)
    lib.count_in_statics[BLOCKS, THREADS](x)
    lib.take_statics[1, 1](totals)
    assert totals.get().tolist() == [N, N]
    assert x.get().tolist() == list(range(1, N + 1))


def test_an_atomic_as_the_condition_of_a_loop(lib):
    turns = cb.zeros(5, np.int32)
    lib.count_down[5, 1](counting(5), turns)
    assert turns.get().tolist() == list(range(5))


def test_a_copy_of_no_bytes_reads_nothing(lib):
    source, target = cb.empty(1 << 22, np.int8), cb.zeros(2, np.int8)
    lib.write_bytes[1, 1](source)
    lib.copy_rows[1, 2](target, source, np.array([1, 0], np.int32))
    assert target.get().tolist() == [1, 0]


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs /proc")
def test_failed_assertions_leak_no_memory(lib):
    def bytes_after_failures():
        for _ in range(20):
            with pytest.raises(cb.KernelFault, match="failed assert"):
                lib.last_fails[2, 1024]()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    before = bytes_after_failures()
    assert bytes_after_failures() - before < 15 << 20


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_core_that_is_stopped_for_another_leaks_no_memory(lib):
    class Heap(ctypes.Structure):
        _fields_ = [
            ("before", ctypes.c_int * 7),
            ("used", ctypes.c_int),
            ("after", ctypes.c_int * 2),
        ]

    describe_heap = ctypes.CFUNCTYPE(Heap)(("mallinfo", ctypes.CDLL(None)))
    x = cb.zeros(2, np.int32)

    def bytes_after_launches():
        for _ in range(8):
            lib.increment_after_long_sums[2, 64](x, 20_000)
        return describe_heap().used

    before = bytes_after_launches()
    assert bytes_after_launches() - before < 100_000
    assert x.get().tolist() == [16 * 20_000, 16 * 40_000]


@pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2, reason="needs 2 cores"
)
def test_threads_that_return_before_a_barrier_leave_a_launch_all_cores(lib):
    def cores_used():
        places = cb.empty(10 * BLOCKS, np.uint64)
        lib.locate_tile[places.size, THREADS](places)
        return len(set(places.get()))

    assert any(cores_used() > 1 for _ in range(50))


def test_blocks_may_write_neighbouring_bytes(lib):
    x = cb.empty(5004, np.int8)
    lib.write_bytes[5003, 1](x)
    assert x[:5003].get().sum() == 5003
    with pytest.warns(RuntimeWarning, match="5003"):
        x.get()


@pytest.mark.parametrize("name", ["reverse_outside", "reverse_by_lambdas"])
def test_shared_memory_that_no_local_reference_can_stand_for(lib, name):
    x = counting()
    lib[name](x, grid=BLOCKS, block=THREADS, shared=4 * THREADS)
    assert x.get().tolist() == np.arange(N).reshape(-1, THREADS)[:, ::-1].ravel().tolist()


BUGS = {
    "last_writes_twice": (1, r"\(299, 0, 0\), .* wrote element 19136 of `x`, and that is a race"),
    "first_and_last_write": (1, r"\(299, 0, 0\), .* wrote element 0 of `x`, and that is a race"),
    "last_writes_what_first_read": (
        2,
        r"a race.*\n.*\nThe thread \(0, 0, 0\) of block \(0, .* read",
    ),
    "last_updates_what_first_did": (
        1,
        r"\(299, 0, 0\), .* read element 0 of `x`, and that is a race",
    ),
    "last_updates_a_neighbour": (1, r"\(299, 0, 0\), .* element 19136 of `x`, and that is a race"),
    "last_clears_a_neighbour": (1, r"\(299, 0, 0\), .* wrote element 19136 of `x`, and that is a"),
    "last_peeks_before_a_shuffle": (
        1,
        r"\(299, 0, 0\), .* element 19136 of `x`, and that is a race",
    ),
    "last_reads_the_count": (2, r"read element 0 of `total`.*\n.*\n.* atomically changed"),
    "last_overwrites_its_tile": (1, r"\(299, 0, 0\), .* wrote element 63 of `tile`, and that is a"),
    "some_skip_a_barrier": (2, r"block \(0, 0, 0\), .* reached a barrier in a divergent branch"),
    "many_overrun": (1, r"block \(100, 0, 0\), thread \(0, 0, 0\) wrote element 26400 of `x`"),
}


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_gets_the_same_report_each_time(lib, name):
    array_count, expected = BUGS[name]
    reports = set()
    for _ in range(5):
        with pytest.raises(cb.KernelFault) as fault:
            lib[name][BLOCKS, THREADS](*(counting() for _ in range(array_count)))
        reports.add(str(fault.value))
    assert len(reports) == 1
    assert re.search(expected, *reports), reports


def test_an_unwritten_value_that_reaches_nothing_is_no_fault(lib):
    x = cb.full((BLOCKS, 32), 1, np.int32)
    lib.scan[BLOCKS, 32](x, 3, 3)
    assert x.get().tolist() == [[1, 2, 3] + [1] * 29] * BLOCKS
    with pytest.raises(cb.KernelFault, match="read element 3 of `part`, which nothing had written"):
        lib.scan[BLOCKS, 32](x, 3, 4)


def test_a_lambda_may_drop_an_unwritten_value(lib):
    x = cb.empty(64, np.int32)
    lib.drop_unwritten_in_lambda[2, 32](x)
    assert x.get().tolist() == [7] * 64


USES = ["a product with 0", "a maximum", "a minimum", "a branch", "an address", "printf"]


@pytest.mark.parametrize("use", [*USES, pytest.param("an endless loop", marks=pytest.mark.slow)])
def test_the_unwritten_read_that_matters_is_named(lib, use):
    how = [*USES, "an endless loop"].index(use)
    arrays = cb.empty(1, np.float32), cb.empty(1, np.float32), cb.zeros(1, np.float32)
    with pytest.raises(cb.KernelFault) as fault:
        lib.use_unwritten[1, 1](*arrays, how)
    assert re.fullmatch(
        r".* read element 0 of `used`, which nothing had written.\n.*const float value = \*used;",
        str(fault.value),
    )


def test_padding_that_is_updated_in_place_stays_unwritten(lib):
    out = cb.to_device(np.ones(1, np.float32))
    with pytest.warns(RuntimeWarning, match="halve.* updated element 60 of `x`, which nothing had"):
        lib.halve_own_buffer(60, 59, out)
    assert out.get().tolist() == [0]
    with pytest.raises(cb.KernelFault, match=r"fetch.* read element 60 of `x`, which nothing had"):
        lib.halve_own_buffer(60, 60, out)


def test_a_forgotten_sizeof_and_the_end_of_an_output_are_no_padding(lib):
    with pytest.raises(cb.KernelFault, match=r"halve.* read element 16 of `x`, which nothing had"):
        lib.halve_own_buffer(16, 0, cb.empty(1, np.float32))
    x = cb.empty(64, np.float32)
    x[:60] = np.ones(60, np.float32)
    with pytest.raises(cb.KernelFault, match=r"halve.* read element 60 of `x`, which nothing had"):
        lib.halve[1, 64](x)


def test_what_an_atomic_operation_updates_is_no_padding(lib):
    with pytest.raises(cb.KernelFault, match=r"count_in.* read element 63 of `bins`, which noth"):
        lib.forget_the_last_bin()


def test_members_that_one_condition_compares_are_read_one_by_one(sim):
    # A source of its own, since GCC builds this one at -O0.
    source = """
    __global__ void whole(int2* p, int* out) {
      if (threadIdx.x) p->y = 1;
      else *out = p->x == 1 && p->y == 1;
    }
    __global__ void part(uchar4* p, int* out) {
      if (threadIdx.x) p->y = 1;
      else *out = p->x == 0 && p->z == 0;
    }"""
    lib, out = cb.compile(source=source, checked=True), cb.empty(1, np.int32)
    lib.whole[1, 2](cb.zeros((1, 2), np.int32), out)
    assert out.get().tolist() == [0]
    lib.part[1, 2](cb.zeros((1, 4), np.uint8), out)
    assert out.get().tolist() == [1]


@pytest.mark.extended
@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_long_launch_shows_progress_on_a_terminal(lib):
    screen, terminal = os.openpty()
    standard_error = os.dup(2)
    os.dup2(terminal, 2)
    try:
        lib.wait_for[1, 1](10**7)
        os.write(2, b"quick")
        lib.wait_for[1, 1](25 * 10**8)
    finally:
        os.dup2(standard_error, 2)
    os.write(terminal, b"end")
    shown = ""
    while not shown.endswith("end"):
        shown += os.read(screen, 1000).decode()
    for each in (screen, terminal, standard_error):
        os.close(each)
    assert re.fullmatch(r"quick(\rwait_for: 0 of 1 blocks, \d+ s)+\r +\rend", shown), shown


def test_a_warp_prints_in_the_order_of_its_source(sim, capfd):
    source = """__global__ void k() {
      if (__builtin_expect(threadIdx.x == 1, false)) printf("rare ");
      printf("%d ", threadIdx.x);
    }"""
    cb.compile(source=source, checked=True).k[1, 3]()
    cb.synchronize()
    assert capfd.readouterr().out == "rare 0 1 2 "
