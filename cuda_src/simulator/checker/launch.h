// What every detector can ask of the launch: who is running, where memory lies, and how to report.
#pragma once

#include <string>
#include <vector>

#include "memory_map.h"
#include "runs/footprint.h"
#include "runs/run.h"
#include "state.h"

namespace cb_sim::checker {

struct UnwrittenRead {
  Bits site;  // Its precedence, which is the same in each run.
  bool is_local;
  std::string report;
};

// One such read of global memory.
struct UnwrittenElement {
  const Region* region;
  const char* start;
  size_t size;
  Origin origin;
};

class Launch {
 public:
  Launch(Run& run, SharedMemory& shared)
      : grid(run.facts.grid),
        call(run.facts.call),
        memory(run.facts.recorded, run.facts.shared_bytes, call, shared),
        declared(run.declared),
        run_(run),
        footprint_(run) {}

  const Grid& grid;
  const CallFacts& call;
  MemoryMap memory;
  Run::Declared& declared;
  Scratch scratch;

  // The block and thread that are running.
  BlockState* block = nullptr;
  ThreadState* thread = nullptr;

  // A detector sets this to get the event Settled.
  bool wants_settling = false;

  // The running thread, at `point` in its innermost function. With none, it is at that one's call.
  Origin here(const void* point = nullptr) { return {block->number, thread->rank, site_at(point)}; }

  // Whether any of these bytes had a value before the access that is being announced.
  CB_HOT bool was_written(const Region& region, const char* address, size_t size) {
    return !CB_RARELY(!region.is_written(address - region.start)) ||
           was_partly_written(region, address, size);
  }

  // At LaunchEnd, calls `action(const Touched&)` for the global memory that the launch touched.
  template <class Action>
  void for_each_touched(Action action) {
    footprint_.for_each_touched(action);
  }

  // A later launch that repeats this one runs no threads, and sends no events. A detector whose
  // verdict also depends on other work leaves a check here. If that fails, the repeat runs after
  // all.
  void check_each_repeat(Run::OrderCheck passes) {
    if (run_.is_recorded) run_.order_checks.push_back(std::move(passes));
  }

  // Ends the launch with a KernelFault. `fail` reports `headline(origin, what)`.
  [[noreturn]] void stop(int error, std::string report);
  [[noreturn]] void fail(int error, Origin origin, const std::string& what);

  // Gives a RuntimeWarning. A kernel gets one at most, so ask `has_warned` before wording it.
  void warn(const std::string& report);
  bool has_warned() const;

  // The thread is about to read bytes that have no value, and this gives them one. `report()` words
  // the fault, which stands only if the launch's outcome turns out to depend on that value.
  template <class Report>
  void read_unwritten(const void* address, size_t size, Site site, Report report) {
    if (poison(address, size, site)) unwritten_reads_.back().report = report();
  }

  // After `read_unwritten` in global memory, where the element may turn out to be Padding.
  void note_unwritten(const UnwrittenElement& element);

  // Ends a trial. Call it before anything whose outcome depends on the order of the blocks.
  void require_exact_run();

  // "kernel, block (0, 0, 0), thread (1, 0, 0) `what`.", and then the line of code.
  std::string headline(Origin origin, const std::string& what) const;
  std::string block_text(uint32_t number) const;
  std::string thread_text(unsigned rank) const;
  std::string line_at(Site site) const;

 private:
  friend class Checker;
  friend class Execution;
  friend class Padding;

  CB_HOT Site site_at(const void* point) {
    const Site* const known = site_numbers_.find(thread->calls->hash + Bits(point));
    return known ? *known : add_site(point);
  }
  Site add_site(const void* point);
  bool was_partly_written(const Region& region, const char* address, size_t size);
  bool poison(const void* address, size_t size, Site site);

  Run& run_;
  KeyTable<Site> site_numbers_;
  std::vector<UnwrittenRead> unwritten_reads_;  // The first at each site.
  std::vector<UnwrittenElement> unwritten_elements_;
  std::string report_, warning_;
  bool was_stopped_ = false;
  Footprint footprint_;
};

}  // namespace cb_sim::checker
