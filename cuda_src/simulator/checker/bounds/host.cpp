// Checks what host code does with device memory: its own accesses, copies and frees.
#include "host.h"

#include <string.h>

#include <atomic>
#include <iterator>

#include "../../library/sides/host_copies.h"
#include "../../runtime/written_bits.h"
#include "../host_code.h"
#include "../text.h"

namespace cb_sim::checker {
namespace {

std::atomic<unsigned> frees;  // Each one invalidates the windows that threads have cached.

void stop_host(const std::string& what, bool can_go_on = true) {
  fail_in_host_code(cudaErrorIllegalAddress, "Host code " + what + "." + host_code_line(),
                    can_go_on);
}

void stop_at_host_copy(const std::string& action, const HostCopy& copy) {
  stop_host(
      format("%s the device variable `%s` by name, which on a GPU is another variable. Use "
             "cudaMemcpyToSymbol, cudaMemcpyFromSymbol or cudaGetSymbolAddress",
             action.c_str(), copy.name));
}

// Fresh memory is zero, which would pass for data in a copy. With all bits set, a float is NaN.
void poison_unwritten(const Allocation& allocation, const char* start, size_t size) {
  for_each_unwritten(allocation, start - allocation.start, size, [&](size_t offset, size_t count) {
    memset(allocation.start + offset, 0xff, count);
  });
}

}  // namespace

void forget_host_windows() { ++frees; }

void check_host_copy(const void* address, bool is_write) {
  if (const HostCopy* const copy = host_copy_at(address); copy && !copy->is_const)
    stop_at_host_copy(is_write ? "wrote" : "read", *copy);
}

// Host code often works on a few pinned or managed arrays at once.
struct AllowedWindows {
  unsigned frees, count;
  Window windows[8];
};

CB_NO_INLINE static void look_up_host_access(const void* pointer, size_t size, bool is_write,
                                             AllowedWindows& allowed) {
  if (allowed.frees != frees) allowed = {frees, 0, {}};
  Allocation found;
  if (CB_RUNTIME(simFindNear)(pointer, &found) != cudaSuccess) return;
  const std::string verb = is_write ? "wrote " : "read ";
  const char* const address = static_cast<const char*>(pointer);
  if (found.memory == Memory::device && !found.is_freed)
    return stop_host(verb + "device memory: " + byte_text(found, address) + ". Use cudaMemcpy");
  const Window whole{uintptr_t(found.start), found.is_freed ? 0 : found.size, nullptr};
  if (!whole.holds(uintptr_t(address), size))
    return stop_host(
        verb + byte_text(found,
                         whole.holds(uintptr_t(address), 1) ? found.start + found.size : address),
        !found.is_freed);
  allowed.windows[allowed.count++ % std::size(allowed.windows)] = whole;
}

void check_host_access(const void* pointer, size_t size, bool is_write) {
  static thread_local AllowedWindows of_thread;
  AllowedWindows& allowed = of_thread;
  if (allowed.frees == frees)
    for (const Window& window : allowed.windows)
      if (window.holds(uintptr_t(pointer), size)) return;
  look_up_host_access(pointer, size, is_write, allowed);
}

}  // namespace cb_sim::checker

namespace cb_sim {

using namespace checker;

void checks::copy_touches(const char* function, const char* verb, const void* pointer,
                          size_t size) {
  const char* const start = static_cast<const char*>(pointer);
  if (const HostCopy* const copy = host_copy_at(pointer); copy && !copy->is_const)
    return stop_at_host_copy(format("asked %s to %s", function, verb), *copy);
  Allocation found{};
  bool is_known = CB_RUNTIME(simFindNear)(start, &found) == cudaSuccess;
  if (strcmp(verb, "read") == 0 && !found.is_freed && start >= found.start)
    poison_unwritten(found, start, size);
  if (const auto call = current_call(); !found.is_freed) {
    bool is_slice = false;
    for (const Range slice : call->slices) {
      if (start < slice.start || start >= slice.start + slice.size) continue;
      if (is_slice && slice.start + slice.size < found.start + found.size) continue;
      found.start = const_cast<char*>(slice.start), found.size = slice.size;
      is_known = is_slice = true;
    }
  }
  const Window window{uintptr_t(found.start), found.size, nullptr};
  if (!is_known || size == 0 || (!found.is_freed && window.holds(uintptr_t(start), size))) return;
  const char* const first =
      !found.is_freed && window.holds(uintptr_t(start), 1) ? found.start + found.size : start;
  stop_host(format("asked %s to %s %zu bytes, which reach %s", function, verb, size,
                   byte_text(found, first).c_str()));
}

void checks::host_frees(const void* pointer) {
  forget_host_windows();
  Allocation found;
  if (CB_RUNTIME(simFindNear)(pointer, &found) == cudaSuccess && found.is_freed &&
      found.start == pointer)
    stop_host(format("freed an allocation of %zu bytes twice", found.size));
}

}  // namespace cb_sim
