// Decides which runs a launch needs. run.h explains their purposes.
#include <chrono>
#include <mutex>
#include <optional>

#include "../../library/tools/debugging.h"
#include "execution.h"
#include "padding.h"
#include "repeats.h"

namespace cb_sim::checker {
namespace {

// An exact run gives unwritten memory zeros. As floats these are NaN, a huge number and its
// negative, so that one of them survives a product with 0, a maximum and a minimum.
constexpr unsigned char poisons[] = {0xff, 0x7f, 0xfe};

constexpr unsigned most_trials = 9;
constexpr size_t most_suspects = 8;

// Under a debugger, threads run in order, and reach each breakpoint once.
bool deserves_trial(const LaunchFacts& facts) {
  const Extent grid = facts.grid.grid;
  const bool has_one_block = grid.x == 1 && grid.y == 1 && grid.z == 1;
  return !has_one_block && !facts.grid.is_cooperative && !facts.call.is_profiling && !debugger_hook;
}

// True if a trial has settled the launch: it passed, or Ctrl-C set `error`.
bool try_on_all_cores(const LaunchFacts& facts, int& error, std::string& report) {
  // Python's calls always run, so that its timers measure the kernel.
  static Repeats& repeats = *new Repeats;
  const bool may_repeat = !facts.call.is_from_python;
  if (may_repeat && repeats.replay(facts)) return true;
  std::vector<const void*> missed_arrays;
  for (unsigned count = 0; count < most_trials; ++count) {
    Execution trial(facts, Purpose::trial);
    trial.run.missed_arrays = missed_arrays;
    trial.run.expects_quiet_reads = count + 1 < most_trials;
    trial.run.is_recorded = may_repeat && repeats.wants_recording();
    trial.execute();
    if (trial.accept_trial()) {
      if (trial.run.is_recorded) repeats.record(trial);
      return true;
    }
    trial.undo();
    if (trial.error == cudaErrorLaunchTimeout)
      return error = trial.error, report = trial.report, true;
    if (!trial.run.missed_array) break;
    missed_arrays.push_back(trial.run.missed_array);
  }
  return false;
}

// The report to give where no comparison can tell. Correct code often reads an unwritten local, as
// for a shuffle from one lane, and seldom other memory.
std::string likely_fault(const std::vector<UnwrittenRead>& reads) {
  for (const UnwrittenRead& read : reads)
    if (!read.is_local) return read.report;
  return "";
}

// Repeats an exact run that read unwritten memory, with other values there.
class Comparisons {
 public:
  // Poison may make a loop endless, so a comparison that takes far longer counts as different.
  Comparisons(Execution& exact, Padding& padding, double seconds)
      : exact_(exact),
        padding_(padding),
        outcome_(exact.hash_of_outcome()),
        most_seconds_(2 + 20 * seconds) {}

  // The report of a read that matters, or else "". Memory is left as the exact run left it.
  std::string find_read_that_matters() {
    const auto& reads = exact_.unwritten_reads();
    exact_.undo();
    for (const unsigned char byte : poisons) {
      const bool is_last = byte == std::end(poisons)[-1];
      if (agrees({byte, 0}, is_last ? Writes::kept_if_same : Writes::undone)) continue;
      const size_t suspects = reads.size() > 1 ? std::min(reads.size(), most_suspects) : 0;
      size_t i = 0;
      while (i < suspects && agrees({byte, reads[i].site}, Writes::undone)) ++i;
      // A kernel that reads the clock differs even from a run with zeros.
      return agrees({}, Writes::kept) ? reads[i < suspects ? i : 0].report : likely_fault(reads);
    }
    return "";
  }

 private:
  enum class Writes { undone, kept_if_same, kept };

  bool agrees(Poison poison, Writes writes) {
    if (exact_.error) return false;
    Execution comparison(exact_.run.facts, Purpose::comparison, poison);
    comparison.execute(most_seconds_);
    padding_.restore();
    const bool is_same = !comparison.error && comparison.hash_of_outcome() == outcome_;
    if (writes == Writes::undone || (writes == Writes::kept_if_same && !is_same)) comparison.undo();
    if (comparison.error == cudaErrorLaunchTimeout)
      exact_.error = comparison.error, exact_.report = comparison.report;
    return is_same;
  }

  Execution& exact_;
  Padding& padding_;
  const Bits outcome_;
  const double most_seconds_;
};

int run_exactly(const LaunchFacts& facts, std::string& report) {
  Execution exact(facts, Purpose::exact);
  const auto start = std::chrono::steady_clock::now();
  exact.execute();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::string unwritten_read;
  std::optional<Padding> padding;
  if (exact.error != cudaErrorLaunchTimeout && !exact.unwritten_reads().empty()) {
    if (!exact.error && !exact.run.is_irreversible) padding.emplace(exact.first_launch());
    unwritten_read = padding ? Comparisons(exact, *padding, taken.count()).find_read_that_matters()
                             : likely_fault(exact.unwritten_reads());
  }
  if (padding && unwritten_read.empty()) padding->warn();
  const int verdict = exact.finish(unwritten_read);
  if (padding) padding->mark_unwritten();
  report = exact.report;
  return verdict;
}

}  // namespace
}  // namespace cb_sim::checker

int cb_sim::checks::run(Grid grid, const Recorded& recorded, size_t shared_bytes,
                        const CallFacts& call, std::string& report) {
  using namespace checker;
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const LaunchFacts facts{grid, recorded, shared_bytes, call};
  set_dimensions(grid);
  int error = cudaSuccess;
  if (deserves_trial(facts) && try_on_all_cores(facts, error, report)) return error;
  return run_exactly(facts, report);
}
