// Finds the variable, allocation or slice that an address belongs to, and names it.
#include "memory_map.h"

#include <string.h>

#include <algorithm>

#include "../platform/platform.h"
#include "../runtime/scheduler/shared_memory.h"
#include "text.h"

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

platform::CodeRange own_image() {
  static const auto image = platform::image_containing(reinterpret_cast<void*>(nearest));
  return image;
}

// The part of the library's own data around an address that has no variable or guard in it.
Window plain_data_at(const char* address) {
  const char *start = own_image().start, *end = own_image().end;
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

Window find_arena() {
  const char* start;
  size_t size;
  CB_RUNTIME(simGetArena)(&start, &size);
  return {uintptr_t(start), size, nullptr};
}

}  // namespace

const Window arena = find_arena();

CB_NO_INLINE void Region::mark_range_written(size_t offset, size_t count) {
  const size_t head = -offset % 8, whole = (count - head) / 8, tail = (count - head) % 8;
  mark_written(offset, head);
  memset(written + (offset + head) / 8, 0xff, whole);
  mark_written(offset + count - tail, tail);
}

bool Region::is_all_written() const {
  const auto is_full = [](unsigned char bits) { return bits == 0xff; };
  return !written || (std::all_of(written, written + size / 8, is_full) &&
                      written[size / 8] == (1 << size % 8) - 1);
}

SharedMemory::SharedMemory()
    : dynamic(static_cast<char*>(new_shared_memory(most_shared_bytes, 1024))) {}

char* SharedMemory::declare(const void* key, size_t size, size_t alignment, const char* name,
                            size_t element_size) {
  Variable*& variable = declared_.find_or_add(scattered(uintptr_t(key)), scratch_);
  if (!variable) {
    char* const start = size ? static_cast<char*>(new_shared_memory(size, alignment)) : dynamic;
    variable = &(variables[start] = {start, size ? size : most_shared_bytes, name, 0, nullptr});
    declare_space(Space::shared, start, variable->size);
  }
  variable->name = name, variable->element_size = element_size;  // The dynamic memory has many.
  return const_cast<char*>(variable->start);
}

std::map<const char*, Variable>& device_variables() {
  static auto& variables = *new std::map<const char*, Variable>;
  return variables;
}

bool is_library_data(const Window& window) {
  return plain_data_at(window.end() - 1).holds(window.start, window.size);
}

bool outlasts_launch(const char* address) {
  return arena.holds(uintptr_t(address), 1) ||
         (own_image().start <= address && address < own_image().end);
}

MemoryMap::MemoryMap(const Recorded& recorded, size_t shared_bytes, const CallFacts& call,
                     SharedMemory& shared)
    : shared(shared), recorded_(recorded), shared_bytes_(shared_bytes), call_(call) {
  const Passed* argument = recorded.arguments;
  for (const char* name = recorded.kernel->parameter_names; name && *name; ++argument) {
    const char* const end = strchr(name, ',');
    if (argument->is_pointer)
      pointers_.push_back({{name, end},
                           static_cast<const char*>(argument->value),
                           argument->element_size,
                           argument->is_const});
    name = end + 1;
  }
}

Region& MemoryMap::add_variable(const Variable& variable, bool is_shared) {
  const size_t size = variable.start == shared.dynamic ? shared_bytes_ : variable.size;
  const auto [found, is_new] =
      regions_.try_emplace(variable.start, Region{next_id(), variable.start, size, variable.name,
                                                  variable.element_size, is_shared, nullptr});
  if (is_new) found->second.is_constant = space_of(variable.start) == Space::constant;
  if (is_new && is_shared) {
    found->second.written = scratch_.take<unsigned char>(size / 8 + 1);
    shared_regions_.push_back(&found->second);
  }
  return found->second;
}

size_t MemoryMap::shared_bytes_in_use() const {
  size_t total = shared_bytes_;
  for (const Region* region : shared_regions_)
    if (region->start != shared.dynamic) total += region->size;
  return total;
}

size_t MemoryMap::shared_limit() const {
  return recorded_.kernel->allowed_shared_bytes < 0 ? usual_shared_bytes : most_shared_bytes;
}

Region* MemoryMap::variable_near(const char* address) {
  if (const Variable* variable = nearest(shared.variables, address, shared_reach))
    return &add_variable(*variable, true);
  if (const Variable* variable = nearest(device_variables(), address, 4 * most_padding))
    return &add_variable(*variable, false);
  return nullptr;
}

Region* MemoryMap::region_starting_at(const void* start) {
  const auto found = regions_.find(static_cast<const char*>(start));
  return found == regions_.end() ? nullptr : &found->second;
}

Region& MemoryMap::region_of(const Allocation& found) {
  const bool is_discarded = std::count(call_.discarded.begin(), call_.discarded.end(), found.start);
  return regions_
      .try_emplace(found.start, Region{next_id(), found.start, found.size, nullptr, 1, false,
                                       found.written, is_discarded})
      .first->second;
}

Window MemoryMap::slice_of(Region& region, const char* address) const {
  Window best = whole(region);
  size_t least = SIZE_MAX;
  for (const Range slice : call_.slices) {
    const size_t away = distance(slice.start, slice.size, address);
    const bool is_better = away < least || (away == least && slice.start + slice.size > best.end());
    if (whole(region).holds(uintptr_t(slice.start), slice.size) && is_better)
      best = {uintptr_t(slice.start), slice.size, &region}, least = away;
  }
  return best;
}

// The library's data holds both device code's constants and the host's arrays. It is taken for a
// host array where a parameter points at it, unless that parameter could be a string.
bool MemoryMap::is_host_array(Window data, const char* address) const {
  return std::any_of(pointers_.begin(), pointers_.end(), [&](const auto& each) {
    const bool is_text = each.is_const && each.element_size == 1;
    return each.value == address && each.element_size && !is_text &&
           data.holds(uintptr_t(address), 1);
  });
}

Window MemoryMap::window_near(const char* address, size_t size, const Block& block,
                              bool with_overruns) {
  if (auto after = regions_.upper_bound(address); after != regions_.begin())
    if (Region& known = (--after)->second;
        !known.is_freed && whole(known).holds(uintptr_t(address), size))
      return slice_of(known, address);

  const Window data = plain_data_at(address);
  const bool is_on_host = is_host_array(data, address);
  const Window others[] = {
      {uintptr_t(&block), block.own_bytes, nullptr},
      {uintptr_t(recorded_.closure), recorded_.closure_size, nullptr},
      {uintptr_t(&threadIdx), sizeof(threadIdx), nullptr},
      {uintptr_t(&blockIdx), sizeof(blockIdx), nullptr},
      {uintptr_t(&running_block), sizeof(running_block), nullptr},
      is_on_host ? Window{} : data,
  };
  for (const Window window : others)
    if (window.holds(uintptr_t(address), size)) return window;

  Allocation found;
  Region* region = is_on_host ? nullptr : variable_near(address);
  // The scheduler's own search is the one that another core's fault cannot cut short.
  if (!region && (block.services->find(const_cast<Block*>(&block), address, &found) ||
                  (with_overruns && CB_RUNTIME(simFindNear)(address, &found) == cudaSuccess &&
                   !found.is_freed)))
    region = &region_of(found);
  return region ? slice_of(*region, address) : Window{};
}

std::vector<std::string> MemoryMap::save_shared() const {
  std::vector<std::string> saved;
  for (const Region* region : shared_regions_)
    saved.emplace_back(region->start, region->size)
        .append(reinterpret_cast<char*>(region->written), region->size / 8 + 1);
  return saved;
}

void MemoryMap::restore_shared(const std::vector<std::string>& saved) {
  for (size_t i = 0; i < shared_regions_.size(); ++i) {
    Region& region = *shared_regions_[i];
    memset(region.written, 0, region.size / 8 + 1);
    if (i >= saved.size()) continue;
    memcpy(const_cast<char*>(region.start), saved[i].data(), region.size);
    memcpy(region.written, saved[i].data() + region.size, region.size / 8 + 1);
  }
}

const NamedPointer* MemoryMap::pointer_for(const void* address, uintptr_t start, uintptr_t end,
                                           bool is_write) const {
  const NamedPointer* best = nullptr;
  const auto away = [place = uintptr_t(address)](const NamedPointer& each) {
    const uintptr_t value = uintptr_t(each.value);
    return value <= place ? place - value : 4 * (value - place);
  };
  for (const NamedPointer& each : pointers_) {
    const bool is_among = start <= uintptr_t(each.value) && uintptr_t(each.value) <= end;
    const auto is_better = [&] {
      return std::pair(away(each), each.is_const) < std::pair(away(*best), best->is_const);
    };
    if (is_among && !(is_write && each.is_const) && (!best || is_better())) best = &each;
  }
  return best;
}

std::string MemoryMap::element_at(const Region& region, const char* address,
                                  bool with_length) const {
  const Window slice = slice_of(const_cast<Region&>(region), address);
  const char* const start = reinterpret_cast<const char*>(slice.start);
  const char* const end = with_length ? start + slice.size : nullptr;
  if (region.name) {
    const bool is_scalar = region.size == region.element_size && address == region.start;
    if (is_scalar && region.start != shared.dynamic) return format("`%s`", region.name);
    std::string text = element_text(region.name, region.start, region.element_size, end, address);
    if (end && region.start == shared.dynamic)
      text += format(" in the launch's %zu bytes of dynamic shared memory", region.size);
    return text;
  }
  const uintptr_t last = slice.start + slice.size - (slice.size > 0);
  if (const NamedPointer* each = pointer_for(address, slice.start, last))
    return element_text(each->name, each->value, each->element_size, end, address);
  return byte_text(start, end, address);
}

std::string MemoryMap::place_of(const char* address) {
  Allocation found;
  Region* region = variable_near(address);
  if (!region && CB_RUNTIME(simFind)(address, &found) == cudaSuccess) region = &region_of(found);
  return region ? element_at(*region, address) : format("the address 0x%llx", Bits(address));
}

}  // namespace cb_sim::checker
