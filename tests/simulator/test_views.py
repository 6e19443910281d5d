"""Host code and device code each see `__CUDA_ARCH__` as they would under nvcc."""

import numpy as np

import ctypes_bridge as cb

SOURCE = """
__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 0;
#endif
}

#ifndef __CUDA_ARCH__
static int only_on_host() { return 20; }
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
#error "This branch is for old cards."
#endif

struct Both {
  __host__ __device__ int side() const {
#ifdef __CUDA_ARCH__
    return threadIdx.x + 1;
#else
    return 0;
#endif
  }
};

__global__ void sides(int* out) {
  out[0] = side();
  out[1] = Both().side();
#if __CUDA_ARCH__ >= 700
  out[2] = 1;
#endif
}

extern "C" int host_side() {
#ifdef __CUDA_ARCH__
  return -1;
#else
  return only_on_host() + side() + Both().side();
#endif
}
"""


def test_each_side_takes_its_own_branch(backend):
    lib, out = cb.compile(source=SOURCE), np.zeros(3, np.int32)
    lib.sides[1, 1](out)
    assert out.tolist() == [1, 1, 1]
    assert lib.host_side() == 20
