"""cuRAND's device API gives the published generators' numbers, bit for bit."""

import functools

import numpy as np
import pytest

import ctypes_bridge as cb

SOURCE = """
#include <curand_kernel.h>

template <class State> __device__ void draw(unsigned long long seed, unsigned* out) {
  State state;
  curand_init(seed, threadIdx.x, 0, &state);
  for (int i = 0; i < 4; ++i) out[4 * threadIdx.x + i] = curand(&state);
}
__global__ void xorwow(unsigned long long seed, unsigned* out) { draw<curandState>(seed, out); }
__global__ void philox(unsigned* out) { draw<curandStatePhilox4_32_10_t>(0, out); }

__global__ void mrg(double* out) {
  curandStateMRG32k3a state;
  curand_init(0, 0, 0, &state);
  for (int i = 0; i < 3; ++i) out[i] = curand_uniform_double(&state);
}

// Each thread starts at its own point of the sequence.
__global__ void sobol(unsigned* directions, double* out) {
  curandStateSobol32 state;
  curand_init(directions, 4 * threadIdx.x, &state);
  for (int i = 0; i < 4; ++i) out[4 * threadIdx.x + i] = curand(&state) / 0x1p32;
}

__global__ void distributions(float* uniform, float* normal, unsigned* poisson) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(7, i, 0, &state);
  uniform[i] = curand_uniform(&state);
  normal[i] = curand_normal(&state);
  poisson[i] = curand_poisson(&state, 100.0);
}
"""
WORD = 2**32


@functools.cache
def built(backend, folders):
    return cb.compile(source=SOURCE, backend=backend, include_dirs=folders)


@pytest.fixture
def library(backend, nvidia_headers):
    return built(backend, tuple(nvidia_headers) if backend == "gpu" else ())


def xorshift(state):
    """Marsaglia's step, on five words in one number."""
    x, v = state % WORD, state >> 128
    t = x ^ x >> 2
    return state >> 32 | (v ^ v << 4 ^ t ^ t << 1) % WORD << 128


def skipped(state, doublings):
    """The state after 2**doublings steps, which are linear in its bits."""

    def applied(columns, vector):
        return functools.reduce(int.__xor__, (c for i, c in enumerate(columns) if vector >> i & 1))

    columns = [xorshift(1 << i) for i in range(160)]
    for _ in range(doublings):
        columns = [applied(columns, each) for each in columns]
    return applied(columns, state)


def test_xorwow_and_its_subsequences(library):
    seed = 0x123456789ABCDEF
    low, high = 1099087573 * (seed % WORD ^ 0xAAD26B49), 2591861531 * (seed >> 32 ^ 0xF7DCEFDD)
    words = [123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low]
    first = sum(each % WORD << 32 * i for i, each in enumerate(words))
    wanted = []
    for state in (first, skipped(first, 67)):
        for step in range(1, 5):
            state = xorshift(state)
            wanted.append(((state >> 128) + 6615241 + low + high + 362437 * step) % WORD)
    out = np.zeros(8, np.uint32)
    library.xorwow[1, 2](seed, out)
    assert out.tolist() == wanted


def test_philox_gives_random123s_known_answer(library):
    out = np.zeros(4, np.uint32)
    library.philox[1, 1](out)
    assert out.tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_mrg32k3a_follows_lecuyers_recurrence(library):
    first, second, m1, m2 = [12345] * 3, [12345] * 3, WORD - 209, WORD - 22853
    for _ in range(3):
        first.append((1403580 * first[-2] - 810728 * first[-3]) % m1)
        second.append((527612 * second[-1] - 1370589 * second[-3]) % m2)
    out = np.zeros(3)
    library.mrg[1, 1](out)
    assert (out * (m1 + 1)).round().tolist() == (np.subtract(first, second)[3:] % m1).tolist()


def test_sobols_first_dimension_is_van_der_corputs_in_gray_order(library):
    out = np.zeros(8)
    library.sobol[1, 2](np.uint32(2**31) >> np.arange(32, dtype="u4"), out)
    assert (8 * out).tolist() == [0, 4, 6, 2, 3, 7, 5, 1]


def test_distributions_have_their_means_and_variances(library):
    arrays = [np.zeros(8192, dtype) for dtype in (np.float32, np.float32, np.uint32)]
    library.distributions[32, 256](*arrays)
    for values, mean, variance in zip(arrays, (0.5, 0, 100), (1 / 12, 1, 100), strict=True):
        assert abs(values.mean() - mean) < 4 * (variance / values.size) ** 0.5
        assert values.var() == pytest.approx(variance, rel=0.07)


@pytest.mark.slow
def test_nvcc_builds_it(nvcc, nvidia_headers):
    cb.compile(source=SOURCE, backend="gpu", arch="sm_80", include_dirs=nvidia_headers)
