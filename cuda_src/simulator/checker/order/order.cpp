// Gathers the memory that each line of a kernel used, for the runtime.
#include "order.h"

#include <deque>
#include <memory>

#include "../../library/streams/queueing.h"
#include "../host_code.h"

namespace cb_sim::checker {
namespace {

// The runs that one site touched in one region, in the same way.
struct Runs {
  Touched first;
  ByteSet bytes = {};
  std::string line = {}, array = {};
};

// What the runtime is told. `touches` point into `runs`.
struct UsedMemory {
  std::deque<Runs> runs;
  std::vector<Touch> touches = {};

  int declare() { return CB_RUNTIME_OR_OWN(simTouch)(touches.data(), touches.size()); }
};

std::deque<Runs> runs_by_site(Launch& launch) {
  std::deque<Runs> all;
  std::vector<Runs*> open;  // By site.
  launch.for_each_touched([&](const Touched& run) {
    const Touched* const last = all.empty() ? nullptr : &all.back().first;
    if (last &&
        (&last->region != &run.region || last->is_write != run.is_write || last->kind != run.kind))
      open.clear();
    if (run.site >= open.size()) open.resize(run.site + 1);
    Runs*& runs = open[run.site];
    if (!runs) runs = &all.emplace_back(Runs{run});
    runs->bytes.add(run.start, run.size);
  });
  return all;
}

const char* verb_for(const Touched& run) {
  if (run.kind == Kind::atomic) return run.is_write ? "atomically changed" : "atomically read";
  return run.is_write ? "wrote" : "read";
}

void name_array(Touch& touch, Runs& runs, const MemoryMap& memory) {
  const Touched& run = runs.first;
  const Region& region = run.region;
  const uintptr_t start = uintptr_t(region.start), last = start + region.size - 1;
  if (region.name) {
    touch.array = region.name;
    touch.first_element = region.start, touch.element_size = region.element_size;
  } else if (const NamedPointer* pointer =
                 memory.pointer_for(run.start, start, last, run.is_write)) {
    touch.array = (runs.array = pointer->name).c_str();
    touch.first_element = pointer->value, touch.element_size = pointer->element_size;
  }
}

}  // namespace

void Order::on(LaunchEnd& end) {
  if (end.error || launch.declared.allows_races) return;
  const auto used = std::make_shared<UsedMemory>(UsedMemory{runs_by_site(launch)});
  for (Runs& runs : used->runs) {
    const Touched& run = runs.first;
    const char* const verb = verb_for(run);
    Touch& touch =
        used->touches.emplace_back(touch_of(runs.bytes, run.is_write, launch.grid.kernel, verb));
    if (run.kind != Kind::plain)
      touch.sharing =
          run.is_write && launch.declared.may_release ? Sharing::releasing : Sharing::atomic;
    touch.line = (runs.line = launch.line_at(run.site) + in_this_library()).c_str();
    name_array(touch, runs, launch.memory);
  }
  end.error = used->declare();
  if (end.error) end.report = take_conflict();
  launch.check_each_repeat([used] { return used->declare() ? (take_conflict(), false) : true; });
}

}  // namespace cb_sim::checker
