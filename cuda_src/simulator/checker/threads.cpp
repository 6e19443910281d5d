// Follows blocks and threads, and knows which accesses their synchronization puts in order.
//
// Barriers and warp operations order a block's accesses exactly. Between blocks, a thread that
// reads an atomic or volatile value acquires all that any thread had released when that value was
// written. That is more than a GPU promises, so it may miss a race, but invents none.
#include <string.h>

#include <algorithm>

#include "checker.h"

namespace cb_checked {
uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
}  // namespace cb_checked

namespace cb_sim::checked {
Block* running_block;
}

namespace cb_sim::checker {
namespace {

// A release covers the accesses of a thread, of its warp or of its block.
Bits key_of_thread(uint32_t block, unsigned rank) { return Bits{block} << 32 | rank; }
Bits key_of_warp(uint32_t block, unsigned rank) { return key_of_thread(block, 1024 + rank / 32); }
Bits key_of_block(uint32_t block) { return key_of_thread(block, 2048); }

}  // namespace

Checker::Checker(const Grid& grid, const Recorded& recorded, size_t shared_bytes,
                 const CallFacts& call)
    : grid_(grid), recorded_(recorded), shared_bytes_(shared_bytes), call_(call) {
  cb_checked::blockDim = {grid.block.x, grid.block.y, grid.block.z};
  cb_checked::gridDim = {grid.grid.x, grid.grid.y, grid.grid.z};
  const Passed* argument = recorded.arguments;
  for (const char* name = recorded.kernel->parameter_names; name && *name; ++argument) {
    const char* const end = strchr(name, ',');
    if (argument->is_pointer)
      pointers_.push_back({{name, end},
                           static_cast<const char*>(argument->value),
                           argument->element_size,
                           argument->is_const});
    name = end + 1;
  }
}

void Checker::note_scheduler_fault(Block* block) {
  enter(block);
  if (block->rank < block_->threads.size() && block_->threads[block->rank].calls)
    faulted_at_ = *block_->threads[block->rank].calls;
  faulted_at_.point = nullptr;
}

Clock Checker::tick() {
  if (now_ == UINT32_MAX) checks_races_ = false;
  return now_ += now_ < UINT32_MAX;
}

// Blocks that wait for each other take turns, and so each has its shared memory put back.
void Checker::enter(Block* block) {
  if (block_ && block_->block == block) return;
  if (block_) {
    block_->saved_shared.clear();
    for (const Region* region : shared_regions_) {
      std::string& saved = block_->saved_shared.emplace_back(region->start, region->size);
      saved.append(reinterpret_cast<char*>(region->written), region->size / 8 + 1);
    }
  }
  block_ = &blocks_[block];
  block_->block = checked::running_block = block;
  cb_checked::blockIdx = {block->index.x, block->index.y, block->index.z};
  for (size_t i = 0; i < shared_regions_.size(); ++i) {
    Region& region = *shared_regions_[i];
    memset(region.written, 0, region.size / 8 + 1);
    if (i >= block_->saved_shared.size()) continue;
    const char* const saved = block_->saved_shared[i].data();
    memcpy(const_cast<char*>(region.start), saved, region.size);
    memcpy(region.written, saved + region.size, region.size / 8 + 1);
  }
}

void Checker::start_block() {
  BlockState& state = *block_;
  const Extent index = state.block->index, size = grid_.block;
  cb_checked::blockIdx = {index.x, index.y, index.z};
  state.serial = state.block->serial;
  state.number = (index.z * grid_.grid.y + index.y) * grid_.grid.x + index.x;
  state.threads.resize(size.x * size.y * size.z);
  state.barrier_clock = tick();
  state.horizon = state.horizon_at_barrier = state.barriers = 0;
  state.has_fenced = false;
  state.first_at_barrier = state.fell_off = -1;
  profile_.count(state.touches);
  for (Region* region : shared_regions_) memset(region->written, 0, region->size / 8 + 1);
}

void Checker::start_thread(Block* block, const char* top) {
  running_block = block;
  enter(block);
  if (block_->serial != block->serial) start_block();
  thread = &block_->threads[block->rank];
  thread->calls = block->calls;
  thread->stack_top = stack_top = top;
  thread->index = cb_checked::threadIdx;
  thread->rank = block->rank;
  thread->horizon = thread->hidden = thread->read_count = thread->barriers = thread->return_depth =
      0;
  thread->is_locking = thread->has_just_fenced = thread->is_polling = thread->has_news = false;
}

void Checker::end_thread() {
  if (is_unsettled) settle();
  if (!thread->return_depth) block_->fell_off = thread->rank;
  thread->calls = nullptr;
  stack_top = nullptr;
}

void Checker::wait(Wait kind) {
  if (is_unsettled) settle();
  thread->has_just_fenced = false;
  if (kind == Wait::meeting) block_->meeting[thread->rank / 32] |= 1u << thread->rank % 32;
  if (kind != Wait::barrier) return;
  thread->return_depth = 0;
  const Site site = site_at(nullptr);
  block_->horizon_at_barrier = std::max(block_->horizon_at_barrier, thread->horizon);
  if (block_->first_at_barrier < 0) {
    block_->first_at_barrier = thread->rank;
    block_->barrier_site = site;
  } else if (site != block_->barrier_site) {
    const Access other{now_, block_->number,
                       Access::pack(block_->first_at_barrier, block_->barrier_site, {})};
    stop(cudaErrorLaunchFailure,
         headline(own(site), "reached a barrier in a divergent branch") +
             format("\nThe %s waits at another one. All of a block must reach the same.",
                    who(other).c_str()) +
             code_line(sites_[other.site()]));
  }
}

// The first thread to go on accounts for all that waited with it, as none of them has run since.
void Checker::resume(Block* block, Wait kind, unsigned lanes) {
  enter(block);
  thread = &block_->threads[block->rank];
  stack_top = thread->stack_top;
  cb_checked::threadIdx = thread->index;
  if (kind == Wait::meeting && block_->meeting[thread->rank / 32] >> thread->rank % 32 & 1)
    join_lanes(lanes);
  if (kind == Wait::barrier && thread->barriers++ == block_->barriers) pass_barrier();
}

void Checker::pass_barrier() {
  BlockState& state = *block_;
  if (state.fell_off >= 0) {
    const Access other{now_, state.number, Access::pack(state.fell_off, 0, {})};
    stop(cudaErrorLaunchFailure,
         headline(own(state.barrier_site), "reached a barrier in a divergent branch") +
             format("\nThe %s passed it by. Move the barrier out of the branch, or have the other "
                    "threads return before it.",
                    who(other).c_str()));
  }
  state.barriers += 1;
  state.barrier_clock = tick();
  state.horizon = state.horizon_at_barrier;
  state.first_at_barrier = -1;
  profile_.count(state.touches);
}

void Checker::join_lanes(unsigned lanes) {
  const unsigned warp = thread->rank / 32;
  Thread* const first = &block_->threads[warp * 32];
  block_->meeting[warp] &= ~lanes;
  tick();
  Clock horizon = 0, known[32] = {};
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    const Thread& member = first[__builtin_ctz(rest)];
    horizon = std::max(horizon, member.horizon);
    for (unsigned lane = 0; lanes != ~0u && lane < 32; ++lane)
      known[lane] = lanes >> lane & 1 ? now_ : std::max(known[lane], member.known[lane]);
  }
  if (lanes == ~0u) block_->warp_clocks[warp] = now_;
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    Thread& member = first[__builtin_ctz(rest)];
    member.horizon = horizon;
    if (lanes != ~0u) std::copy_n(known, 32, member.known);
  }
}

// A lane that is not there gives an undefined value, which correct code may go on to discard.
void Checker::check_source_lane(unsigned mask, unsigned present, unsigned source,
                                bool may_be_unused) {
  const unsigned own = thread->rank % 32, rank = thread->rank - own + source;
  const bool is_named = mask >> source & 1;
  const bool passed_by =
      is_named && rank < block_->threads.size() && !block_->threads[rank].return_depth;
  const std::string what = format("shuffled from lane %u, which ", source);
  if (passed_by)
    fail(cudaErrorIllegalInstruction,
         what + format("its mask 0x%08x names, but which did not take part", mask), nullptr);
  // In a reduction, the upper lanes read past the mask, and only the lowest one's sum is used.
  if (own != unsigned(__builtin_ctz(present)) || source < own) return;
  const std::string absent =
      what + format("is not among those of its mask 0x%08x that take part", mask);
  if (!is_named && !may_be_unused) fail(cudaErrorIllegalInstruction, absent, nullptr);
  if (!has_warned())
    warn(headline(this->own(site_at(nullptr)), absent + ". The value is undefined"));
}

void Checker::fence() { block_->has_fenced = thread->has_just_fenced = true; }

void Checker::release() {
  const auto add = [&](Bits key, Clock covers) {
    std::vector<Release>& list = releases_[key];
    if (list.empty() || list.back().covers < covers) list.push_back({covers, now_});
  };
  const uint32_t block = block_->number;
  const unsigned rank = thread->rank;
  add(key_of_block(block), block_->barrier_clock);
  const Clock with_warp = std::max(block_->warp_clocks[rank / 32], thread->known[rank % 32]);
  if (with_warp > block_->barrier_clock) add(key_of_warp(block, rank), with_warp);
  if (thread->has_news) add(key_of_thread(block, rank), now_ + 1);
  thread->has_news = false;
}

bool Checker::was_released(Access earlier, Clock horizon) const {
  for (const Bits key : {key_of_block(earlier.block), key_of_thread(earlier.block, earlier.rank()),
                         key_of_warp(earlier.block, earlier.rank())}) {
    const auto list = releases_.find(key);
    if (list == releases_.end()) continue;
    const auto first =
        std::partition_point(list->second.begin(), list->second.end(),
                             [&](Release each) { return each.covers <= earlier.clock; });
    if (first != list->second.end() && first->time <= horizon) return true;
  }
  return false;
}

inline bool Checker::is_ordered(Access earlier) const {
  if (earlier.block == block_->number) {
    if (earlier.clock < block_->barrier_clock || earlier.rank() == thread->rank) return true;
    const unsigned warp = thread->rank / 32;
    if (earlier.rank() / 32 == warp &&
        earlier.clock < std::max(block_->warp_clocks[warp], thread->known[earlier.rank() % 32]))
      return true;
  }
  const Clock horizon = std::max(thread->horizon, block_->horizon);
  return earlier.clock <= horizon &&
         (earlier.kind() != Kind::plain || was_released(earlier, horizon));
}

void Checker::note(Note what, const void* address) {
  switch (what) {
    case Note::hide:
      ++thread->hidden;
      break;
    case Note::show:
      --thread->hidden;
      break;
    case Note::locks:
      thread->is_locking = true;
      break;
    case Note::arrives:
      release();
      tick();
      break;
    case Note::completes:
      completions_[address] = now_;
      tick();
      break;
    case Note::passes:
      thread->horizon = std::max(thread->horizon, completions_[address]);
      break;
    case Note::returns:
      if (!thread->return_depth || thread->calls->depth < thread->return_depth)
        thread->return_depth = thread->calls->depth;
      break;
    case Note::polls:
      thread->is_polling = true;
      break;
    case Note::allows_races:
      checks_races_ = false;
      break;
  }
}

}  // namespace cb_sim::checker
