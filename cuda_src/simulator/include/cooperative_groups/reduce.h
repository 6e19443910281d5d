// Reductions over a tile or a coalesced group.
#pragma once

#include "scan.h"

namespace cooperative_groups {

// A tile combines in a butterfly, as on a GPU, so that floating-point sums round alike.
template <class Value, class Combine>
auto reduce(const cb_sim::LaneGroup& group, Value given, Combine combine) {
  decltype(combine(given, given)) value = given;
  const unsigned size = group.size();
  if (size & (size - 1)) return group.shfl(inclusive_scan(group, value, combine), size - 1);
  for (unsigned flipped = size / 2; flipped > 0; flipped /= 2)
    value = combine(value, group.shfl_xor(value, flipped));
  return value;
}

template <unsigned Size, class Value, class Combine>
auto reduce(const cb_sim::WideTile<Size>& tile, Value given, Combine combine) {
  const decltype(combine(given, given)) value = given;
  return cb_sim::combine_first(tile, Size, value, combine);
}

}  // namespace cooperative_groups
