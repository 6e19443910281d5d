"""What needs a GPU: billions of elements, streams that really overlap, and others' arrays."""

import numpy as np
import pytest

import ctypes_bridge as cb

HUGE = 2**32 + 70001


@pytest.fixture
def room(gpu):
    if cb.devices()[0].total_memory < 60 << 30:
        pytest.skip("needs 60 GiB on the GPU")
    yield
    cb.release_memory()


def test_more_elements_than_32_bits_count(room):
    x = cb.ops.add(cb.ops.fill(cb.empty(HUGE, np.uint8), 1), 1)
    x[HUGE - 5] = np.uint8(9)
    assert cb.ops.sum(x).item() == 2 * HUGE + 7
    assert cb.ops.argmax(x).item() == HUGE - 5
    assert cb.ops.cumsum(x)[-6:-3].get().tolist() == [2 * HUGE - 10, 2 * HUGE - 1, 2 * HUGE + 1]
    cb.release_memory()

    matrix = x[HUGE - 65537 * 65536 :].reshape(65537, 65536)
    assert cb.ops.argmax(matrix, 0)[-5].item() == 65536
    assert cb.ops.sum(matrix, 1)[-2:].get().tolist() == [2 * 65536, 2 * 65536 + 7]
    assert cb.ops.argmax(cb.ops.transpose(matrix)).item() == (65536 - 4) * 65537 - 1

    cb.random.default_rng(0).integers(100, 200, out=x)
    assert (cb.ops.min(x).item(), cb.ops.max(x).item()) == (100, 199)
    assert not np.array_equal(x[:1000].get(), x[2**32 :][:1000].get())


def test_a_long_float32_sum_is_as_accurate_as_numpys(room):
    x = cb.random.default_rng(1).random(2**28, np.float32)
    host = x.get()
    exact = host.sum(dtype=np.float64)
    assert abs(float(cb.ops.sum(x)) - exact) <= abs(float(host.sum()) - exact)
    assert cb.ops.cumsum(x)[-1].item() == pytest.approx(exact, rel=2**-23)


def test_two_streams_at_once(gpu):
    n, streams = 2**24, [cb.Stream(), cb.Stream()]
    arrays = [cb.full(n, value, np.int32) for value in (1, 2)]
    totals = []
    for _ in range(10):
        for x, stream in zip(arrays, streams, strict=True):
            running = cb.ops.cumsum(cb.ops.add(x, x, stream=stream), stream=stream)
            totals.append(cb.ops.sum(running, stream=stream))
    assert [each.item() for each in totals] == [n * (n + 1), 2 * n * (n + 1)] * 10


def test_uniform_values_and_integers_are_the_simulators(gpu):
    def draws():
        rng = cb.random.default_rng(8)
        arrays = [rng.uniform(-1.3, 7.1, 5001, dtype) for dtype in (np.float32, np.float64)]
        return [each.get().tobytes() for each in [*arrays, rng.integers(-(2**63), 2**62, 5001)]]

    with cb.use_backend("sim"):
        simulated = draws()
    assert draws() == simulated


def test_another_librarys_arrays(gpu):
    cupy = pytest.importorskip("cupy")
    x = cupy.arange(6, dtype="f4").reshape(2, 3)
    assert cb.ops.add(x, cb.full((2, 3), 1, np.float32), out=x) is x
    assert cb.ops.sum(x, 0).get().tolist() == x.sum(0).tolist() == [5, 7, 9]
    with pytest.raises(cb.ArgumentError, match="not contiguous"):
        cb.ops.sum(x.T)
