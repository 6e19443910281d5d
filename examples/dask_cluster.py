"""Runs a kernel over a chunked array, on a Dask cluster whose workers have one GPU each."""

import os

import dask.array as da
import numpy as np
from distributed import Client, Nanny, Scheduler, SpecCluster

import ctypes_bridge as cb

SOURCE = """
__global__ void collatz_steps(const long long* start, long long* steps, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  long long count = 0;
  for (long long x = start[i]; x != 1; x = x % 2 ? 3 * x + 1 : x / 2) ++count;
  steps[i] = count;
}"""


def local_cluster(environments: list[dict[str, str]]) -> SpecCluster:
    """A worker process for each set of environment variables."""
    own = {"host": "127.0.0.1", "dashboard_address": None}
    workers = {
        i: {"cls": Nanny, "options": {"env": each, "nthreads": 1, **own}}
        for i, each in enumerate(environments)
    }
    return SpecCluster(
        workers, {"cls": Scheduler, "options": own | {"dashboard_address": "127.0.0.1:0"}}
    )


def steps_of(chunk: np.ndarray, lib: cb.Library) -> np.ndarray:
    """The library arrives with its binary, so a worker needs neither source nor compiler."""
    steps = np.empty_like(chunk)
    lib.collatz_steps(chunk, steps, chunk.size, threads=chunk.size)
    return steps


def collatz_steps(count: int, chunk_size: int) -> da.Array:
    starts = da.arange(1, count + 1, chunks=chunk_size, dtype=np.int64)
    return starts.map_blocks(steps_of, lib=cb.compile(source=SOURCE), meta=np.empty(0, np.int64))


if __name__ == "__main__":
    every = ",".join(str(each.index) for each in cb.devices())
    ours = os.environ.get("CUDA_VISIBLE_DEVICES", every).split(",")
    gpus = [{"CUDA_VISIBLE_DEVICES": each} for each in ours]
    with local_cluster([{}, {}] if cb.is_sim() else gpus) as cluster, Client(cluster):
        longest = collatz_steps(100_000, 10_000).max().compute()
    assert longest == 350
    print(f"The longest sequence that starts at up to 100,000 has {longest} steps.")
