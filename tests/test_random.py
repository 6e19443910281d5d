"""Random arrays: Philox's known answers, an independent model of the rest, and statistics."""

import copy
import math

import numpy as np
import pytest

import ctypes_bridge as cb

pytestmark = pytest.mark.usefixtures("backend")
WORD = 2**32

# From Random123's kat_vectors: the counter, the key and the output of philox4x32-10.
KNOWN = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([WORD - 1] * 4, [WORD - 1] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]

SOURCE = """
#include <ctypes_bridge/random.h>
using namespace ctypes_bridge;
using Long = unsigned long long;
__global__ void bits(Long key, Long position, Long sequence, uint4* out) {
  out[threadIdx.x] = philox(key, position + threadIdx.x, sequence);
}
__global__ void extremes(float2* floats, double2* doubles) {
  floats[threadIdx.x] = normal_floats(-threadIdx.x, 0);
  doubles[threadIdx.x] = normal_doubles(-Long(threadIdx.x), 0);
}
__global__ void own(Long key, double* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Random random(key, i);
  const double drawn[] = {random.uniform(), random.uniform_double(), random.normal(),
                          random.normal_double(), double(random.below(6))};
  for (int k = 0; k < 5 && i < n; ++k) out[k * n + i] = drawn[k];
}
"""


@pytest.fixture
def lib():
    return cb.compile(source=SOURCE)


def words(lib, key, position, sequence, count=1):
    out = np.zeros((count, 4), np.uint32)
    lib.bits[1, count](key, position, sequence, out)
    return out.ravel()


@pytest.mark.parametrize(("counter", "key", "expected"), KNOWN)
def test_philox(lib, counter, key, expected):
    joined = [low + high * WORD for low, high in (key, counter[:2], counter[2:])]
    assert words(lib, *joined).tolist() == expected


def test_uniform_values_and_integers_are_exact_functions_of_the_bits(lib):
    """So they are the same on each backend."""
    key = int(np.random.SeedSequence(7).generate_state(1, np.uint64)[0])
    bits = words(lib, key, 0, 0, 500)
    wide = bits.view(np.uint64)

    def first(method, *arguments):
        return getattr(cb.random.default_rng(7), method)(*arguments).get()

    np.testing.assert_array_equal(first("random", 2000, np.float32), (bits >> 8) / 2**24)
    np.testing.assert_array_equal(first("random", 1000), (wide >> np.uint64(11)) / 2**53)
    scaled = ((bits >> 8) / 2**24 * 7 - 2).astype(np.float32)
    np.testing.assert_array_equal(first("uniform", -2, 5, 2000, np.float32), scaled)
    for dtype in (np.int32, np.int64):
        expected = [(int(each) * 1000 >> 64) - 3 for each in wide]
        assert first("integers", -3, 997, 1000, dtype).tolist() == expected


DRAWS = {
    "float32": lambda rng, **where: rng.random(dtype=np.float32, **where),
    "float64": lambda rng, **where: rng.uniform(2, 3, **where),
    "normal32": lambda rng, **where: rng.standard_normal(dtype=np.float32, **where),
    "normal64": lambda rng, **where: rng.normal(1, 2, **where),
    "uint8": lambda rng, **where: rng.integers(200, dtype=np.uint8, **where),
    "rejections": lambda rng, **where: rng.integers(-(2**63), 2**62, **where),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_values_depend_on_position_alone(draw):
    whole = draw(cb.random.default_rng(3), size=30000).get()
    rng, pieces = cb.random.default_rng(3), cb.zeros(30003, whole.dtype)
    for start, end in [(1, 2), (2, 2), (2, 9), (9, 4100), (4100, 30001)]:
        draw(rng, out=pieces[start:end])
    assert pieces.get().tolist() == [0, *whole, 0, 0]


def test_another_kind_of_draw_starts_on_fresh_bits():
    mixed, plain = cb.random.default_rng(1), cb.random.default_rng(1)
    mixed.random(5, np.float32)
    assert mixed.standard_normal(3).get().tolist() == plain.standard_normal(7).get()[4:].tolist()


def is_plausible(count, total, chance):
    return abs(count - total * chance) < 4.5 * math.sqrt(total * chance * (1 - chance)) + 1


def chi_square_is_plausible(bins, count):
    seen = np.bincount(bins, minlength=count)
    score = ((seen - bins.size / count) ** 2).sum() / (bins.size / count)
    return seen.size == count and abs(score - (count - 1)) < 4.5 * math.sqrt(2 * count)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_uniform_values_and_their_pairs_are_even(dtype):
    x = cb.random.default_rng(11).random(1 << 21, dtype).get()
    assert chi_square_is_plausible((x * 4096).astype(int), 4096)
    cells = (x * 64).astype(int)
    assert chi_square_is_plausible(cells[::2] * 64 + cells[1::2], 4096)


def test_the_upper_end_is_never_reached():
    low = np.float32(1e7)
    x = cb.random.default_rng(0).uniform(low, low + 2, 1000, np.float32).get()
    assert set(x) == {low, low + 1}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_normal_values_into_their_tails(dtype, backend):
    n = 1 << (27 if backend == "gpu" else 22)
    x = (cb.random.default_rng(12).normal(3, 2, n, dtype).get() - 3) / 2
    for bound in (0.001, 0.5, 1, 2, 3, 4, 4.5, 5, 5.5):
        chance = math.erfc(bound / math.sqrt(2)) / 2
        assert is_plausible((x > bound).sum(), n, chance)
        assert is_plausible((x < -bound).sum(), n, chance)
    assert is_plausible(((x[::2] > 1) & (x[1::2] > 1)).sum(), n // 2, 0.15865525**2)


def test_the_extreme_bits_give_finite_normal_values(lib):
    floats, doubles = np.zeros((1024, 2), np.float32), np.zeros((1024, 2))
    lib.extremes[1, 1024](floats, doubles)
    assert (round(float(floats[0, 0]), 2), round(doubles[0, 0], 2)) == (6.76, 9.49)
    assert abs(floats[1:]).max() < 2e-3
    assert abs(doubles[1:]).max() < 1e-7


def test_integers_have_no_bias():
    rng = cb.random.default_rng(13)
    assert chi_square_is_plausible(rng.integers(0, 255, 10**6, np.uint8, endpoint=True).get(), 256)
    # Without rejection, every third value of this range would be twice as likely.
    x = rng.integers(-(2**63), 2**62, 10**5).get().view(np.uint64) + np.uint64(2**63)
    assert chi_square_is_plausible((x % np.uint64(3)).astype(int), 3)
    x = rng.integers(-(2**63), 2**63, 10**5).get()
    assert chi_square_is_plausible((x >> 58) + 32, 64)


def test_children_are_repeatable_and_independent():
    def family():
        parent = cb.random.default_rng(5)
        members = [parent, *parent.spawn(2), *parent.spawn(1), cb.random.default_rng(6)]
        return np.array([each.random(10**5).get() for each in members])

    np.testing.assert_array_equal(family(), family())
    assert abs(np.corrcoef(family()) - np.eye(5)).max() < 4.5 / math.sqrt(10**5)


def test_a_copy_goes_on_from_the_same_place():
    rng = cb.random.default_rng()
    rng.random(3)
    assert float(copy.deepcopy(rng).random()) == float(rng.random())


def test_a_kernel_of_ones_own(lib):
    n, out = 50000, np.zeros((5, 50000))
    lib.own(cb.random.default_rng(2).spawn_key(), out, n, threads=n)
    error = 4.5 / math.sqrt(n)
    np.testing.assert_allclose(out.mean(1), [0.5, 0.5, 0, 0, 2.5], atol=2 * error)
    np.testing.assert_allclose(out.var(1), [1 / 12, 1 / 12, 1, 1, 35 / 12], rtol=2 * error)
    assert abs(np.corrcoef(out) - np.eye(5)).max() < error


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda rng: cb.random.default_rng(-1), "A seed is an int that is 0 or more"),
        (lambda rng: rng.random(3, np.float16), "gives float64 or float32, and not float16"),
        (lambda rng: rng.random(3, out=cb.zeros(4)), r"shape \(3,\), and out is"),
        (lambda rng: rng.uniform(2, 1), "needs low <= high"),
        (lambda rng: rng.uniform(-3e38, 3e38, 1, "f4"), "a finite float32 as high - low"),
        (lambda rng: rng.normal(0, -1), "a scale that is 0 or more"),
        (lambda rng: rng.normal([1, 2]), "a finite float64 as loc"),
        (lambda rng: rng.integers(3, 3), "a range of int64 that is not empty"),
        (lambda rng: rng.integers(257, dtype=np.uint8), "a range of uint8"),
        (lambda rng: rng.integers(2.5), "needs integers as its bounds"),
    ],
)
def test_a_mistake(mistake, message):
    with pytest.raises(cb.ArgumentError, match=message):
        mistake(cb.random.default_rng(0))
