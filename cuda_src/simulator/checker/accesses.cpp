// Checks each access against those that came before it: for races, and for reads of nothing.
#include <string.h>

#include <algorithm>
#include <utility>

#include "checker.h"

// The path of an access is one function, which keeps its values in registers.
#define CB_HOT inline __attribute__((always_inline))

namespace cb_sim::checker {

Site Checker::site_at(const void* point) {
  const auto [found, is_new] =
      site_numbers_.try_emplace(thread->calls->hash + Bits(point), Site(sites_.size()));
  if (is_new) {
    sites_.push_back(*thread->calls);
    sites_.back().point = point;
  }
  return found->second;
}

Access Checker::own(Site site, Kind kind) const {
  return {now_, block_->number, Access::pack(thread->rank, site, kind)};
}

inline void Checker::access(const void* pointer, size_t size, bool is_write, Kind kind,
                            const void* point) {
  const Bits key = thread->calls->hash + Bits(point);
  Slot& slot = slots_[key * 0x9E3779B97F4A7C15 >> (64 - slot_bits)];
  const char* const address = static_cast<const char*>(pointer);
  if (slot.key != key || !slot.window.holds(uintptr_t(address), size)) {
    if (thread->hidden || size == 0) return;
    slot = {key, site_at(point), window_at(address, size, is_write, point)};
  }
  if (slot.window.region) check(*slot.window.region, address, size, is_write, own(slot.site, kind));
}

// A bad index that is near waits for the access, since that can say more about a shared array.
void Checker::note_bad_index(std::string text, bool is_near, const void* point) {
  if (bad_index_.empty()) bad_index_ = headline(own(site_at(point)), text);
  if (!is_near || is_unsettled) settle();
  is_unsettled = true;
}

void Checker::settle() {
  is_unsettled = false;
  if (!bad_index_.empty()) stop(cudaErrorIllegalAddress, bad_index_);
  const DoubtfulWrite write = std::exchange(doubtful_, {});
  if (!write.address) return;
  if (memcmp(write.address, write.before.data(), write.before.size()) != 0)
    stop_at_race(write.race);
  if (!has_warned()) warn(describe(write.race, "races, though it stores the value that was there"));
}

CB_HOT void Checker::check(Region& region, const char* address, size_t size, bool is_write,
                           Access now) {
  // A struct's copy reports its write and then its read, and only then does either.
  if (is_unsettled && (is_write || !bad_index_.empty())) settle();
  const size_t offset = address - region.start;
  if (call_.is_profiling && (is_write || now.kind() != Kind::atomic))
    profile_.add(block_->touches, {now.site(), region.is_shared, is_write}, now.rank(),
                 uintptr_t(address), size);

  // Reading too early is the mark of a missing barrier, so the write has time to say so.
  const bool was_written = region.has_any_written(offset, size);
  if (!is_write && !was_written && unwritten_read_.empty()) note_unwritten(region, address, now);
  if (is_write) region.mark_written(offset, size);

  if (thread->calls->depth < thread->return_depth) thread->return_depth = 0;
  now = own(now.site(), kind_in_effect(now, is_write));
  if (!checks_races_) return;
  note_peeks(address, now, is_write);

  const unsigned shift = __builtin_ctzll(offset | size);
  if (shift < region.cell_shift) refine(region, shift);
  const size_t end = (offset + size) >> region.cell_shift;
  for (size_t cell = offset >> region.cell_shift; cell < end; ++cell)
    check_cell(region, cell, address, size, was_written, is_write, now);

  if (is_write && now.kind() != Kind::plain) {
    if (block_->has_fenced || thread->is_locking) release();
    thread->is_locking = false;
    tick();
  }
}

// A store right after a fence is a flag, which other threads are waiting for.
CB_HOT Kind Checker::kind_in_effect(Access now, bool is_write) {
  const bool is_flag =
      is_write ? thread->has_just_fenced : std::exchange(thread->is_polling, false);
  const Kind kind = is_flag && now.kind() == Kind::plain ? Kind::volatile_ : now.kind();
  thread->has_just_fenced &= !is_write && kind == Kind::atomic;
  return kind;
}

// A peek is a plain read that the same thread follows with an atomic operation on that address.
CB_HOT void Checker::note_peeks(const char* address, Access now, bool is_write) {
  constexpr unsigned most = std::extent_v<decltype(Thread::recent)>;
  if (now.kind() == Kind::plain) {
    thread->has_news = true;
    if (!is_write) thread->recent[thread->read_count++ % most] = {address, now.site()};
  } else if (now.kind() == Kind::atomic && !is_write) {
    for (unsigned i = 0; i < std::min(thread->read_count, most); ++i)
      if (thread->recent[i].address == address) peeks_.insert(thread->recent[i].site);
  }
}

// In warp-synchronous code, the upper lanes read what nothing wrote, and nothing uses their sums.
void Checker::note_unwritten(const Region& region, const char* address, Access now) {
  const bool is_tolerated = region.is_shared && now.kind() == Kind::volatile_;
  if (is_tolerated && has_warned()) return;
  const std::string report =
      headline(now, "read " + element_at(region, address, false) + ", which nothing had written");
  if (is_tolerated) return warn(report);
  const char* const hint = "\nIf another thread writes it, a __syncthreads() is missing.";
  unwritten_read_ = report + (region.is_shared ? hint : "");
}

CB_HOT void Checker::check_cell(Region& region, size_t cell, const char* address, size_t size,
                                bool was_written, bool is_write, Access now) {
  const auto compare = [&](const Cells& cells, bool wrote) __attribute__((always_inline)) {
    const Access earlier = cells.at(cell);
    // Each block has shared memory of its own.
    if (!earlier.clock || (region.is_shared && earlier.block != now.block) || is_ordered(earlier))
      return;
    judge({&region, address, size, was_written, earlier, wrote, now, is_write});
  };
  // An atomic operation takes a lock before it does anything that the lock protects.
  const Clock marked = region.marked_writes.latest.at(cell).clock;
  if (now.kind() == Kind::atomic) thread->horizon = std::max(thread->horizon, marked);
  compare(region.writes, true);
  if (marked && now.kind() != Kind::atomic) {
    compare(region.marked_writes.latest, true);
    compare(region.marked_writes.earlier, true);
  }
  if (!is_write) {
    if (now.kind() == Kind::volatile_) thread->horizon = std::max(thread->horizon, marked);
    if (now.kind() != Kind::atomic) remember(region, region.reads, cell, now);
    return;
  }
  compare(region.reads.latest, false);
  compare(region.reads.earlier, false);
  if (now.kind() == Kind::plain) {
    *cell_of(region, region.writes, cell) = now;
  } else {
    remember(region, region.marked_writes, cell, now);
  }
}

// Two accesses are in no order. Some such pairs are the way to communicate, and some are harmless.
void Checker::judge(const Race& race) {
  const Access earlier = race.earlier, now = race.now;
  const bool both_are_marked = earlier.kind() != Kind::plain && now.kind() != Kind::plain;
  const bool is_atomic = earlier.kind() == Kind::atomic || now.kind() == Kind::atomic;
  const bool is_volatile = earlier.kind() == Kind::volatile_ || now.kind() == Kind::volatile_;
  const bool is_in_warp = earlier.block == now.block && earlier.rank() / 32 == now.rank() / 32;
  // Between fences, volatile accesses are flags. With no fence, two writes cannot be.
  const bool both_wrote = race.earlier_wrote && race.is_write;
  const bool may_be_flag = block_->has_fenced || (!race.region->is_shared && !both_wrote);
  if (both_are_marked && (is_atomic || may_be_flag)) return;

  if (is_volatile && (is_in_warp || both_are_marked)) {
    if (!has_warned())
      warn(describe(
          race, is_in_warp
                    ? "relies on a warp's lockstep, which a GPU does not promise. Add __syncwarp()"
                    : "is ordered by nothing but `volatile`. Unless it is a flag, use atomics or "
                      "__syncthreads()"));
  } else if (is_atomic && race.earlier_wrote != race.is_write) {
    // This may be a look at a value before an atomic operation on it, which the end will tell.
    const Site read = race.is_write ? earlier.site() : now.site();
    if (!peeks_.count(read)) reads_beside_atomics_.try_emplace(read, race);
  } else if (race.is_write && race.was_written && !is_atomic) {
    if (!doubtful_.address) doubtful_ = {race.address, {race.address, race.size}, race};
    is_unsettled = true;
  } else {
    stop_at_race(race);
  }
}

CB_HOT void Checker::remember(Region& region, History& history, size_t cell, Access now) {
  Access& latest = *cell_of(region, history.latest, cell);
  const auto distance = [&](const Access& other) __attribute__((always_inline)) {
    if (!other.clock) return 0;
    if (other.block != now.block) return region.is_shared ? 0 : 3;
    if (other.clock < block_->barrier_clock || other.rank() == now.rank()) return 0;
    return other.rank() / 32 == now.rank() / 32 ? 1 : 2;
  };
  if (const int own = distance(latest); own && own >= distance(history.earlier.at(cell)))
    *cell_of(region, history.earlier, cell) = latest;
  latest = now;
}

CB_HOT Access* Checker::cell_of(Region& region, Cells& cells, size_t cell) {
  if (!cells.array) {
    cells.array.reset(static_cast<Access*>(calloc(region.cell_count(), sizeof(Access))));
    if (!cells.array)
      fail(cudaErrorMemoryAllocation,
           "has arrays too large to check. Use smaller ones, or checked=False", nullptr);
  }
  return &cells.array[cell];
}

void Checker::refine(Region& region, unsigned shift) {
  const size_t count = region.cell_count();
  const unsigned finer = region.cell_shift - shift;
  region.cell_shift = shift;
  for (Cells* cells : {&region.writes, &region.reads.latest, &region.reads.earlier,
                       &region.marked_writes.latest, &region.marked_writes.earlier}) {
    const Cells coarse = std::move(*cells);
    for (size_t cell = 0; coarse.array && cell < std::min(count << finer, region.cell_count());
         ++cell)
      if (const Access access = coarse.at(cell >> finer); access.clock)
        *cell_of(region, *cells, cell) = access;
  }
}

}  // namespace cb_sim::checker
