"""Random arrays on the device, from Philox4x32-10."""

from __future__ import annotations

import numbers
import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .abi.dtypes import DType
from .errors import ArgumentError
from .ops.job import Job
from .ops.kernels import MOST_BLOCKS, library
from .runtime.array import DeviceArray
from .runtime.host_arrays import Shape, checked_dtype, checked_shape

__all__ = ["Generator", "default_rng"]

Size = int | Shape | None

THREADS = 256
PACKS_PER_THREAD = 8
_REALS, _INTEGERS = ("float64", "float32"), ("int64", "int32", "uint8")


def default_rng(seed: Any = None) -> Generator:
    """A generator. `seed` is an int, several, a SeedSequence, or None for a fresh one."""
    return seed if isinstance(seed, Generator) else Generator(seed)


class Generator:
    """Its values depend on the seed and on how many came before, and not on the card."""

    def __init__(self, seed: Any = None) -> None:
        try:
            is_ready = isinstance(seed, np.random.SeedSequence)
            self._seeds = seed if is_ready else np.random.SeedSequence(seed)
        except (TypeError, ValueError):
            raise ArgumentError(
                f"A seed is an int that is 0 or more, or several, got {seed!r}."
            ) from None
        self._key = int(self._seeds.generate_state(1, np.uint64)[0])
        self._lock = threading.Lock()
        self._kernel, self._position, self._width = "", 0, 1

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators that are independent of this one, and of each other."""
        if not isinstance(n_children, numbers.Integral) or n_children < 0:
            raise ArgumentError(f"spawn() needs a count, got {n_children!r}.")
        with self._lock:
            return list(map(Generator, self._seeds.spawn(int(n_children))))

    def spawn_key(self) -> int:
        """A new, independent key, for a kernel that includes <ctypes_bridge/random.h>."""
        return self.spawn(1)[0]._key

    def random(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        *,
        stream: object = None,
    ) -> Any:
        """Uniform values from 0 up to, but not including, 1."""
        return self._uniform(Job("random", [out], stream), 0, 1, size, dtype, out)

    def uniform(
        self,
        low: float = 0.0,
        high: float = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        *,
        stream: object = None,
    ) -> Any:
        """Uniform values from `low` up to, but not including, `high`."""
        return self._uniform(Job("uniform", [out], stream), low, high, size, dtype, out)

    def standard_normal(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        *,
        stream: object = None,
    ) -> Any:
        """Normal values with mean 0 and standard deviation 1."""
        return self._normal(Job("standard_normal", [out], stream), 0, 1, size, dtype, out)

    def normal(
        self,
        loc: float = 0.0,
        scale: float = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        *,
        stream: object = None,
    ) -> Any:
        """Normal values with mean `loc` and standard deviation `scale`."""
        return self._normal(Job("normal", [out], stream), loc, scale, size, dtype, out)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Size = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
        *,
        out: Any = None,
        stream: object = None,
    ) -> Any:
        """Integers from `low` up to `high`, which `endpoint` includes. A lone bound is `high`."""
        job = Job("integers", [out], stream)
        target = _target(job, size, dtype, out, _INTEGERS)
        low, high = (0, low) if high is None else (low, high)
        if not (isinstance(low, numbers.Integral) and isinstance(high, numbers.Integral)):
            raise job.error(f"needs integers as its bounds, got {low!r} and {high!r}")
        first, last, limits = int(low), int(high) - (not endpoint), np.iinfo(target.dtype)
        if not limits.min <= first <= last <= limits.max:
            raise job.error(
                f"needs a range of {target.dtype} that is not empty, got {low} and {high}"
            )
        return self._draw(job, "integers", target, out, first, (last - first + 1) % 2**64)

    def _uniform(self, job: Job, low: Any, high: Any, size: Size, dtype: Any, out: Any) -> Any:
        target = _target(job, size, dtype, out, _REALS)
        first, end = _real(job, "low", low, target.dtype), _real(job, "high", high, target.dtype)
        if end < first:
            raise job.error(f"needs low <= high, got {low} and {high}")
        span = _real(job, "high - low", float(end) - float(first), target.dtype)
        return self._draw(job, "uniform", target, out, first, span, np.nextafter(end, first))

    def _normal(self, job: Job, loc: Any, scale: Any, size: Size, dtype: Any, out: Any) -> Any:
        target = _target(job, size, dtype, out, _REALS)
        mean, spread = (
            _real(job, "loc", loc, target.dtype),
            _real(job, "scale", scale, target.dtype),
        )
        if spread < 0:
            raise job.error(f"needs a scale that is 0 or more, got {scale}")
        return self._draw(job, "normal", target, out, mean, spread)

    def _draw(self, job: Job, kind: str, target: DeviceArray, out: Any, *settings: Any) -> Any:
        if job.is_in_foreign_graph():
            raise job.error(
                "would give the same values in each replay of another library's graph. "
                "Draw them before each replay, or use cb.capture()"
            )
        if target.size:
            built, name = library("random", job.backend), f"{kind}_{target.dtype.name}"
            width = 4 if name.endswith("float32") else 2
            first = self._reserve(name, width, target.size)
            replays = None
            if graph := job.context.recording:
                replays = job.new((1,), np.dtype(np.uint64))
                graph._zero_before_first_replay(replays._block)
            blocks = min(-(-target.size // (THREADS * PACKS_PER_THREAD * width)), MOST_BLOCKS)
            job.launch(
                built[name],
                blocks,
                THREADS,
                self._key,
                first,
                replays,
                target,
                target.size,
                *settings,
            )
            if replays is not None:
                job.launch(built.count_replay, 1, 1, replays)
        return job.finish(target, out)

    def _reserve(self, kernel: str, width: int, count: int) -> int:
        """Where a draw starts. Another kind of draw leaves the rest of a pack, which is related."""
        with self._lock:
            if kernel != self._kernel:
                self._position = -(-self._position // self._width) * width
            first = self._position
            self._kernel, self._position, self._width = kernel, first + count, width
            return first


def _target(job: Job, size: Size, dtype: Any, out: Any, allowed: tuple[str, ...]) -> DeviceArray:
    given = np.empty((), allowed[0]) if out is None else job.writable(out, "out")
    element = given.dtype if dtype is None else checked_dtype(dtype)
    if element.name not in allowed:
        raise job.error(
            f"gives {' or '.join(allowed)}, and not {element}. Convert with cb.ops.astype"
        )
    return job.output(out, given.shape if size is None else checked_shape(size), element)


def _real(job: Job, role: str, value: Any, dtype: DType) -> Any:
    is_real = bool(isinstance(value, numbers.Real))
    if not (is_real and abs(value) <= float(np.finfo(dtype).max)):
        raise job.error(f"needs a finite {dtype} as {role}, got {value!r}")
    return dtype.type(value)
