// Everyday kernels and launchers.
#include <ctypes_bridge.h>

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void scale(float* x, float s, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= s;
}

__global__ void geometry(unsigned* out, int grid = 7) {
  if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z) return;
  const unsigned sizes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int i = 0; i < 6; ++i) out[i] = sizes[i];
  out[6] = grid;
}

__global__ void __launch_bounds__(64) narrow(int* out) { out[0] = blockDim.x; }

__global__ void nothing() {}

__global__ void is_null(const void* p, int* out) { *out = p == nullptr; }

__global__ void shift_letters(char* text, const int* shifts) {
  text[threadIdx.x] += shifts[threadIdx.x];
}

__global__ void swap_halves(float4* x) {
  const float4 v = x[threadIdx.x];
  x[threadIdx.x] = make_float4(v.z, v.w, v.x, v.y);
}

__global__ void reverse_in_shared(int* x, int n) {
  extern __shared__ int held[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) held[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = held[n - 1 - i];
}

__global__ void bounded(CB_ELEMENTS(n) int* x, int n) { x[n - 1] = n; }

// Writes late, so that work which fails to wait for it is caught.
__global__ void slow_fill(int* x, int n, int value, long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
  for (int i = 0; i < n; ++i) x[i] = value;
}

__global__ void write_to(unsigned long long address) { *reinterpret_cast<int*>(address) = 1; }

extern "C" void scale_matrix(CB_ELEMENTS(rows * cols) float* x, float s, int rows, int cols) {
  scale<<<(rows * cols + 127) / 128, 128>>>(x, s, rows * cols);
}

extern "C" void scale_anywhere(float* x, float s, int n) { scale<<<1, n>>>(x, s, n); }

extern "C" void scale_on(CB_DEVICE float* x, float s, int n, cudaStream_t stream) {
  scale<<<1, n, 0, stream>>>(x, s, n);
}

extern "C" void slow_fill_apart(CB_DEVICE int* x, int n, int value, long long cycles) {
  cudaStream_t apart;
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  slow_fill<<<1, 1, 0, apart>>>(x, n, value, cycles);
  cudaStreamDestroy(apart);
}

extern "C" void tidy_scale(CB_DEVICE float* x, float s, int n) {
  cudaSetDevice(0);
  scale<<<1, n>>>(x, s, n);
  cudaDeviceReset();
}

extern "C" cudaError_t allocate_too_much() {
  void* p;
  return cudaMalloc(&p, 1ull << 60);
}
