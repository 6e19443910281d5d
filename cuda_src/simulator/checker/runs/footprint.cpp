// Marks the bytes that a core touches, joins the marks of several cores, and undoes writes.
#include "footprint.h"

#include <algorithm>

namespace cb_sim::checker {
namespace {

constexpr size_t marks_per_page = page_bytes / mark_bytes;

// Calls `action(start, size, tag)` for each range of a page that has one tag.
template <class Action>
void for_each_range(const MarkPage& page, Action action) {
  const char* const base = page.start - uintptr_t(page.start) % page_bytes;
  const Mark* const marks = page.marks;
  for (size_t i = 0, end; i < marks_per_page; i = end) {
    end = i + 1;
    constexpr size_t stride = 16;
    while (end + stride <= marks_per_page &&
           memcmp(marks + end - 1, marks + end, stride * sizeof(Mark)) == 0)
      end += stride;
    while (end < marks_per_page && marks[end] == marks[i]) ++end;
    if ((marks[i] & all_bytes) == all_bytes) {
      action(base + i * mark_bytes, (end - i) * mark_bytes, marks[i] >> 4);
    } else if (marks[i]) {
      for (size_t byte = i * mark_bytes; byte < end * mark_bytes; ++byte)
        if (marks[i] >> byte % mark_bytes & 1) action(base + byte, 1, marks[i] >> 4);
    }
  }
}

bool overlap(const MarkPage& one, const MarkPage& other) {
  Mark both = 0;
  for (size_t i = 0; i < marks_per_page; ++i) both |= one.marks[i] & other.marks[i];
  return both & all_bytes;
}

}  // namespace

Range part_of_page(const Region& region, const char* address) {
  const char* const page = address - uintptr_t(address) % page_bytes;
  const char* const start = std::max(page, region.start);
  return {start, size_t(std::min(page + page_bytes, region.start + region.size) - start)};
}

Footprint::Uses& Footprint::uses_of(const Region& region) {
  return uses_.find_or_add(scattered(uintptr_t(region.start)), scratch_);
}

Marks& Footprint::marks_of(Region& region, bool is_write, Kind kind) {
  Marks*& marks = uses_of(region).marks[is_write][unsigned(kind)];
  if (marks) return *marks;
  marks = &(*scratch_.take<Marks>() = {&region, is_write, kind, {}, {}});
  marks->pages.cover(region.start, region.size, scratch_);
  all_.add(marks, scratch_);
  return *marks;
}

// The last tag stands for all the sites that have none of their own.
Mark Footprint::tag_of(Site site) {
  const Mark tag = std::min(site + 1, tag_count - 1);
  precedences_[tag] = Run::precedence_of(run_.calls_at(tag - 1));
  tags_.add(tag, scratch_);
  return tag << 4;
}

CB_NO_INLINE bool Footprint::add_range(Marks& marks, const char* address, size_t size, Mark tag) {
  bool are_new = true;
  for_each_page(address, size, [&](const char* start, size_t count) {
    MarkPage* const page = marks.pages.at(start);
    are_new &= add_in_page(page ? *page : add_page(marks, start), start, count, tag);
  });
  return are_new;
}

CB_NO_INLINE bool Footprint::add_in_page(MarkPage& page, const char* address, size_t size,
                                         Mark tag) const {
  bool are_new = true;
  Mark* mark = &page.at(address);
  const auto add_bytes = [&](size_t first, size_t number) __attribute__((always_inline)) {
    are_new &= join(*mark++, tag | ((1u << number) - 1) << first);
    size -= number;
  };
  if (const size_t skip = uintptr_t(address) % mark_bytes)
    add_bytes(skip, std::min(size, mark_bytes - skip));
  // Most marks are blank, or already have this tag, so they are taken four at a time.
  constexpr size_t marks_per_word = sizeof(Bits) / sizeof(Mark);
  const Bits full = (tag | all_bytes) * Bits{0x0001000100010001};
  for (Bits old; size >= marks_per_word * mark_bytes; size -= marks_per_word * mark_bytes) {
    memcpy(&old, mark, sizeof(old));
    if (old && old != full) break;
    memcpy(mark, &full, sizeof(full));
    are_new &= !old, mark += marks_per_word;
  }
  while (size >= mark_bytes) add_bytes(0, mark_bytes);
  if (size) add_bytes(0, size);
  return are_new;
}

CB_NO_INLINE MarkPage& Footprint::add_page(Marks& marks, const char* address) {
  MarkPage& page = *scratch_.take<MarkPage>();
  const Range part = part_of_page(*marks.region, address);
  page.start = part.start;
  if (marks.is_write) page.original = run_.original_of(part.start, part.size);
  marks.used.add(&page, scratch_);
  return *(marks.pages.at(address) = &page);
}

Window Footprint::known_around(const Marks& marks, Window range, Window limits, Mark tag) const {
  const auto is_known = [&](uintptr_t byte) {
    const char* const address = reinterpret_cast<const char*>(byte);
    MarkPage* const page = limits.holds(byte, 1) ? marks.pages.at(address) : nullptr;
    Mark joined = page ? page->at(address) : 0;
    join(joined, tag | all_bytes);
    return page && joined == page->at(address);
  };
  constexpr size_t reach = 2048;
  uintptr_t start = range.start, end = start + range.size;
  while (range.start - start < reach && is_known(start - 1))
    start = (start - 1) & -uintptr_t{mark_bytes};
  while (end - range.start < reach && is_known(end)) end += mark_bytes - end % mark_bytes;
  start = std::max(start, limits.start), end = std::min(end, uintptr_t(limits.end()));
  return {start, end - start, range.region};
}

bool Footprint::has_written(const Region& region, const char* address, size_t size) {
  for (const Marks* marks : uses_of(region).marks[true])
    for (const char* byte = address; marks && byte < address + size; ++byte)
      if (MarkPage* const page = marks->pages.at(byte);
          page && page->at(byte) >> uintptr_t(byte) % mark_bytes & 1)
        return true;
  return false;
}

bool Footprint::conflicts_with(const Marks& others) {
  for (const auto& by_kind : uses_of(*others.region).marks)
    for (const Marks* own : by_kind) {
      if (!own || !(own->is_write || others.is_write)) continue;
      if (own->kind == Kind::atomic && others.kind == Kind::atomic) continue;
      for (const MarkPage* page : others.used)
        if (const MarkPage* same = own->pages.at(page->start); same && overlap(*same, *page))
          return true;
    }
  return false;
}

bool Footprint::absorb(Footprint& other) {
  for (const Marks* others : other.all_)
    if (conflicts_with(*others)) return false;
  for (const Mark tag : other.tags_) precedences_[tag] = other.precedences_[tag];
  for (const Marks* others : other.all_) {
    Marks& own = marks_of(*others->region, others->is_write, others->kind);
    for (MarkPage* const page : others->used) {
      MarkPage*& same = own.pages.at(page->start);
      if (!same) {
        own.used.add(same = page, scratch_);
      } else {
        for (size_t i = 0; i < marks_per_page; ++i) join(same->marks[i], page->marks[i]);
      }
    }
  }
  other.all_ = {};
  return true;
}

void Footprint::visit(Visitor visitor, void* action, bool only_writes) {
  for (const Marks* marks : all_) {
    if (only_writes && !marks->is_write) continue;
    qsort(marks->used.values, marks->used.count, sizeof(MarkPage*), [](auto* one, auto* other) {
      const auto start = [](const void* each) { return (*(MarkPage* const*)each)->start; };
      return (start(one) > start(other)) - (start(one) < start(other));
    });
    Touched range{*marks->region, nullptr, 0, marks->is_write, marks->kind, 0};
    for (const MarkPage* page : marks->used)
      for_each_range(*page, [&](const char* start, size_t size, Site tag) {
        if (start != range.start + range.size || tag - 1 != range.site) {
          if (range.size) visitor(action, range);
          range.start = start, range.size = 0, range.site = tag - 1;
        }
        range.size += size;
      });
    if (range.size) visitor(action, range);
  }
}

size_t Footprint::page_count() const {
  size_t count = 0;
  for (const Marks* marks : all_) count += marks->used.count;
  return count;
}

// Only the marked bytes are put back, since host code may be writing their neighbours.
void Footprint::undo_writes() {
  for (const Marks* marks : all_)
    for (const MarkPage* page : marks->is_write ? marks->used : List<MarkPage*>{})
      for_each_range(*page, [&](const char* start, size_t size, Site) {
        memcpy(const_cast<char*>(start), page->original + (start - page->start), size);
      });
}

// An allocation that is all written drops its bits, which makes later reads of it quicker.
void Footprint::mark_writes_as_written() {
  const Visitor mark = [](void*, const Touched& range) {
    Region& region = const_cast<Region&>(range.region);
    if (region.written) region.mark_written(range.start - region.start, range.size);
  };
  visit(mark, nullptr, true);
  for (const Marks* marks : all_) {
    const Region& region = *marks->region;
    const bool may_be_whole = marks->is_write && marks->used.count >= region.size / page_bytes;
    if (may_be_whole && region.written && region.is_all_written())
      CB_RUNTIME(simMarkWritten)(region.start);
  }
}

// It depends on which bytes were written and on their values, and not on the order or the sites.
Bits Footprint::hash_of_writes() {
  const Visitor add = [](void* sum, const Touched& range) {
    for (const char* byte = range.start; byte < range.start + range.size; ++byte)
      *static_cast<Bits*>(sum) += scattered(scattered(uintptr_t(byte) << 8 | uint8_t(*byte)));
  };
  Bits sum = 0;
  visit(add, &sum, true);
  return sum;
}

}  // namespace cb_sim::checker
