// CUDA's keywords. In a .cu file they become marks, which the build reads and then rewrites.
#pragma once

#ifdef __CUDACC__
#define CB_MARK(...) __attribute__((__VA_ARGS__))
#else
#define CB_MARK(...)
#endif

#define __global__ CB_MARK(global)
#define __device__ CB_MARK(device)
#define __host__ CB_MARK(host)
#define __shared__ CB_MARK(shared)
#define __constant__ CB_MARK(constant)
#define __managed__ CB_MARK(managed)
#define __launch_bounds__(...) CB_MARK(launch_bounds(__VA_ARGS__))
#define __maxnreg__(count)
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

// Threads of a block share memory behind restricted pointers, which a CPU compiler cannot know.
#ifdef __CUDACC__
#define __restrict__
#endif
