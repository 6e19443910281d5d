"""`pycuda.gpuarray`, and the modules that compute with its arrays, against NumPy."""

import itertools
import math
import pickle

import numpy as np
import pytest
from ops.arrays import check

import ctypes_bridge as cb
from ctypes_bridge.ops import assignment
from ctypes_bridge.pycuda import cumath, curandom, gpuarray, tools
from ctypes_bridge.pycuda import driver as cuda
from ctypes_bridge.pycuda.compiler import SourceModule
from ctypes_bridge.pycuda.elementwise import ElementwiseKernel
from ctypes_bridge.pycuda.gpuarray import to_gpu
from ctypes_bridge.pycuda.reduction import ReductionKernel
from ctypes_bridge.pycuda.scan import ExclusiveScanKernel, InclusiveScanKernel

HOST = np.arange(1, 25, dtype=np.float32).reshape(2, 3, 4)
INDICES = [1, (-1, 2, 3), np.s_[:, 1:], np.s_[..., ::-2], np.s_[:, None, 1], np.s_[2:], np.s_[::-1]]
INDICES += [np.s_[1:], np.s_[5:1], np.s_[-9::-1]]

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("order", "CF")
def test_arithmetic_keeps_the_order(order):
    host = np.asarray(HOST, order=order)
    x, counts = to_gpu(host), to_gpu(host.astype(np.int32))
    result = (2 * x - counts) / to_gpu(np.float32(4)) + np.float32(1)
    check(result.get(), host.astype(float) / 4 + 1)
    assert result.flags.f_contiguous == (order == "F")
    counts *= 0 * x + 1.5
    check(counts.get(), (host * 1.5).astype(np.int32))
    check(x.mul_add(np.float64(2), x, 3).get(), 5 * host)
    check((x * np.array(2, np.float32)).get(), 2 * host)
    check(gpuarray.sum(counts).get(), (host * 1.5).astype(np.int32).sum(dtype=np.int32))
    check(pickle.loads(pickle.dumps(x)).copy().get(), host)
    assert b"ctypes_bridge.pycuda" not in pickle.dumps(x)  # Its modules may move.
    check(gpuarray.ones_like(x, np.uint8).get(), np.ones_like(host, np.uint8))


def test_arrays_that_do_not_line_up_are_refused():
    x = to_gpu(HOST)
    other = np.asfortranarray(HOST)
    for combine, operand in [(x.__add__, to_gpu(other)), (x.set, other), (x.get, other)]:
        with pytest.raises(ValueError, match="PyCUDA would pair their elements wrongly"):
            combine(operand)
    with pytest.raises(ValueError, match="broadcasts only scalars"):
        x += x[0]
    with pytest.raises(RuntimeError, match="needs a contiguous array"):
        x[:, 1] * 2
    with pytest.raises(ValueError, match="need the same dtype and size"):
        x.set(HOST.astype(float))
    with pytest.raises(cuda.LogicError, match="gpudata has 96 bytes, and 192 are needed"):
        gpuarray.GPUArray(HOST.shape, float, gpudata=x.gpudata)
    with pytest.raises(IndexError):
        x[2]
    with pytest.raises(TypeError):
        x + HOST


def test_no_number_is_rounded_to_an_integer():
    counts = to_gpu(np.int32([3, 4]))
    for change in (counts.fill, counts.__imul__, counts.__iadd__):
        with pytest.raises(cuda.LogicError, match="1.5 is no int32"):
            change(1.5)
    for divide in (counts.__truediv__, counts.__itruediv__):
        with pytest.raises(cuda.LogicError, match="multiply by 1 / 2, which is no int32"):
            divide(2)
    check((counts / 2.0).get(), np.float64([1.5, 2]))


@pytest.mark.slow
def test_integers_divide_as_in_c():
    big, least = 2**62 + 1, -(2**63)
    x, y = to_gpu(np.int64([7, -7, 3 * 2**60 + 3, 5, least])), to_gpu(np.int64([2, 2, 3, 0, -1]))
    expected = np.int64([3, -3, 2**60 + 1, 0, least])
    check((x / y).get(), expected)
    x /= y
    check(x.get(), expected)
    check((big / y[:2]).get(), np.int64([2**61, 2**61]))


def test_a_range_has_its_dtypes_steps():
    start, step = np.float32([1, 0.001])
    last = gpuarray.arange(1, 100, 0.001, dtype=np.float32)[-1].get()
    check(last, start + np.float32(98_999) * step, 1)  # NumPy's is 100.0036.
    check(gpuarray.arange(5.5, dtype=np.int32).get(), np.arange(5, dtype=np.int32))
    check(gpuarray.arange(3, start=1).get(), np.int64([1, 2]))


def test_a_flat_array_stands_for_the_order_of_memory():
    x = gpuarray.empty((2, 3), np.float32, order="F")
    x.set(HOST.ravel()[:6])
    assert x.get().tolist() == [[1, 3, 5], [2, 4, 6]]
    x.shape = (3, 2)
    assert (x.strides, x[:, 1].get().tolist()) == ((4, 12), [4, 5, 6])


def test_views_lie_where_numpys_do():
    x = to_gpu(HOST)
    for index in INDICES:
        view, expected = (
            x[index],
            HOST[(*np.index_exp[index], ...)] if index != INDICES[3] else HOST[index],
        )
        assert (view.shape, view.flags.c_contiguous) == (
            expected.shape,
            expected.flags.c_contiguous,
        )
        if view.size:
            assert view.strides == expected.strides
            assert view.ptr - x.ptr == expected.ctypes.data - HOST.ctypes.data
    check(x.T.get(), HOST.T)
    check(x[1].reshape(-1, 6).view(np.uint8).get(), HOST[1].reshape(-1, 6).view(np.uint8))
    x[1, 1] = 0
    assert x.ravel().get()[15:21].tolist() == [16, 0, 0, 0, 0, 21]


@pytest.mark.slow
def test_strided_copies():
    for index in INDICES:
        x, expected = to_gpu(HOST), HOST.copy()
        check(x[index].get(), HOST[index])
        check(x[index].copy().get(), HOST[index])
        for value in (-HOST[index], 7):
            x[index] = expected[index] = value
            check(x.get(), expected)
    x = to_gpu(HOST)
    check(x.reverse().get(), HOST.ravel()[::-1].reshape(HOST.shape))
    check(gpuarray.concatenate([x, x[:, :1]], -2).get(), np.concatenate([HOST, HOST[:, :1]], 1))
    check((stacked := gpuarray.stack([x, x], 1)).get(), np.stack([HOST, HOST], 1))
    assert stacked.flags.f_contiguous and gpuarray.stack([x, x]).flags.c_contiguous


def test_asynchronous_copies():
    stream, pinned = cuda.Stream(), cuda.pagelocked_empty_like(HOST.T)
    pinned[...] = HOST.T
    x = gpuarray.to_gpu_async(pinned, stream=stream).astype(np.int32, stream)
    back = x.get_async(stream, cuda.pagelocked_zeros(x.shape, x.dtype, "F"))
    stream.synchronize()
    check(back, HOST.T.astype(np.int32))


SHIFT = "float a, float *x, float *z", "z[i] = a * x[(i + 1) % n]; // Ends in a comment", "shift"


def test_an_elementwise_kernel():
    shift = ElementwiseKernel(*SHIFT)
    x, z = to_gpu(HOST), gpuarray.empty(24, np.float32)
    for factor in (2, 0.5):
        shift(factor, x, z)
        check(z.get(), factor * np.roll(HOST.ravel(), -1))
    with pytest.raises(cuda.LogicError, match="x needs a float32 array, got float64"):
        shift(2, gpuarray.ones(24), z)
    with pytest.raises(cuda.LogicError, match=r"shift\(\) takes a, x, z, and got 2"):
        shift(x, z)
    with pytest.raises(RuntimeError, match="needs a contiguous array"):
        shift(2, x, gpuarray.empty(48, np.float32)[::2])
    for size, stream in itertools.product((0, 5, 700, 5), (None, cuda.Stream())):
        host, z = np.arange(size, dtype=np.float32), gpuarray.zeros(701, np.float32)
        for _ in range(2):  # The first array says how far `i` runs, on the fast path too.
            shift(3, to_gpu(host), z, stream=stream)
        check(z.get(), np.pad(3 * np.roll(host, -1), (0, 701 - size)))


def test_a_subclass_calls_an_elementwise_kernel_by_its_class():
    class Twice(ElementwiseKernel):
        def __call__(self, x, z, **named):
            ElementwiseKernel.__call__(self, 2, x, z, **named)

    twice, z = Twice(*SHIFT), gpuarray.empty(24, np.float32)
    for host in (HOST, -HOST):
        twice(to_gpu(host), z, stream=None)
        check(z.get(), 2 * np.roll(host.ravel(), -1))


def test_a_fill_with_four_bytes_at_an_odd_address():
    whole, pixel = gpuarray.zeros(10, np.uint8), np.dtype([(each, np.uint8) for each in "rgba"])
    whole[1:-1].view(pixel).fill((1, 2, 3, 4))
    assert whole.get().tolist() == [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]


@pytest.mark.parametrize(
    ("dtype", "value"), [("f4", np.nan), ("f4", -0.0), ("i4", -7), ("f8", 0), ("i8", -1)]
)
def test_a_fill_that_a_memset_can_do_loads_no_kernel(monkeypatch, dtype, value):
    """A program that has allocated all of a GPU's memory has no room for one."""
    monkeypatch.delattr(assignment, "fill")
    whole = to_gpu(np.ones(9, dtype))
    whole[1:-1].fill(value)
    assert whole.get().tobytes() == np.array([1, *[value] * 7, 1], dtype).tobytes()


@pytest.mark.slow
def test_a_range_and_complex_numbers():
    kernel = ElementwiseKernel(
        "pycuda::complex<float> *z, pycuda::complex<float> c",
        "z[i] = 2 * pow(z[i], 2) / abs(c) + exp(conj(c)) - 1.0 * n",
    )
    host = np.complex64([1j, 2, 3 + 1j, 4, 5 - 2j])
    z = to_gpu(host)
    kernel(z, 1 + 1j, slice=slice(None, None, -2))
    host[::2] = 2 * host[::2] ** 2 / abs(1 + 1j) + np.exp(1 - 1j) - 3
    check(z.get(), host, 8)
    check((z.conj() * z).real.get(), abs(host) ** 2, 16)
    check(cumath.sqrt(z).imag.get(), np.sqrt(host).imag, 16, 8)


@pytest.mark.slow
@pytest.mark.parametrize("size", [0, 1, 257, 4097, 70_001])
def test_reductions(size):
    host = np.random.default_rng(size).integers(-99, 99, size, np.int32)
    x, some = to_gpu(host), gpuarray.arange(0, size, 3, dtype=np.int32)
    check(gpuarray.dot(x, x).get(), host.dot(host))
    check(gpuarray.max(x).get(), host.max(initial=-(2**31)))
    check(gpuarray.subset_sum(some, x).get(), host[::3].sum(dtype=np.int32))
    check(gpuarray.take(x, some).get(), host[::3])
    assert (bool(x.any()), bool(x.all())) == (host.any(), host.all())


def test_a_reduction_of_structs():
    pair = np.dtype([("least", "f4"), ("most", "f4")])
    tools.register_dtype(pair, "Pair")
    bounds = ReductionKernel(
        pair,
        "Pair{INFINITY, -INFINITY}",
        "Pair{fminf(a.least, b.least), fmaxf(a.most, b.most)}",
        "Pair{a[i] * b, a[i] * b}",
        "const float *a, float b",
        preamble="struct Pair { float least, most; };",
    )
    assert bounds(gpuarray.arange(1, 9001, dtype=np.float32), 2).get().item() == (2, 18_000)


def test_a_scan_keeps_the_order_of_its_operands():
    latest = InclusiveScanKernel(np.int32, "b ? b : a")
    for size in (1, 15, 16, 1920, 3841):
        host = np.random.default_rng(size).integers(-40, 9, size, np.int32).clip(0)
        places = np.maximum.accumulate(np.where(host, np.arange(size), 0))
        check(latest(to_gpu(host), "new").get(), host[places])


@pytest.mark.slow
def test_an_exclusive_scan():
    totals = ExclusiveScanKernel(np.int32, "a + b", "0")
    for size in (0, 1, 1919, 1921, 30_001):
        host = np.random.default_rng(size).integers(-9, 9, size, np.int32)
        check(totals(to_gpu(host)).get(), np.cumsum(host, dtype=np.int32) - host)


def test_a_function_of_cumath():
    x, out = to_gpu(HOST.T), gpuarray.empty(HOST.T.shape, np.float32, order="F")
    check(cumath.sqrt(x).get(), np.sqrt(HOST.T))
    assert cumath.sqrt(x, out, stream=cuda.Stream()) is out
    check(out.get(), np.sqrt(HOST.T))


@pytest.mark.slow
def test_elementwise_functions_have_pycudas_dtypes():
    host = np.float32([-2.5, 0, 0.1, 8, np.nan, np.inf])
    x = to_gpu(host)
    check((x > 0.1).get(), np.float32([0, 0, 1, 1, 0, 1]))  # The float32 is above the float64.
    check((to_gpu(np.uint8([0, 255])) > -1).get(), np.uint8([1, 1]))
    check(gpuarray.maximum(x, np.float64(1)).get(), np.fmax(host, 1))
    check(gpuarray.if_positive(x, x, -x).get(), abs(host))
    check(gpuarray.logical_or(x, 0).get(), host != 0)
    check(gpuarray.min(x).get(), np.float32(-2.5))
    for ours, expected in zip(
        (*cumath.modf(x), *cumath.frexp(x)), (*np.modf(host), *np.frexp(host)), strict=True
    ):
        check(ours.get(), expected.astype(np.float32))


def test_rand_follows_numpys_seed():
    draws = []
    for seed in (1, 1, 2):
        np.random.seed(seed)
        draws.append(curandom.rand((50, 40)).get())
    assert (draws[0] == draws[1]).all() and (draws[0] != draws[2]).any()
    assert draws[0].min() >= 0 and draws[0].max() < 1 and abs(draws[0].mean() - 0.5) < 0.03


@pytest.mark.slow
def test_a_generators_distributions():
    count = 20_000
    generator = curandom.XORWOWRandomNumberGenerator(lambda n: gpuarray.zeros(n, np.int32))
    assert abs(generator.gen_uniform(count, np.float64).get().mean() - 0.5) < 0.01
    assert abs(generator.gen_uniform(count, np.uint32).get().mean() / 2**32 - 0.5) < 0.01
    logs = np.log(generator.gen_log_normal(count, np.float32, 3, 2).get())
    assert abs(logs.mean() - 3) < 0.05 and abs(logs.std() - 2) < 0.05
    for mean in (0.7, 9, 30):
        shares = np.bincount(generator.gen_poisson(count, np.uint32, mean).get()) / count
        exact = [math.exp(-mean) * mean**k / math.factorial(k) for k in range(shares.size)]
        assert abs(shares - exact).max() < 0.01


@pytest.mark.slow
def test_a_kernel_draws_from_a_generators_state(request):
    if cb.is_sim():
        request.getfixturevalue("nvidia_headers")
    source = """#include <curand_kernel.h>
        __global__ void draw(curandStateXORWOW* states, float* out) {
          out[threadIdx.x] = curand_uniform(states + threadIdx.x);
        }"""
    generator, out = curandom.XORWOWRandomNumberGenerator(), np.zeros(512, np.float32)
    SourceModule(source).get_function("draw")(generator.state, cuda.Out(out), block=(512, 1, 1))
    assert len(set(out)) > 500 and abs(out.mean() - 0.5) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Sobol32", "ScrambledSobol64"])
def test_a_sobol_generator(request, kind):
    if cb.is_sim():
        request.getfixturevalue("nvidia_headers")
    make, bits = getattr(curandom, f"{kind}RandomNumberGenerator"), int(kind[-2:])
    generator, word = make(), f"uint{bits}"
    dimensions = generator.block_count * generator.generators_per_block
    points = generator.gen_uniform((8, dimensions), word).get()
    # In each dimension, the first eight points lie in different eighths.
    assert (range(8) == np.sort(points >> points.dtype.type(bits - 3), axis=0).T).all()
    if kind == "Sobol32":
        assert (points[:4, :2].T / 2**32).tolist() == [[0, 0.5, 0.75, 0.25], [0, 0.5, 0.25, 0.75]]
    else:
        check(points[0], curandom.generate_scramble_constants64(dimensions).get())
    check(make().gen_uniform(points.shape, "u4").get(), (points // 2 ** (bits - 32)).astype("u4"))
    later = make(offset=2)
    later.call_skip_ahead(3)
    np.testing.assert_allclose(later.gen_uniform(9, "f4").get(), points[5, :9] / 2**bits, atol=1e-6)

    generator.call_skip_ahead(1000)
    logs = np.log(generator.gen_log_normal(20_000, np.float64, 3, 2).get())
    assert abs(logs.mean() - 3) < 0.1 and abs(logs.std() - 2) < 0.1
    assert abs(generator.gen_normal(20_000, np.float32).get().std() - 1) < 0.05
    means = gpuarray.empty(20_000, np.float32).fill(30)
    generator.fill_poisson(means)
    assert abs(means.get().mean() - 30) < 1 and abs(means.get().var() - 30) < 5
    with pytest.raises(cuda.LogicError, match="draws no int32 from this distribution"):
        generator.gen_normal(4, np.int32)
    with pytest.raises(cuda.LogicError, match=f"dir_vector must be a GPUArray of {word}"):
        make(curandom.generate_direction_vectors(3))
