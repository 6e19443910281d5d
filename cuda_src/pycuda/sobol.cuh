// The kernels of a Sobol generator of pycuda.curandom. STATE is cuRAND's type, and WORD its
// numbers'.
//
// Each thread has one state, and so one dimension of the sequence.
#include <curand_kernel.h>

constexpr unsigned word_bits = 8 * sizeof(WORD);

__device__ char state_bytes[sizeof(STATE)];

__device__ inline size_t dimension() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

__global__ void start(STATE* states, WORD* directions, [[maybe_unused]] const WORD* scrambles,
                      WORD offset) {
  const size_t i = dimension();
#if IS_SCRAMBLED
  curand_init(directions + i * word_bits, scrambles[i], offset, states + i);
#else
  curand_init(directions + i * word_bits, offset, states + i);
#endif
}

__global__ void skip(STATE* states, const WORD* steps, size_t count) {
  if (const size_t i = dimension(); i < count) skipahead(steps[i], states + i);
}

// As in arrays/sobol.py.
enum Distribution { uniform, normal, log_normal, poisson, poisson_of_element };

// A narrower integer gets the high bits. The low ones are all 0 in Sobol64's first 2^32 points.
template <class Integer>
__device__ void draw(STATE* state, Integer* out, int, double, double) {
  constexpr unsigned dropped = sizeof(Integer) < sizeof(WORD) ? word_bits - 8 * sizeof(Integer) : 0;
  *out = Integer(curand(state) >> dropped);
}

__device__ inline void draw(STATE* state, float* out, int kind, double mean, double deviation) {
  *out = kind == uniform  ? curand_uniform(state)
         : kind == normal ? curand_normal(state)
                          : curand_log_normal(state, float(mean), float(deviation));
}

__device__ inline void draw(STATE* state, double* out, int kind, double mean, double deviation) {
  *out = kind == uniform  ? curand_uniform_double(state)
         : kind == normal ? curand_normal_double(state)
                          : curand_log_normal_double(state, mean, deviation);
}

template <class T>
__global__ void fill(STATE* states, T* data, size_t count, int kind, double mean,
                     double deviation) {
  STATE* const state = states + dimension();
  for (size_t i = dimension(); i < count; i += size_t(gridDim.x) * blockDim.x) {
    if (kind < poisson)
      draw(state, data + i, kind, mean, deviation);
    else
      data[i] = T(curand_poisson(state, kind == poisson ? mean : double(data[i])));
  }
}

template __global__ void fill<float>(STATE*, float*, size_t, int, double, double);
template __global__ void fill<double>(STATE*, double*, size_t, int, double, double);
template __global__ void fill<unsigned>(STATE*, unsigned*, size_t, int, double, double);
template __global__ void fill<unsigned long long>(STATE*, unsigned long long*, size_t, int, double,
                                                  double);
