// Sends an access to the checks for a kernel, or to those for host code.
#pragma once

#include "checker.h"

namespace cb_sim::checker {

// How far below its top a CUDA thread's stack may reach.
constexpr uintptr_t stack_reach = 640 << 10;

// Thread-local storage is slow in a library, so the stack tells a kernel from host code.
#define CB_DEPTH (uintptr_t(Checker::stack_top) - uintptr_t(__builtin_frame_address(0)))

inline __attribute__((always_inline)) void touch(const void* address, size_t size, bool is_write,
                                                 Kind kind, const void* point) {
  const uintptr_t depth = CB_DEPTH;
  if (depth >= stack_reach) {
    if (size && arena.holds(uintptr_t(address), 1)) check_host_access(address, size, is_write);
  } else if (uintptr_t(Checker::stack_top) - uintptr_t(address) > depth) {
    Checker::active->access(address, size, is_write, kind, point);
  }
}

inline void before_access(const void* address, size_t size, bool is_write, const void* point) {
  touch(address, size, is_write, Kind::plain, point);
}

}  // namespace cb_sim::checker
