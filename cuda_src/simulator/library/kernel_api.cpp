// The rarer calls that name a kernel, in terms of the usual ones.
#include "state.h"

using namespace cb_sim;

// Every attribute but one is a hint about speed.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel,
                                void** arguments) {
  if (!launch) return note(cudaErrorInvalidValue);
  const auto [grid, block, shared_bytes, stream, attributes, count] = *launch;
  for (unsigned i = 0; i < count; ++i)
    if (attributes[i].id == cudaLaunchAttributeCooperative && attributes[i].val.cooperative)
      return cudaLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes, stream);
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig) {
  return cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferNone);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int block_size,
                                                                   size_t shared_bytes,
                                                                   unsigned flags) {
  if (flags > cudaOccupancyDisableCachingOverride) return note(cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, block_size, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* kernel,
                                                      int blocks, int block_size) {
  const auto fits = [&](size_t bytes) {
    int most = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, kernel, block_size, bytes);
    return most >= blocks;
  };
  if (!shared_bytes || blocks <= 0 || !fits(0)) return note(cudaErrorInvalidValue);
  *shared_bytes = 0;
  for (size_t step = 1 << 20; step > 0; step /= 2)
    if (fits(*shared_bytes + step)) *shared_bytes += step;
  return cudaSuccess;
}
