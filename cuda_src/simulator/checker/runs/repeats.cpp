// Keeps the memory that a launch found and left, and compares a later launch's with it.
#include "repeats.h"

#include <algorithm>
#include <memory>

namespace cb_sim::checker {
namespace {

constexpr size_t most_known_launches = 32, most_recorded_bytes = 512 << 20;

// All that a launch's outcome and its verdict depend on, but for memory.
std::string identity_of(const LaunchFacts& facts) {
  const Recorded& recorded = facts.recorded;
  std::string bytes(static_cast<const char*>(recorded.closure),
                    reinterpret_cast<const char*>(recorded.arguments));
  const auto add = [&](const auto&... each) {
    (bytes.append(reinterpret_cast<const char*>(&each), sizeof(each)), ...);
  };
  int device;
  cudaGetDevice(&device);
  const Settings& settings = settings_of(device);
  add(recorded.kernel, recorded.kernel->allowed_shared_bytes, facts.grid.grid, facts.grid.block,
      facts.shared_bytes, device, settings.limits, settings.peers, settings.pool_peers);
  return bytes;
}

// It is all zeros for the library's own data, and for memory that was freed.
Allocation allocation_at(const char* address) {
  Allocation found;
  return CB_RUNTIME(simFind)(address, &found) == cudaSuccess ? found : Allocation{};
}

bool operator==(const Allocation& a, const Allocation& b) {
  return a.start == b.start && a.size == b.size && a.serial == b.serial && a.written == b.written;
}

}  // namespace

class Recording {
 public:
  // False if that would take too much memory.
  bool take_from(Execution& trial) {
    Footprint& footprint = trial.footprint();
    if (footprint.page_count() > most_recorded_bytes / page_bytes / 2) return false;
    footprint.for_each_marked_page([&](const Region& region, Range page, const char* original) {
      add(region.start, page, original);
    });
    for (const Range input : trial.unwatched_inputs()) add(input.start, input, nullptr);
    footprint.for_each_touched([&](const Touched& run) { add_written(run); }, true);
    order_checks_ = trial.run.order_checks;
    return true;
  }

  size_t bytes() const { return bytes_; }

  // The allocations come first, since the memory of a freed one cannot be read.
  bool matches_memory() const {
    for (const auto& [address, allocation] : allocations_)
      if (!(allocation_at(address) == allocation)) return false;
    return std::all_of(pieces_.begin(), pieces_.end(), [](const auto& each) {
      return memcmp(each.first.first, each.second.before, each.first.second) == 0;
    });
  }

  bool is_in_order() const {
    return std::all_of(order_checks_.begin(), order_checks_.end(),
                       [](const auto& passes) { return passes(); });
  }

  // Only the launch's own bytes are stored, since host code may be writing their neighbours.
  void write_results() const {
    for (const auto& [place, piece] : pieces_) {
      if (!piece.after) continue;
      char* const start = const_cast<char*>(place.first);
      if (piece.is_all_written) {
        memcpy(start, piece.after, place.second);
      } else {
        for (size_t i = 0; i < place.second; ++i)
          if (piece.after[i] != piece.before[i]) start[i] = piece.after[i];
      }
    }
  }

 private:
  struct Piece {
    const char* before;
    char* after;  // Null if the launch changed nothing in it.
    bool is_all_written;
  };

  char* copy_of(const char* start, size_t size) {
    bytes_ += size;
    return static_cast<char*>(memcpy(scratch_.take<char>(size), start, size));
  }

  // With no `original`, the range is as the launch found it, unless another call gives one.
  void add_piece(Range range, const char* original) {
    Piece& piece = pieces_[{range.start, range.size}];
    if (!piece.before) {
      piece.before = copy_of(original ? original : range.start, range.size);
    } else if (original) {
      memcpy(const_cast<char*>(piece.before), original, range.size);
    }
  }

  // The bits that say what was written are taken as the launch left them. It read no unwritten
  // byte, so it would do the same from there, and leave them as they are.
  void add(const char* owner, Range range, const char* original) {
    add_piece(range, original);
    const auto [found, is_new] = allocations_.try_emplace(owner);
    if (is_new) found->second = allocation_at(owner);
    const Allocation& allocation = found->second;
    if (!allocation.written) return;
    const size_t offset = range.start - allocation.start;
    const char* const bits = reinterpret_cast<char*>(allocation.written) + offset / 8;
    add_piece({bits, (offset % 8 + range.size + 7) / 8}, nullptr);
  }

  void add_written(const Touched& run) {
    for_each_page(run.start, run.size, [&](const char* start, size_t size) {
      const Range page = part_of_page(run.region, start);
      Piece& piece = pieces_.at({page.start, page.size});
      const size_t offset = start - page.start;
      if (memcmp(piece.before + offset, start, size) == 0) return;
      if (!piece.after) piece.after = copy_of(piece.before, page.size);
      memcpy(piece.after + offset, start, size);
      piece.is_all_written |= size == page.size;
    });
  }

  std::map<const char*, Allocation> allocations_;           // By an address in each.
  std::map<std::pair<const char*, size_t>, Piece> pieces_;  // By start and size.
  std::vector<Run::OrderCheck> order_checks_;
  Scratch scratch_;
  size_t bytes_ = 0;
};

struct Repeats::Known {
  std::string identity;
  unsigned runs = 0;  // Since it was last replayed.
  std::unique_ptr<Recording> recording = nullptr;
};

Repeats::Repeats() = default;
Repeats::~Repeats() = default;

bool Repeats::replay(const LaunchFacts& facts) {
  std::string identity = identity_of(facts);
  const auto same = std::find_if(latest_.begin(), latest_.end(),
                                 [&](const Known& each) { return each.identity == identity; });
  if (same != latest_.end()) {
    std::rotate(same, same + 1, latest_.end());
  } else {
    if (latest_.size() == most_known_launches) latest_.erase(latest_.begin());
    latest_.push_back({std::move(identity)});
  }
  Known& known = latest_.back();
  if (known.recording && known.recording->matches_memory() && known.recording->is_in_order()) {
    known.recording->write_results();
    known.runs = 0;
    return true;
  }
  known.recording = nullptr;
  known.runs += 1;
  return false;
}

// A solver launches one kernel again and again too, on data that changes. So it is tried ever less.
bool Repeats::wants_recording() const {
  const unsigned runs = latest_.back().runs;
  return runs > 1 && (runs & (runs - 1)) == 0;
}

void Repeats::record(Execution& trial) try {
  auto recording = std::make_unique<Recording>();
  if (trial.run.has_unknown_input || !recording->take_from(trial)) return;
  latest_.back().recording = std::move(recording);
  size_t total = 0;
  for (auto each = latest_.rbegin(); each != latest_.rend(); ++each)
    if (each->recording && (total += each->recording->bytes()) > most_recorded_bytes)
      each->recording = nullptr;
} catch (const std::bad_alloc&) {
  // The next launch then runs as this one did.
}

}  // namespace cb_sim::checker
