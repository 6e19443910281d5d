// Launches kernels and runs host functions on a GPU, in whichever context is current.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <string.h>

#include <vector>

#include "ctypes_bridge/support.h"

namespace ctypes_bridge {
namespace {

// The library does not link the driver, so that it loads on a machine that has none.
struct Driver {
  cudaError_t status = cudaSuccess;
  decltype(&cuCtxGetId) context_id;
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  CUresult (*context_device)(CUdevice*);
  decltype(&cuPointerGetAttribute) pointer_attribute;
  decltype(&cuLaunchKernel) launch;
  decltype(&cuLaunchCooperativeKernel) launch_cooperative;

  Driver() {
    find("cuCtxGetId", context_id);
    find("cuCtxGetCurrent", get_context);
    find("cuCtxSetCurrent", set_context);
    find("cuCtxGetDevice", context_device);
    find("cuPointerGetAttribute", pointer_attribute);
    find("cuLaunchKernel", launch);
    find("cuLaunchCooperativeKernel", launch_cooperative);
  }

  template <class Function>
  void find(const char* name, Function& function) {
    if (status != cudaSuccess) return;
    void* address = nullptr;
#if CUDART_VERSION >= 12050
    status = cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableLegacyStream);
#else
    status = cudaGetDriverEntryPoint(name, &address, cudaEnableLegacyStream);
#endif
    if (status == cudaSuccess && !address) status = cudaErrorInsufficientDriver;
    function = reinterpret_cast<Function>(address);
  }
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

// The driver and the runtime number their errors alike.
cb_status report(int code) {
  if (code == 0) return 0;
  cudaGetLastError();  // Reported here, it must not be reported again by the next call.
  const auto error = static_cast<cudaError_t>(code);
  return fail(code, "%s: %s", cudaGetErrorName(error), cudaGetErrorString(error));
}

cudaError_t read_limits(const void* kernel, cudaFuncAttributes& attributes, int& dynamic_shared) {
  int device = 0, shared = 0;
  if (auto error = cudaFuncGetAttributes(&attributes, kernel)) return error;
  if (auto error = cudaGetDevice(&device)) return error;
  if (auto error = cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device))
    return error;
  dynamic_shared = shared - static_cast<int>(attributes.sharedSizeBytes);
  return cudaSuccess;
}

// Finds the kernel in the current context, and lets it have `shared_bytes` if the device can.
cudaError_t prepare(const void* kernel, unsigned shared_bytes, KernelHandle& handle) {
  cudaFuncAttributes attributes;
  int most = 0;
  if (auto error = read_limits(kernel, attributes, most)) return error;
  int allowed = attributes.maxDynamicSharedSizeBytes;
  if (shared_bytes > static_cast<unsigned>(allowed)) {
    // Threads share the setting, so raise it all the way: then none can lower another's.
    allowed = most;
    if (auto error =
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most))
      return error;
  }
  cudaFunction_t function;
  unsigned long long context;
  if (auto error = cudaGetFuncBySymbol(&function, kernel)) return error;
  if (auto error = driver().context_id(nullptr, &context)) return static_cast<cudaError_t>(error);
  handle = {context, function, static_cast<unsigned>(allowed)};
  return cudaSuccess;
}

bool is_in_current_context(CUdeviceptr address) {
  const Driver& cu = driver();
  CUcontext owner, current;
  if (cu.pointer_attribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, address)) return false;
  if (owner) return cu.get_context(&current) == CUDA_SUCCESS && owner == current;
  // Memory from a driver pool or a mapping belongs to a device, and to no context.
  CUdevice home, device;
  return cu.pointer_attribute(&home, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) == 0 &&
         cu.context_device(&device) == CUDA_SUCCESS && home == device;
}

bool pointers_are_valid(Slots slots, const cb_packet* packet) {
  for (unsigned i = 0; i < slots.count; ++i) {
    const Slot slot = slots.slots[i];
    if (slot.target_alignment == 0) continue;
    CUdeviceptr address;
    memcpy(&address, reinterpret_cast<const char*>(packet) + slot.offset, sizeof(address));
    if (address % slot.target_alignment != 0) return false;
    if (address != 0 && !is_in_current_context(address)) return false;
  }
  return true;
}

CUresult submit(CUfunction function, Slots slots, const cb_packet* packet) {
  constexpr unsigned usual_count = 32;
  void* few[usual_count];
  std::vector<void*> many(slots.count > usual_count ? slots.count : 0);
  void** arguments = many.empty() ? few : many.data();
  char* bytes = reinterpret_cast<char*>(const_cast<cb_packet*>(packet));
  for (unsigned i = 0; i < slots.count; ++i) arguments[i] = bytes + slots.slots[i].offset;

  const unsigned *grid = packet->grid, *block = packet->block;
  const auto stream = static_cast<CUstream>(packet->stream);
  if (packet->flags & CB_COOPERATIVE) {
    return driver().launch_cooperative(function, grid[0], grid[1], grid[2], block[0], block[1],
                                       block[2], packet->shared_bytes, stream, arguments);
  }
  return driver().launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                         packet->shared_bytes, stream, arguments, nullptr);
}

// The bridge's call of a host function that is running on this thread.
struct Visit {
  CUcontext context = nullptr;
  CUdevice device = -1;
  bool launched = false;
};

thread_local Visit* visit;

}  // namespace

cb_status launch_kernel(const void* kernel, KernelHandle& handle, Slots slots,
                        const cb_packet* packet) {
  if (driver().status != cudaSuccess) return report(driver().status);
  unsigned long long context = 0;
  driver().context_id(nullptr, &context);  // With none current, prepare() starts the primary one.
  if (packet->context != 0 && packet->context != context) return CB_DECLINED;
  if ((packet->flags & CB_VERIFY_POINTERS) && !pointers_are_valid(slots, packet))
    return CB_DECLINED;
  if (!handle.function || handle.context != context ||
      packet->shared_bytes > handle.dynamic_shared_bytes) {
    if (auto error = prepare(kernel, packet->shared_bytes, handle)) return report(error);
  }
  return report(submit(static_cast<CUfunction>(handle.function), slots, packet));
}

cb_status query_limits(const void* kernel, cb_limits* limits) {
  cudaFuncAttributes attributes;
  int dynamic_shared = 0;
  if (auto error = read_limits(kernel, attributes, dynamic_shared)) return report(error);
  *limits = {attributes.maxThreadsPerBlock, dynamic_shared,
             static_cast<int>(attributes.sharedSizeBytes), attributes.numRegs};
  return 0;
}

cb_status locate_variable(const void* variable, void** address) {
  return report(cudaGetSymbolAddress(address, variable));
}

cb_status call_host(HostCall call, const cb_packet* packet, void* result) {
  const Driver& cu = driver();
  const bool has_gpu = cu.status == cudaSuccess;
  Visit current;
  if (has_gpu) {
    cu.get_context(&current.context);
    cu.context_device(&current.device);
    cudaGetLastError();  // An error that an earlier caller left behind is not this call's.
  }
  Visit* const outer = visit;
  visit = &current;
  const cb_status status = run_guarded(call, packet, result);
  visit = outer;
  if (current.context) cu.set_context(current.context);
  if (status != 0) return status;
  // With no GPU the runtime reports its failure to start, even to code that never used it.
  return has_gpu || current.launched ? report(cudaGetLastError()) : 0;
}

void stop_if_in_kernel(const char*) {}  // No kernel runs on the host.

}  // namespace ctypes_bridge

cb_status cb_describe_status(cb_status status) { return ctypes_bridge::report(status); }

int cb_exit_status(int status) { return status; }

// The library's own calls of these functions come here, by the linker's --wrap or redirect.h.
using ctypes_bridge::visit;

CB_DECLARE_REAL(cudaDeviceReset)
extern "C" CB_HIDDEN cudaError_t __wrap_cudaDeviceReset() {
  return visit ? cudaDeviceSynchronize() : CB_REAL(cudaDeviceReset)();
}

#if CUDART_VERSION < 13000
CB_DECLARE_REAL(cudaThreadExit)
extern "C" CB_HIDDEN cudaError_t __wrap_cudaThreadExit() {
  return visit ? cudaDeviceSynchronize() : CB_REAL(cudaThreadExit)();
}
#endif

// The real function would move to the primary context, where the caller's pointers may not live.
CB_DECLARE_REAL(cudaSetDevice)
extern "C" CB_HIDDEN cudaError_t __wrap_cudaSetDevice(int device) {
  if (!visit || !visit->context || device != visit->device) return CB_REAL(cudaSetDevice)(device);
  return static_cast<cudaError_t>(ctypes_bridge::driver().set_context(visit->context));
}

#ifdef __ELF__
extern "C" unsigned __real___cudaPushCallConfiguration(dim3, dim3, size_t, cudaStream_t);
extern "C" CB_HIDDEN unsigned __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block,
                                                                 size_t shared_bytes,
                                                                 cudaStream_t stream) {
  if (visit) visit->launched = true;
  return __real___cudaPushCallConfiguration(grid, block, shared_bytes, stream);
}
#endif
