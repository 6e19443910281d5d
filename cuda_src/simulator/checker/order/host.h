// Checks host code's accesses against the work that it has not waited for.
#pragma once

#include "../events.h"

namespace cb_sim::checker {

// The runtime's. It is 0 while no pending work has used memory that the host can reach.
extern const Bits* const host_watch;

void check_against_pending_work(const void* address, size_t size, bool is_write, Kind kind);

CB_HOT bool is_host_watched() {
  return host_watch && __atomic_load_n(host_watch, __ATOMIC_RELAXED);
}

CB_HOT void check_host_order(const void* address, size_t size, bool is_write, Kind kind) {
  if (is_host_watched() && size) check_against_pending_work(address, size, is_write, kind);
}

}  // namespace cb_sim::checker
