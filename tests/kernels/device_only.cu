// What both nvcc and NVRTC build, and must describe alike.
#include <ctypes_bridge.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#include <cmath>

struct Body {
  char tag;
  double mass;
  float3 place;
  int links[2];
};
struct Heavy : Body {
  short extra;
};
struct alignas(32) Wide {
  int value;
};
enum class Mode : unsigned char { off, on };

__constant__ float weights[3] = {1, 2, 3};
__device__ int calls;
namespace inner {
static __device__ Body chosen;
}

#ifdef WITH_MANAGED
__managed__ int total = 4;
namespace inner {
static __managed__ short tallies[2] = {5, 6};
}
#endif

#define SCALER(type)                                                         \
  __global__ void scale_##type(CB_ELEMENTS(n) type* x, type factor, int n) { \
    const int i = blockIdx.x * blockDim.x + threadIdx.x;                     \
    if (i < n) x[i] *= factor;                                               \
  }
SCALER(float)
SCALER(long)

extern "C" __global__ void weigh(const float* __restrict__ x, float* out, int times = 2) {
  out[threadIdx.x] = times * weights[threadIdx.x] * x[threadIdx.x];
  atomicAdd(&calls, 1);
}

__global__ void of_structs(char first, Wide wide, Body body, Heavy* heavy, double* out) {
  inner::chosen = body;
  *out = first + wide.value + body.mass + body.place.z + body.links[1];
}

__global__ void of_numbers(half* h, __nv_bfloat16 b, cuDoubleComplex z, half2 pair, Mode mode,
                           bool flag, size_t count, uint8_t small, const void* bytes,
                           float least = FLT_EPSILON, double turn = -M_PI) {
  *h = std::sqrt(least);
}

__global__ void __launch_bounds__(64) bounded(int* out) { *out = 1; }

__global__ void through_shared(int* out, int last) {
  extern __shared__ int room[];
  room[last] = 7;
  *out = room[last];
}

namespace inner {
__global__ void twin(int* out) { *out = 1; }
__global__ void twin(float* out) { *out = 2; }
}  // namespace inner

namespace {
struct Local {
  bool flags[3];
};
__device__ Local local;
__global__ void hidden(int* out) { *out = isinf(INFINITY) && isnan(NAN) && M_PI > 3; }
}  // namespace

template <class T, int Step>
__global__ void count_by(T* out) {
  out[threadIdx.x] = threadIdx.x * Step;
}
