// One execution of a launch's grid, and what the cores that check it share.
//
// A launch is first tried on all cores. A trial reports nothing: at any doubt its writes are
// undone, and an exact run on one core decides. So each run of a program gives the same report.
//
// If the exact run reads unwritten memory, the launch is repeated with other values there. The read
// is a fault only if one of those comparisons ends differently.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "../state.h"

namespace cb_sim::checker {

// The scheduler cannot stop a thread that waits in the C library, so this lock waits outside it.
class SpinLock {
 public:
  void lock() {
    for (unsigned tries = 1; is_held_.exchange(true, std::memory_order_acquire); ++tries)
      if (tries % 1024 == 0) std::this_thread::yield();
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

// What a launch was given.
struct LaunchFacts {
  const Grid& grid;
  const Recorded& recorded;
  size_t shared_bytes;
  const CallFacts& call;
};

enum class Purpose { trial, exact, comparison };

// What reads of unwritten memory get. Those at other sites than `site`, if it is not 0, get zeros.
struct Poison {
  unsigned char byte;
  Bits site;
};

class Run {
 public:
  Run(const LaunchFacts& facts, Purpose purpose, Poison poison = {})
      : facts(facts), purpose(purpose), poison(poison) {}

  const LaunchFacts facts;
  const Purpose purpose;
  const Poison poison;

  // A trial gives an array a Role, until it sees otherwise. It then sets `missed_array` and stops,
  // and the next trial has that once more among its `missed_arrays`.
  bool expects_quiet_reads = purpose == Purpose::trial;
  std::vector<const void*> missed_arrays;
  std::atomic<const void*> missed_array{nullptr};

  // Set once the kernel has done what cannot be undone, such as a free().
  bool is_irreversible = false;

  // For a trial that may stand for later launches. See repeats.h.
  using OrderCheck = std::function<bool()>;
  bool is_recorded = false;
  std::atomic<bool> has_unknown_input{false};
  std::vector<OrderCheck> order_checks;

  // What the kernel's code has declared on any core, which matters to its order with other work.
  struct Declared {
    std::atomic<bool> may_release{false};  // An atomic write may set a flag, or free a lock.
    std::atomic<bool> allows_races{false};
  } declared;

  // The number of the site that has this key. `calls` has the code that leads to it.
  Site number_of(Bits key, const CallStack& calls);
  const CallStack& calls_at(Site site) const { return *sites_[site]; }

  // The same for a site in each run of a program, unlike its number. It is never 0.
  static uint32_t precedence_of(const CallStack& calls);

  // A copy of a range within one page, as it was when this was first asked.
  const char* original_of(const char* start, size_t size);

 private:
  SpinLock lock_;
  Scratch scratch_;
  KeyTable<Site> site_numbers_;
  List<const CallStack*> sites_{};
  KeyTable<const char*> originals_;
};

}  // namespace cb_sim::checker
