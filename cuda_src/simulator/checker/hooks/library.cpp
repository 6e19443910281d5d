// What the rest of a checked library calls: to describe a launch, and to declare its variables.
#include <stdio.h>

#include "../../../include/ctypes_bridge/support.h"
#include "hooks.h"

namespace cb_sim {

using namespace checker;

namespace {

thread_local std::shared_ptr<CallFacts> call_facts;  // A graph may keep them.

}  // namespace

std::shared_ptr<const CallFacts> checks::current_call() {
  static const auto& none = *new auto(std::make_shared<const CallFacts>());
  return call_facts ? call_facts : none;
}

void checks::add_symbol(const void*, size_t) {}

void checks::kernel_frees(const void* start) { running_checker()->forget(start); }

void checks::kernel_acts_irreversibly() { running_checker()->note_irreversible(); }

void checks::kernel_reads_clock() { running_checker()->note_unknown_input(); }

void checks::kernel_depends_on(const void* start, size_t size) {
  running_checker()->note_unwatched_input(static_cast<const char*>(start), size);
}

bool checks::lets_kernel_print(const char* format, va_list values) {
  char text[1024];
  va_list own;
  va_copy(own, values);
  vsnprintf(text, sizeof(text), format, own);
  va_end(own);
  return running_checker()->note_output(text);
}

namespace checked {

bool device_variable(const void* start, size_t size, const char* name, size_t element_size,
                     const char* guard, size_t guard_size) {
  const char* const first = static_cast<const char*>(start);
  device_variables()[first] = {first, size, name, element_size, guard};
  device_variables()[guard] = {guard, guard_size, nullptr, 0, nullptr};
  return true;
}

void check_source_lane(unsigned mask, unsigned present, unsigned source, bool may_be_unused) {
  running_checker()->detectors.announce(AbsentLane{mask, present, source, may_be_unused});
}

}  // namespace checked
}  // namespace cb_sim

// Python says what it passes to the calls that follow on this thread.
CB_EXPORT void cb_describe_call(const cb_sim::Range* slices, unsigned count, int is_profiling) {
  using cb_sim::call_facts;
  if (call_facts.use_count() != 1) call_facts = std::make_shared<cb_sim::CallFacts>();
  call_facts->slices.assign(slices, slices + count);
  call_facts->discarded.clear();
  call_facts->is_profiling = is_profiling != 0;
  call_facts->is_from_python = true;
  cb_sim::checker::forget_host_windows();  // This library hears nothing of the others' frees.
}

void ctypes_bridge::describe_call(const Slice* slices, size_t count) {
  cb_describe_call(slices, count, false);
}

// After cb_describe_call, Python names the allocations that those calls must not write to.
CB_EXPORT void cb_describe_discarded(const char* const* allocations, unsigned count) {
  cb_sim::call_facts->discarded.assign(allocations, allocations + count);
}
