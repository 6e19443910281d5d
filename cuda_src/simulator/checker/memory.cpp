// Finds what an address belongs to, and whether a kernel may touch it.
#include <algorithm>

#include "../platform/platform.h"
#include "checker.h"

namespace cb_sim::checker {
namespace {

// An access this near a shared variable is meant for it. Nothing else lies there.
constexpr size_t shared_reach = 16 << 10;

// The compiler may leave this much between a variable and the guard after it.
constexpr size_t most_padding = 64;

Window whole(Region& region) { return {uintptr_t(region.start), region.size, &region}; }

size_t distance(const char* start, size_t size, const char* address) {
  return address < start          ? start - address
         : address < start + size ? 0
                                  : address - start - size + 1;
}

const Variable* nearest(const std::map<const char*, Variable>& variables, const char* address,
                        size_t reach) {
  const Variable* best = nullptr;
  for (const auto& [start, variable] : variables)
    if (const size_t away = distance(start, variable.size, address); variable.name && away < reach)
      best = &variable, reach = away;
  return best;
}

// The part of the library's own data around an address that has no variable or guard in it.
Window plain_data_at(const char* address) {
  static const platform::CodeRange image =
      platform::image_containing(reinterpret_cast<void*>(nearest));
  const char *start = image.start, *end = image.end;
  const auto& variables = device_variables();
  const auto after = variables.upper_bound(address);
  if (after != variables.end()) end = after->first;
  if (after != variables.begin()) {
    const Variable& before = std::prev(after)->second;
    start = before.start + before.size;
    if (before.guard == end && size_t(end - start) < most_padding) return {};
  }
  return {uintptr_t(start), end > start ? size_t(end - start) : 0, nullptr};
}

}  // namespace

std::map<const char*, Variable>& shared_variables() {
  static auto& variables = *new std::map<const char*, Variable>;
  return variables;
}

std::map<const char*, Variable>& device_variables() {
  static auto& variables = *new std::map<const char*, Variable>;
  return variables;
}

Region& Checker::add_variable(const Variable& variable, bool is_shared) {
  const size_t size = variable.start == dynamic_shared_memory() ? shared_bytes_ : variable.size;
  const auto [found, is_new] = regions_.try_emplace(
      variable.start,
      Region{variable.start, size, variable.name, variable.element_size, is_shared, nullptr});
  if (is_new && is_shared) {
    found->second.written = shared_bits_.emplace_back(new unsigned char[size / 8 + 1]()).get();
    shared_regions_.push_back(&found->second);
  }
  return found->second;
}

Region* Checker::variable_near(const char* address) {
  if (const Variable* variable = nearest(shared_variables(), address, shared_reach))
    return &add_variable(*variable, true);
  if (const Variable* variable = nearest(device_variables(), address, 4 * most_padding))
    return &add_variable(*variable, false);
  return nullptr;
}

void Checker::forget(const void* allocation) {
  const auto found = regions_.find(static_cast<const char*>(allocation));
  if (found == regions_.end()) return;
  if (is_unsettled) settle();
  found->second.written = nullptr;
  for (Slot& slot : slots_)
    if (slot.window.region == &found->second) slot = {};
}

Region& Checker::region_of(const Allocation& found) {
  return regions_
      .try_emplace(found.start, Region{found.start, found.size, nullptr, 1, false, found.written})
      .first->second;
}

// Of the slices of an allocation that Python passed, the nearest. With none, it is all of it.
Window Checker::slice_of(Region& region, const char* address) const {
  Window best = whole(region);
  size_t least = SIZE_MAX;
  for (const Range slice : call_.slices) {
    const size_t away = distance(slice.start, slice.size, address);
    const bool is_better =
        away < least ||
        (away == least && slice.start + slice.size > (const char*)best.start + best.size);
    if (whole(region).holds(uintptr_t(slice.start), slice.size) && is_better)
      best = {uintptr_t(slice.start), slice.size, &region}, least = away;
  }
  return best;
}

// The library's data has both device code's constants and the host's arrays. An argument tells.
bool Checker::is_host_array(Window data, const char* address) const {
  return std::any_of(pointers_.begin(), pointers_.end(), [&](const auto& each) {
    const bool is_text = each.is_const && each.element_size == 1;
    return each.value == address && each.element_size && !is_text &&
           data.holds(uintptr_t(address), 1);
  });
}

Window Checker::window_at(const char* address, size_t size, bool is_write, const void* point) {
  const Window data = plain_data_at(address);
  const bool is_on_host = is_host_array(data, address);
  const Window others[] = {
      {uintptr_t(block_->block), block_->block->own_bytes, nullptr},
      {uintptr_t(recorded_.closure), recorded_.closure_size, nullptr},
      is_on_host ? Window{} : data,
  };
  for (const Window window : others)
    if (window.holds(uintptr_t(address), size)) return window;

  Allocation found;
  Region* region = is_on_host ? nullptr : variable_near(address);
  if (!region && CB_RUNTIME(simFindNear)(address, &found) == cudaSuccess && !found.is_freed)
    region = &region_of(found);
  if (!region) fail(cudaErrorIllegalAddress, stray(address, is_write), point);

  const Window window = slice_of(*region, address);
  if (window.holds(uintptr_t(address), size)) return window;
  const char* const end = reinterpret_cast<const char*>(window.start + window.size);
  const char* const first_outside = window.holds(uintptr_t(address), 1) ? end : address;
  fail(cudaErrorIllegalAddress,
       (is_write ? "wrote " : "read ") + element_at(*region, first_outside, true), point);
}

}  // namespace cb_sim::checker
