// A CUDA thread's indices, and the barriers at which it waits for the rest of its block.
#pragma once

#include "../driver_types.h"
#include "notes.h"

#ifdef _WIN32
#define CB_PER_CORE __thread
#else
// With this model, one call finds all of them for a function.
#define CB_PER_CORE __attribute__((visibility("hidden"), tls_model("local-dynamic"))) __thread
#endif

constexpr int warpSize = 32;

// One OS thread runs one block at a time, and its CUDA threads take turns on it.
#ifndef CB_CHECKED
extern CB_PER_CORE uint3 threadIdx, blockIdx;
extern CB_PER_CORE dim3 blockDim, gridDim;
#else
// The checker sets these, and GCC calls no hook to read a constant. It checks one launch at a time.
extern CB_PER_CORE const uint3 threadIdx, blockIdx;
inline namespace cb_checked {
extern const dim3 blockDim, gridDim;
}
#endif

namespace cb_sim {

extern CB_PER_CORE Block* CB_IF_CHECKED(const) running_block;  // Null in host code.

CB_UNCHECKED inline bool on_device() { return running_block != nullptr; }
CB_UNCHECKED inline unsigned lane() { return running_block->rank % warpSize; }

// These call the scheduler, which may run other threads before it returns to this one.
Votes wait_at_barrier(bool vote);
Meeting meet_lanes(unsigned lanes, Bits value);
void spin();

// Waits for the lanes that are further back in the code. Gives those that reach this point
// together.
unsigned step_at(const void* point);
unsigned step_here();

// The build calls this at the end of a loop's body, where the lanes of a warp wait for each other.
constexpr void step() {
  if (!__builtin_is_constant_evaluated() && on_device()) step_here();
}

// Stops the kernel, with a KernelFault that gives this text after the kernel, block and thread.
[[noreturn]] void fault(int error, const char* format, ...);

// Device code's calls of these are sent here.
int printf(const char* format, ...);
long long clock();
[[noreturn]] void refuse(const char* feature, const char* file, int line);

}  // namespace cb_sim

inline void __syncthreads() { cb_sim::wait_at_barrier(false); }

inline int __syncthreads_count(int predicate) {
  return cb_sim::wait_at_barrier(predicate != 0).yes;
}

inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }

inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }

// A cycle of the simulated clock is a nanosecond.
inline long long clock64() { return cb_sim::clock(); }

inline void __nanosleep(unsigned) { cb_sim::spin(); }

[[noreturn]] inline void __trap() { cb_sim::fault(cudaErrorLaunchFailure, "called __trap()"); }
[[noreturn]] inline void __brkpt() { cb_sim::fault(cudaErrorLaunchFailure, "called __brkpt()"); }

#ifndef __clang__
inline void __builtin_assume(bool) {}
#endif
