// Checks one launch. The compiler reports each access of an instrumented kernel to hooks.cpp.
//
// Only one CUDA thread runs at a time, so nothing here needs a lock, and each run finds the same.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "../library/checks.h"
#include "profile.h"
#include "region.h"

namespace cb_sim::checker {

using Site = uint32_t;  // A point in the code, with the calls that led to it.

// Two accesses to the same bytes, in no order, of which one is a write.
struct Race {
  Region* region;
  const char* address;
  size_t size;
  bool was_written;
  Access earlier;
  bool earlier_wrote;
  Access now;
  bool is_write;
};

// A write that races, unless it turns out to store the value that was there.
struct DoubtfulWrite {
  const char* address;
  std::string before;
  Race race;
};

struct Thread {
  CallStack* calls;
  const char* stack_top;
  uint3 index;
  unsigned rank;

  Clock horizon;    // It has acquired all that was released up to here.
  Clock known[32];  // For each lane, when it last synchronized with that one.
  unsigned hidden;  // While set, it runs the simulator's own code.
  unsigned barriers;
  bool is_locking, is_polling, has_just_fenced;
  unsigned return_depth;  // Of the call that it has just left by an early return, or else 0.
  bool has_news;          // A plain access that it has not released.

  struct Read {
    const void* address;
    Site site;
  } recent[32];
  unsigned read_count;
};

struct BlockState {
  Block* block;
  Bits serial;
  uint32_t number;
  std::vector<Thread> threads;

  Clock barrier_clock, horizon, horizon_at_barrier;
  unsigned barriers;
  Clock warp_clocks[32];
  bool has_fenced;
  unsigned meeting[32];  // The lanes whose warp operation has not been accounted for.

  int first_at_barrier, fell_off;  // Ranks, or -1.
  Site barrier_site;
  std::vector<std::string> saved_shared;
  std::vector<Profile::Touches> touches;  // By warp.
};

// A pointer that the kernel was given.
struct NamedPointer {
  std::string name;
  const char* value;
  size_t element_size;
  bool is_const;
};

class Checker {
 public:
  Checker(const Grid& grid, const Recorded& recorded, size_t shared_bytes, const CallFacts& call);

  // The launch that is running, and the top of the stack of its running thread.
  static inline Checker* active;
  static inline const char* stack_top;

  // threads.cpp
  void start_thread(Block* block, const char* top);
  void end_thread();
  void wait(Wait kind);
  void resume(Block* block, Wait kind, unsigned lanes);
  void note(Note what, const void* address);
  void fence();
  void check_source_lane(unsigned mask, unsigned present, unsigned source, bool may_be_unused);
  void note_scheduler_fault(Block* block);

  // memory.cpp
  void forget(const void* allocation);

  // accesses.cpp
  void access(const void* address, size_t size, bool is_write, Kind kind, const void* point);
  void settle();
  void note_bad_index(std::string text, bool is_near, const void* point);

  // reports.cpp
  [[noreturn]] void fail(int error, const std::string& what, const void* point);
  std::string place_of(const void* address);
  int finish(int error, std::string& report);

  Thread* thread = nullptr;
  bool is_unsettled = false;

 private:
  // What a site last touched, which it will mostly touch again.
  struct Slot {
    Bits key;
    Site site;
    Window window;
  };

  struct Release {
    Clock covers, time;
  };

  // threads.cpp
  void enter(Block* block);
  void start_block();
  void pass_barrier();
  void join_lanes(unsigned lanes);
  void release();
  bool was_released(Access earlier, Clock horizon) const;
  bool is_ordered(Access earlier) const;
  Clock tick();

  // memory.cpp
  Window window_at(const char* address, size_t size, bool is_write, const void* point);
  bool is_host_array(Window data, const char* address) const;
  Window slice_of(Region& region, const char* address) const;
  Region& region_of(const Allocation& allocation);
  Region* variable_near(const char* address);
  Region& add_variable(const Variable& variable, bool is_shared);

  // accesses.cpp
  Site site_at(const void* point);
  Access own(Site site, Kind kind = Kind::plain) const;
  void check(Region& region, const char* address, size_t size, bool is_write, Access now);
  Kind kind_in_effect(Access now, bool is_write);
  void note_peeks(const char* address, Access now, bool is_write);
  void note_unwritten(const Region& region, const char* address, Access now);
  void check_cell(Region& region, size_t cell, const char* address, size_t size, bool was_written,
                  bool is_write, Access now);
  void judge(const Race& race);
  void remember(Region& region, History& history, size_t cell, Access now);
  Access* cell_of(Region& region, Cells& cells, size_t cell);
  void refine(Region& region, unsigned shift);

  // reports.cpp
  [[noreturn]] void stop(int error, std::string report);
  [[noreturn]] void stop_at_race(const Race& race);
  bool has_warned() const;
  void warn(const std::string& report);
  std::string who(Access access) const;
  std::string headline(Access access, const std::string& what) const;
  std::string element_at(const Region& region, const char* address, bool with_length) const;
  std::string wrapped_index(const char* address) const;
  std::string stray(const char* address, bool is_write);
  std::string describe(const Race& race, const char* verdict) const;
  const NamedPointer* pointer_for(const void* address, uintptr_t start, uintptr_t end,
                                  bool is_write = false) const;

  const Grid& grid_;
  const Recorded& recorded_;
  const size_t shared_bytes_;
  const CallFacts& call_;

  std::vector<NamedPointer> pointers_;

  Clock now_ = 1;
  bool checks_races_ = true;
  std::map<Block*, BlockState> blocks_;
  BlockState* block_ = nullptr;
  std::unordered_map<Bits, std::vector<Release>> releases_;
  std::unordered_map<const void*, Clock> completions_;

  std::map<const char*, Region> regions_;
  std::vector<Region*> shared_regions_;
  std::vector<std::unique_ptr<unsigned char[]>> shared_bits_;

  static constexpr unsigned slot_bits = 9;
  Slot slots_[1 << slot_bits] = {};
  std::unordered_map<Bits, Site> site_numbers_;
  std::vector<CallStack> sites_;

  // Verdicts that wait for more to happen.
  DoubtfulWrite doubtful_{};
  std::string bad_index_, unwritten_read_;
  std::map<Site, Race> reads_beside_atomics_;
  std::unordered_set<Site> peeks_;

  std::string report_, warning_;
  CallStack faulted_at_{};
  Profile profile_;
};

// The variables that the library has declared, by address.
std::map<const char*, Variable>& shared_variables();
std::map<const char*, Variable>& device_variables();
char* dynamic_shared_memory();

// A line that names code by its offsets in the library, innermost first. Python adds file and line.
std::string code_line(const CallStack& calls);
std::string format(const char* format, ...);
std::string bytes_of(const Allocation& allocation, const char* address);

// host.cpp
void check_host_access(const void* address, size_t size, bool is_write);
extern const Window arena;

}  // namespace cb_sim::checker
