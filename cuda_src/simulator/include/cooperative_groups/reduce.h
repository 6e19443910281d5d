// Reductions over a tile or a coalesced group.
#pragma once

#include "scan.h"

namespace cooperative_groups {

// Each kind of group combines in the order that it does on a GPU, so that real sums round alike.
template <unsigned Size, class Parent, class Value, class Combine>
auto reduce(const thread_block_tile<Size, Parent>& tile, Value given, Combine combine) {
  using Result = std::decay_t<decltype(combine(given, given))>;
  Result value = given;
  if constexpr (Size <= 32) {
    for (unsigned flipped = Size / 2; flipped > 0; flipped /= 2)
      value = combine(value, tile.shfl_xor(value, flipped));
    return value;
  } else {
    value = reduce(tiled_partition<32>(tile), value, combine);
    value = tile.gather(
        value, [](const Result* const* values) { return *values[cb_sim::lane() * 32 % Size]; });
    return reduce(tiled_partition<Size / 32>(tile), value, combine);
  }
}

template <class Value, class Combine>
auto reduce(const coalesced_group& group, Value given, Combine combine) {
  if (group.size() == 32) return reduce(tiled_partition<32>(group), given, combine);
  const std::decay_t<decltype(combine(given, given))> value = given;
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <class Group, class Result, class Value, class Combine>
void reduce_store_async(const Group& group, Result* place, Value value, Combine combine) {
  const Result result = reduce(group, value, combine);
  if (group.thread_rank() == 0) *place = result;
}

}  // namespace cooperative_groups
