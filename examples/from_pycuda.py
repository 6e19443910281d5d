"""A PyCUDA script, moved over in two steps. It needs a GPU and PyCUDA."""

import numpy as np
import pycuda.autoprimaryctx  # noqa: F401
from pycuda import compiler, driver, gpuarray

import ctypes_bridge as cb

SOURCE = """
__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
N = 1000
host = np.arange(N, dtype=np.float32)


def report(step: str, y: np.ndarray) -> None:
    cb.testing.assert_close(y, 3 * host)
    print("ok", step)


# The script as it was. A plain 2.0 or N is refused, and np.float64(2) gives a wrong answer.
saxpy = compiler.SourceModule(SOURCE).get_function("saxpy")
x, y = driver.to_device(host), gpuarray.to_gpu(host)
saxpy(np.float32(2), x, y, np.int32(N), grid=(4, 1), block=(256, 1, 1))
report("with PyCUDA alone", y.get())

# First change the line that compiles. Allocations, arrays and the call stay, and are now checked.
saxpy = cb.compile(source=SOURCE).saxpy
y = gpuarray.to_gpu(host)
saxpy(np.float32(2), x, y, np.int32(N), grid=(4, 1), block=(256, 1, 1))
report("with PyCUDA's arrays", y.get())

# With our arrays, the call also runs with no GPU. PyCUDA can still work on them, with no copy.
x, y = cb.to_device(host), cb.to_device(host)
saxpy(2, x, y, N, threads=N)
report("with our arrays", gpuarray.GPUArray(y.shape, y.dtype, gpudata=y.gpudata, base=y).get())
