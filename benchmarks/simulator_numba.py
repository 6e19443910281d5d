"""The kernels of simulator.cu, for Numba's simulator."""

import os

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

from numba import cuda, float32


@cuda.jit
def add(a, b, c, n):
    i = cuda.grid(1)
    if i < n:
        c[i] = a[i] + b[i]


@cuda.jit
def block_sums(x, sums):
    partial = cuda.shared.array(256, float32)
    own = cuda.threadIdx.x
    partial[own] = x[cuda.grid(1)]
    cuda.syncthreads()
    half = 128
    while half > 0:
        if own < half:
            partial[own] += partial[own + half]
        cuda.syncthreads()
        half //= 2
    if own == 0:
        sums[cuda.blockIdx.x] = partial[0]


@cuda.jit
def matmul(a, b, c, depth):
    tile_a = cuda.shared.array((16, 16), float32)
    tile_b = cuda.shared.array((16, 16), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, depth, 16):
        tile_a[y, x] = a[row, start + x]
        tile_b[y, x] = b[start + y, col]
        cuda.syncthreads()
        for k in range(16):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    c[row, col] = total
