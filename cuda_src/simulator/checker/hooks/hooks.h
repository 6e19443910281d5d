// Sends an access to the checks for a kernel, or to those for host code.
#pragma once

#include "../../library/sides/host_copies.h"
#include "../bounds/host.h"
#include "../order/host.h"
#include "../runs/execution.h"

namespace cb_sim::checker {

// Whether an address is on the stack of the CUDA thread that has this seat and this frame.
CB_HOT bool is_on_own_stack(const void* address, const Seat& seat, const void* frame) {
  return uintptr_t(seat.calls) - uintptr_t(address) <= uintptr_t(seat.calls) - uintptr_t(frame);
}

CB_NO_INLINE inline void touch_stack(Checker& checker, const char* address, size_t size,
                                     bool is_write, const void* point) {
  checker.detectors.announce(StackAccess{address, size, is_write, point});
}

CB_HOT void touch_in_kernel(const Seat& seat, const void* address, size_t size, bool is_write,
                            Kind kind, const void* point) {
  const char* const first = static_cast<const char*>(address);
  if (!CB_RARELY(is_on_own_stack(address, seat, CB_FRAME)))
    return seat.checker->access(first, size, is_write, kind, point, *seat.calls);
  if (CB_RARELY(size > 16 || (size && first[size - 1] == stack_poison)))
    touch_stack(*seat.checker, first, size, is_write, point);
}

// For host code, and for a worker whose usual seat was taken.
CB_NO_INLINE inline void touch_elsewhere(const void* address, size_t size, bool is_write, Kind kind,
                                         const void* point) {
  if (const Seat* const seat = running_seat())
    return touch_in_kernel(*seat, address, size, is_write, kind, point);
  if (size && arena.holds(uintptr_t(address), 1)) check_host_access(address, size, is_write);
  if (size && last_host_copy) check_host_copy(address, is_write);
  check_host_order(address, size, is_write, kind);
}

// Most of host code's accesses are to its own memory, while nothing could conflict with them.
CB_HOT bool is_idle_host_access(const Seat& usual, const void* address) {
  return !usual.checker && !arena.holds(uintptr_t(address), 1) && !last_host_copy &&
         !is_host_watched();
}

CB_HOT void touch(const void* address, size_t size, bool is_write, Kind kind, const void* point) {
  const Seat& seat = usual_seat();
  if (CB_RARELY(!seat.holds(CB_FRAME))) {
    if (is_idle_host_access(seat, address)) return;
    return touch_elsewhere(address, size, is_write, kind, point);
  }
  touch_in_kernel(seat, address, size, is_write, kind, point);
}

CB_HOT void before_access(const void* address, size_t size, bool is_write, const void* point) {
  touch(address, size, is_write, Kind::plain, point);
}

}  // namespace cb_sim::checker
