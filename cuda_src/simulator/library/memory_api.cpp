// The runtime API for allocating memory, and for asking about it.
#include <memory>

#include "../include/sim/heap.h"
#include "checks.h"
#include "streams/queueing.h"

using namespace cb_sim;

namespace {

constexpr size_t pitch_alignment = 512;

bool is_kind(const void* pointer, Memory memory) {
  Allocation found;
  return CB_RUNTIME(simFind)(pointer, &found) == cudaSuccess && found.memory == memory;
}

cudaError_t allocate(void** pointer, size_t size, Memory memory) {
  if (const cudaError_t error = forbid_in_strict_capture()) return error;
  return note_after_waiting(CB_RUNTIME(simAllocate)(pointer, size, memory));
}

cudaError_t release(void* pointer) {
  checks::host_frees(pointer);
  const Memory memory = is_kind(pointer, Memory::managed) ? Memory::managed : Memory::device;
  return note_after_freeing(pointer ? CB_RUNTIME(simRelease)(pointer, memory) : cudaSuccess);
}

cudaError_t check_stream(cudaStream_t stream) {
  unsigned flags;
  return cudaStreamGetFlags(stream, &flags);
}

// For the order of work, allocating and freeing in a stream each count as a write of all the
// memory. The work calls `prepare` first.
template <class Prepare>
int queue_whole_write(const char* who, const char* verb, const void* start, cudaStream_t stream,
                      Prepare prepare) {
  Allocation found{};
  CB_RUNTIME(simFind)(start, &found);
  return enqueue(stream, [who, verb, found, prepare] {
    prepare();
    return note_uses(who, {{{found.start, found.size}, true, verb}});
  });
}

// Each launch of a graph makes its allocations anew, at the same addresses, wherever they were
// freed.
int queue_allocation(void* start, size_t size, int device, cudaStream_t stream) {
  std::shared_ptr<void> kept;
  if (start && is_capturing(stream)) {
    CB_RUNTIME_OR_OWN(simKeepForGraph)(start, true);
    kept.reset(start, [](void* start) { CB_RUNTIME_OR_OWN(simKeepForGraph)(start, false); });
  }
  return queue_whole_write("cudaMallocAsync", "allocated", start, stream, [kept, size, device] {
    if (!kept) return;
    CB_RUNTIME(simResize)(kept.get(), size);
    CB_RUNTIME_OR_OWN(simCountInPool)(kept.get(), &settings_of(device).graph_memory.pool);
  });
}

cudaError_t needs_managed(const void* pointer) {
  return note(is_kind(pointer, Memory::managed) ? cudaSuccess : cudaErrorInvalidValue);
}

}  // namespace

// The C++ compiler may put a const variable in read-only memory, so copies to it are refused.
bool cb_sim::declare_symbol(const volatile void* variable, size_t size, bool) {
  CB_RUNTIME(simAdopt)(const_cast<void*>(variable), size, Memory::const_symbol);
  return true;
}

bool cb_sim::declare_symbol(volatile void* variable, size_t size, bool is_managed) {
  checks::add_symbol(const_cast<void*>(variable), size);
  CB_RUNTIME(simAdopt)
  (const_cast<void*>(variable), size, is_managed ? Memory::managed : Memory::symbol);
  return true;
}

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return under_own_name(allocate(pointer, size, Memory::device));
}

cudaError_t cb_sim::allocate_in_stream(void** pointer, size_t size, int device,
                                       cudaStream_t stream) {
  if (const cudaError_t error = check_stream(stream)) return error;
  const int error = [&] {
    const CurrentDevice owner(device);
    return CB_RUNTIME(simAllocate)(pointer, size, Memory::device);
  }();
  return note_after_waiting(error ? error : queue_allocation(*pointer, size, device, stream));
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  int device;
  cudaMemPool_t pool = nullptr;
  cudaError_t error = cudaStreamGetDevice(stream, &device);
  if (!error) error = cudaDeviceGetMemPool(&pool, device);
  return under_own_name(error ? error : cudaMallocFromPoolAsync(pointer, size, pool, stream));
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)
    return note(cudaErrorInvalidValue);
  return under_own_name(allocate(pointer, size, Memory::managed));
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  if (!pitch) return note(cudaErrorInvalidValue);
  *pitch = (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
  size_t size;
  if (__builtin_mul_overflow(*pitch, height, &size)) return note(cudaErrorMemoryAllocation);
  return cudaMalloc(pointer, size);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  if (!pointer) return note(cudaErrorInvalidValue);
  *pointer = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                         extent.height * extent.depth);
}

cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
    return note(cudaErrorInvalidValue);
  if (const cudaError_t error = allocate(pointer, size, Memory::pinned)) return error;
  if (size) CB_RUNTIME_OR_OWN(simSetHostFlags)(*pointer, flags);
  return cudaSuccess;
}

// With unified addresses, all pinned memory is mapped.
cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  Allocation found;
  if (!flags || CB_RUNTIME(simFind)(pointer, &found) != cudaSuccess ||
      (found.memory != Memory::pinned && found.memory != Memory::registered))
    return note(cudaErrorInvalidValue);
  CB_RUNTIME_OR_OWN(simGetHostFlags)(found.start, flags);
  *flags |= cudaHostAllocMapped;
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return note(CB_RUNTIME(cuMemHostRegister_v2)(pointer, size, flags));
}

cudaError_t cudaHostUnregister(void* pointer) {
  return note(CB_RUNTIME(cuMemHostUnregister)(pointer));
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  if (!on_device || flags ||
      !(is_kind(on_host, Memory::pinned) || is_kind(on_host, Memory::registered)))
    return note(cudaErrorInvalidValue);
  *on_device = on_host;
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  if (on_device()) {
    cb_sim::free(pointer);
    return cudaSuccess;
  }
  if (const cudaError_t error = pointer ? forbid_in_strict_capture() : cudaSuccess) return error;
  if (pointer) CB_RUNTIME_OR_OWN(simAwaitAllWork)();
  return under_own_name(release(pointer));
}

// A graph uses its memory on every launch, so what it frees is kept for as long as it lives.
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  if (const cudaError_t error = check_stream(stream)) return error;
  if (!is_capturing(stream)) {
    const int error = queue_whole_write("cudaFreeAsync", "freed", pointer, stream, [] {});
    return error ? note(error) : under_own_name(release(pointer));
  }
  const std::shared_ptr<void> kept(pointer, [](void* start) {
    CB_RUNTIME(simRelease)(start, Memory::device);
  });
  return note(queue_whole_write("cudaFreeAsync", "freed", pointer, stream, [kept] {
    CB_RUNTIME_OR_OWN(simCountInPool)(kept.get(), nullptr);
  }));
}

cudaError_t cudaFreeHost(void* pointer) {
  checks::host_frees(pointer);
  if (const cudaError_t error = pointer ? forbid_in_strict_capture() : cudaSuccess) return error;
  if (pointer) CB_RUNTIME_OR_OWN(simAwaitAllWork)();
  return note_after_freeing(pointer ? CB_RUNTIME(simRelease)(pointer, Memory::pinned)
                                    : cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return note(CB_RUNTIME(cuMemGetInfo_v2)(free, total));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  if (!attributes) return note(cudaErrorInvalidValue);
  void* const address = const_cast<void*>(pointer);
  Allocation found;
  if (CB_RUNTIME(simFind)(pointer, &found) != cudaSuccess) {
    *attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
  } else if (found.memory == Memory::device || found.memory >= Memory::symbol) {
    *attributes = {cudaMemoryTypeDevice, found.device, address, nullptr};
  } else {
    const auto type = found.memory == Memory::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
    *attributes = {type, found.device, address, address};
  }
  return cudaSuccess;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void* pointer, size_t, unsigned) {
  return needs_managed(pointer);
}
