"""Common mistakes that could spoil the process's own memory, or never end."""

import contextlib

import numpy as np
import pytest

import ctypes_bridge as cb

SOURCE = r"""
#include <cooperative_groups.h>
#include <cstdio>

__global__ void free_in_every_thread(int*) {
  __shared__ void* p;
  if (threadIdx.x == 0) p = malloc(64);
  __syncthreads();
  free(p);
}
__global__ void delete_twice(int*) { int* p = new int[4]; delete[] p; delete[] p; }
__global__ void negative_count(int* out) { *(int**)out = new int[out[0] - 1]; }
__global__ void forget_sizeof(int* out) {
  int* p = (int*)malloc(100);
  for (int i = 0; i < 100; ++i) p[i] = i;
  *out = p[7];
  free(p);
}
__global__ void print_in_order() { printf("a"); ::printf("b"); ::std::printf("c"); }
__global__ void overrun_dynamic(int* out) {
  extern __shared__ int dynamic[];
  dynamic[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __syncthreads();
  *out = dynamic[threadIdx.x];
}
__global__ void overrun_static(int* out) {
  __shared__ int fixed[256];
  fixed[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __syncthreads();
  *out = fixed[threadIdx.x];
}
__global__ void print_much() { printf("%1023d\n", 1); }
__global__ void leave_grid() {
  if (blockIdx.x != 1) cooperative_groups::this_grid().sync();
}
extern "C" void launch_leave_grid() { cudaLaunchCooperativeKernel((void*)leave_grid, 3, 37, 0); }
"""


@pytest.fixture
def lib(sim):
    lib = cb.compile(source=SOURCE, checked=False)
    yield lib
    out = np.full(1, 77, np.int32)
    lib.forget_sizeof[1, 3](out)
    assert out == 7


@pytest.mark.parametrize("kernel", ["free_in_every_thread", "delete_twice"])
def test_a_second_free(lib, kernel):
    with pytest.raises(cb.KernelFault, match=rf"^{kernel}, .* freed 0x\w+, which is already free"):
        getattr(lib, kernel)[8, 32](np.zeros(2, np.int32))


def test_a_negative_count_for_new_leaves_python_alive(lib):
    with contextlib.suppress(cb.KernelFault):  # g++ throws, and clang++ gives null.
        lib.negative_count[1, 1](np.zeros(2, np.int32))


def test_printf_keeps_its_order_however_it_is_named(lib, capfd):
    lib.print_in_order[1, 1]()
    cb.synchronize()
    assert capfd.readouterr().out == "abc"


@pytest.mark.parametrize("kernel", ["overrun_dynamic", "overrun_static"])
def test_a_global_index_into_shared_memory(lib, kernel):
    with pytest.raises(cb.KernelFault, match=rf"^{kernel}, ") as fault:
        getattr(lib, kernel)[32768, 256](np.zeros(1, np.int32))
    assert fault.value.code == 700


def test_a_launch_keeps_a_bounded_amount_of_output(lib, capfd):
    lib.print_much[100, 100]()
    cb.synchronize()
    printed = capfd.readouterr()
    assert len(printed.out.splitlines()) == 8 * 1024
    assert "print_much printed more than 8 MiB" in printed.err


def test_a_block_that_ends_while_its_grid_waits(lib):
    with pytest.raises(cb.KernelFault, match=r"^leave_grid, .* deadlock.* another block has ended"):
        lib.launch_leave_grid()
