// Hands out device memory, and knows every allocation by its address.
#include "arena.h"

#include <stdint.h>

#include "../platform/platform.h"

namespace cb_sim {
namespace {

constexpr size_t page_bytes = 2 << 20;
constexpr size_t alignment = 512;
constexpr size_t first_offset = page_bytes / 4;  // So that a small underrun is like any other.
constexpr size_t margin_bytes = 64 * page_bytes;

size_t round_up(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// An allocation is followed by a gap, so that the address of its end is no other's start.
size_t span_of(size_t size) { return round_up(size, alignment) + alignment; }

}  // namespace

Arena::Arena() : capacity(platform::physical_memory()) {
  for (size_t size = round_up(4 * capacity, page_bytes); size >= page_bytes;
       size = size / 2 / page_bytes * page_bytes) {
    if (char* const reserved = platform::reserve(size + 3 * margin_bytes)) {
      start_ = reinterpret_cast<char*>(round_up(uintptr_t(reserved) + margin_bytes, page_bytes));
      end_ = start_ + size;
      cursor_ = start_ + first_offset;
      page_users_.resize(size / page_bytes);
      break;
    }
  }
}

size_t Arena::used() {
  const std::lock_guard lock(lock_);
  return used_;
}

char* Arena::allocate(size_t size, Memory memory, int device) {
  const std::lock_guard lock(lock_);
  if (size > capacity - used_) return nullptr;
  char* start = find_room(span_of(size));
  if (!start) {
    cursor_ = start_ + first_offset;
    start = find_room(span_of(size));
  }
  if (!start || !map_pages(start, span_of(size))) return nullptr;
  cursor_ = start + span_of(size);
  used_ += size;
  allocations_[start] = {start, size, memory, device, ++serial_};
  return start;
}

bool Arena::adopt(char* start, size_t size, Memory memory, int device) {
  const std::lock_guard lock(lock_);
  if (auto next = allocations_.lower_bound(start + size); next != allocations_.begin()) {
    const Allocation& last_before_end = std::prev(next)->second;
    if (last_before_end.start + last_before_end.size > start) return false;
  }
  allocations_[start] = {start, size, memory, device, ++serial_};
  return true;
}

bool Arena::release(char* start, Memory memory) {
  const std::lock_guard lock(lock_);
  const auto found = allocations_.find(start);
  if (found == allocations_.end() || found->second.memory != memory) return false;
  if (owns(start)) {
    used_ -= found->second.size;
    unmap_pages(start, span_of(found->second.size));
  }
  allocations_.erase(found);
  return true;
}

bool Arena::find(const char* address, Allocation& found) {
  const std::lock_guard lock(lock_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return false;
  found = std::prev(next)->second;
  return address < found.start + found.size;
}

// The first gap of this size at or after the cursor.
char* Arena::find_room(size_t size) {
  char* start = cursor_;
  for (auto next = allocations_.lower_bound(start);
       next != allocations_.end() && owns(next->first) && size_t(next->first - start) < size;
       ++next)
    start = next->second.start + span_of(next->second.size);
  return size_t(end_ - start) >= size ? start : nullptr;
}

bool Arena::map_pages(char* start, size_t size) {
  const size_t first = (start - start_) / page_bytes,
               last = (start + size - 1 - start_) / page_bytes;
  const bool is_mapped = first == last && page_users_[first] > 0;
  if (!is_mapped && !platform::commit(start_ + first * page_bytes, (last + 1 - first) * page_bytes))
    return false;
  for (size_t page = first; page <= last; ++page) ++page_users_[page];
  return true;
}

void Arena::unmap_pages(char* start, size_t size) {
  size_t first = (start - start_) / page_bytes, end = (start + size - 1 - start_) / page_bytes + 1;
  for (size_t page = first; page < end; ++page) --page_users_[page];
  // Only the pages at the two ends can have other users.
  if (page_users_[first] > 0) ++first;
  if (first < end && page_users_[end - 1] > 0) --end;
  if (first < end) platform::decommit(start_ + first * page_bytes, (end - first) * page_bytes);
}

}  // namespace cb_sim
