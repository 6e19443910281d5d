// The kernels that the simulator is timed on. simulator_numba.py has the first three in Python.

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void block_sums(const float* x, float* sums) {
  __shared__ float partial[256];
  partial[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  for (unsigned half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// `c` has the shape of the grid, and `a` and `b` share a side of `depth`.
__global__ void matmul(const float* a, const float* b, float* c, int depth) {
  __shared__ float tile_a[16][16], tile_b[16][16];
  const int x = threadIdx.x, y = threadIdx.y, cols = gridDim.x * 16;
  const int col = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int start = 0; start < depth; start += 16) {
    tile_a[y][x] = a[row * depth + start + x];
    tile_b[y][x] = b[(start + y) * cols + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  c[row * cols + col] = sum;
}

__global__ void churn(unsigned* out, int steps) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = i;
  for (int step = 0; step < steps; ++step) state = state * state + 12345u;
  out[i] = state;
}

extern "C" void add_on_host(const float* a, const float* b, float* c, int n) {
  for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];
}
