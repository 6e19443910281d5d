"""Running sums."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ..abi.dtypes import DType
from ..runtime import transfer
from ..runtime.backend import Backend
from .job import Job
from .kernels import kernel, library, result_dtype, supported

_BOARD_WORDS = 4


def cumsum(x: Any, axis: int | None = None, *, out: Any = None, stream: object = None) -> Any:
    """The running sums of `x`, flattened. Those of int32 are int64, and those of uint8 uint64."""
    job = Job("cumsum", [x, out], stream)
    x = job.input(x)
    if axis is not None and (x.ndim != 1 or axis not in (0, -1)):
        raise job.error(f"runs over a whole array, got axis={axis!r} for the shape {x.shape}")
    function = kernel("cumsum", "cumsum_{}", job.backend, supported("cumsum", x.dtype))
    target = job.output(out, (x.size,), result_dtype(function))
    threads, span_bytes = _geometry(job.backend, x.dtype)
    blocks = -(-x.size * max(target.dtype.itemsize, 4) // span_bytes)
    board = None
    if blocks > 1:
        board = job.new((blocks * _BOARD_WORDS,), np.dtype(np.uint64))
        transfer.fill(board._block, board._address, board.nbytes, b"\0", job.stream)
    if blocks:
        job.launch(
            function, blocks, threads, job.apart(x, target, in_step=True), target, x.size, board
        )
    return job.finish(target, out)


@functools.cache
def _geometry(backend: Backend, dtype: DType) -> tuple[int, int]:
    """The library says this itself, since a wrong launch would give wrong sums."""
    built = library("cumsum", backend, dtype)._module
    threads, span_bytes = (built.entry(name)() for name in ("cumsum_threads", "cumsum_span_bytes"))
    return threads, span_bytes
