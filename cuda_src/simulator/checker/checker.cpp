// Keeps track of the running block and thread, and announces their events.
#include "checker.h"

#include <algorithm>
#include <utility>

namespace cb_sim::checker {

Checker::Checker(Run& run, SharedMemory& shared) : launch(run, shared) {}

CB_HOT void Checker::start_phase() {
  phase_ += 1;
  quiet_reads_.forget_shared();
}

CB_NO_INLINE void Checker::announce_settled() {
  launch.wants_settling = false;
  detectors.announce(Settled{});
}

// The kernel is about to free this allocation.
void Checker::forget(const void* allocation) {
  note_irreversible();
  Region* const region = launch.memory.region_starting_at(allocation);
  if (!region) return;
  settle();
  region->written = nullptr, region->is_freed = true;
  for (Slot* slot : all_slots_)
    if (slot->window.region == region) slot->window = {};
}

// A comparison comes here only if its poison has changed what the kernel does.
void Checker::note_irreversible() {
  if (launch.run_.purpose != Purpose::exact) launch.stop(cudaErrorLaunchFailure, "");
  launch.run_.is_irreversible = true;
}

void Checker::note_unwatched_input(const char* start, size_t size) {
  if (!launch.run_.is_recorded) return;
  const Bits key = scattered(scattered(uintptr_t(start)) + size);
  if (!std::exchange(is_unwatched_input_.find_or_add(key, launch.scratch), true))
    unwatched_inputs_.add({start, size}, launch.scratch);
}

bool Checker::note_output(const char* text) {
  launch.require_exact_run();
  Bits hash = scattered(launch.block->number);
  while (*text) hash = scattered(hash + uint8_t(*text++));
  hash_of_output_ += hash;
  return launch.run_.purpose == Purpose::exact;
}

// Blocks that wait for each other take turns in one shared memory, so it is saved and restored.
CB_NO_INLINE void Checker::enter(Block* block) {
  if (launch.block) launch.block->saved_shared = launch.memory.save_shared();
  const auto is_its_own = [=](const BlockState* each) { return each->scheduled == block; };
  if (BlockState** known = std::find_if(blocks_.begin(), blocks_.end(), is_its_own);
      known != blocks_.end()) {
    launch.block = *known;
    detectors.announce(BlockResume{});
  } else {
    BlockState added{};
    added.id = blocks_.count, added.scheduled = block, added.thread_index = &threadIdx;
    blocks_.add(launch.block = &(block_states_[added] = added), launch.scratch);
  }
  launch.memory.restore_shared(launch.block->saved_shared);
}

CB_NO_INLINE void Checker::start_block() {
  BlockState& state = *launch.block;
  const Extent index = state.scheduled->index, size = launch.grid.block, grid = launch.grid.grid;
  blockIdx = {index.x, index.y, index.z};
  state.serial = state.scheduled->serial;
  state.number = (index.z * grid.y + index.y) * grid.x + index.x;
  state.barriers = 0;
  const unsigned count = size.x * size.y * size.z;
  for (unsigned rank = state.threads.size(); rank < count; ++rank) {
    ThreadState& thread = state.threads.emplace_back();
    thread.id = state.id * count + rank;
    thread.rank = rank;
    thread.index = {rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
  }
  launch.memory.restore_shared({});
  start_phase();
  detectors.announce(BlockStart{});
}

void Checker::start_thread(Block* block, unsigned rank) {
  calls = block->calls;
  if (CB_RARELY(!launch.block || launch.block->scheduled != block)) enter(block);
  BlockState& state = *launch.block;
  if (CB_RARELY(state.serial != block->serial)) start_block();
  ThreadState& thread = *(launch.thread = &state.threads[rank]);
  thread.calls = calls;
  thread.hidden = thread.barriers = 0;
  *state.thread_index = thread.index;
  detectors.announce(ThreadStart{thread});
}

void Checker::end_thread() {
  settle();
  is_reducing_ = false, own_count_ = 0;
  detectors.announce(ThreadEnd{});
  launch.thread->calls = calls = nullptr;
}

void Checker::wait(Wait kind) {
  settle();
  is_reducing_ = false, own_count_ = 0;
  const unsigned rank = launch.thread->rank;
  if (kind == Wait::meeting) launch.block->syncing_lanes[rank / 32] |= 1u << rank % 32;
  detectors.announce(ThreadWait{kind});
  calls = nullptr;
}

// The first thread to go on announces the barrier or warp operation, for all that waited with it.
void Checker::resume(Block* block, Wait kind, unsigned lanes) {
  calls = block->calls;
  if (CB_RARELY(launch.block->scheduled != block)) enter(block);
  BlockState& state = *launch.block;
  ThreadState& thread = *(launch.thread = &state.threads[block->rank]);
  detectors.announce(ThreadResume{thread});
  unsigned& syncing = state.syncing_lanes[thread.rank / 32];
  if (kind == Wait::meeting && syncing >> thread.rank % 32 & 1) {
    syncing &= ~lanes;
    detectors.announce(WarpSynced{lanes});
  }
  if (kind == Wait::barrier && thread.barriers++ == state.barriers) {
    state.barriers += 1;
    start_phase();
    detectors.announce(BarrierPassed{});
  }
}

void Checker::note(Note what, const void* address) {
  if (what == Note::hide) {
    ++launch.thread->hidden;
  } else if (what == Note::show) {
    --launch.thread->hidden;
  } else if (what == Note::reduces || what == Note::has_reduced) {
    is_reducing_ = what == Note::reduces;
  } else {
    detectors.announce(Annotation{what, address});
  }
}

void Checker::note_scheduler_fault(Block* block) {
  if (launch.run_.purpose != Purpose::exact) return;
  if (!launch.block || launch.block->scheduled != block) enter(block);
  const std::vector<ThreadState>& threads = launch.block->threads;
  if (block->rank < threads.size() && threads[block->rank].calls)
    faulted_at_ = *threads[block->rank].calls;
  faulted_at_.point = nullptr;
}

int Checker::finish(int error, std::string& report, const std::string& unwritten_read) {
  if (!launch.warning_.empty()) tell(Message::warning, 0, launch.warning_.c_str());
  if (error == cudaErrorLaunchTimeout) return error;
  const bool was_stopped = !launch.report_.empty();
  if (was_stopped) {
    report = launch.report_;
  } else if (error && error != cudaErrorAssert && error != cudaErrorNotSupported) {
    report += "." + code_line(faulted_at_);
  }
  const Ending ending = was_stopped ? Ending::stopped : error ? Ending::faulted : Ending::completed;
  LaunchEnd end{ending, unwritten_read, error, std::move(report)};
  detectors.announce(end);
  report = std::move(end.report);
  return end.error;
}

}  // namespace cb_sim::checker
