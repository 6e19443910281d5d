// What an unchecked library has in place of the checker.
#include <string.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "../library/checks.h"

namespace cb_sim {
namespace {

// A table of pointers is small. Searching large arrays for them would slow each launch.
constexpr size_t most_searched_bytes = 16 << 10;

std::mutex symbols_lock;

std::vector<Range>& symbols() {
  static auto& all = *new std::vector<Range>;
  return all;
}

// An unchecked kernel's writes are not tracked, so all the memory that it can reach counts as
// written. A checked kernel that reads it later then raises no false alarm.
void mark_reachable(std::vector<Range> unsearched) {
  static const Range arena = [] {
    Range range;
    CB_RUNTIME(simGetArena)(&range.start, &range.size);
    return range;
  }();
  std::set<const void*> seen;
  while (!unsearched.empty()) {
    const auto [start, size] = unsearched.back();
    unsearched.pop_back();
    for (size_t offset = 0; offset + sizeof(void*) <= size; offset += sizeof(void*)) {
      const char* pointer;
      memcpy(&pointer, start + offset, sizeof(pointer));
      Allocation found;
      if (size_t(pointer) - size_t(arena.start) >= arena.size ||
          CB_RUNTIME(simFind)(pointer, &found) != cudaSuccess || !seen.insert(found.start).second)
        continue;
      if (found.written) CB_RUNTIME(simMarkWritten)(found.start);
      if (found.size <= most_searched_bytes) unsearched.push_back({found.start, found.size});
    }
  }
}

// The words of a launch's arguments, without the pointers that are sure to be only read through.
std::vector<const void*> writable_words(const Recorded& recorded) {
  const auto* const first = static_cast<const void* const*>(recorded.closure);
  std::vector<const void*> words(first, reinterpret_cast<const void* const*>(recorded.arguments));
  const Passed* argument = recorded.arguments;
  const char* name = honours_const ? recorded.kernel->parameter_names : nullptr;
  for (; name && *name; name = strchr(name, ',') + 1, ++argument) {
    const auto word = std::find(words.begin(), words.end(), argument->value);
    if (argument->is_const && word != words.end()) *word = nullptr;
  }
  return words;
}

}  // namespace

bool checks::are_on() { return false; }

std::string checks::host_line() { return {}; }

std::shared_ptr<const CallFacts> checks::current_call() {
  static const auto& none = *new auto(std::make_shared<const CallFacts>());
  return none;
}

int checks::run(Grid grid, const Recorded& recorded, size_t, const CallFacts&,
                std::string& report) {
  const int error = run_plainly(grid, report);
  const std::lock_guard lock(symbols_lock);
  const std::vector<const void*> words = writable_words(recorded);
  std::vector<Range> roots = symbols();
  roots.push_back({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(void*)});
  mark_reachable(std::move(roots));
  return error;
}

void checks::add_symbol(const void* start, size_t size) {
  const std::lock_guard lock(symbols_lock);
  for (const Range known : symbols())
    if (known.start == start) return;
  if (size <= most_searched_bytes) symbols().push_back({static_cast<const char*>(start), size});
}

void checks::copy_touches(const char*, const char*, const void*, size_t) {}
void checks::host_frees(const void*) {}
void checks::kernel_frees(const void*) {}
void checks::kernel_acts_irreversibly() {}
void checks::kernel_reads_clock() {}
void checks::kernel_depends_on(const void*, size_t) {}
bool checks::lets_kernel_print(const char*, va_list) { return true; }
void checks::kernel_touches(const void*, size_t, bool, const void*) {}

}  // namespace cb_sim

void ctypes_bridge::describe_call(const Slice*, size_t) {}

// A file whose device code uses `volatile` is instrumented even when unchecked, so that a warp's
// lanes make each volatile access together. The other hooks do nothing.
static void before_access(const void*, size_t, bool, const void*) {}
static void before_atomic(const void*, size_t, bool, const void*) {}
static void before_fence() {}
static void before_vtable(const void*) {}

static void before_volatile(const void*, size_t, bool, const void* point) {
  if (cb_sim::on_device()) cb_sim::step_at(point);
}

// Under clang, `run_threads` reports its own call and return, before and after it has any calls.
static cb_sim::CallStack* own_calls() {
  return cb_sim::on_device() ? cb_sim::running_block->calls : nullptr;
}

static void after_call(const void* caller) {
  if (cb_sim::CallStack* const calls = own_calls()) calls->push(caller);
}

static void before_return() {
  if (cb_sim::CallStack* const calls = own_calls()) calls->pop();
}

#include "../library/sanitizer_hooks.inc"
