"""What NVRTC built runs on a GPU with the checks and results of what nvcc built."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import KERNELS

import ctypes_bridge as cb
from ctypes_bridge import lang as cuda
from ctypes_bridge.abi import packet
from ctypes_bridge.binding.modules import cubin
from ctypes_bridge.runtime.device import faults


@pytest.fixture
def compiler(backend, request):
    """The simulator ignores the choice, and shows that the tests themselves are right."""
    if backend == "gpu":
        request.getfixturevalue("nvrtc")
    return "nvrtc"


@pytest.fixture
def lib(compiler):
    file = KERNELS / "device_only.cu"
    return cb.compile(file, compiler=compiler, instantiate="count_by<int, 3>", checked=False)


def test_launches(lib):
    x = cb.to_device(np.arange(1001, dtype=np.float32))
    lib.scale_float[4, 256](x, 2.0, x.size)
    lib.scale_float(x, 3.0, x.size, threads=x.size)
    lib.scale_float[4, 256](int(x), 5.0, x.size)
    lib.scale_float(x, 7.0, x.size, grid=4, block=256, cooperative=True)
    lib.scale_float[4, 256, stream := cb.Stream()](x, 0.5, x.size)
    stream.synchronize()
    assert np.array_equal(x.get(), 105 * np.arange(1001))


def test_routes_whose_verdicts_have_expired_are_all_dropped(lib):
    """Each may hold thousands of checked launches, and its geometry may never come again."""
    entry = cubin._Entry(None, lib.hidden._declared, None)
    routes, inbox = entry._scratch.routes, faults.Inbox()
    # Packets for context 2 are declined in context 1, before the driver is needed.
    headers = [packet.HEADER.pack(bytes([grid]), 0, 2) for grid in (1, 2, 3)]
    for each in headers:
        routes[each, 1] = cubin.Route(1, 0, b"", 0, (int, ()), inbox.watched, inbox.when_empty())
    assert (entry._launch_and_plan(headers[0], (), (0, 1)), len(routes)) == (0, 3)
    inbox.page.generation += 1
    assert (entry._launch_and_plan(headers[0], (), (0, 1)), routes) == (packet.DECLINED, {})


def test_each_form_of_name(lib):
    out, real = cb.full(3, -1, np.int32), cb.zeros(1, np.float32)
    lib["count_by<int, 3>"][1, 3](out)
    lib.hidden[1, 1](out)
    lib["inner::twin"][1, 1](real)
    assert (out.get().tolist(), real.item()) == ([1, 3, 6], 2)


def test_structs_arrive(lib):
    body = {"tag": 1, "mass": 300, "place": (0, 0, 4000), "links": [0, 50000]}
    lib.of_structs[1, 1](1, {"value": 20}, body, None, out := cb.zeros(1, np.float64))
    assert out.item() == 54321
    assert lib.globals["inner::chosen"].get()["mass"] == 300


def test_variables_are_the_kernels_and_a_copy_has_its_own(lib):
    x, out = cb.full(3, 10, np.float32), cb.empty(3, np.float32)
    lib.globals["weights"], lib.globals["calls"] = [4, 5, 6], 0
    copy = pickle.loads(pickle.dumps(lib))
    for each in (lib, copy, copy):
        each.weigh[1, 3](x, out)
        assert out.get().tolist() == [80, 100, 120]
    assert [each.globals["calls"].item() for each in (lib, copy)] == [3, 6]


def test_a_kernels_limits(lib):
    out = cb.zeros(1, np.int32)
    lib.through_shared[1, 1, None, 60_000](out, 14_999)
    assert out.item() == 7
    with pytest.raises(cb.ArgumentError, match="shared is 500000 bytes, and the limit is"):
        lib.through_shared[1, 1, None, 500_000](out, 0)
    with pytest.raises(cb.ArgumentError, match="65 threads, and this kernel's limit is 64"):
        lib.bounded[1, 65](out)


def test_wrong_pointers_are_refused(lib):
    x, host = cb.zeros(4, np.int32), np.zeros(4, np.int32)
    lib.bounded[1, 1](x)
    for address in (host.ctypes.data, int(x) + 1):
        with pytest.raises(cb.ArgumentError):
            lib.bounded[1, 1](address)


def test_threads_keep_their_arguments_apart(lib):
    def work(start):
        x = cb.full(5, start, "l")
        for _ in range(501):
            lib.scale_long[1, 5](x, -1, 5)
        return x.get()[4]

    with ThreadPoolExecutor(4) as workers:
        assert list(workers.map(work, range(8))) == [-each for each in range(8)]


def test_a_first_launch_in_a_graph(compiler):
    lib = cb.compile(source="__global__ void step(int* x) { *x += 2; }", compiler=compiler)
    x = cb.zeros(1, np.int32)
    with cb.capture() as graph:
        lib.step[1, 1](x)
    graph.replay()
    graph.replay()
    assert x.item() == 4


def test_ptx_serves_a_newer_card(compiler):
    lib = cb.compile(source="__global__ void k(int* x) { *x = 9; }", compiler=compiler, arch=75)
    lib.k[1, 1](x := cb.zeros(1, np.int32))
    assert x.item() == 9


@pytest.mark.extended
def test_fused_expressions_and_python_kernels(compiler):
    @cuda.jit(compiler=compiler)
    def count(x):
        x[cuda.grid(1)] = cuda.grid(1)

    x = cb.empty(101, np.float32)
    count[1, 101](x)
    cb.elementwise("float* x", "x = 2 * x", compiler=compiler)(x)
    total = cb.reduction("const float* x", "x", "a + b", 0, compiler=compiler)(x)
    assert total.item() == 10100


def test_more_configurations_than_are_remembered(compiler):
    source = "__global__ void count(int* x) { atomicAdd(x, 1); }"
    lib, x = cb.compile(source=source, compiler=compiler, checked=False), cb.zeros(1, np.int32)
    for grid in [*range(1, 301)] * 2:
        lib.count[grid, 2](x)
    assert x.item() == 2 * 300 * 301


def test_each_context_loads_it_anew(pycuda, nvrtc, python):
    script = """
        import pycuda.driver as drv
        drv.init()
        source = "__device__ int calls; __global__ void count(int* x) { *x = ++calls; }"
        count = cb.compile(source=source, compiler="nvrtc").count[1, 1]
        for _ in range(3):
            context, x = drv.Device(0).make_context(), cb.zeros(1, np.int32)
            count(x), count(x)
            print(x.item())
            context.detach()
    """
    done = python(script)
    assert (done.stdout.split(), done.stderr) == (["2"] * 3, "")


def test_a_first_launch_in_pytorchs_graph(gpu, nvrtc):
    torch = pytest.importorskip("torch")
    x, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        cb.compile(source="__global__ void k(float* x) { *x += 3; }", compiler="nvrtc").k[1, 1](x)
    graph.replay()
    graph.replay()
    assert x.item() == 6


def test_a_fault_names_the_kernel(gpu, nvrtc, python):
    script = """
        source = "__global__ void slip(int* x) { *x = 1; }"
        lib = cb.compile(source=source, compiler="nvrtc", checked=False)
        lib.slip[1, 1](None)
        for step in (cb.synchronize, lambda: lib.slip[1, 2](None)):
            try:
                step()
            except cb.CudaError as error:
                print(error)
    """
    assert python(script).stdout.count("Recent launches, latest first: slip.") == 2
