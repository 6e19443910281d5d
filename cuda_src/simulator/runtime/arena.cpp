// Hands out device memory, and knows every allocation by its address.
#include "arena.h"

#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "../platform/platform.h"
#include "written_bits.h"

namespace cb_sim {
namespace {

constexpr size_t page_bytes = 2 << 20;
constexpr size_t alignment = 512;
constexpr size_t first_offset = page_bytes / 4;  // So that a small underrun is like any other.
constexpr size_t margin_bytes = 64 * page_bytes;

size_t round_up(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// An allocation is followed by a gap, so that an overrun does not land in the next.
constexpr size_t least_gap = 4096, widest_gap = 64 << 20;
constexpr size_t most_remembered = 1024;

// Unused addresses cost nothing on Linux. Wine keeps a byte for each page of them.
#ifdef __linux__
constexpr size_t most_zones = 256;
#else
constexpr size_t most_zones = 0;
#endif
// A zone's allocations follow each other through the `zone_room` bytes after its middle.
constexpr size_t zone_bytes = size_t(128) << 30, zone_room = size_t(16) << 30;
constexpr size_t zone_stagger = 9 * alignment;  // Or all arrays would share the CPU's cache sets.

size_t span_of(size_t size) {
  return round_up(size + std::clamp(size, least_gap, widest_gap), alignment);
}

size_t distance(const Allocation& allocation, const char* address) {
  const char* const end = allocation.start + allocation.size;
  return address < allocation.start ? allocation.start - address
         : address < end            ? 0
                                    : address - end + 1;
}

}  // namespace

Arena::Arena() : capacity(platform::physical_memory()) {
  size_t packed_bytes = round_up(4 * capacity, page_bytes);
  for (size_t zones = most_zones; zones > 0; zones /= 2)
    if (reserve(zones, packed_bytes)) return;
  while (packed_bytes && !reserve(0, packed_bytes))
    packed_bytes = packed_bytes / 2 / page_bytes * page_bytes;
}

bool Arena::reserve(size_t zones, size_t packed_bytes) {
  char* const reserved = platform::reserve(zones * zone_bytes + packed_bytes + 3 * margin_bytes);
  if (!reserved) return false;
  start_ = reinterpret_cast<char*>(round_up(uintptr_t(reserved) + margin_bytes, page_bytes));
  packed_ = start_ + zones * zone_bytes;
  end_ = packed_ + packed_bytes;
  cursor_ = packed_ + first_offset;
  for (size_t i = 0; i < zones; ++i)
    free_zones_.push_back(start_ + i * zone_bytes + zone_bytes / 2 + first_offset +
                          i * zone_stagger);
  return true;
}

size_t Arena::used() {
  const std::lock_guard lock(lock_);
  return used_;
}

char* Arena::allocate(size_t size, Memory memory, int device) {
  const std::lock_guard lock(lock_);
  if (size > capacity - used_) return nullptr;
  const size_t span = span_of(size);
  char* const start =
      free_zones_.empty() || span > zone_room ? place_packed(span) : place_in_zone(span);
  if (!start) return nullptr;
  used_ += size;
  Entry& entry =
      allocations_[start] = {{start, size, memory, device, ++serial_, nullptr, false}, size};
  if (memory == Memory::device) entry.forget_writes();
  return start;
}

bool Arena::adopt(char* start, size_t size, Memory memory, int device) {
  const std::lock_guard lock(lock_);
  if (auto next = allocations_.lower_bound(start + size); next != allocations_.begin()) {
    const Allocation& last_before_end = std::prev(next)->second;
    if (last_before_end.start + last_before_end.size > start) return false;
  }
  allocations_[start] = {{start, size, memory, device, ++serial_, nullptr, false}, size};
  return true;
}

bool Arena::release(char* start, Memory memory) {
  const std::lock_guard lock(lock_);
  const auto found = allocations_.find(start);
  if (found == allocations_.end() || found->second.memory != memory) return false;
  found->second.leave_pool();
  if (found->second.is_kept) return !std::exchange(found->second.is_freed, true);
  if (owns(start)) {
    used_ -= found->second.capacity;
    const size_t span = span_of(found->second.capacity);
    unmap_pages(start, span);
    if (start < packed_) {
      const bool is_full = (start + span - start_) % zone_bytes >= zone_bytes / 2 + zone_room;
      free_zones_.push_back(start + span - (is_full ? zone_room : 0));
    }
    if (freed_.size() == most_remembered) freed_.pop_back();
    freed_.emplace_front(found->second).is_freed = true;
  }
  allocations_.erase(found);
  return true;
}

bool Arena::keep(char* start, bool is_kept) {
  const std::lock_guard lock(lock_);
  const auto found = allocations_.find(start);
  if (found == allocations_.end()) return false;
  found->second.is_kept = is_kept;
  return found->second.is_freed;
}

void Arena::count_in_pool(char* start, cudaMemPool_t pool) {
  const std::lock_guard lock(lock_);
  Entry* const entry = entry_at(start);
  if (!entry) return;
  entry->leave_pool();
  if (!(entry->pool = pool)) return;
  pool->used += entry->capacity;
  pool->most_used = std::max(pool->most_used, pool->used);
  pool->most_reserved = std::max(pool->most_reserved, pool->used);
}

void Arena::Entry::leave_pool() {
  if (pool) std::exchange(pool, nullptr)->used -= capacity;
}

Arena::Entry* Arena::entry_at(const char* address) {
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return nullptr;
  Entry& entry = std::prev(next)->second;
  return distance(entry, address) == 0 && !entry.is_freed ? &entry : nullptr;
}

bool Arena::find(const char* address, Allocation& found) {
  const std::lock_guard lock(lock_);
  const Entry* const entry = entry_at(address);
  if (entry) found = *entry;
  return entry;
}

bool Arena::find_near(const char* address, Allocation& found) {
  if (find(address, found)) return true;
  if (!owns(address)) return false;
  const std::lock_guard lock(lock_);
  size_t least = least_gap / 2;
  const auto consider = [&](const Allocation& each) {
    if (distance(each, address) < least) found = each, least = distance(each, address);
  };
  const auto next = allocations_.upper_bound(address);
  if (next != allocations_.end()) consider(next->second);
  if (next != allocations_.begin()) consider(std::prev(next)->second);
  std::for_each(freed_.begin(), freed_.end(), consider);
  return least < least_gap / 2;
}

bool Arena::resize(char* start, size_t size) {
  const std::lock_guard lock(lock_);
  const auto found = allocations_.find(start);
  if (found == allocations_.end() || size > found->second.capacity) return false;
  Entry& entry = found->second;
  entry.is_freed = size == 0;
  if (size) {
    entry.size = size;
    entry.forget_writes();
  }
  return true;
}

// Marks every byte as unwritten. If the bits cannot be allocated, all bytes count as written.
void Arena::Entry::forget_writes() {
  bits.reset(written = static_cast<unsigned char*>(calloc(size / 8 + 1, 1)));
}

void Arena::Entry::set_written(size_t offset, size_t count, bool is_written) {
  if (!written && !is_written) {
    forget_writes();
    set_written(0, size, true);
  }
  for (const size_t end = std::min(offset + count, size); written && offset < end;) {
    const size_t whole = offset % 8 ? 0 : (end - offset) / 8;
    unsigned char& byte = written[offset / 8];
    if (whole)
      memset(&byte, is_written ? 0xff : 0, whole);
    else
      byte = (byte & ~(1 << offset % 8)) | is_written << offset % 8;
    offset += whole ? 8 * whole : 1;
  }
}

void Arena::note_write(const char* to, size_t size, const char* from) {
  const std::lock_guard lock(lock_);
  Entry* const target = entry_at(to);
  if (!target || target->memory != Memory::device) return;
  const size_t offset = to - target->start;
  size = std::min(size, target->size - offset);
  const Entry* const source = from ? entry_at(from) : nullptr;
  // The runs of unwritten bytes are listed first, since the two ranges may overlap.
  std::vector<std::pair<size_t, size_t>> runs;
  if (source && source->written) {
    const size_t first = from - source->start;
    for_each_unwritten(*source, first, size, [&](size_t start, size_t count) {
      runs.emplace_back(offset + start - first, count);
    });
  }
  if (size == target->size) target->written = nullptr;
  target->set_written(offset, size, true);
  for (const auto& [start, count] : runs) target->set_written(start, count, false);
}

void Arena::forget_writes(const char* start, size_t size) {
  const std::lock_guard lock(lock_);
  if (Entry* const entry = entry_at(start)) entry->set_written(start - entry->start, size, false);
}

void Arena::set_host_flags(const char* start, unsigned flags) {
  const std::lock_guard lock(lock_);
  if (Entry* const entry = entry_at(start)) entry->host_flags = flags;
}

unsigned Arena::host_flags(const char* start) {
  const std::lock_guard lock(lock_);
  const Entry* const entry = entry_at(start);
  return entry ? entry->host_flags : 0;
}

std::vector<Allocation> Arena::allocations() {
  const std::lock_guard lock(lock_);
  std::vector<Allocation> all;
  for (const auto& [start, entry] : allocations_) all.push_back(entry);
  return all;
}

char* Arena::place_in_zone(size_t span) {
  char* const start = free_zones_.front();
  if (!map_pages(start, span)) return nullptr;
  free_zones_.pop_front();
  return start;
}

char* Arena::place_packed(size_t span) {
  char* start = find_room(span);
  if (!start) {
    cursor_ = packed_ + first_offset;
    start = find_room(span);
  }
  if (!start || !map_pages(start, span)) return nullptr;
  cursor_ = start + span;
  return start;
}

// The first gap of this size at or after the cursor.
char* Arena::find_room(size_t size) {
  char* start = cursor_;
  for (auto next = allocations_.lower_bound(start);
       next != allocations_.end() && owns(next->first) && size_t(next->first - start) < size;
       ++next)
    start = next->second.start + span_of(next->second.capacity);
  return size_t(end_ - start) >= size ? start : nullptr;
}

bool Arena::map_pages(char* start, size_t size) {
  const size_t first = (start - start_) / page_bytes,
               last = (start + size - 1 - start_) / page_bytes;
  const bool is_mapped = first == last && page_users_.count(first);
  if (!is_mapped && !platform::commit(start_ + first * page_bytes, (last + 1 - first) * page_bytes))
    return false;
  for (size_t page = first; page <= last; ++page) ++page_users_[page];
  return true;
}

void Arena::unmap_pages(char* start, size_t size) {
  size_t first = (start - start_) / page_bytes, end = (start + size - 1 - start_) / page_bytes + 1;
  for (size_t page = first; page < end; ++page)
    if (--page_users_[page] == 0) page_users_.erase(page);
  // Only the pages at the two ends can have other users.
  if (page_users_.count(first)) ++first;
  if (first < end && page_users_.count(end - 1)) --end;
  if (first < end) platform::decommit(start_ + first * page_bytes, (end - first) * page_bytes);
}

}  // namespace cb_sim
