// cuFFT's callbacks. On a GPU they need its static library, and relocatable device code.
#include <cufftXt.h>

#include <thread>

#include "../expect.cuh"

// Reads samples of one byte, and multiplies them by a window.
__device__ cufftReal load_windowed(void* samples, size_t offset, void* window, void*) {
  return ((signed char*)samples)[offset] * ((float*)window)[offset % 8];
}

// Leaves the output alone, and keeps each element's power.
__device__ void store_power(void*, size_t offset, cufftComplex element, void* powers, void*) {
  ((float*)powers)[offset] = element.x * element.x + element.y * element.y;
}

__device__ cufftDoubleComplex load_offset(void*, size_t offset, void*, void*) {
  return {double(offset), 0};
}

__device__ void store_eighth(void* out, size_t offset, cufftDoubleReal element, void*, void*) {
  ((double*)out)[offset] = element / 8;
}

__device__ cufftCallbackLoadR windowed = load_windowed;
__device__ cufftCallbackStoreC power = store_power;
__device__ cufftCallbackLoadZ offsets = load_offset;
__device__ cufftCallbackStoreD eighth = store_eighth;

template <class Callback>
cufftResult attach(cufftHandle plan, Callback& symbol, cufftXtCallbackType type,
                   void* info = nullptr) {
  void* function = nullptr;
  cudaMemcpyFromSymbol(&function, symbol, sizeof(function));
  return cufftXtSetCallback(plan, &function, type, info ? &info : nullptr);
}

// Transforms two signals of 8 samples, each of which gives 5 powers.
extern "C" int spectrogram(signed char* samples, float* window, float* powers) {
  const Buffer<cufftComplex> unused(10);
  cufftHandle plan;
  cufftPlan1d(&plan, 8, CUFFT_R2C, 2);
  int error = attach(plan, windowed, CUFFT_CB_LD_REAL, window);
  if (!error) error = attach(plan, power, CUFFT_CB_ST_COMPLEX, powers);
  if (!error) error = cufftExecR2C(plan, (cufftReal*)samples, unused.data);
  cudaDeviceSynchronize();
  cufftDestroy(plan);
  return error;
}

SCENARIO(an_offset_counts_elements_of_the_advanced_layout) {
  const Buffer<cufftDoubleComplex> in(64), out(16);
  cufftHandle plan;
  int length = 8;
  cufftPlanMany(&plan, 1, &length, &length, 3, 30, &length, 1, 8, CUFFT_Z2Z, 2);
  EXPECT_OK(attach(plan, offsets, CUFFT_CB_LD_COMPLEX_DOUBLE));
  EXPECT_OK(cufftExecZ2Z(plan, in.data, out.data, CUFFT_FORWARD));
  EXPECT(out.read(0).x, 3 * 28);
  EXPECT(out.read(8).x, 3 * 28 + 8 * 30);
  EXPECT_OK(cufftXtClearCallback(plan, CUFFT_CB_LD_COMPLEX_DOUBLE));
  cufftExecZ2Z(plan, in.data, out.data, CUFFT_FORWARD);
  EXPECT(out.read(8).x, 0);
  cufftDestroy(plan);
}

SCENARIO(a_store_scales_a_real_result_in_place) {
  const Buffer<double> data(20);
  const double constant = 24;
  cudaMemcpy(data.data + 10, &constant, sizeof(constant), cudaMemcpyHostToDevice);
  cufftHandle plan;
  cufftPlan1d(&plan, 8, CUFFT_Z2D, 2);
  EXPECT_OK(attach(plan, eighth, CUFFT_CB_ST_REAL_DOUBLE));
  EXPECT_OK(cufftExecZ2D(plan, (cufftDoubleComplex*)data.data, data.data));
  EXPECT(data.read(7), 0);
  EXPECT(data.read(17), 3);
  cufftDestroy(plan);
}

// The rest is for the simulator.
extern "C" int attach_another_type() {
  cufftHandle plan;
  cufftPlan1d(&plan, 8, CUFFT_C2C, 1);
  return attach(plan, offsets, CUFFT_CB_LD_COMPLEX_DOUBLE);
}

// Each round has the same launches, and other samples. The checker may spare a repeated launch if
// Python did not make it, as on another thread.
extern "C" void repeat_spectrogram(int rounds, float* first_powers) {
  std::thread([=] {
    constexpr int batches = 100;
    const Buffer<signed char> samples(8 * batches);
    const Buffer<float> window(8), powers(5 * batches);
    const Buffer<cufftComplex> unused(5 * batches);
    const float weight = 1;
    cudaMemcpy(window.data, &weight, sizeof(weight), cudaMemcpyHostToDevice);
    cufftHandle plan;
    cufftPlan1d(&plan, 8, CUFFT_R2C, batches);
    attach(plan, windowed, CUFFT_CB_LD_REAL, window.data);
    attach(plan, power, CUFFT_CB_ST_COMPLEX, powers.data);
    cufftSetStream(plan, cudaStreamPerThread);
    cudaGraph_t graph;
    cudaGraphExec_t transform;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    cufftExecR2C(plan, (cufftReal*)samples.data, unused.data);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&transform, graph, 0);
    for (int round = 0; round < rounds; ++round) {
      cudaMemset(samples.data, round, 8 * batches);
      cudaMemset(powers.data, 0, 5 * batches * sizeof(float));
      cudaGraphLaunch(transform, 0);
      first_powers[round] = powers.read();
    }
    cudaGraphExecDestroy(transform);
    cudaGraphDestroy(graph);
    cufftDestroy(plan);
  }).join();
}
