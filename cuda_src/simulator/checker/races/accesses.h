// Follows the running thread, and passes an access that is plainly no race. This is the inline part
// of races.h.
#pragma once

namespace cb_sim::checker {

CB_HOT void Races::on(const ThreadStart& start) {
  order_.switch_to(start.thread.rank);
  order_.start_thread();
  thread_ = &threads_[start.thread];
  if (CB_RARELY(!thread_->reads))
    thread_->reads = launch.scratch.take<Recent::Read>(Recent::most_reads);
  thread_->read_count = 0;
  thread_->is_locking = thread_->is_polling = thread_->has_just_fenced = false;
  update_plainness();
}

CB_HOT void Races::on(const ThreadResume& resume) {
  order_.switch_to(resume.thread.rank);
  thread_ = &threads_[resume.thread];
  update_plainness();
}

CB_HOT void Races::on(const ThreadWait& wait) {
  thread_->has_just_fenced = false;
  if (wait.kind == Wait::barrier) order_.arrive_at_barrier();
}

CB_HOT void Races::on(const Access& access) {
  if (!access.is_shared && access.region.role != Role::any) return;
  if (CB_RARELY(!passes_plainly(access))) check(Access(access));
}

// Records a plain access to one cell, if all that came before it there is plainly in order.
CB_HOT bool Races::passes_plainly(const Access& access) {
  if (access.kind != Kind::plain || !is_thread_plain_) return false;
  const PageTable<ShadowPage>& pages = shadows_[access.region];
  ShadowPage* const page = pages.is_empty() ? nullptr : pages.at(access.address);
  if (!page || page->plain_size != access.size || uintptr_t(access.address) & (access.size - 1))
    return false;
  const size_t cell = page->cell_at(access.address);
  const Record now = Record::of(order_.now(), access.origin, Kind::plain);
  const auto is_ordered = [&](Cells cells) __attribute__((always_inline)) {
    return !cells.array || order_.is_plainly_ordered(cells.array[cell], now, access.is_shared);
  };
  if (!is_ordered(page->writes)) return false;
  if (access.is_write) {
    if (!page->writes.array || !is_ordered(page->reads.latest) || !is_ordered(page->reads.earlier))
      return false;
    page->writes.array[cell] = now;
  } else {
    if (!remember(page->reads, cell, now, access.is_shared)) return false;
    thread_->note_read(access.address, access.origin.site);
  }
  order_.note_plain_access();
  return true;
}

// Of the two older accesses, this keeps the one that is less likely to be ordered with later ones.
// It returns false, and does nothing, if it needs cells that have no memory yet.
CB_HOT bool Races::remember(History& history, size_t cell, Record now, bool is_shared) {
  if (CB_RARELY(!history.latest.array)) return false;
  Record& latest = history.latest.array[cell];
  if (const unsigned own = order_.distance(latest, now, is_shared)) {
    if (CB_RARELY(!history.earlier.array)) return false;
    Record& earlier = history.earlier.array[cell];
    if (own >= order_.distance(earlier, now, is_shared)) earlier = latest;
  }
  latest = now;
  return true;
}

}  // namespace cb_sim::checker
