// Follows the blocks of one core, and turns what the hooks and the scheduler see into events.
#pragma once

#include "detectors.h"
#include "runs/quiet_reads.h"

namespace cb_sim::checker {

class Checker {
 public:
  Checker(Run& run, SharedMemory& shared);

  Launch launch;
  Detectors detectors{launch};

  // The running thread's. It is null between threads.
  CallStack* calls = nullptr;

  void start_thread(Block* block, unsigned rank);
  void end_thread();
  void wait(Wait kind);
  void resume(Block* block, Wait kind, unsigned lanes);
  void note(Note what, const void* address);
  void note_scheduler_fault(Block* block);
  bool note_output(const char* text);  // True if this run is the one that prints it.
  void note_irreversible();
  void note_unknown_input() { launch.run_.has_unknown_input = true; }
  void note_unwatched_input(const char* start, size_t size);
  void forget(const void* allocation);

  // Most accesses are to the array that their site last accessed. This makes only tail calls, so
  // that those which need no check pay for no stack frame.
  CB_HOT void access(const char* address, size_t size, bool is_write, Kind kind, const void* point,
                     const CallStack& calls) {
    if (!is_write && kind == Kind::plain && quiet_reads_.takes(address, size, point, calls.hash))
      return;
    const Slot* const slot = slots_.find_recent(key_of(calls, point, is_write));
    if (CB_RARELY(!slot || !slot->window.holds(uintptr_t(address), size)))
      return access_after_lookup(address, size, point, is_write, kind);
    slot->follow(*this, address, size, *slot);
  }

  CB_HOT void settle() {
    if (CB_RARELY(launch.wants_settling)) announce_settled();
  }

  // Gives the launch's error, and its `report`. Both arrive as the scheduler's.
  int finish(int error, std::string& report, const std::string& unwritten_read);

  // Whether it may have been stopped halfway through a change to its own state: by a bad address,
  // as from a stack overflow, or by Ctrl-C under the scheduler of a library from 0.1.0.
  bool was_cut_short(int error) const {
    return calls && !launch.was_stopped_ &&
           (error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout);
  }

  void complete_footprint() { quiet_reads_.forget_all(); }

  // What a recorded run has read that lies in no region.
  const List<Range>& unwatched_inputs() const { return unwatched_inputs_; }

  Bits hash_of_output() const { return hash_of_output_; }

 private:
  // What a site last accessed, and how to follow its next access there.
  struct Slot;
  using Follow = void(Checker& self, const char* address, size_t size, const Slot& slot);
  struct Slot {
    Window window;
    Follow* follow;
    const void* point;
    Marks* marks;
    Site site;
    Mark tag;
    Kind kind;
  };

  // An atomic update reads and writes at one point.
  CB_HOT static Bits key_of(const CallStack& calls, const void* point, bool is_write) {
    return calls.hash + Bits(point) + (is_write ? 0x5555555555555555 : 0);
  }

  // accesses.cpp
  void access_after_lookup(const char* address, size_t size, const void* point, bool is_write,
                           Kind kind);
  Follow* choose_follow(Slot& slot, bool is_write);
  template <bool is_shared, bool is_write, bool is_plain>
  static Follow announce_access;
  static Follow pass_unchecked, read_library_data, read_input, write_output, read_own, write_own;
  static Follow read_shared_in_trial;
  bool is_own(const char* address, size_t size) const;
  void update_role(Region& region, bool is_write, Kind kind);
  unsigned misses_of(const Region& region) const;
  [[noreturn]] void try_again_knowing(const Region& region);

  // checker.cpp
  void start_phase();
  void announce_settled();
  void enter(Block* block);
  void start_block();

  unsigned phase_ = 1;  // It advances at each barrier, and with each block.
  QuietReads quiet_reads_{launch.footprint_};
  KeyTable<Slot> slots_;
  List<Slot*> all_slots_{};
  List<BlockState*> blocks_{};
  PerBlock<BlockState> block_states_;
  KeyTable<bool> is_unwatched_input_;
  List<Range> unwatched_inputs_{};

  // The latest elements that the running thread was the first to read, in regions of Role::updated.
  static constexpr unsigned most_own = 8;
  Window own_[most_own];
  unsigned own_count_ = 0;

  CallStack faulted_at_{};
  Bits hash_of_output_ = 0;
  bool is_reducing_ = false;  // In an atomic update whose result goes unused.
};

}  // namespace cb_sim::checker
