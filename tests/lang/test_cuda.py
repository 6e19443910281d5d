"""Thread indices, shared memory, barriers, warps and atomics."""

import numpy as np
import pytest

from ctypes_bridge import lang as cuda
from ctypes_bridge.lang import float32

TILE = 4
FULL = 0xFFFFFFFF
WEIGHTS = np.array([1, 10, 100])


@cuda.jit(device=True)
def tile_of(size):
    return cuda.shared.array((size, size), float32)


@cuda.jit("void(float32[:, :], float32[:, :], float32[:, ::1])", fastmath=True, cache=True)
def matmul(a, b, c):
    tile_a = cuda.shared.array(shape=(TILE, TILE), dtype=float32)
    tile_b = tile_of(TILE)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = 0.0
    for start in range(0, a.shape[1], TILE):
        tile_a[ty, tx] = a[y, start + tx] if y < a.shape[0] and start + tx < a.shape[1] else 0
        tile_b[ty, tx] = b[start + ty, x] if x < b.shape[1] and start + ty < b.shape[0] else 0
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    if y < c.shape[0] and x < c.shape[1]:
        c[y, x] = total


def test_a_tiled_matrix_product(backend):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 9, shape).astype("f4") for shape in [(7, 10), (10, 5)])
    c = np.full((7, 5), np.nan, np.float32)
    matmul[(2, 2), (TILE, TILE)](a, b, c)
    assert c.tolist() == (a @ b).tolist()


@cuda.jit(device=True)
def scratch():
    return cuda.shared.array(0, np.int32)


@cuda.jit
def cooperate(out):
    x, y, z = cuda.grid(3)
    width, height, _ = cuda.gridsize(3)
    own = out[(z * height + y) * width + x]
    t = cuda.threadIdx.x + cuda.blockDim.x * cuda.threadIdx.y
    lane = cuda.laneid
    own[0] = cuda.blockIdx.z * 100 + cuda.gridDim.z * 10 + cuda.blockDim.z
    dynamic = scratch()
    dynamic[t] = t * t
    cuda.syncthreads()
    own[1] = dynamic[-1 - t] + 10_000 * dynamic.size
    own[2] = cuda.syncthreads_count(t % 3 == 0)
    own[3] = cuda.syncthreads_and(t < 63) + 2 * cuda.syncthreads_or(t == 63)
    cuda.syncthreads_or(t)
    own[4] = cuda.shfl_sync(FULL, t * 2**33, 5) + int(cuda.shfl_xor_sync(-1, np.int8(-lane), 1))
    own[5] = cuda.shfl_down_sync(FULL, float32(lane), 2) * 100 + cuda.shfl_up_sync(FULL, lane, 1)
    own[6] = cuda.ballot_sync(FULL, lane % 4 == 1)
    own[7] = (
        cuda.all_sync(FULL, t < 40)
        + 2 * cuda.any_sync(FULL, t > 40)
        + 4 * cuda.eq_sync(FULL, t < 40)
    )
    own[8] = cuda.match_any_sync(FULL, lane // 8)
    mask, is_same = cuda.match_all_sync(FULL, min(t, 32))
    own[9] = mask * is_same
    cuda.syncwarp()
    own[10] = cuda.activemask() & cuda.lanemask_lt()
    own[11] = cuda.popc(t) + 10 * cuda.ffs(t) + 100 * cuda.clz(np.uint8(t)) + 1000 * cuda.clz(t)
    own[12] = cuda.brev(np.uint32(t)) + int(cuda.brev(np.uint8(t))) + cuda.popc(np.int16(-1))
    own[13] = cuda.fma(float32(t), 2, 1) + cuda.selp(t & 1, 1000, 0) + round(cuda.cbrt(8.0))
    digits = cuda.local.array(3, "int64")
    weights = cuda.const.array_like(WEIGHTS)
    for k in range(3):
        digits[k] = weights[k] * (t + k)
    own[14] = digits[t % 3] + cuda.warpsize
    cuda.threadfence()


def test_threads_cooperate(backend):
    out = np.full((2, 64, 15), -1)
    cooperate[(1, 1, 2), (16, 4), 0, 64 * 4](out.reshape(128, 15))
    for block, t in np.ndindex(2, 64):
        lane, first = t % 32, t // 32 * 32
        assert out[block, t].tolist() == [
            block * 100 + 21,
            (63 - t) ** 2 + 640_000,
            22,
            2,
            (first + 5) * 2**33 - (lane ^ 1),
            (lane + 2 if lane < 30 else lane) * 100 + max(lane - 1, 0),
            0x22222222,
            2 if first else 5,
            0xFF << lane // 8 * 8,
            FULL if first else 0,
            2**lane - 1,
            t.bit_count() + 10 * (t & -t).bit_length() + 64_800 - 1100 * t.bit_length(),
            int(f"{t:032b}"[::-1], 2) + int(f"{t:08b}"[::-1], 2) + 16,
            2 * t + 3 + 1000 * (t % 2),
            10 ** (t % 3) * (t + t % 3) + 32,
        ]


@cuda.jit(device=True)
def on_numbers(a, i):
    cuda.atomic.add(a, (0, 0), i)
    cuda.atomic.sub(a[0], 1, 1)
    cuda.atomic.max(a, (0, 2), i)
    cuda.atomic.min(a, (0, -2), i + 3)
    cuda.atomic.nanmax(a, (0, 4), i)
    cuda.atomic.add(a, (1, 0), cuda.atomic.exch(a, (1, 1), 2))


@cuda.jit(device=True)
def on_integers(a, i):
    on_numbers(a, i)
    cuda.atomic.or_(a, (1, 2), 1 << i % 20)
    cuda.atomic.and_(a, (1, 3), i | 96)
    cuda.atomic.xor(a, (1, 4), i + 1)
    if cuda.atomic.cas(a, (2, 0), 100, 7) == 100:
        cuda.atomic.add(a, (2, 1), 1)
    cuda.atomic.compare_and_swap(a[2, 2:], 100, 8)


@cuda.jit
def atomics(signed, unsigned, reals, nans, halves):
    i = cuda.grid(1)
    on_integers(signed[0], i), on_integers(signed[1], i)
    on_integers(unsigned[0], i), on_integers(unsigned[1], i)
    on_numbers(reals[0], i), on_numbers(reals[1], i)
    cuda.atomic.inc(unsigned[0], (2, 3), 110), cuda.atomic.inc(unsigned[1], (2, 3), 110)
    cuda.atomic.dec(unsigned[0], (2, 4), 110), cuda.atomic.dec(unsigned[1], (2, 4), 110)
    cuda.atomic.max(nans, 0, i), cuda.atomic.nanmin(nans, 1, i)
    cuda.atomic.add(halves, 0, 0.5)


def test_atomics(backend):
    signed, unsigned, reals = (
        tuple(np.full((3, 5), 100, kind + size) for size in "48") for kind in "iuf"
    )
    nans, halves = np.full(2, np.nan), np.zeros(2, np.float16)
    for each in unsigned:
        each[0, 1] = 200
    atomics[3, 40](signed, unsigned, reals, nans, halves)
    for each in (*signed, *unsigned, *reals):
        assert each[0].tolist() == [7240, 80 if each.dtype.kind == "u" else -20, 119, 3, 119]
        assert each[1, :2].tolist() == [100 + 100 + 2 * 119, 2]
    for each in (*signed, *unsigned):
        assert each[1, 2:].tolist() == [2**20 - 1, 96, 100 ^ 120]
        assert each[2, :3].tolist() == [7, 101, 8]
    assert [each[2, 3:].tolist() for each in unsigned] == [[109, 91]] * 2
    assert str(nans.tolist()) == "[nan, 0.0]"
    assert halves.tolist() == [60, 0]


@cuda.jit
def rotate(x):
    i, whole = cuda.grid(1), cuda.cg.this_grid()
    following = x[(i + 1) % x.size]
    whole.sync()
    x[i] = following


def test_a_barrier_for_the_whole_grid(backend):
    x = np.arange(64)
    rotate[2, 32](x)
    assert x.tolist() == [*range(1, 64), 0]


def test_intrinsics_say_so_on_the_host():
    with pytest.raises(TypeError, match=r"cuda.atomic.add\(\) works only in a kernel"):
        cuda.atomic.add(np.zeros(1), 0, 1)
