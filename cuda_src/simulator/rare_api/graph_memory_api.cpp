// The runtime API for the memory that a device holds for graphs' allocations.
//
// As on a GPU, memory that a graph has used stays with the device until it is trimmed. So the
// footprint is the most that was allocated at one time since then.
#include "../library/state.h"

using namespace cb_sim;

namespace {

cudaError_t check_device(int device) {
  int is_supported;
  return cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, device);
}

// Null unless the attribute is a high-water mark.
Bits* mark_of(GraphMemory& memory, cudaGraphMemAttributeType name) {
  return name == cudaGraphMemAttrUsedMemHigh       ? &memory.most_used_before_trim
         : name == cudaGraphMemAttrReservedMemHigh ? &memory.most_reserved_before_trim
                                                   : nullptr;
}

}  // namespace

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType name,
                                           void* value) {
  if (const cudaError_t error = check_device(device)) return under_own_name(error);
  if (!value || unsigned(name) > cudaGraphMemAttrReservedMemHigh)
    return note(cudaErrorInvalidValue);
  GraphMemory& memory = settings_of(device).graph_memory;
  const Bits* const mark = mark_of(memory, name);
  *static_cast<Bits*>(value) = std::max(memory.pool.most_used, mark ? *mark : 0);
  return cudaSuccess;
}

// Only a high-water mark can be set, and only to 0, which resets it.
cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType name,
                                           void* value) {
  if (const cudaError_t error = check_device(device)) return under_own_name(error);
  Bits* const mark = mark_of(settings_of(device).graph_memory, name);
  if (!mark || !value || *static_cast<Bits*>(value) != 0) return note(cudaErrorInvalidValue);
  *mark = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  if (const cudaError_t error = check_device(device)) return under_own_name(error);
  GraphMemory& memory = settings_of(device).graph_memory;
  for (Bits* const mark : {&memory.most_used_before_trim, &memory.most_reserved_before_trim})
    *mark = std::max(*mark, memory.pool.most_used);
  memory.pool.most_used = memory.pool.used;
  return cudaSuccess;
}
