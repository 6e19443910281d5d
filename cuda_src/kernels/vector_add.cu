// Adds two vectors: a kernel, and a hand-written launcher that any C caller can use.
#include <ctypes_bridge.h>

__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (static_cast<long long>(i) < n) c[i] = a[i] + b[i];
}

extern "C" void add_vectors(CB_ELEMENTS(n) const float* a, CB_ELEMENTS(n) const float* b,
                            CB_ELEMENTS(n) float* c, int n) {
  constexpr int block = 256;
  if (n > 0) vector_add<<<(n - 1) / block + 1, block>>>(a, b, c, n);
}
