// Code that C++ leaves undefined, and that nvcc builds as its author meant it.
#include "expect.cuh"

__global__ void broadcast(int* count) {
  int first;
  if (threadIdx.x == 0) first = atomicAdd(count, 32);
  CHECK(__shfl_sync(~0u, first, 0), 0);
}

SCENARIO(only_the_leader_sets_what_is_shuffled) {
  Buffer<int> count;
  broadcast<<<1, 32>>>(count.data);
  EXPECT(count.read(), 32);
}

__device__ int store(int* out, int i) { out[i] = 2; }

__global__ void forget_to_return(int* out) {
  store(out, threadIdx.x);
  out[threadIdx.x] += 1;
}

SCENARIO(a_function_with_no_return_still_runs) {
  Buffer<int> out(3);
  forget_to_return<<<1, 3>>>(out.data);
  EXPECT(out.read(2), 3);
}
