"""Memory that is unwritten, freed or far away does not pass for data."""

import os
import sys

import numpy as np
import pytest

import ctypes_bridge as cb

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = """#include <cuda_fp16.h>
__global__ void ones(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void cell(char* m, int row, int width) { m[row * width] = 1; }
__global__ void pitched(float* m, int row, int pitch) { *(float*)((char*)m + row * pitch) = 1; }
__global__ void gather(const char* from, long long i, char* out) { *out = from[i]; }
__global__ void split(const float* a, const __half* b, __half* c) {
  *c += __half(a[4]) *
        b[0];
}
static const char* kept;
extern "C" void remember(const char* x) { kept = x; }
extern "C" void use(char* out) { gather<<<1, 1>>>(kept, 0, out); }
extern "C" void fetch(float* host) {
  float* x;
  cudaMalloc(&x, 5 * sizeof(float));
  ones<<<1, 3>>>(x);
  cudaMemcpy(host, x, 5 * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(x);
}
"""


@pytest.fixture
def lib(sim):
    return cb.compile(source=SOURCE, checked=True)


@pytest.fixture
def short(lib):
    """The output of a grid of `n // block`."""
    out = cb.empty(1000, np.float32)
    lib.ones[1000 // 256, 256](out)
    return out


def unwritten_in(array):
    with pytest.warns(RuntimeWarning, match="nothing had written"):
        return np.flatnonzero(np.isnan(array.get())).tolist()


def test_get_gives_poison_and_one_warning(short):
    with pytest.warns(RuntimeWarning) as heard:
        host = short.get()
    np.testing.assert_array_equal(host, [1] * 768 + [np.nan] * 232)
    (warning,) = heard
    assert warning.filename == __file__
    assert "elements 768 to 999 of an array with shape (1000,)" in str(warning.message)
    assert "out[:count].get()" in str(warning.message)
    assert short[:768].get().sum() == 768


def test_the_warning_counts_scattered_elements(sim):
    x = cb.empty((4, 3), np.int16)
    x[0], x[2] = [1, 2, 3], [4, 5, 6]
    with pytest.warns(RuntimeWarning, match=r"\(1, 0\) to \(1, 2\), and 3 more up to \(3, 2\)"):
        assert x.get().tolist() == [[1, 2, 3], [-1] * 3, [4, 5, 6], [-1] * 3]


def test_a_struct_needs_no_value_in_its_padding(sim):
    x = cb.empty(1, np.dtype([("tag", "u1"), ("value", "i4")], align=True))
    x.view(np.uint8)[:1] = [7]
    x.view(np.int32)[1:] = [9]
    assert x.get().tolist() == [(7, 9)]


def test_cuda_memcpy_gives_poison(lib):
    lib.fetch(host := np.zeros(5, np.float32))
    np.testing.assert_array_equal(host, [1, 1, 1, np.nan, np.nan])


def test_a_copy_takes_the_state_of_its_source(short):
    x = cb.zeros(1003, np.float32)
    x[3:].set(short)
    assert unwritten_in(x) == [*range(771, 1003)]


@pytest.mark.parametrize(
    "reduce",
    [
        cb.ops.sum,
        lambda x: cb.ops.mean(x, out=np.empty((), np.float32)),
        lambda x: cb.ops.dot(x, x),
    ],
)
def test_a_reduction_raises(short, reduce):
    assert float(reduce(short[:768])) in (1, 768)
    with pytest.raises(cb.KernelFault, match=r"would read elements 768 to 999 of `.`.*\n.*:count"):
        reduce(short)


@pytest.mark.parametrize("compute", [lambda x: cb.ops.add(x, x), lambda x: cb.ops.add(x, 1, out=x)])
def test_what_is_computed_from_unwritten_elements_is_unwritten(short, compute):
    result = compute(short)
    assert unwritten_in(result) == unwritten_in(short) == [*range(768, 1000)]
    assert result[:768].get().tolist() == [2] * 768


@pytest.mark.slow
def test_the_other_built_ins_carry_unwritten_elements(short):
    assert unwritten_in(cb.ops.cumsum(short)) == [*range(768, 1000)]
    assert unwritten_in(cb.ops.astype(short, np.float64)) == [*range(768, 1000)]
    assert unwritten_in(cb.ops.transpose(short.reshape(4, 250))) == [*range(75, 1000, 4)]
    out = cb.empty_like(short)
    cb.elementwise("const float* x, float* y", "y = 2 * x")(short, out)
    assert unwritten_in(out) == [*range(768, 1000)]
    cb.elementwise("const float* x, float* y", "y = i < 768 ? x : 0")(short, out)
    assert out.get().sum() == 768
    assert float(cb.reduction("const float* x", "i < 768 ? x : 0", "a + b", 0)(short)) == 768
    with pytest.raises(cb.KernelFault, match="768 to 999 of `x`"):
        cb.reduction("const float* x", "x * x", "a + b", 0)(short)


@pytest.mark.parametrize("address", [lambda x: x, int])
def test_freed_memory_is_not_the_next_arrays(lib, address):
    x = cb.zeros(10, np.int8)
    lib.remember(address(x))
    del x
    for _ in range(600):
        cb.synchronize()
        lib.cell[1, 1](other := cb.zeros(10, np.int8), 0, 0)
    with pytest.raises(cb.KernelFault, match="freed"):
        lib.use(other)


@pytest.mark.extended
def test_host_code_knows_of_another_librarys_free(sim):
    source = """extern "C" size_t pin() { void* p; return cudaMallocHost(&p, 4), size_t(p); }
    extern "C" void clear(size_t address) { *(int*)address = 0; }
    extern "C" void unpin(size_t address) { cudaFreeHost((void*)address); }"""
    user, owner = (cb.compile(source=source, checked=each) for each in (True, False))
    first, second = owner.pin(), owner.pin()
    user.clear(first)
    user.clear(second)
    owner.unpin(first)
    with pytest.raises(cb.KernelFault, match=r"Host code wrote .* freed"):
        user.clear(first)


def test_the_quarantine_holds_no_memory(lib):
    free = cb.zeros(1)._block.context.driver.free_and_total_memory
    before = free()[0]
    for _ in range(20):
        lib.cell[1, 1](cb.empty(1 << 20, np.int8), 0, 0)
    assert free()[0] >= before


@pytest.mark.skipif(sys.platform != "linux", reason="arrays lie this far apart only on Linux")
def test_no_32_bit_index_reaches_another_array(sim, python):
    script = """
        starts = sorted(x._address for x in [cb.empty(n) for n in range(1, 200)])
        print(min(np.diff(starts)) > 16 * 2**32)
    """
    assert python(script).stdout == "True\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows would commit all of the array")
def test_an_int_index_that_overflows_is_named(lib):
    m = cb.empty(2**31 + 2**20, np.int8)
    advice = r"which has 2148532224\. An int overflowed on the way to 2147500000: .* size_t"
    with pytest.raises(cb.KernelFault, match=f"wrote element -2147467296 of `m`, {advice}"):
        lib.cell[1, 1](m, 42950, 50000)
    with pytest.raises(cb.KernelFault, match=f"wrote byte -2147467296 of `m`, {advice}"):
        lib.pitched[1, 1](m.view(np.float32), 42950, 50000)


def test_a_report_quotes_the_line_with_the_array_that_it_names(lib):
    b, c = (cb.zeros(1, np.float16) for _ in range(2))
    with pytest.raises(
        cb.KernelFault, match=r"of `a`.*\n  source.cu:7: \*c \+= __half\(a\[4\]\) \*"
    ):
        lib.split[1, 1](cb.zeros(4, np.float32), b, c)
    with pytest.raises(cb.KernelFault, match=r"of `b`.*\n  source.cu:8: b\[0\];"):
        lib.split[1, 1](cb.zeros(5, np.float32), cb.zeros(2, np.float16)[:0], c)


def test_guards_leave_room_for_all_the_local_memory_of_a_gpu(sim):
    names = [f"a{i}" for i in range(16)]
    arrays = ", ".join(f"{name}[8000]" for name in names)
    total = " + ".join(f"last({name})" for name in names)
    source = f"""__device__ int last(int* a) {{ return a[7999] = 1; }}
    __global__ void k(int* out) {{ int {arrays}; *out = {total}; }}"""
    out = cb.zeros(1, np.int32)
    cb.compile(source=source, checked=True).k[1, 1](out)
    assert out.item() == 16
