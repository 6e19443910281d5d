"""Compares results, wherever they live."""

from __future__ import annotations

from typing import Any

import numpy as np

from .errors import ArgumentError
from .runtime.array import DeviceArray
from .runtime.foreign import as_numpy, is_device_memory
from .runtime.host_arrays import HostArray

__all__ = ["assert_close", "test_close"]


def test_close(a: Any, b: Any, tol: float = 1e-4) -> bool:
    """Whether `a` has the shape of `b`, and `|a - b| <= tol + tol * |b|` everywhere.

    A NaN or an infinity is close only to its like.
    """
    return _difference(a, b, tol) is None


test_close.__test__ = False  # type: ignore[attr-defined]


def assert_close(actual: Any, expected: Any, tol: float = 1e-4) -> None:
    """Like `test_close`, but raise an AssertionError that shows the worst difference."""
    __tracebackhide__ = True
    if difference := _difference(actual, expected, tol):
        raise AssertionError(difference)


def _difference(actual: Any, expected: Any, tol: float) -> str | None:
    if not (isinstance(tol, (int, float, np.number)) and tol >= 0):
        raise ArgumentError(f"tol needs a number that is 0 or more, got {tol!r}.")
    a, b = _on_host(actual), _on_host(expected)
    if a.shape != b.shape:
        return f"The shapes differ: got {a.shape}, expected {b.shape}."
    with np.errstate(invalid="ignore", over="ignore"):
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        distance = _distance(a, b)
        within = np.isfinite(distance) & (distance <= tol + tol * np.abs(b.astype(np.complex128)))
    wrong = ~(same | within)
    if not wrong.any():
        return None
    worst = np.unravel_index(np.argmax(np.where(wrong, distance, -1)), a.shape)
    return (
        f"{wrong.sum()} of {wrong.size} values differ by more than tol={tol}. The worst is at "
        f"{tuple(map(int, worst))}: got {a[worst]}, expected {b[worst]}."
    )


def _distance(a: HostArray, b: HostArray) -> Any:
    if a.dtype == b.dtype and a.dtype.kind in "iu":
        # Exact, where float64 would blur large integers.
        high, low = np.maximum(a, b).astype(np.uint64), np.minimum(a, b).astype(np.uint64)
        return (high - low).astype(np.float64)
    wide = np.result_type(a.dtype, b.dtype, np.float64)
    return np.abs(a.astype(wide) - b.astype(wide))


def _on_host(value: Any) -> HostArray:
    if hasattr(value, "detach"):
        value = as_numpy(value.detach().cpu().resolve_conj().resolve_neg())
    elif not isinstance(value, DeviceArray) and is_device_memory(value):
        value = getattr(value, "copy_to_host", getattr(value, "get", lambda: value))()
    array = np.asarray(value)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biufc":
        raise ArgumentError(f"Only numbers can be close, got {array.dtype}. Compare their fields.")
    return array
