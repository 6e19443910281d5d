// Device variables, and a template that uses them.
struct Settings {
  int count;
  float gain;
};

__constant__ float coeffs[3], table[2][2] = {{1, 2}, {3, 4}};
__constant__ Settings settings;
static __device__ int counter = 40;
__device__ const int limit = 5;
namespace ns {
__device__ double total;
}

__global__ void polynomial(float* x) {
  const float v = x[threadIdx.x];
  x[threadIdx.x] = settings.gain * (coeffs[0] + v * coeffs[1] + v * v * coeffs[2]);
  atomicAdd(&counter, 1);
}

template <class T>
__global__ void first_coefficient(T* out) {
  *out = coeffs[0];
}
