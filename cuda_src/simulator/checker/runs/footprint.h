// The bytes of global memory that a run has read and written, and the sites that did so.
#pragma once

#include "../memory_map.h"
#include "run.h"

namespace cb_sim::checker {

// Bytes in a row that one site touched in one way.
struct Touched {
  const Region& region;
  const char* start;
  size_t size;
  bool is_write;
  Kind kind;
  Site site;
};

// A mark stands for four bytes. Its low bits say which were touched, and the rest are a tag that
// names a site. Of several sites it keeps the one with the highest precedence, whichever came
// first.
using Mark = uint16_t;
constexpr unsigned mark_bytes = 4, all_bytes = 15, tag_count = 4096;

struct MarkPage {
  const char* start;     // Of the part of the region that lies in this page.
  const char* original;  // If it is written, a copy of that part from before.
  Mark marks[page_bytes / mark_bytes];

  CB_HOT Mark& at(const char* address) {
    return marks[uintptr_t(address) % page_bytes / mark_bytes];
  }
};

// The part of a region that lies in the page of an address.
Range part_of_page(const Region& region, const char* address);

// The marks of one region, for one way of touching it.
struct Marks {
  Region* region;
  bool is_write;
  Kind kind;
  PageTable<MarkPage> pages;
  List<MarkPage*> used;
};

class Footprint {
 public:
  explicit Footprint(Run& run) : run_(run) { precedences_[0] = 0; }

  Marks& marks_of(Region& region, bool is_write, Kind kind);
  Mark tag_of(Site site);

  // True if none of the bytes had been marked.
  CB_HOT bool add(Marks& marks, const char* address, size_t size, Mark tag) {
    MarkPage* const page = marks.pages.at(address);
    if (CB_RARELY(!page)) return add_range(marks, address, size, tag);
    if (CB_RARELY(size != mark_bytes || uintptr_t(address) % mark_bytes))
      return uintptr_t(address) % page_bytes + size <= page_bytes
                 ? add_in_page(*page, address, size, tag)
                 : add_range(marks, address, size, tag);
    return join(page->at(address), tag | all_bytes);
  }

  // `range`, with the bytes near it in `limits` whose marks `tag` would not change.
  Window known_around(const Marks& marks, Window range, Window limits, Mark tag) const;

  bool has_written(const Region& region, const char* address, size_t size);

  // Takes over another core's marks. False if the two cores touched a byte in ways that conflict.
  bool absorb(Footprint& other);

  // Calls `action(const Touched&)`. A region's ranges of one kind come in ascending order.
  template <class Action>
  void for_each_touched(Action action, bool only_writes = false) {
    visit([](void* each, const Touched& touched) { (*static_cast<Action*>(each))(touched); },
          &action, only_writes);
  }

  // Calls `action(region, part of a page, its original or null)`, for each way it was touched in.
  template <class Action>
  void for_each_marked_page(Action action) const {
    for (const Marks* marks : all_)
      for (const MarkPage* page : marks->used)
        action(*marks->region, part_of_page(*marks->region, page->start), page->original);
  }

  size_t page_count() const;

  void undo_writes();
  void mark_writes_as_written();
  Bits hash_of_writes();

 private:
  using Visitor = void (*)(void* action, const Touched&);
  struct Uses {
    Marks* marks[2][3];  // By is_write and kind.
  };

  // True if the two have no byte in common.
  CB_HOT bool join(Mark& mark, Mark other) const {
    const Mark old = mark;
    if (old == other) return false;
    if (!old) return mark = other, true;
    mark = (precedences_[old >> 4] < precedences_[other >> 4] ? other : old) |
           ((old | other) & all_bytes);
    return !(old & other & all_bytes);
  }

  bool add_range(Marks& marks, const char* address, size_t size, Mark tag);
  bool add_in_page(MarkPage& page, const char* address, size_t size, Mark tag) const;
  MarkPage& add_page(Marks& marks, const char* address);
  Uses& uses_of(const Region& region);
  bool conflicts_with(const Marks& others);
  void visit(Visitor visitor, void* action, bool only_writes);

  Run& run_;
  Scratch scratch_;
  KeyTable<Uses> uses_;  // By the start of a region, since each core has a Region of its own.
  List<Marks*> all_{};
  List<Mark> tags_{};
  uint32_t precedences_[tag_count];  // Only those of `tags_` are set.
};

}  // namespace cb_sim::checker
