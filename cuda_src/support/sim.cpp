// Launches kernels and runs host functions on the simulator.
#include <string.h>

#include <vector>

#include "../simulator/library/state.h"
#include "ctypes_bridge/support.h"

namespace ctypes_bridge {
namespace {

cb_status report(int code) {
  if (code == 0) return 0;
  const auto error = static_cast<cudaError_t>(code);
  return fail(code, "%s: %s", cudaGetErrorName(error), cudaGetErrorString(error));
}

cb_status report_fault(const cb_sim::Visit& visit) {
  const char* const name = cudaGetErrorName(static_cast<cudaError_t>(visit.fault));
  return fail(CB_KERNEL_FAULT, "%d %s: %s", visit.fault, name, visit.report);
}

bool is_valid_pointer(const void* argument, unsigned alignment) {
  const char* pointer;
  memcpy(&pointer, argument, sizeof(pointer));
  cb_sim::Allocation found;
  int device = 0;
  cudaGetDevice(&device);
  return !pointer || (reinterpret_cast<size_t>(pointer) % alignment == 0 &&
                      CB_RUNTIME(simFind)(pointer, &found) == 0 && found.device == device);
}

}  // namespace

cb_status launch_kernel(const void* function, KernelHandle& handle, Slots slots,
                        const cb_packet* packet) {
  unsigned long long context = 0;
  CB_RUNTIME(cuCtxGetId)(nullptr, &context);
  if (packet->context != 0 && packet->context != context) return CB_DECLINED;

  // A packet need not be aligned for its arguments, and a CPU minds that.
  struct alignas(256) Line {
    char bytes[256];
  };
  std::vector<Line> aligned(slots.size / sizeof(Line) + 1);
  char* const bytes = static_cast<char*>(memcpy(aligned.data(), packet, slots.size));
  std::vector<void*> arguments;
  for (unsigned i = 0; i < slots.count; ++i) {
    const Slot slot = slots.slots[i];
    arguments.push_back(bytes + slot.offset);
    if ((packet->flags & CB_VERIFY_POINTERS) && slot.target_alignment != 0 &&
        !is_valid_pointer(arguments.back(), slot.target_alignment))
      return CB_DECLINED;
  }

  cb_sim::Visit visit;
  if (!handle.function) handle.function = cb_sim::kernel_at(function);
  auto& kernel = *static_cast<cb_sim::Kernel*>(handle.function);
  if (packet->shared_bytes + kernel.static_shared_bytes > cb_sim::usual_shared_bytes &&
      kernel.static_shared_bytes <= cb_sim::usual_shared_bytes)
    kernel.allowed_shared_bytes = cb_sim::most_shared_bytes - kernel.static_shared_bytes;
  kernel.call(arguments.data());
  const unsigned *grid = packet->grid, *block = packet->block;
  const cudaError_t error = cb_sim::launch_held({{grid[0], grid[1], grid[2]},
                                                 {block[0], block[1], block[2]},
                                                 packet->shared_bytes,
                                                 static_cast<cudaStream_t>(packet->stream),
                                                 (packet->flags & CB_COOPERATIVE) != 0});
  return visit.fault ? report_fault(visit) : report(error);
}

cb_status query_limits(const void* function, cb_limits* limits) {
  cudaFuncAttributes attributes;
  if (const cudaError_t error = cudaFuncGetAttributes(&attributes, function)) return report(error);
  const int static_shared = static_cast<int>(attributes.sharedSizeBytes);
  *limits = {attributes.maxThreadsPerBlock, cb_sim::most_shared_bytes - static_shared,
             static_shared, attributes.numRegs};
  return 0;
}

cb_status locate_variable(const void* variable, void** address) {
  return report(cudaGetSymbolAddress(address, variable));
}

// A fault comes first: an exit() after it is only the program's way to report it.
cb_status call_host(HostCall call, const cb_packet* packet, void* result) {
  cb_sim::Context* context = nullptr;
  CB_RUNTIME(cuCtxGetCurrent)(&context);
  cb_sim::Visit visit;
  const cb_status status = run_guarded(call, packet, result);
  const cudaError_t error = cudaGetLastError();
  CB_RUNTIME(cuCtxSetCurrent)(context);
  return visit.fault ? report_fault(visit) : status ? status : report(error);
}

void stop_if_in_kernel(const char* failure) {
  if (cb_sim::on_device()) cb_sim::fault(cudaErrorAssert, "%s", failure);
}

}  // namespace ctypes_bridge

cb_status cb_describe_status(cb_status status) { return ctypes_bridge::report(status); }

int cb_exit_status(int status) { return status ? status : cb_sim::has_printed_fault(); }
