// y = a * x + y
#include <ctypes_bridge.h>

__global__ void saxpy(float a, CB_ELEMENTS(n) const float* x, CB_ELEMENTS(n) float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
