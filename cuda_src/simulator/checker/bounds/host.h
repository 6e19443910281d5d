// Checks host code's own accesses to the simulator's memory. They belong to no launch.
#pragma once

#include "../memory_map.h"

namespace cb_sim::checker {

void check_host_access(const void* address, size_t size, bool is_write);

// Drops what is known of the allocations, since some may have been freed.
void forget_host_windows();

// For an address outside the arena, which may be in the host's copy of a device variable.
void check_host_copy(const void* address, bool is_write);

}  // namespace cb_sim::checker
