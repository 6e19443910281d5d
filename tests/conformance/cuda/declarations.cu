// The rarer ways to declare device and shared variables.
#include "expect.cuh"

template <class Number>
__constant__ Number coefficients[4];

namespace outer::inner {
extern __constant__ int pair[2];
template <int Count>
__device__ int table[Count];
}  // namespace outer::inner
__constant__ int outer::inner::pair[2];

__global__ void read_symbols() {
  CHECK(coefficients<float>[1], 2);
  CHECK(coefficients<int>[1], 6);
  CHECK(outer::inner::pair[1], 6);
  CHECK(outer::inner::table<3>[2], 7);
}

SCENARIO(templates_and_qualified_names_are_symbols) {
  const float floats[] = {1, 2, 3, 4};
  const int ints[] = {5, 6, 7, 8};
  EXPECT_OK(cudaMemcpyToSymbol(coefficients<float>, floats, sizeof(coefficients<float>)));
  EXPECT_OK(cudaMemcpyToSymbol(coefficients<int>, ints, 16));
  EXPECT_OK(cudaMemcpyToSymbol(outer::inner::pair, ints, 8));
  EXPECT_OK(cudaMemcpyToSymbol(::outer::inner::table<3>, ints, 12));
  read_symbols<<<1, 1>>>();
}

extern __shared__ float twice[];
extern __shared__ float twice[];

template <int Count>
__global__ void jump_past(int which) {
  switch (which) {
    case 0:
      __shared__ int skipped[Count];
      skipped[0] = 1;
      break;
    case 1:
      skipped[threadIdx.x] = threadIdx.x;
      __syncthreads();
      CHECK(skipped[2], 2);
  }
  __shared__ int model[Count];
  decltype(model) copy = {4};
  twice[threadIdx.x] = copy[0];
  CHECK(sizeof(copy) + twice[threadIdx.x], 16);
}

SCENARIO(shared_variables_that_are_skipped_repeated_or_copied) { jump_past<3><<<2, 3, 12>>>(1); }
