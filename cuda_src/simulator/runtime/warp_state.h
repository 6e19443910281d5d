// Which lanes of a warp can run, and what each of the others is waiting for.
#pragma once

#include <stdint.h>

#include "../include/sim/interface.h"

namespace cb_sim {

constexpr unsigned warp_size = 32;

// Each field of lanes is a bit set. A lane in none of them has ended, or has not started.
struct Warp {
  unsigned ready, at_barrier, meeting, converging, stepping, spinning;

  unsigned masks[warp_size];  // What a meeting lane asked for. Once it is ready, who came.
  size_t sites[warp_size];
  Bits offered[warp_size];
  Bits exchanged[warp_size];  // A copy, as one lane may offer again before the next has read.

  void clear() { ready = at_barrier = meeting = converging = stepping = spinning = 0; }

  // With no lane ready, readies those whose wait is over. False if there are none.
  bool release_meetings() {
    const unsigned alive = at_barrier | meeting | converging | stepping | spinning;
    for (unsigned rest = meeting; rest;) {
      const unsigned mask = masks[first_of(rest)];
      const unsigned present = among(rest, [&](unsigned lane) { return masks[lane] == mask; });
      rest &= ~present;
      if ((mask & alive) != present) continue;
      for_each(present, [&](unsigned lane) {
        exchanged[lane] = offered[lane];
        masks[lane] = present;
      });
      meeting &= ~present;
      ready |= present;
    }
    return ready != 0;
  }

  // A GPU reconverges a warp by letting the lanes that are furthest behind in the code go first.
  bool release_earliest(unsigned& waiting) {
    size_t earliest = SIZE_MAX;
    for_each(waiting,
             [&](unsigned lane) { earliest = sites[lane] < earliest ? sites[lane] : earliest; });
    const unsigned group = among(waiting, [&](unsigned lane) { return sites[lane] == earliest; });
    for_each(group, [&](unsigned lane) { masks[lane] = group; });
    waiting &= ~group;
    ready |= group;
    return group != 0;
  }

  // Readies every lane that waits only for its turn, so that none can starve another.
  void release_all_turns() {
    ready |= stepping | spinning;
    stepping = spinning = 0;
    while (converging) release_earliest(converging);
  }

  static unsigned first_of(unsigned lanes) { return __builtin_ctz(lanes); }

 private:
  template <class Action>
  static void for_each(unsigned lanes, Action action) {
    for (; lanes; lanes &= lanes - 1) action(first_of(lanes));
  }

  template <class Predicate>
  static unsigned among(unsigned lanes, Predicate holds) {
    unsigned found = 0;
    for_each(lanes, [&](unsigned lane) { found |= unsigned{holds(lane)} << lane; });
    return found;
  }
};

}  // namespace cb_sim
