// Groups of lanes within one warp.
#pragma once

#include "block.h"

namespace cb_sim {

// Ranks count the group's lanes in order, so they are lane numbers only in a whole warp.
class LaneGroup : public cooperative_groups::thread_group {
 public:
  LaneGroup(unsigned lanes, unsigned siblings, unsigned own_place)
      : thread_group(__builtin_popcount(lanes), __builtin_popcount(lanes & ((1u << lane()) - 1)),
                     lanes, [](const thread_group& group) { __syncwarp(lanes_of(group)); }),
        siblings_(siblings),
        own_place_(own_place) {}

  unsigned num_threads() const { return size_; }
  unsigned size() const { return size_; }
  unsigned thread_rank() const { return rank_; }
  unsigned meta_group_size() const { return siblings_; }
  unsigned meta_group_rank() const { return own_place_; }
  void sync() const { __syncwarp(lanes_); }

  template <class Value>
  Value shfl(Value value, unsigned rank) const {
    const unsigned from = lane_at(rank % size_);
    if constexpr (sizeof(Value) <= sizeof(Bits) && !__is_class(Value) && !__is_union(Value)) {
      return value_of<Value>(meet(lanes_, value), from);
    } else {
      char* const bytes = reinterpret_cast<char*>(&value);
      for (size_t done = 0; done < sizeof(value); done += sizeof(Bits)) {
        const size_t count =
            sizeof(value) - done < sizeof(Bits) ? sizeof(value) - done : sizeof(Bits);
        Bits piece = 0;
        __builtin_memcpy(&piece, bytes + done, count);
        piece = value_of<Bits>(meet(lanes_, piece), from);
        __builtin_memcpy(bytes + done, &piece, count);
      }
      return value;
    }
  }

  template <class Value>
  Value shfl_up(Value value, unsigned delta) const {
    return shfl(value, delta <= rank_ ? rank_ - delta : rank_);
  }

  template <class Value>
  Value shfl_down(Value value, unsigned delta) const {
    return shfl(value, rank_ + delta < size_ ? rank_ + delta : rank_);
  }

  template <class Value>
  Value shfl_xor(Value value, unsigned flipped) const {
    return shfl(value, (rank_ ^ flipped) < size_ ? rank_ ^ flipped : rank_);
  }

  int any(int predicate) const { return __any_sync(lanes_, predicate); }
  int all(int predicate) const { return __all_sync(lanes_, predicate); }
  unsigned ballot(int predicate) const { return by_rank(__ballot_sync(lanes_, predicate)); }

  template <class Value>
  unsigned match_any(Value value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }

  template <class Value>
  unsigned match_all(Value value, int& all_match) const {
    return by_rank(__match_all_sync(lanes_, value, &all_match));
  }

  // The lanes of this thread's part, when the group is cut into parts of `count` ranks.
  unsigned part_of(unsigned count) const {
    unsigned part = 0;
    for (unsigned rank = rank_ / count * count; rank < size_ && rank / count == rank_ / count;
         ++rank)
      part |= 1u << lane_at(rank);
    return part;
  }

 private:
  CB_UNCHECKED unsigned lane_at(unsigned rank) const {
    const unsigned first = __builtin_ctz(lanes_), run = lanes_ >> first;
    if ((run & (run + 1)) == 0) return first + rank;
    unsigned rest = lanes_;
    while (rank--) rest &= rest - 1;
    return __builtin_ctz(rest);
  }

  unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rank = 0; rank < size_; ++rank) ranks |= (lanes >> lane_at(rank) & 1) << rank;
    return ranks;
  }

  unsigned siblings_, own_place_;
};

}  // namespace cb_sim

namespace cooperative_groups {

class coalesced_group : public cb_sim::LaneGroup {
 public:
  using LaneGroup::LaneGroup;
};

inline coalesced_group coalesced_threads() { return {__activemask(), 1, 0}; }

template <class Label>
coalesced_group labeled_partition(const cb_sim::LaneGroup& parent, Label label) {
  const unsigned lanes = __match_any_sync(lanes_of(parent), label), first = lanes & -lanes;
  const unsigned leaders = __ballot_sync(lanes_of(parent), first == 1u << cb_sim::lane());
  return {lanes, unsigned(__builtin_popcount(leaders)),
          unsigned(__builtin_popcount(leaders & (first - 1)))};
}

inline coalesced_group binary_partition(const cb_sim::LaneGroup& parent, bool predicate) {
  const unsigned lanes = __match_any_sync(lanes_of(parent), predicate);
  return {lanes, lanes == lanes_of(parent) ? 1u : 2u, lanes != lanes_of(parent) && predicate};
}

inline coalesced_group labeled_partition(const cb_sim::LaneGroup& parent, bool label) {
  return binary_partition(parent, label);
}

}  // namespace cooperative_groups
