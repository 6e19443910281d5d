// Scenarios that compare what CUDA does with what it should, and report every difference at once.
//
// EXPECT is for host code, and CHECK for device code. scenarios.py runs each SCENARIO, and demands
// that it reach every EXPECT and CHECK that stands between it and the one before.
#pragma once

#include <stdio.h>
#include <string.h>

// What became of the comparison on one line. The values are those of its first failure.
struct Outcome {
  unsigned runs, failures, block, thread;
  double observed, expected;
};

constexpr int most_lines = 400;
static __device__ Outcome device_outcomes[most_lines];
static Outcome host_outcomes[most_lines];

template <class Value>
__host__ __device__ double printable(Value value) {
  return double(value);
}

template <class Value>
__host__ __device__ double printable(Value* pointer) {
  return double(size_t(pointer));
}

template <class Observed, class Expected>
__device__ void check(int line, Observed observed, Expected expected) {
  Outcome& outcome = device_outcomes[line];
  atomicAdd(&outcome.runs, 1);
  if (observed == Observed(expected) && printable(observed) == printable(expected)) return;
  if (atomicAdd(&outcome.failures, 1) > 0) return;
  outcome.block = blockIdx.x;
  outcome.thread = threadIdx.x;
  outcome.observed = printable(observed);
  outcome.expected = printable(expected);
}

template <class Observed, class Expected>
void expect(int line, Observed observed, Expected expected) {
  Outcome& outcome = host_outcomes[line];
  ++outcome.runs;
  if (printable(observed) == printable(expected) || outcome.failures++ > 0) return;
  outcome.observed = printable(observed);
  outcome.expected = printable(expected);
}

#define CHECK(...) check(__LINE__, __VA_ARGS__)
#define EXPECT(...) expect(__LINE__, __VA_ARGS__)
#define EXPECT_OK(...) expect(__LINE__, (__VA_ARGS__), cudaSuccess)

// The call must return the error, and also leave it as the last one.
#define EXPECT_ERROR(call, error)                \
  do {                                           \
    expect(__LINE__, call, error);               \
    expect(__LINE__, cudaGetLastError(), error); \
  } while (false)

// Zeroed device memory that lives as long as its scope.
template <class Element>
struct Buffer {
  explicit Buffer(size_t count = 1) {
    cudaMalloc(&data, count * sizeof(Element));
    cudaMemset(data, 0, count * sizeof(Element));
    cudaDeviceSynchronize();
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }

  Element read(size_t index = 0) const {
    Element value;
    memset(&value, 0xee, sizeof(value));
    cudaMemcpy(&value, data + index, sizeof(value), cudaMemcpyDeviceToHost);
    return value;
  }

  Element* data = nullptr;
};

// Fills one Outcome for each line, and returns the error that the scenario left behind.
static int run_scenario(void (*body)(), Outcome* outcomes) {
  memset(host_outcomes, 0, sizeof(host_outcomes));
  cudaMemcpyToSymbol(device_outcomes, host_outcomes, sizeof(host_outcomes));
  cudaDeviceSynchronize();
  body();
  cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(outcomes, device_outcomes, sizeof(device_outcomes));
  for (int line = 0; line < most_lines; ++line)
    if (host_outcomes[line].runs) outcomes[line] = host_outcomes[line];
  return cudaGetLastError();
}

#define SCENARIO(name)                                                                           \
  static void name##_body();                                                                     \
  extern "C" int name(size_t outcomes) { return run_scenario(name##_body, (Outcome*)outcomes); } \
  static void name##_body()
