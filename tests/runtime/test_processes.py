"""Forks, and pickles that go to a process with neither source nor compiler."""

import copy
import os
import pickle

import numpy as np
import pytest
from conftest import plain_library

import ctypes_bridge as cb

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SOURCE = """
__constant__ float offset;
__global__ void shift(float* x) { x[threadIdx.x] += offset; }
__global__ void shift(int* x) { x[threadIdx.x] -= offset; }
extern "C" int twice(int x) { return 2 * x; }
"""
TEMPLATE = "template <int N> __global__ void set(int* x) { x[threadIdx.x] = N; }"


@needs_fork
def test_a_child_forked_after_the_start_is_told_to_spawn(backend, python):
    script = """
        import os
        lib, x = cb.compile(KERNELS + "/slow.cu", checked=False), cb.zeros(4, "f4")
        launch = lib.increment[1, 4]
        launch(x, x, 0)
        cb.zeros(4, "f4")
        if os.fork() == 0:
            for work in (lambda: launch(x, x, 0), lambda: lib.launch(x, x, 0), x.get, cb.Stream,
                         lambda: cb.zeros(4, "f4"), lambda: cb.ops.sum(x), cb.synchronize):
                try:
                    work()
                except cb.CudaError as error:
                    print('get_context("spawn")' in str(error), flush=True)
            raise SystemExit
        print(os.wait()[1], x.get().sum())
    """
    done = python(script, PYTHONWARNINGS="ignore::DeprecationWarning")
    assert (done.stdout, done.stderr) == ("True\n" * 7 + "0 4.0\n", "")


@needs_fork
def test_a_child_forked_after_a_bare_import_works(backend, python):
    script = """
        import os
        if os.fork():
            os.wait()
        print(cb.full(3, 2).get().sum())
    """
    assert python(script).stdout == "6\n6\n"


@needs_fork
def test_a_child_of_a_parent_in_which_another_library_started_cuda(gpu, python):
    script = """
        import ctypes, os
        ctypes.CDLL("libcuda.so.1").cuInit(0)
        if os.fork() == 0:
            cb.zeros(1)
        os.wait()
    """
    assert 'get_context("spawn")' in python(script).stderr


def test_all_travels_to_a_bare_process(backend, python, tmp_path):
    (tmp_path / "k.cu").write_text(SOURCE)
    lib, templates = cb.compile(tmp_path / "k.cu"), cb.compile(source=TEMPLATE)
    lib.globals["offset"] = 5
    fused = cb.elementwise("float* x", "x *= 2")
    things = [lib, lib.shift, lib.twice, templates["set<7>"], templates, fused]
    (tmp_path / "parcel").write_bytes(pickle.dumps([*things, cb.full((1, 2), 1, np.float32)]))
    (tmp_path / "k.cu").unlink()
    script = """
        import pickle, sys
        lib, shift, twice, seven, templates, fused, x = pickle.load(open(sys.argv[1], "rb"))
        lib.shift[1, 2](x), shift[1, 1](x), fused(x)
        y = cb.zeros(2, np.int32)
        seven[1, 1](y), templates["set<7>"][1, 1](y[1:])
        print(x.get().tolist(), y.get().tolist(), twice(4))
    """
    bare = {"CTYPES_BRIDGE_CXX": "absent", "CTYPES_BRIDGE_NVCC": "absent"}
    done = python(script, tmp_path / "parcel", CTYPES_BRIDGE_CACHE=str(tmp_path / "empty"), **bare)
    assert done.stdout == "[[22.0, 12.0]] [7, 7] 8\n"


def test_a_copy_has_variables_of_its_own(backend):
    lib = cb.compile(source=SOURCE)
    copies = []
    for value in (1, 2, 1):
        lib.globals["offset"] = value
        copies.append(copy.deepcopy(lib))
    assert [each.globals["offset"].item() for each in copies] == [1, 2, 1]
    assert copies[0]._module is copies[2]._module


def test_a_copy_reports_the_lines_of_its_source(sim):
    kernel = pickle.loads(pickle.dumps(cb.compile(source=TEMPLATE)["set<1>"]))
    with pytest.raises(cb.KernelFault, match="source.cu:1: template <int N>"):
        kernel[1, 2](cb.zeros(1, np.int32))


def test_a_library_that_we_did_not_build(sim, tmp_path):
    (tmp_path / "own.cpp").write_text('extern "C" int twice(int x) { return 2 * x; }')
    lib = cb.load(plain_library(tmp_path / "own", "own.cpp"), declarations="int twice(int x);")
    assert pickle.loads(pickle.dumps(lib.twice))(21) == 42


def test_an_array_keeps_its_backend_and_dtype(backend):
    x = cb.to_device(np.array([(1, 2.5)] * 3, [("a", "i1"), ("b", "f8")]))[1:]
    with cb.use_backend("sim"):
        restored = pickle.loads(pickle.dumps(x))
    assert (repr(restored), restored.get().tolist()) == (repr(x), [(1, 2.5)] * 2)
