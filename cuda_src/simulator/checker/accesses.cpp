// The path of an access, from a hook to the detectors. This is part of checker.h.
#include <limits.h>

#include <algorithm>

#include "checker.h"

namespace cb_sim::checker {
namespace {

// Each core has its own copy of a __shared__ variable, and they have only its name in common.
const void* identity_of(const Region& region) {
  return region.is_shared ? region.name : region.start;
}

}  // namespace

// The detectors' handlers are inlined here, once for each usual kind of access. For one that is not
// plain, `is_shared` means nothing.
template <bool is_shared, bool is_write, bool is_plain>
CB_NO_INLINE void Checker::announce_access(Checker& self, const char* address, size_t size,
                                           const Slot& slot) {
  // A struct's copy reports its write and then its read, and only then does either. So a read does
  // not show that the write before it has happened.
  if (is_write) self.settle();
  Launch& launch = self.launch;
  Region& region = *slot.window.region;
  const bool is_in_shared = is_plain ? is_shared : region.is_shared;
  if (!is_plain && !is_in_shared && !self.is_reducing_) launch.require_exact_run();
  if (is_write && is_in_shared) {
    if (CB_RARELY(region.quiet_phase == self.phase_)) self.try_again_knowing(region);
    region.write_phase = self.phase_;
  }
  const bool is_unwritten = !is_write && !launch.was_written(region, address, size);
  self.detectors.announce(Access{region, address, size, is_write,
                                 is_plain ? Kind::plain : slot.kind, is_in_shared, is_unwritten,
                                 Origin{launch.block->number, launch.thread->rank, slot.site}});
  if (!is_in_shared) {
    launch.footprint_.add(*slot.marks, address, size, slot.tag);
  } else if (is_write) {
    region.mark_written(address - region.start, size);
  }
}

void Checker::pass_unchecked(Checker& self, const char*, size_t, const Slot& slot) {
  self.quiet_reads_.add(slot.window, slot.point);
}

void Checker::read_library_data(Checker& self, const char* address, size_t size, const Slot& slot) {
  self.note_unwatched_input(address, size);
  self.quiet_reads_.add({uintptr_t(address), size, nullptr}, slot.point);
}

void Checker::read_input(Checker& self, const char* address, size_t size, const Slot& slot) {
  const Region& region = *slot.window.region;
  if (!region.written)
    return self.quiet_reads_.add_input(address, size, slot.window, slot.point, self.calls->hash,
                                       *slot.marks, slot.tag);
  if (CB_RARELY(!region.is_written(address - region.start)))
    return announce_access<false, false, true>(self, address, size, slot);
  self.launch.footprint_.add(*slot.marks, address, size, slot.tag);
}

void Checker::write_output(Checker& self, const char* address, size_t size, const Slot& slot) {
  self.settle();
  Launch& launch = self.launch;
  const Region& region = *slot.window.region;
  if (CB_RARELY(!launch.footprint_.add(*slot.marks, address, size, slot.tag)))
    self.try_again_knowing(region);
  self.detectors.announce(Access{region, address, size, true, Kind::plain, false, false,
                                 Origin{launch.block->number, launch.thread->rank, slot.site}});
}

CB_HOT bool Checker::is_own(const char* address, size_t size) const {
  for (unsigned i = std::min(own_count_, most_own); i-- > 0;)
    if (own_[i].holds(uintptr_t(address), size)) return true;
  return false;
}

// Whatever is written has been read, so bytes with no mark of a read are untouched.
void Checker::read_own(Checker& self, const char* address, size_t size, const Slot& slot) {
  const Region& region = *slot.window.region;
  if (CB_RARELY(!self.launch.was_written(region, address, size))) self.launch.require_exact_run();
  if (self.launch.footprint_.add(*slot.marks, address, size, slot.tag)) {
    self.own_[self.own_count_++ % most_own] = {uintptr_t(address), size, nullptr};
  } else if (CB_RARELY(!self.is_own(address, size))) {
    self.try_again_knowing(region);
  }
}

void Checker::write_own(Checker& self, const char* address, size_t size, const Slot& slot) {
  if (CB_RARELY(!self.is_own(address, size))) self.try_again_knowing(*slot.window.region);
  announce_access<false, true, true>(self, address, size, slot);
}

void Checker::read_shared_in_trial(Checker& self, const char* address, size_t size,
                                   const Slot& slot) {
  Region& region = *slot.window.region;
  if (region.write_phase == self.phase_ || region.watchers ||
      !region.is_written(address - region.start))
    return announce_access<true, false, true>(self, address, size, slot);
  if (region.quiet_phase != self.phase_) {
    region.quiet_phase = self.phase_;
    region.has_no_gaps = region.is_all_written();
  }
  if (region.has_no_gaps) self.quiet_reads_.add(slot.window, slot.point);
}

CB_NO_INLINE void Checker::access_after_lookup(const char* address, size_t size, const void* point,
                                               bool is_write, Kind kind) {
  if (launch.thread->hidden && launch.run_.is_recorded && outlasts_launch(address))
    note_unknown_input();
  if (launch.thread->hidden || size == 0) return;
  const Bits key = key_of(*calls, point, is_write);
  Slot* slot = slots_.find(key);
  if (!slot || !slot->window.holds(uintptr_t(address), size)) {
    const Block& block = *launch.block->scheduled;
    const Window window = launch.memory.window_near(address, size, block);
    if (!window.holds(uintptr_t(address), size)) {
      launch.require_exact_run();
      const Window nearest = launch.memory.window_near(address, size, block, true);
      return detectors.announce(StrayAccess{address, is_write, nearest, launch.here(point)});
    }
    if (!slot) all_slots_.add(slot = &slots_.find_or_add(key, launch.scratch), launch.scratch);
    slot->window = window, slot->point = point, slot->kind = kind;
    slot->follow = choose_follow(*slot, is_write);
  }
  slot->follow(*this, address, size, *slot);
}

Checker::Follow* Checker::choose_follow(Slot& slot, bool is_write) {
  if (!slot.window.region) {
    // No footprint covers a variable that has no region, so a write to one cannot be undone.
    if (is_write && is_library_data(slot.window)) note_irreversible();
    const bool is_noted = launch.run_.is_recorded && is_library_data(slot.window);
    return is_noted ? read_library_data : pass_unchecked;
  }
  Region& region = *slot.window.region;
  if (!slot.tag) {
    slot.site = launch.here(slot.point).site;
    slot.tag = launch.footprint_.tag_of(slot.site);
  }
  if (!region.is_shared) {
    update_role(region, is_write, slot.kind);
    slot.marks = &launch.footprint_.marks_of(region, is_write, slot.kind);
  }
  if (slot.kind != Kind::plain)
    return is_write ? announce_access<false, true, false> : announce_access<false, false, false>;
  if (region.is_shared) {
    if (is_write) return announce_access<true, true, true>;
    return misses_of(region) ? announce_access<true, false, true> : read_shared_in_trial;
  }
  if (region.role == Role::updated) return is_write ? write_own : read_own;
  if (is_write)
    return region.role == Role::output ? write_output : announce_access<false, true, true>;
  return region.role == Role::input ? read_input : announce_access<false, false, true>;
}

// An array's first access suggests its role. Each miss then moves it on to one that allows more.
void Checker::update_role(Region& region, bool is_write, Kind kind) {
  const Role role = kind != Kind::plain ? Role::any : is_write ? Role::output : Role::input;
  if (region.role == Role::unknown) {
    const unsigned misses = misses_of(region);
    region.role = !misses ? role : misses == 1 && role == Role::input ? Role::updated : Role::any;
  }
  const bool fits = region.role == role || (region.role == Role::updated && kind == Kind::plain);
  if (!fits && region.role != Role::any) try_again_knowing(region);
}

unsigned Checker::misses_of(const Region& region) const {
  const std::vector<const void*>& missed = launch.run_.missed_arrays;
  if (!launch.run_.expects_quiet_reads) return UINT_MAX;
  return std::count(missed.begin(), missed.end(), identity_of(region));
}

// This access could race with earlier ones, which the search for races did not see.
CB_NO_INLINE void Checker::try_again_knowing(const Region& region) {
  launch.run_.missed_array = identity_of(region);
  launch.stop(cudaErrorLaunchFailure, "");
}

}  // namespace cb_sim::checker
