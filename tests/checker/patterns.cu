// Ways to access memory. benchmarks/checker_gpu.py compares their counts with Nsight Compute's.
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" {

__global__ void coalesced(const float* in, float* out) { out[INDEX] = in[INDEX]; }
__global__ void strided(const float* in, float* out) { out[INDEX] = in[INDEX * 4]; }
__global__ void offset(const float* in, float* out) { out[INDEX] = in[INDEX + 1]; }
__global__ void broadcast(const float* in, float* out) { out[INDEX] = in[blockIdx.x]; }

}  // extern "C"

template <int Padding>
__device__ void transpose_tile(const float* in, float* out) {
  __shared__ float tile[32][32 + Padding];
  const int x = threadIdx.x % 32, y = threadIdx.x / 32;
  tile[y][x] = in[INDEX];
  __syncthreads();
  out[INDEX] = tile[x][y];
}

extern "C" __global__ void transpose(const float* in, float* out) { transpose_tile<0>(in, out); }
extern "C" __global__ void padded(const float* in, float* out) { transpose_tile<1>(in, out); }
