// The settings of a device, which all libraries in the process share.
//
// The runtime only stores them. It may come from another release, so these structs never change.
#pragma once

#include "../include/driver_types.h"

// A pool caches no memory, so its settings change nothing. It is never deleted, so that any library
// can tell that it was destroyed.
struct CUmemPoolHandle_st {
  int device = 0;
  bool is_destroyed = false;
  int reuse_policies[3] = {1, 1, 1};
  unsigned long long release_threshold = 0;
  unsigned long long used = 0, most_used = 0, most_reserved = 0;  // In bytes.
};

namespace cb_sim {

// What graphs have allocated as they ran. The pool's `most_used` starts anew at each trim.
struct GraphMemory {
  CUmemPoolHandle_st pool;
  unsigned long long most_used_before_trim = 0, most_reserved_before_trim = 0;
};

struct Settings {
  size_t limits[7] = {1024, 8650752, 8 << 20, 2, 2048, 64, 0};  // By cudaLimit.
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  CUmemPoolHandle_st default_pool;
  CUmemPoolHandle_st* current_pool = nullptr;  // Null for the default one.

  // A bit for each device whose memory this one's kernels may use.
  unsigned peers = 0, pool_peers = 0;

  // Kernels update these atomically.
  size_t heap_bytes_in_use = 0;
  bool has_used_heap = false;

  GraphMemory graph_memory;
};

}  // namespace cb_sim
