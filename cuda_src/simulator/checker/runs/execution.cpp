// Gives each worker a Checker, passes it the scheduler's events, and joins the results.
#include "execution.h"

#include <mutex>

#include "../../platform/platform.h"

namespace cb_checked {
dim3 blockDim, gridDim;
}

namespace cb_sim::checker {
namespace {

std::atomic<Bits> execution_number{1};

// A worker keeps its seat until the execution ends.
__thread struct {
  Bits execution_number;
  Seat* seat;
} taken;

SharedMemory& shared_memory_of(unsigned core) {
  static Scratch& scratch = *new Scratch;
  static List<SharedMemory*> all;
  while (all.count <= core) all.add(new SharedMemory, scratch);
  return *all[core];
}

const Observer observer = {
    [](Block*, Wait kind) CB_FLATTEN { running_checker()->wait(kind); },
    [](Block* block, Wait kind, unsigned lanes) CB_FLATTEN {
      Seat& seat = Execution::own_seat(block);
      seat.calls = block->calls;
      seat.checker->resume(block, kind, lanes);
    },
    [](Block* block) { Execution::own_seat(block).checker->note_scheduler_fault(block); },
};

}  // namespace

SharedMemory& first_shared_memory() { return shared_memory_of(0); }

void set_dimensions(const Grid& grid) {
  cb_checked::blockDim = {grid.block.x, grid.block.y, grid.block.z};
  cb_checked::gridDim = {grid.grid.x, grid.grid.y, grid.grid.z};
}

CB_NO_INLINE Seat* find_own_seat() {
  return taken.execution_number == execution_number ? taken.seat : nullptr;
}

Execution::Execution(const LaunchFacts& facts, Purpose purpose, Poison poison)
    : run(facts, purpose, poison) {
  add_checker();
}

// What was stopped halfway through a change cannot be freed, but for its scratch memory.
Execution::~Execution() {
  for (Checker* checker : checkers_) {
    if (!checker->was_cut_short(error)) {
      delete checker;
    } else {
      checker->launch.scratch.~Scratch();
      checker->launch.footprint_.~Footprint();
    }
  }
}

Checker& Execution::add_checker() {
  Checker* const checker = new Checker(run, shared_memory_of(checkers_.count));
  checkers_.add(checker, scratch_);
  return *checker;
}

// The workers of an exact run take turns, and share one Checker.
CB_NO_INLINE Seat& Execution::take_seat(Block* block) {
  Execution& self = *running_;
  const std::lock_guard lock(self.lock_);
  Seat& seat = usual_seat().checker ? *self.scratch_.take<Seat>() : usual_seat();
  const bool needs_own = self.run.purpose == Purpose::trial && self.seats_.count;
  self.seats_.add(&seat, self.scratch_);
  seat = {nullptr, needs_own ? &self.add_checker() : self.checkers_[0], block};
  taken = {execution_number, &seat};
  return seat;
}

void Execution::execute(double most_seconds) {
  Grid grid = run.facts.grid;
  grid.observer = &observer;
  running_ = this;
  // The linker puts the user's code after the platform's, and the checker's before it. So a thread
  // that is stopped for another's sake leaves its Checker whole.
  const auto users_code = reinterpret_cast<const void*>(platform::reserve);
  error = run_plainly(grid, report, {run.purpose == Purpose::trial, most_seconds, users_code});
  execution_number += 1;
  for (Seat* seat : seats_) *seat = {};
}

bool Execution::accept_trial() {
  if (error) return false;
  for (Checker* checker : checkers_) checker->complete_footprint();
  Footprint& all = checkers_[0]->launch.footprint_;
  for (size_t core = 1; core < checkers_.count; ++core)
    if (!all.absorb(checkers_[core]->launch.footprint_)) return false;
  for (size_t core = checkers_.count; core-- > 0;)
    if (checkers_[core]->finish(0, report, "")) return false;
  all.mark_writes_as_written();
  return true;
}

int Execution::finish(const std::string& unwritten_read) {
  const int verdict = checkers_[0]->finish(error, report, unwritten_read);
  checkers_[0]->launch.footprint_.mark_writes_as_written();
  return verdict;
}

void Execution::undo() {
  for (Checker* checker : checkers_) checker->launch.footprint_.undo_writes();
}

std::vector<Range> Execution::unwatched_inputs() const {
  std::vector<Range> all;
  for (const Checker* checker : checkers_)
    for (const Range input : checker->unwatched_inputs()) all.push_back(input);
  return all;
}

const std::vector<UnwrittenRead>& Execution::unwritten_reads() const {
  return checkers_[0]->launch.unwritten_reads_;
}

Bits Execution::hash_of_outcome() {
  return checkers_[0]->launch.footprint_.hash_of_writes() + checkers_[0]->hash_of_output();
}

}  // namespace cb_sim::checker
