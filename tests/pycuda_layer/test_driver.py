"""`pycuda.driver` and `pycuda.compiler`: what PyCUDA gets right runs, and the rest raises."""

import ctypes
import functools
import struct
import threading

import numpy as np
import pytest

import ctypes_bridge as cb
from ctypes_bridge.pycuda import driver as cuda
from ctypes_bridge.pycuda import gpuarray, tools
from ctypes_bridge.pycuda.compiler import SourceModule

SOURCE = """
struct Span { int count; float* data; };
__constant__ float table[4];

__global__ void scale(float* out, const float* x, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = factor * x[i];
}
__global__ void look_up(float* out) { out[threadIdx.x] = table[threadIdx.x]; }
__global__ void store(unsigned* out, unsigned value, size_t place) { out[place] = value; }
__global__ void spread(float2* out, float2 value) { out[threadIdx.x] = value; }
__global__ void twice(Span span) { for (int i = 0; i < span.count; ++i) span.data[i] *= 2; }
__global__ void widen(long long value, long long* out) { *out = value; }
struct Point { float x, y; };
__global__ void ignore(uchar4* pixels, Span* spans, Point* points, unsigned char* bytes) {}
extern "C" void launch(float* x, int n) { scale<<<1, n>>>(x, x, 3, n); }
"""
ONE, WARP = {"block": (1, 1, 1)}, {"block": (32, 1, 1)}
HOST, TWO, FIVE = np.arange(1, 6, dtype=np.float32), np.float32(2), np.int32(5)


@functools.cache
def module_for(backend):
    return SourceModule(SOURCE, options=["-I/no/such/folder", "-lcudadevrt"])


@pytest.fixture
def module(backend):
    return module_for(backend)


@pytest.fixture
def scale(module):
    return module.get_function("scale")


def test_each_kind_of_pointer_reaches_a_kernel_twice_over(scale):
    class Holder(cuda.PointerHolderBase):
        def get_pointer(self):
            return int(allocation)

    allocation, array = cuda.to_device(HOST), gpuarray.to_gpu(HOST)
    pooled = tools.DeviceMemoryPool().allocate(HOST.nbytes)
    cuda.memcpy_dtod(pooled, allocation, HOST.nbytes)
    pointers = [allocation, np.intp(allocation), array, array.gpudata, cuda.In(HOST), pooled]
    for x in [*pointers, Holder(), cb.to_device(HOST)]:
        out = gpuarray.zeros(5, np.float32)
        for factor in (2, 3):  # The second call may take the fast path.
            scale(out, x, np.float32(factor), FIVE, **WARP)
            assert out.get().tolist() == (factor * HOST).tolist()


def test_handlers_copy_in_the_order_of_memory(scale):
    matrix = np.asfortranarray(np.float32([[1, 2, 3], [4, 5, 6]]))
    out = np.zeros_like(matrix)
    seconds = scale(cuda.Out(out), cuda.In(matrix), TWO, np.int32(6), time_kernel=True, **WARP)
    assert out.tolist() == (2 * matrix).tolist() and seconds > 0
    scale(cuda.InOut(out), cuda.In(matrix), np.float32(0), np.int32(2), **WARP)
    assert out.tolist() == [[0, 4, 6], [0, 10, 12]]


def test_prepared_calls(scale):
    x, stream = cuda.to_device(HOST), cuda.Stream()
    with pytest.raises(cuda.LogicError, match="is not prepared"):
        scale.prepared_call((1, 1), (5, 1, 1), x, x, 2, 5)
    with pytest.raises(cuda.LogicError, match="factor is declared float, .* bytes of float64"):
        scale.prepare("PPdi")
    assert scale.prepare([np.intp, "P", np.float32, "I"]) is scale.prepare("2Pfi")
    for _ in range(2):
        scale.prepared_call((1, 1), (5, 1, 1), x, x, 2, 5)
        scale.prepared_async_call((1, 1), (5, 1, 1), stream, x, int(x), 0.25, 5, shared_size=8)
    assert scale.prepared_timed_call((1, 1), (5, 1, 1), x, x, 8, 5)() >= 0
    assert cuda.from_device_like(x, HOST).tolist() == (2 * HOST).tolist()
    with pytest.raises(cuda.LogicError, match="takes 4 arguments, got 3"):
        scale.prepared_call((1, 1), (5, 1, 1), x, x, 2)


def test_bytes_that_mean_the_same_pass(module):
    store, signed = module.get_function("store"), gpuarray.zeros(3, np.int32)
    store(signed, np.uint32(7), np.int64(0), **ONE)
    store(signed, np.int32(-1), np.int64(1), **ONE)
    assert signed.get().tolist() == [7, -1, 0]

    spread = module.get_function("_Z6spreadP6float2S_")
    for dtype, count in [(gpuarray.vec.float2, 2), (np.complex64, 2), (np.float32, 4)]:
        for value in (gpuarray.vec.make_float2(1, 2), np.complex64(1 + 2j)):
            out = gpuarray.empty(count, dtype)
            spread(out, value, block=(2, 1, 1))
            assert out.get().view(np.float32).tolist() == [1, 2, 1, 2]

    x = cuda.to_device(HOST)
    module.get_function("twice")(struct.pack("iP", 2, int(x)), **ONE)
    assert cuda.from_device_like(x, HOST).tolist() == [2, 4, 3, 4, 5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda x: (x, gpuarray.ones(5), TWO, FIVE), "x needs a float32 array, got float64"),
        (lambda x: (x, gpuarray.ones(5).gpudata, TWO, FIVE), "needs a float32 array, got float64"),
        (lambda x: (x, cuda.In(np.arange(5)), TWO, FIVE), "x needs a float32 array, got int"),
        (lambda x: (x, cuda.to_device(np.ones(5)), TWO, FIVE), "float32 array, got float64"),
        (lambda x: (x, HOST, TWO, FIVE), r"x is a NumPy array.*\nPass In\(x\)"),
        (lambda x: (x, x, np.float64(2), FIVE), r"bytes of float64.*\nPass np.float32\(factor\)"),
        (lambda x: (x, x, np.int32(2), FIVE), "factor is declared float, .* bytes of int32"),
        (lambda x: (x, x, TWO, np.int16(5)), "n is declared int, .* bytes of int16"),
        (lambda x: (x, x, TWO, 5), r"n is a Python int.*\nPass np.int32\(5\)"),
        (lambda x: (x, x, TWO), "takes 4 arguments, got 3"),
        (lambda x: (x, x, TWO, FIVE, FIVE), "takes 4 arguments, got 5"),
    ],
)
def test_what_pycuda_would_garble_is_refused(scale, arguments, message):
    x = gpuarray.to_gpu(HOST)
    scale(x, x, np.float32(1), FIVE, **WARP)
    with pytest.raises(cuda.LogicError, match=message):
        scale(*arguments(x), **WARP)
    assert x.get().tolist() == HOST.tolist()


@pytest.mark.parametrize(
    ("place", "accepted", "refused"),
    [
        (0, ["u1", "u4", gpuarray.vec.uchar4], ["f4", "u8"]),
        (1, ["u1", "i4", np.dtype("i4, u8", align=True)], ["f4, f4, f8"]),
        (2, ["f4", "c8", [("u", "f4"), ("v", "f4")]], ["f8", "i4"]),
        (3, ["i1", "?"], ["f8", "i4"]),
    ],
)
def test_which_dtypes_suit_a_pointer(module, place, accepted, refused):
    def launch(dtype):
        pointers = [np.intp(0)] * 4
        pointers[place] = gpuarray.empty(16, dtype)
        module.get_function("ignore")(*pointers, **ONE)

    for dtype in accepted:
        launch(dtype)
    for dtype in refused:
        with pytest.raises(cuda.LogicError, match="needs"):
            launch(dtype)


def test_a_narrower_integer_passes_unless_it_is_negative(module):
    widen, out = module.get_function("widen").prepare("iP"), gpuarray.zeros(1, np.int64)
    for launch in (
        lambda value: widen(np.int32(value), out, **ONE),
        lambda value: widen.prepared_call((1, 1), (1, 1, 1), value, out.gpudata),
    ):
        launch(7)
        with pytest.raises(cuda.LogicError, match="value is declared long long, .* bytes of int32"):
            launch(-1)  # The kernel would get 4294967295.
    assert out.get().tolist() == [7]


def test_an_allocation_may_change_its_type(module, scale):
    scratch = cuda.to_device(np.zeros(5))  # Zeros of any dtype are zeros.
    scale(scratch, scratch, TWO, np.int32(10), **WARP)
    cuda.memcpy_htod(scratch, np.ones(10, np.int32))
    module.get_function("store")(scratch, np.uint32(1), np.uint64(0), **ONE)
    scale(scratch, cuda.In(HOST), TWO, FIVE, **WARP)
    assert cuda.from_device_like(scratch, HOST).tolist() == (2 * HOST).tolist()


def test_a_result_is_not_copied_into_another_dtype(scale):
    host = np.zeros(5)
    out = cuda.to_device(host)
    scale(out, cuda.In(np.tile(HOST, 2)), TWO, np.int32(10), **WARP)
    with pytest.raises(cuda.LogicError, match="for float, and the destination holds float64"):
        cuda.memcpy_dtoh(host, out)
    assert cuda.from_device(out, 10, np.uint32)[0] == TWO.view(np.uint32)
    cuda.memcpy_dtod(out, cuda.to_device(np.ones(5)), host.nbytes)
    assert cuda.from_device_like(out, host).tolist() == [1] * 5


def test_the_checker_knows_the_size_of_an_allocation(sim):
    x = cuda.to_device(HOST)
    with pytest.raises(cuda.LaunchError, match="element 5 of `x`"):
        module_for(sim).get_function("scale")(cuda.mem_alloc(24), x, TWO, np.int32(6), **WARP)


def test_freed_memory_is_refused(scale):
    allocation, array = cuda.to_device(HOST), gpuarray.to_gpu(HOST)
    scale(array, allocation, TWO, FIVE, **WARP)
    allocation.free()
    array.gpudata.free()
    fresh = gpuarray.to_gpu(HOST)
    uses = [
        allocation.free,
        array.get,
        lambda: array + 1,
        lambda: cuda.memcpy_htod(allocation, HOST),
    ]
    uses += [lambda x=x: scale(x, fresh, TWO, FIVE, **WARP) for x in (allocation, array)]
    for use in uses:
        with pytest.raises(cuda.LogicError, match="was freed"):
            use()
    assert fresh.get().tolist() == HOST.tolist()


def test_globals_and_attributes(module, scale):
    address, size = module.get_global("table")
    cuda.memcpy_htod(address, HOST[:4])
    out = np.zeros(4, np.float32)
    module.get_function("look_up")(cuda.Out(out), block=(4, 1, 1))
    assert (size, out.tolist()) == (16, [1, 2, 3, 4])
    assert (scale.max_threads_per_block, scale.shared_size_bytes) == (1024, 0)
    with pytest.raises(cuda.LogicError, match="Did you mean scale"):
        module.get_function("scal")
    with pytest.raises(AttributeError, match="version of PyCUDA has no pycuda.driver.Array"):
        cuda.Array  # noqa: B018
    with pytest.raises(AttributeError, match="version of PyCUDA has no Event.ipc_handle"):
        cuda.Event().ipc_handle()


def test_allocations_and_arrays_work_in_our_launchers(module):
    launch, allocation, array = module._library.launch, cuda.to_device(HOST), gpuarray.to_gpu(HOST)
    for pointer in (int(allocation), ctypes.c_void_p(int(allocation)), allocation, array, array):
        launch(pointer, 5)
    assert cuda.from_device_like(allocation, HOST).tolist() == (27 * HOST).tolist()
    assert float(cb.ops.sum(array)) == 9 * 15


def test_copies_and_fills_stay_inside_their_allocation(backend):
    x, stream = cuda.mem_alloc(12), cuda.Stream()
    cuda.memset_d32(x, 0x01020304, 3)
    cuda.memset_d16_async(int(x) + 4, 0x0506, 2, stream)
    cuda.memset_d8(x, 9, 1)
    pinned = cuda.pagelocked_zeros((2, 6), np.uint8, order="F")
    cuda.memcpy_dtoh_async(pinned, x, stream)
    cuda.Event().record(stream).synchronize()
    assert pinned.tobytes("A") == bytes([9, 3, 2, 1, 6, 5, 6, 5, 4, 3, 2, 1])
    assert isinstance(pinned.base, cuda.PagelockedHostAllocation)
    for mistake in (
        lambda: cuda.memcpy_htod(x, np.zeros(2)),
        lambda: cuda.memcpy_dtoh(bytearray(16), x),
        lambda: cuda.memset_d32(x, 0, 4),
        lambda: cuda.memcpy_dtod(cuda.mem_alloc(16), x, 16),
    ):
        with pytest.raises(cuda.LogicError, match="has 12 bytes, and 16 are needed"):
            mistake()
    with pytest.raises(cuda.LogicError, match="destination must be an allocation or an address"):
        cuda.memcpy_htod(HOST, HOST)
    with pytest.raises(ValueError, match="not contiguous"):
        cuda.memcpy_htod(x, HOST[::2])
    with pytest.raises(cuda.MemoryError):
        cuda.mem_alloc(2**50)


def test_registered_memory_is_mapped(scale):
    earlier = cuda.register_host_memory(cuda.aligned_zeros(1024, np.float32))
    earlier.base.unregister()
    host = cuda.register_host_memory(earlier)
    scale(np.intp(host.base.get_device_pointer()), cuda.In(HOST), TWO, FIVE, **WARP)
    cuda.Context.synchronize()
    assert host[:6].tolist() == [2, 4, 6, 8, 10, 0]


@pytest.mark.slow
def test_pitched_copies(backend):
    memory, pitch = cuda.mem_alloc_pitch(5 * 4, 3, 4)
    cuda.memset_d2d32(memory, pitch, 7, 5, 3)
    copy, patch = cuda.Memcpy2D(), np.int32([[1, 2], [3, 4]])
    copy.set_src_host(patch)
    copy.set_dst_device(memory)
    copy.dst_x_in_bytes, copy.dst_y, copy.dst_pitch = 4, 1, pitch
    copy.width_in_bytes, copy.height = 8, 2
    copy(aligned=True)
    rows = gpuarray.GPUArray((3, 5), np.int32, gpudata=memory, strides=(pitch, 4))
    assert rows.get().tolist() == [[7] * 5, [7, 1, 2, 7, 7], [7, 3, 4, 7, 7]]
    copy.dst_y = 2
    with pytest.raises(cuda.LogicError, match="The destination has 1536 bytes, and 1548 are"):
        copy()


@pytest.mark.slow
def test_managed_memory_and_limits(sim):
    scale, x = module_for(sim).get_function("scale"), cuda.managed_zeros_like(HOST)
    x[:] = HOST
    scale(x[1:], x[1:], TWO, np.int32(4), **WARP)
    cuda.Context.synchronize()
    assert x.tolist() == [1, 4, 6, 8, 10]
    with pytest.raises(cuda.LogicError, match="needs a float32 array, got float64"):
        scale(x, cuda.managed_zeros(5, float), TWO, FIVE, **WARP)
    before = cuda.Context.get_limit(cuda.limit.STACK_SIZE)
    cuda.Context.set_limit(cuda.limit.STACK_SIZE, 2 * before)
    assert cuda.Context.get_limit(cuda.limit.STACK_SIZE) == 2 * before
    cuda.Context.set_limit(cuda.limit.STACK_SIZE, before)


def test_each_thread_has_a_stack_of_contexts(backend):
    device = cuda.Device(0)
    first, second, seen = device.make_context(), device.retain_primary_context(), []
    second.push()
    thread = threading.Thread(target=lambda: seen.append(cuda.Context.get_current()))
    thread.start()
    thread.join()
    assert seen == [None] and cuda.Context.get_current() is second
    second.detach()
    assert cuda.Context.get_current() is first and cuda.Context.get_device() == device
    first.pop()
    with pytest.raises(cuda.LogicError, match="no context on this thread"):
        cuda.Context.pop()
    assert device.warp_size == device.get_attributes()[cuda.device_attribute.WARP_SIZE] == 32
    assert cuda.Device(device.pci_bus_id()) == device
    occupancy = tools.OccupancyRecord(tools.DeviceData(), 256, registers=128)
    assert (occupancy.tb_per_mp, occupancy.limited_by) == (2, "regs")


def test_a_compile_error_has_the_users_line(backend):
    with pytest.raises(cuda.CompileError, match=r"source.cu.2\b.*oops") as caught:
        SourceModule("\n__global__ void k() { oops; }")
    assert "oops" in caught.value.stderr


def test_an_upload_is_checked_after_a_kernel_has_had_the_memory(scale):
    x = cuda.to_device(HOST)
    scale(x, x, TWO, FIVE, **WARP)
    cuda.memcpy_htod(x, np.asfortranarray(np.float32([[6, 7], [8, 9]])))
    assert cuda.from_device_like(x, HOST).tolist() == [6, 8, 7, 9, 10]
    with pytest.raises(cuda.LogicError, match="has 20 bytes, and 24 are needed"):
        cuda.memcpy_htod(x, np.zeros(6, np.float32))
    with pytest.raises(ValueError, match="not contiguous"):
        cuda.memcpy_htod(x, HOST[::2])
    array = gpuarray.to_gpu(HOST)
    other = array[:].gpudata
    array.gpudata.free()
    with pytest.raises(cuda.LogicError, match="was freed"):
        cuda.memcpy_htod(other, HOST)
