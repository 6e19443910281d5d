"""A tour of ctypes_bridge in which every result is verified. Run it with `make demo`."""

from pathlib import Path

import numpy as np

import ctypes_bridge as cb


def verify(claim: str, holds: bool) -> None:
    print(f"{'ok' if holds else 'FAILED':<7}{claim}")
    if not holds:
        raise SystemExit(1)


def round_trip_and_double(lib: cb.Library, rng: np.random.Generator) -> None:
    matrix = rng.random((1024, 1024), np.float32)
    on_device = cb.to_device(matrix)
    verify("1024x1024 round trip", np.array_equal(on_device.get(), matrix))

    block = (32, 8)
    grid = (cb.dim(1024, block[0]), cb.dim(1024, block[1]))
    lib.double_all[grid, block](on_device, 1024, 1024)
    verify(f"doubled on a {grid[0]}x{grid[1]} grid", np.array_equal(on_device.get(), 2 * matrix))


def add_on_raw_allocations(rng: np.random.Generator) -> None:
    n = 1_000_003
    a, b = rng.random((2, n), np.float32)
    arrays = cb.to_device(a), cb.to_device(b), cb.full(n, np.nan, np.float32)
    a_gpu, b_gpu, c_gpu = (array.gpudata for array in arrays)

    add_vectors = cb.load("vector_add").add_vectors
    add_vectors(int(a_gpu), int(b_gpu), int(c_gpu), n)
    cb.synchronize()
    kind = "raw addresses" if isinstance(a_gpu, int) else "PyCUDA allocations"
    verify(f"vector addition by a launcher, on {kind}", np.array_equal(arrays[2].get(), a + b))
    with cb.timer(f"{'':<7}{n:,} elements"):
        add_vectors(int(a_gpu), int(b_gpu), int(c_gpu), n)


def hello_world(lib: cb.Library) -> None:
    text = np.array(list("Hello "), "S1")
    lib.shift_letters[1, text.size](text, np.array([15, 10, 6, 0, -11, 1], np.int32))
    verify(f"Hello {text.tobytes().decode()}", text.tobytes() == b"World!")


def refused_mistake(lib: cb.Library) -> None:
    message = ""
    try:
        lib.double_all[1, 32](cb.zeros((4, 8), np.float64), 4, 8)
    except cb.ArgumentError as error:
        message = str(error)
    verify("float64 for a float* is refused:", "float32" in message)
    for line in f"ArgumentError: {message}".splitlines():
        print(f"{'':<7}{line}")


def main() -> None:
    print(*cb.devices(), sep="\n", end="\n\n")
    rng = np.random.default_rng(0)
    lib = cb.compile(Path(__file__).with_name("demo.cu"))
    round_trip_and_double(lib, rng)
    add_on_raw_allocations(rng)
    hello_world(lib)
    refused_mistake(lib)


if __name__ == "__main__":
    try:
        main()
    except cb.Error as error:
        raise SystemExit(f"{type(error).__name__}: {error}") from None
