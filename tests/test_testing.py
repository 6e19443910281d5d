"""Comparing results."""

import ml_dtypes
import numpy as np
import pytest

import ctypes_bridge as cb
from ctypes_bridge import test_close  # Importing it must not make it a test.

nan, inf = np.nan, np.inf


@pytest.mark.parametrize(
    ("a", "b", "tol", "close"),
    [
        (0.00009, 0, 1e-4, True),
        (0.00011, 0, 1e-4, False),
        (1000.09, 1000, 1e-4, True),
        (1000.11, 1000, 1e-4, False),
        (nan, 1, 1e9, False),
        (1, nan, 1e9, False),
        (nan, nan, 0, True),
        (inf, inf, 0, True),
        (inf, -inf, 1, False),
        (1, inf, 1, False),
        ([1, 1], [[1, 1]], 1, False),
        ([1, 1], 1, 1, False),
        ([], [], 0, True),
        (1 + 1j, 1, 1e-4, False),
        (np.uint8(1), np.uint8(2), 0.4, True),
        (np.int8(-128), np.int8(127), 0.1, False),
        (np.int64(2**62), np.int64(2**62 + 1), 0, False),
        (np.float16(60000), np.float16(-60000), 1, False),
        (ml_dtypes.bfloat16(1.5), 1.5, 0, True),
        ([True], [False], 1e-4, False),
    ],
)
def test_closeness(a, b, tol, close):
    assert test_close(a, b, tol) is close


def test_assert_close_shows_the_worst_difference():
    cb.testing.assert_close([1.0], [1.00001])
    with pytest.raises(AssertionError, match=r"2 of 3 values .* at \(2,\): got 9.0, expected 3.0"):
        cb.testing.assert_close([1.0, 2.5, 9.0], [1.0, 2.0, 3.0])
    with pytest.raises(AssertionError, match=r"got \(2,\), expected \(1, 2\)"):
        cb.testing.assert_close([1, 2], [[1, 2]])


@pytest.mark.parametrize("arguments", [(1, 1, -1), (1, 1, nan), ("a", "a"), (None, None)])
def test_what_has_no_distance_is_refused(arguments):
    with pytest.raises(cb.ArgumentError):
        test_close(*arguments)


def test_device_arrays_are_compared_by_value(backend):
    assert test_close(cb.full(3, 1.0), np.ones(3))
    assert not test_close(cb.full(3, 1.0), cb.zeros(3))
