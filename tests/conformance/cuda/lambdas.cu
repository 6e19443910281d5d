// A __device__ lambda is device code, though it stands in a host function.
#include "expect.cuh"

template <class Function>
__global__ void each(Function function) {
  function(threadIdx.x);
}

SCENARIO(a_lambda_keeps_in_step) {
  Buffer<int> sums(64);
  volatile int* v = sums.data;
  each<<<1, 64>>>([=] __device__(int t) { v[t] = 1; });
  each<<<1, 32>>>([=] __device__(int t) {
    for (int distance = 32; distance > 0; distance /= 2) v[t] += v[t + distance];
  });
  EXPECT(sums.read(), 64);
}

SCENARIO(a_lambda_has_the_devices_view) {
  Buffer<unsigned> results(3);
  unsigned* out = results.data;
  auto side = [] __host__ __device__() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 2;
#endif
  };
  each<<<1, 1>>>([=] __device__(int t) {
#if __CUDA_ARCH__ >= 700
    out[0] = 5;
#endif
    out[1] = (1u << (t + 32)) - 1;
    out[2] = side();
    if (t > 0) asm("mov.u32 %0, %%laneid;" : "=r"(out[0]));
  });
  EXPECT(results.read(0), 5);
  EXPECT(results.read(1), ~0u);
  EXPECT(results.read(2), 1);
  EXPECT(side(), 2);
}
