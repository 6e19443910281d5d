// The runtime API for memory pools. They cache no memory, so their settings change nothing.
#include <string.h>

#include <utility>

#include "state.h"
#include "streams/queueing.h"

using namespace cb_sim;

namespace {

// Calls `action`, which says whether its arguments were valid, if the pool is.
template <class Action>
cudaError_t with(cudaMemPool_t pool, Action action) {
  return note(pool && !pool->is_destroyed && action() ? cudaSuccess : cudaErrorInvalidValue);
}

cudaMemPool_t default_pool_of(int device) {
  CUmemPoolHandle_st& pool = settings_of(device).default_pool;
  pool.device = device;
  return &pool;
}

cudaError_t check_pool(cudaMemPool_t pool) {
  return with(pool, [] { return true; });
}

cudaError_t check_device(int device) {
  int is_supported;
  return cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, device);
}

// The place and the size of an attribute. A pool reserves no more than it uses.
std::pair<void*, size_t> place_of(cudaMemPool_t pool, cudaMemPoolAttr name) {
  void* const sizes[] = {&pool->release_threshold, &pool->used, &pool->most_reserved, &pool->used,
                         &pool->most_used};
  if (unsigned(name) - 1 >= cudaMemPoolAttrUsedMemHigh) return {};
  if (name < cudaMemPoolAttrReleaseThreshold) return {&pool->reuse_policies[name - 1], sizeof(int)};
  return {sizes[name - cudaMemPoolAttrReleaseThreshold], sizeof(pool->used)};
}

}  // namespace

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (!pool || !properties || properties->allocType != cudaMemAllocationTypePinned)
    return note(cudaErrorInvalidValue);
  if (properties->location.type != cudaMemLocationTypeDevice) return note(cudaErrorNotSupported);
  if (const cudaError_t error = check_device(properties->location.id)) return error;
  *pool = new CUmemPoolHandle_st{properties->location.id};
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return with(pool, [&] {
    Settings& settings = settings_of(pool->device);
    if (pool == settings.current_pool) settings.current_pool = nullptr;
    return pool->is_destroyed = pool != &settings.default_pool;
  });
}

// This opens all memory of the pool's device, and never closes it.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* accesses,
                                 size_t count) {
  if (const cudaError_t error = with(pool, [&] { return accesses || !count; })) return error;
  for (const cudaMemAccessDesc* access = accesses; access != accesses + count; ++access) {
    if (const cudaError_t error = check_device(access->location.id)) return error;
    if (access->flags) settings_of(access->location.id).pool_peers |= 1u << pool->device;
  }
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) { return check_pool(pool); }

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  if (const cudaError_t error = check_pool(pool)) return error;
  const cudaError_t error = allocate_in_stream(pointer, size, pool->device, stream);
  // A graph's allocation counts as the graph's, when it runs.
  if (!error && !is_capturing(stream)) CB_RUNTIME_OR_OWN(simCountInPool)(*pointer, pool);
  return under_own_name(error);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  if (const cudaError_t error = check_device(device)) return error;
  return with(default_pool_of(device), [&] { return pool && (*pool = default_pool_of(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  if (const cudaError_t error = check_device(device)) return error;
  const cudaMemPool_t chosen = settings_of(device).current_pool;
  const cudaMemPool_t current = chosen ? chosen : default_pool_of(device);
  return with(current, [&] { return pool && (*pool = current); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  if (const cudaError_t error = check_device(device)) return error;
  return with(pool,
              [&] { return pool->device == device && (settings_of(device).current_pool = pool); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  return with(pool, [&] {
    const auto [place, size] = place_of(pool, name);
    return place && value && memcpy(value, place, size);
  });
}

// Of the counters, only the greatest values can be set, and only to 0, which resets them.
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  return with(pool, [&] {
    const auto [place, size] = place_of(pool, name);
    if (!place || !value || place == &pool->used) return false;
    const bool resets = name > cudaMemPoolAttrReleaseThreshold;
    if (resets && *static_cast<Bits*>(value) != 0) return false;
    memcpy(place, resets ? &pool->used : value, size);
    return true;
  });
}
