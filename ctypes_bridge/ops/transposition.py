"""The transpose of a matrix."""

from __future__ import annotations

from typing import Any

from .job import Job
from .kernels import MOST_BLOCKS, library

_THREADS = 512
_SIDE = 64


def transpose(x: Any, out: Any = None, *, stream: object = None) -> Any:
    """A copy of a matrix with its rows as columns. Any dtype of 1, 2, 4 or 8 bytes will do."""
    job = Job("transpose", [x, out], stream)
    x = job.input(x)
    size = x.dtype.itemsize
    if x.ndim != 2 or size not in (1, 2, 4, 8):
        raise job.error(
            f"needs two axes, and elements of 1, 2, 4 or 8 bytes, got {x.shape} of {x.dtype}"
        )
    rows, columns = x.shape
    target = job.output(out, (columns, rows), x.dtype)
    if blocks := min(-(-rows // _SIDE) * -(-columns // _SIDE), MOST_BLOCKS):
        words = (each.view(f"u{size}") for each in (job.apart(x, target), target))
        function = library("transpose", job.backend)[f"transpose_{size}"]
        job.launch(function, blocks, _THREADS, *words, rows, columns)
    return job.finish(target, out)
