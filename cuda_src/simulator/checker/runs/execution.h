// Runs a grid once, with a Checker for each core.
#pragma once

#include "../checker.h"
#include "seats.h"

namespace cb_sim::checker {

// The storage of __shared__ variables that an exact run uses, as does one core of a trial.
SharedMemory& first_shared_memory();

// Sets `blockDim` and `gridDim`, for all of a launch's runs.
void set_dimensions(const Grid& grid);

// Only one runs at a time.
class Execution {
 public:
  Execution(const LaunchFacts& facts, Purpose purpose, Poison poison = {});
  ~Execution();

  Run run;
  int error = 0;  // The scheduler's, as is the report.
  std::string report;

  // With `most_seconds`, a grid that takes longer ends with an error.
  void execute(double most_seconds = 0);

  // Joins what the cores of a trial have seen. False if an exact run is needed.
  bool accept_trial();

  // Ends an exact run, and gives the detectors' verdict.
  int finish(const std::string& unwritten_read);

  void undo();
  Launch& first_launch() { return checkers_[0]->launch; }
  Footprint& footprint() { return first_launch().footprint_; }
  std::vector<Range> unwatched_inputs() const;
  const std::vector<UnwrittenRead>& unwritten_reads() const;
  Bits hash_of_outcome();

  // The seat of the calling worker, which it gets at its first block.
  static Seat& own_seat(Block* block) {
    if (Seat& usual = usual_seat(); usual.block == block) return usual;
    Seat* const seat = find_own_seat();
    return seat ? *seat : take_seat(block);
  }

 private:
  static Seat& take_seat(Block* block);
  Checker& add_checker();

  static inline Execution* running_;
  SpinLock lock_;
  Scratch scratch_;
  List<Checker*> checkers_{};
  List<Seat*> seats_{};
};

}  // namespace cb_sim::checker
