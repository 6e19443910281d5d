"""Threads allocate, launch and free, wait without the GIL, and end quietly."""

import concurrent.futures
import threading
import time

import numpy as np

import ctypes_bridge as cb


def test_arrays_pass_between_threads(runnable):
    lib = runnable("slow.cu")

    def step(x):
        out = cb.empty_like(x)
        lib.increment[1, 4, cb.Stream() if x.get()[0] % 3 else None](x, out, 0)
        return out

    arrays = [cb.full(4, i, np.float32) for i in range(64)]
    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        for _ in range(10):
            arrays = list(threads.map(step, arrays))
    assert [x.get()[3] for x in arrays] == list(range(10, 74))


def test_other_threads_run_during_a_host_function(compile_):
    source = """extern "C" void wait_for(volatile int* flags) { for (flags[0] = 1; !flags[1];); }"""
    flags = np.zeros(2, np.int32)
    waiter = threading.Thread(target=compile_(source=source).wait_for, args=[flags], daemon=True)
    waiter.start()
    while not flags[0]:
        time.sleep(0.001)
    flags[1] = 1
    waiter.join(60)
    assert not waiter.is_alive()


def test_other_threads_run_during_a_wait(backend):
    source = """__global__ void wait_for(volatile int* flags) {
      flags[0] = 1;
      for (const long long start = clock64(); !flags[1] && clock64() - start < 2e10;) continue;
      flags[2] = flags[1];
    }"""
    lib, flags = cb.compile(source=source, checked=False), cb.pinned_empty(3, np.int32)
    flags[:] = 0

    def release():
        while not flags[0]:
            time.sleep(0.001)
        time.sleep(0.05)
        flags[1] = 1

    threading.Thread(target=release).start()
    lib.wait_for[1, 1](flags.ctypes.data)
    cb.synchronize()
    assert flags.tolist() == [1, 1, 1]


def test_collection_and_exit_on_any_thread_are_quiet(backend, python):
    script = """
        import gc, threading, time
        lib = cb.compile(KERNELS + "/slow.cu")
        local, rounds = threading.local(), []
        def churn(is_endless):
            while True:
                cycle = [cb.zeros(4, "f4"), cb.Stream(), cb.Event(), cb.pinned_empty(9)]
                cycle.append(cycle)
                local.kept = cycle[0].__dlpack__()
                lib.increment[1, 4, cycle[1]](cycle[0], cycle[0], 0)
                rounds.append(cycle[0].get()[0])
                if len(rounds) > 200 and not is_endless:
                    return
        gc.set_threshold(20)
        threads = [threading.Thread(target=churn, args=[i < 2], daemon=i < 2) for i in range(5)]
        for thread in threads:
            thread.start()
        for thread in threads[2:]:
            thread.join()
        print(set(map(float, rounds[:200])))
    """
    done = python(script, PYTHONWARNINGS="error")
    assert (done.stdout, done.stderr) == ("{1.0}\n", "")
