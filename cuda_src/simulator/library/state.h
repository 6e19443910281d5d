// What the parts of one library's CUDA runtime share: the way to the simulator, and its errors.
#pragma once

#include "../include/cuda_runtime_api.h"
#include "../include/sim/kernel.h"
#include "../runtime/exports.h"

// A function of the process's runtime, which need not be the copy in this library.
#define CB_RUNTIME(name)                                                                    \
  ([] {                                                                                     \
    static const auto function =                                                            \
        reinterpret_cast<decltype(&cb_sim::runtime::name)>(cb_sim::find_in_process(#name)); \
    return function;                                                                        \
  }())

namespace cb_sim {

// Keeps a failure for cudaGetLastError(), and returns it.
cudaError_t note(int status);

// Like note(), for a call that waits for the device, and so is where a kernel's fault surfaces.
cudaError_t note_after_waiting(int status);

// Keeps a kernel's fault until the bridge's call ends, or the program resets the device.
// In the replay of a graph, Python takes it instead, and this returns true.
bool note_fault(int error, const char* report);
void forget_fault();
bool has_printed_fault();

// Gives a message to Python, or else to standard error. True if Python will raise it.
enum class Message { fault, warning, profile };
bool tell(Message kind, int error, const char* text);

// The bridge's call into this library, on this thread. Without one, faults go to standard error.
class Visit {
 public:
  Visit();
  ~Visit();

  int fault = 0;
  char report[3072] = {};

 private:
  Visit* const outer_;
};

// True on a thread that host code started, during a call.
bool is_beside_a_visit();

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  bool is_cooperative;
};

// Launches the kernel that was just called, with the arguments that it recorded.
cudaError_t launch_held(const Configuration& configuration);
void check_nothing_is_held();

// The kernel behind a function pointer. Null if it is no kernel.
Kernel* kernel_at(const void* function);

}  // namespace cb_sim
