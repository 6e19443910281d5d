// The scheduling of a block's threads, and the end of a kernel that faults.
#include "scheduler.h"

#include <stdarg.h>
#include <stdio.h>

#include <algorithm>
#include <new>
#include <thread>

#include "../include/driver_types.h"

namespace cb_sim {
namespace {

// How often a warp may step in lockstep before the others get a turn.
constexpr unsigned turns_per_round = 256;
constexpr unsigned idle_rounds_before_yielding = 16;

// Shared variables lie apart, so that a small overrun spoils nothing of the process's own.
constexpr size_t shared_margin = 16 << 10;

__thread Scheduler* current;

// Stacks are pooled, since each takes two of the memory maps that a process may have.
std::mutex spare_lock;
std::vector<platform::Fiber*>& spare_fibers = *new std::vector<platform::Fiber*>;

void* new_shared_memory(size_t size, size_t alignment) {
  const std::align_val_t aligned{std::max<size_t>(alignment, 128)};
  return static_cast<char*>(operator new(size + 2 * shared_margin, aligned)) + shared_margin;
}

// Sets a flag for as long as it lives.
struct Raised {
  explicit Raised(volatile bool& flag) : flag(flag) { flag = true; }
  ~Raised() { flag = false; }
  volatile bool& flag;
};

}  // namespace

const Services Scheduler::services = {
    [](Block* block, bool vote) { return of(block).barrier(vote); },
    [](Block* block, unsigned lanes, Bits value) { return of(block).meet(lanes, value); },
    [](Block* block, size_t site) { return of(block).wait_at(site, &Warp::converging); },
    [](Block* block, size_t site) { of(block).wait_at(site, &Warp::stepping); },
    [](Block* block) { of(block).suspend_in(&Warp::spinning); },
    [](Block* block, int error, const char* text) { of(block).fault(error, "%s", text); },
    [](Block* block, const char* format, va_list values) {
      const Raised guard(of(block).is_in_runtime_);
      char text[16 << 10];
      const int length = vsnprintf(text, sizeof(text), format, values);
      of(block).output_.append(text, std::clamp<int>(length, 0, sizeof(text) - 1));
    },
    [](Block* block, size_t size, size_t alignment, const char*) {
      const Raised guard(of(block).is_in_runtime_);
      return new_shared_memory(size, alignment);
    },
};

Votes Scheduler::barrier(bool vote) {
  counting_.yes += vote;
  counting_.all += 1;
  suspend_in(&Warp::at_barrier);
  return counted_;
}

Meeting Scheduler::meet(unsigned lanes, Bits value) {
  const unsigned own = lane();
  if (!(lanes >> own & 1))
    fault(cudaErrorIllegalInstruction,
          "gave a warp operation the mask 0x%08x, which leaves out its own lane, %u", lanes, own);
  own_warp().masks[own] = lanes;
  own_warp().offered[own] = value;
  const Warp& warp = suspend_in(&Warp::meeting);
  return {warp.masks[own], warp.exchanged};
}

// Returns the lanes that go on from this site together.
unsigned Scheduler::wait_at(size_t site, unsigned Warp::*state) {
  const unsigned own = lane();
  own_warp().sites[own] = site;
  return suspend_in(state).masks[own];
}

Scheduler::Scheduler() : home_(platform::this_thread_as_fiber()) {
  current = this;
  block_.scheduler = this;
  block_.services = &services;
  block_.dynamic_shared = new_shared_memory(most_shared_bytes, 1024);
}

void Scheduler::work_on(Job& job) {
  job_ = &job;
  block_.size = job.grid.block;
  block_.grid = job.grid.grid;
  block_.grid_barrier = job.grid.is_cooperative ? job.grid_barrier : nullptr;
  warp_count_ = (job.threads_per_block + warp_size - 1) / warp_size;
  block_number_ = claimed_until_ = 0;
  running_ = home_;
  if (start_block()) {
    running_ = fresh_fiber();
    if (running_) platform::switch_to(home_, running_);
  }
  is_in_runtime_ = true;
  running_ = nullptr;
  keep_output();
  const std::lock_guard lock(spare_lock);
  spare_fibers.insert(spare_fibers.end(), owned_.begin(), owned_.end());
  owned_.clear();
  idle_.clear();
}

void Scheduler::run_fiber() {
  Scheduler& self = *current;
  self.is_in_runtime_ = false;
  while (true) {
    self.job_->grid.run_threads(self.job_->grid.closure, &self.block_);
    self.idle_.push_back(self.running_);
    self.switch_away();
  }
}

inline Warp& Scheduler::suspend_in(unsigned Warp::*state) {
  const unsigned rank = block_.rank;
  if (!has_waited_) {
    has_waited_ = true;
    for (unsigned i = 0; i < warp_count_; ++i) warps_[i].clear();
    warp_ = rank / warp_size;
  }
  Warp& warp = warps_[rank / warp_size];
  warp.*state |= 1u << rank % warp_size;
  waiting_[rank] = running_;
  switch_away();
  return warp;
}

inline void Scheduler::switch_away() {
  Fiber* const from = running_;
  running_ = choose_next();
  if (running_ != from) platform::switch_to(from, running_);
}

inline platform::Fiber* Scheduler::choose_next() {
  Warp& warp = warps_[warp_];
  if (!has_waited_ || !warp.ready) return choose_after_warp();
  block_.rank = warp_ * warp_size + Warp::first_of(warp.ready);
  warp.ready &= warp.ready - 1;
  return waiting_[block_.rank];
}

platform::Fiber* Scheduler::choose_after_warp() {
  while (has_waited_) {
    Warp& warp = warps_[warp_];
    if (warp.ready) return choose_next();
    // Threads start only within the warp whose turn it is.
    const unsigned warp_end = std::min((warp_ + 1) * warp_size, job_->threads_per_block);
    if (block_.next < warp_end) {
      block_.end = warp_end;
      break;
    }
    block_.end = block_.next;
    if (turns_left_ > 0 && (warp.release_meetings() || warp.release_earliest(warp.stepping) ||
                            warp.release_earliest(warp.converging))) {
      --turns_left_;
      continue;
    }
    warp.release_meetings();
    warp.release_all_turns();
    turns_left_ = turns_per_round;
    if (++warp_ == warp_count_) {
      warp_ = 0;
      has_waited_ = finish_round();
    }
  }
  if (!has_waited_ && !start_block()) return home_;
  Fiber* const fiber = fresh_fiber();
  return fiber ? fiber : home_;
}

// Every warp has had its turn. False when the block has ended.
bool Scheduler::finish_round() {
  if (job_->error) abandon();
  Warp* const end = warps_ + warp_count_;
  if (std::any_of(warps_, end, [](const Warp& warp) { return warp.ready; })) {
    if (++idle_rounds_ % idle_rounds_before_yielding == 0) {
      job_->is_spinning = true;
      std::this_thread::yield();
    }
    return true;
  }
  if (Warp* stuck = std::find_if(warps_, end, [](const Warp& warp) { return warp.meeting; });
      stuck != end) {
    const unsigned lane = Warp::first_of(stuck->meeting), mask = stuck->masks[lane];
    block_.rank = (stuck - warps_) * warp_size + lane;
    fault(cudaErrorLaunchFailure,
          "is in a deadlock: its warp operation waits for the lanes 0x%08x, but %s", mask,
          mask & stuck->at_barrier ? "some of them wait at __syncthreads()"
                                   : "some of them wait with another mask");
  }
  idle_rounds_ = 0;
  counted_ = counting_;
  counting_ = {};
  for (Warp* warp = warps_; warp != end; ++warp) {
    warp->ready = warp->at_barrier;
    warp->at_barrier = 0;
  }
  return counted_.all != 0;
}

bool Scheduler::start_block() {
  keep_output();
  if (++block_number_ >= claimed_until_) {
    block_number_ = job_->next_block.fetch_add(job_->blocks_per_claim);
    claimed_until_ = block_number_ + job_->blocks_per_claim;
  }
  if (block_number_ >= job_->block_count || job_->error) return false;
  const Extent grid = block_.grid;
  const Bits row = block_number_ / grid.x;
  block_.index = {unsigned(block_number_ % grid.x), unsigned(row % grid.y), unsigned(row / grid.y)};
  block_.serial += 1;
  block_.next = 0;
  block_.end = job_->threads_per_block;
  has_waited_ = false;
  counting_ = {};
  turns_left_ = turns_per_round;
  idle_rounds_ = 0;
  return true;
}

// A fiber that will run threads from `block_.next` on. Null, with a fault, if there is no room.
platform::Fiber* Scheduler::fresh_fiber() {
  if (!idle_.empty()) {
    Fiber* const fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }
  is_in_runtime_ = true;  // Until the new fiber runs.
  Fiber* fiber = nullptr;
  if (const std::lock_guard lock(spare_lock); !spare_fibers.empty()) {
    fiber = spare_fibers.back();
    spare_fibers.pop_back();
  }
  if (!fiber) fiber = platform::new_fiber();
  if (fiber) owned_.push_back(fiber);
  idle_.reserve(most_threads + 1);
  if (fiber && platform::start_at(fiber, run_fiber)) return fiber;
  job_->claim_fault(cudaErrorLaunchOutOfResources);
  return nullptr;
}

void Scheduler::keep_output() {
  if (output_.empty()) return;
  const bool was_in_runtime = is_in_runtime_;
  is_in_runtime_ = true;
  {
    const std::lock_guard lock(job_->output_lock);
    job_->output[block_number_].swap(output_);
  }
  is_in_runtime_ = was_in_runtime;
}

void Scheduler::fault(int error, const char* format, ...) {
  is_in_runtime_ = true;
  if (job_->claim_fault(error)) {
    const Extent index = block_.index, size = block_.size;
    const unsigned rank = block_.rank;
    const int length =
        snprintf(job_->report, sizeof(job_->report),
                 "%.500s, block (%u, %u, %u), thread (%u, %u, %u) ", job_->grid.kernel, index.x,
                 index.y, index.z, rank % size.x, rank / size.x % size.y, rank / size.x / size.y);
    va_list values;
    va_start(values, format);
    vsnprintf(job_->report + length, sizeof(job_->report) - length, format, values);
    va_end(values);
  }
  abandon();
}

// Leaves all fibers where they are. Each starts afresh when it is next used.
void Scheduler::abandon() {
  is_in_runtime_ = true;
  platform::switch_to(owned_.front(), home_);
  __builtin_unreachable();
}

bool Scheduler::claims(platform::Trap trap, const void* instruction) const {
  if (!running_ || running_ == home_) return false;
  if (trap != platform::Trap::stop_request) return true;
  // Inside another library, such as in malloc, it may hold a lock. The request comes again.
  const platform::CodeRange code = job_->kernel_code;
  const bool is_elsewhere = instruction && (instruction < code.start || instruction >= code.end);
  return job_->error && !is_in_runtime_ && !is_elsewhere;
}

void Scheduler::handle(platform::Trap trap, const void* address) {
  using platform::Trap;
  if (trap == Trap::bad_address && platform::overflows(running_, address))
    trap = Trap::stack_overflow;
  switch (trap) {
    case Trap::stop_request:
      abandon();
    case Trap::division:
      fault(cudaErrorLaunchFailure, "divided an integer by zero, or the lowest one by -1");
    case Trap::bad_instruction:
      fault(cudaErrorIllegalInstruction,
            "reached code that cannot run, such as the end of a function with no return");
    case Trap::stack_overflow:
      fault(cudaErrorIllegalAddress,
            "overflowed its stack. Look for endless recursion, or a huge local array");
    case Trap::bad_address:
      if (!address) fault(cudaErrorIllegalAddress, "used a null, wild or misaligned pointer");
      fault(cudaErrorIllegalAddress, "touched the address 0x%llx, which is not device memory",
            reinterpret_cast<Bits>(address));
  }
}

}  // namespace cb_sim
