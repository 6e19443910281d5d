// Spares the threads of a launch that is, in all that it depends on, one that has already passed.
//
// A timing loop launches one kernel on the same data hundreds of times. Such a launch would make
// the same accesses, get the same verdicts and write the same values. So it only writes those, and
// is checked for its order with other work, which is all that can differ.
#pragma once

#include "execution.h"

namespace cb_sim::checker {

// The latest launches of this library. Only one thread uses it at a time.
class Repeats {
 public:
  Repeats();
  ~Repeats();

  // True if the launch was a repeat, and is done.
  bool replay(const LaunchFacts& facts);

  // These two concern the launch that `replay` last turned down.
  bool wants_recording() const;
  void record(Execution& accepted_trial);

 private:
  struct Known;
  std::vector<Known> latest_;  // The newest comes last.
};

}  // namespace cb_sim::checker
