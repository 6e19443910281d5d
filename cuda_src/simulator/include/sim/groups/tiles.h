// Tiles: runs of consecutive threads of a block.
#pragma once

#include "lanes.h"

namespace cb_sim {

inline unsigned tile_lanes(unsigned size) {
  return size >= 32 ? ~0u : ((1u << size) - 1) << (lane() & ~(size - 1));
}

// A tile of several warps. Its threads meet in memory that the block has to itself.
template <unsigned Size>
class WideTile : public cooperative_groups::thread_group {
 public:
  WideTile(unsigned, unsigned siblings, unsigned own_place)
      : thread_group(Size, thread_rank(), ~0u, [](const thread_group&) { sync(); }),
        siblings_(siblings),
        own_place_(own_place) {}

  static unsigned thread_rank() { return running_block->rank % Size; }
  unsigned meta_group_size() const { return siblings_; }
  unsigned meta_group_rank() const { return own_place_; }

  static void sync() {
    CB_HIDE;
    // A fault can leave a count behind, so each run of a block has its own.
    struct Barriers {
      Bits block_serial;
      unsigned words[1024 / Size][2];
    };
    static thread_local Barriers barriers;
    if (barriers.block_serial != running_block->serial) barriers = {running_block->serial, {}};
    unsigned* const words = barriers.words[running_block->rank / Size];
    wait_for_others(words, arrive(words, Size));
  }

  // Calls `read` with every thread's value, by rank.
  template <class Value, class Read>
  static auto gather(const Value& value, Read read) {
    CB_HIDE;
    static thread_local const Value* offered[1024];
    const Value* const* const values = offered + (running_block->rank & ~(Size - 1));
    offered[running_block->rank] = &value;
    sync();
    auto result = read(values);
    sync();
    return result;
  }

  template <class Value>
  Value shfl(Value value, unsigned rank) const {
    return gather(value, [=](const Value* const* values) { return *values[rank % Size]; });
  }

  int any(int predicate) const {
    return gather(predicate, [](const int* const* values) {
      for (unsigned rank = 0; rank < Size; ++rank)
        if (*values[rank]) return 1;
      return 0;
    });
  }

  int all(int predicate) const { return !any(!predicate); }

 private:
  unsigned siblings_, own_place_;
};

template <unsigned Size>
using TileBase = std::conditional_t<(Size > 32), WideTile<Size>, LaneGroup>;

}  // namespace cb_sim

namespace cooperative_groups {

template <unsigned Size, class Parent = void>
class thread_block_tile : public cb_sim::TileBase<Size> {
  static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0,
                "a tile's size is a power of 2");

 public:
  explicit thread_block_tile(const thread_group& parent)
      : cb_sim::TileBase<Size>(cb_sim::tile_lanes(Size), (parent.size() + Size - 1) / Size,
                               parent.thread_rank() / Size) {}

  template <class OtherParent>
  thread_block_tile(const thread_block_tile<Size, OtherParent>& other)
      : cb_sim::TileBase<Size>(other) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(static_cast<const thread_group&>(parent));
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size == 0 || size > 32 || (size & (size - 1)))
    cb_sim::fault(cudaErrorLaunchFailure,
                  "asked for tiles of %u threads, which is no power of 2 up to 32", size);
  const unsigned lanes = cb_sim::LaneGroup(lanes_of(parent), 1, 0).part_of(size);
  return {lanes, unsigned(parent.size() + size - 1) / size, unsigned(parent.thread_rank() / size)};
}

inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

}  // namespace cooperative_groups
