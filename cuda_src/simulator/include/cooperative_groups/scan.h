// Prefix scans over a tile or a coalesced group.
#pragma once

#include "../cooperative_groups.h"
#include "../sim/groups/operators.h"

namespace cb_sim {

// Combines the values of the first `count` ranks of a wide tile. With none, it gives zero.
template <unsigned Size, class Value, class Combine>
auto combine_first(const WideTile<Size>& tile, unsigned count, const Value& value,
                   Combine combine) {
  return tile.gather(value, [&](const Value* const* values) {
    Value result = count ? *values[0] : Value{};
    for (unsigned rank = 1; rank < count; ++rank) result = combine(result, *values[rank]);
    return result;
  });
}

}  // namespace cb_sim

namespace cooperative_groups {

template <class Value, class Combine = plus<Value>>
Value inclusive_scan(const cb_sim::LaneGroup& group, Value value, Combine combine = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const Value earlier = group.shfl_up(value, distance);
    if (distance <= group.thread_rank()) value = combine(value, earlier);
  }
  return value;
}

template <class Value, class Combine = plus<Value>>
Value exclusive_scan(const cb_sim::LaneGroup& group, Value value, Combine combine = {}) {
  const Value before = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? Value{} : before;
}

template <unsigned Size, class Value, class Combine = plus<Value>>
Value inclusive_scan(const cb_sim::WideTile<Size>& tile, Value value, Combine combine = {}) {
  return cb_sim::combine_first(tile, tile.thread_rank() + 1, value, combine);
}

template <unsigned Size, class Value, class Combine = plus<Value>>
Value exclusive_scan(const cb_sim::WideTile<Size>& tile, Value value, Combine combine = {}) {
  return cb_sim::combine_first(tile, tile.thread_rank(), value, combine);
}

}  // namespace cooperative_groups
