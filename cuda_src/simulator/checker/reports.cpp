// Says what went wrong, in the terms of the kernel's own source.
#include <stdarg.h>
#include <stdio.h>

#include <algorithm>
#include <set>

#include "../platform/platform.h"
#include "checker.h"

namespace cb_sim::checker {
namespace {

std::set<const Kernel*> warned;

long long floor_divide(long long top, long long bottom) {
  return top / bottom - (top % bottom < 0);
}

std::string element_text(const std::string& owner, const char* unit, const char* start,
                         size_t element_size, const char* end, const char* address) {
  const long long size = element_size;
  std::string text =
      format("%s %lld of %s", unit, floor_divide(address - start, size), owner.c_str());
  return end ? text + format(", which has %lld", (end - start) / size) : text;
}

std::string element_text(const std::string& name, const char* start, size_t element_size,
                         const char* end, const char* address) {
  const char* const unit = element_size ? "element" : "byte";
  return element_text("`" + name + "`", unit, start, element_size ? element_size : 1, end, address);
}

}  // namespace

std::string format(const char* format, ...) {
  char text[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  return text;
}

std::string code_line(const CallStack& calls) {
  static const platform::CodeRange image =
      platform::image_containing(reinterpret_cast<void*>(format));
  std::string line = "\n  at";
  const auto add = [&](const void* code) {
    const char* const place = static_cast<const char*>(code);
    // A return address is just past its call.
    if (image.start < place && place < image.end)
      line += format(" +0x%llx", Bits(place - 1 - image.start));
  };
  add(calls.point);
  for (unsigned i = calls.kept(); i-- > 0 && line.size() < 280;) add(calls.calls[i]);
  return line;
}

std::string bytes_of(const Allocation& found, const char* address) {
  const char* const owner = found.is_freed ? "an allocation that was freed" : "an allocation";
  return element_text(owner, "byte", found.start, 1,
                      found.is_freed ? nullptr : found.start + found.size, address);
}

// The parameter that an address was most likely reached from, among those in [start, end].
const NamedPointer* Checker::pointer_for(const void* address, uintptr_t start, uintptr_t end,
                                         bool is_write) const {
  const NamedPointer* best = nullptr;
  const auto away = [place = uintptr_t(address)](const NamedPointer& each) {
    const uintptr_t value = uintptr_t(each.value);
    return value <= place ? place - value : 4 * (value - place);
  };
  for (const NamedPointer& each : pointers_) {
    const bool is_among = start <= uintptr_t(each.value) && uintptr_t(each.value) <= end;
    const auto is_better = [&] {
      return std::pair(away(each), each.is_const) < std::pair(away(*best), best->is_const);
    };
    if (is_among && !(is_write && each.is_const) && (!best || is_better())) best = &each;
  }
  return best;
}

std::string Checker::element_at(const Region& region, const char* address, bool with_length) const {
  const Window slice = slice_of(const_cast<Region&>(region), address);
  const char* const start = reinterpret_cast<const char*>(slice.start);
  const char* const end = with_length ? start + slice.size : nullptr;
  if (region.name) {
    const bool is_scalar = region.size == region.element_size && address == region.start;
    if (is_scalar && region.start != dynamic_shared_memory()) return format("`%s`", region.name);
    std::string text = element_text(region.name, region.start, region.element_size, end, address);
    if (end && region.start == dynamic_shared_memory())
      text += format(" in the launch's %zu bytes of dynamic shared memory", region.size);
    return text;
  }
  const uintptr_t last = slice.start + slice.size - (slice.size > 0);
  if (const NamedPointer* each = pointer_for(address, slice.start, last))
    return element_text(each->name, each->value, each->element_size, end, address);
  return element_text("an allocation", "byte", start, 1, end, address);
}

// An unsigned index that went below 0, as `threadIdx.x - 1` does, is just short of 2^32.
std::string Checker::wrapped_index(const char* address) const {
  std::vector<NamedPointer> arrays = pointers_;
  for (const auto& [start, variable] : shared_variables())
    arrays.push_back({variable.name, start, variable.element_size, false});
  const NamedPointer* best = nullptr;
  long long highest = -1024;
  for (const NamedPointer& each : arrays) {
    if (!each.element_size) continue;
    const long long index = floor_divide(address - each.value, each.element_size) - (1ll << 32);
    if (highest < index && index < 0) best = &each, highest = index;
  }
  const char* const text = " element %lld of `%s`. The index is unsigned, and so it wrapped around";
  return best ? format(text, highest, best->name.c_str()) : "";
}

// An address that is in no live memory, and near none.
std::string Checker::stray(const char* address, bool is_write) {
  const char* const verb = is_write ? "wrote" : "read";
  constexpr uintptr_t reach = uintptr_t(1) << 36;
  const uintptr_t place = uintptr_t(address);
  if (const std::string wrapped = wrapped_index(address); !wrapped.empty()) return verb + wrapped;
  const NamedPointer* const each =
      pointer_for(address, place > reach ? place - reach : 0, place + reach, is_write);
  Allocation found, its_own;
  const bool is_known = CB_RUNTIME(simFindNear)(address, &found) == cudaSuccess;
  const bool has_memory = each && CB_RUNTIME(simFindNear)(each->value, &its_own) == cudaSuccess;
  if (is_known && !(has_memory && its_own.start == found.start))
    return format("%s %s", verb, bytes_of(found, address).c_str());
  if (has_memory) {
    const char* end = nullptr;
    if (!its_own.is_freed) {
      const Window slice = slice_of(region_of(its_own), each->value);
      end = reinterpret_cast<const char*>(slice.start + slice.size);
    }
    const std::string element =
        element_text(each->name, each->value, each->element_size, end, address);
    if (!end) return format("%s %s, which was freed", verb, element.c_str());
    const bool has_rival = std::any_of(pointers_.begin(), pointers_.end(), [&](const auto& other) {
      return other.value && other.value != each->value && !(is_write && other.is_const);
    });
    const char* const doubt = " far outside its arrays. Counted from the nearest, that is";
    return format("%s%s %s", verb, has_rival ? doubt : "", element.c_str());
  }
  if (each && (each->value || place < 1 << 24))
    return format("%s through `%s`, which %s", verb, each->name.c_str(),
                  each->value ? "points to host memory. Copy the data to the device" : "is null");
  return format("%s the address 0x%llx, which is not device memory", verb, Bits(place));
}

std::string Checker::place_of(const void* pointer) {
  const char* const address = static_cast<const char*>(pointer);
  Allocation found;
  Region* region = variable_near(address);
  if (!region && CB_RUNTIME(simFind)(address, &found) == cudaSuccess) region = &region_of(found);
  return region ? element_at(*region, address, false) : format("the address 0x%llx", Bits(address));
}

std::string Checker::who(Access access) const {
  const Extent size = grid_.block;
  const unsigned rank = access.rank();
  return format("thread (%u, %u, %u)", rank % size.x, rank / size.x % size.y,
                rank / size.x / size.y);
}

static std::string block_text(Extent grid, uint32_t number) {
  return format("block (%u, %u, %u)", number % grid.x, number / grid.x % grid.y,
                number / grid.x / grid.y);
}

std::string Checker::headline(Access access, const std::string& what) const {
  return format("%.200s, %s, %s ", grid_.kernel, block_text(grid_.grid, access.block).c_str(),
                who(access).c_str()) +
         what + "." + code_line(sites_[access.site()]);
}

std::string Checker::describe(const Race& race, const char* verdict) const {
  const auto verb = [](Access access, bool wrote) {
    return access.kind() == Kind::atomic ? (wrote ? "atomically changed" : "atomically read")
           : wrote                       ? "wrote"
                                         : "read";
  };
  const Access earlier = race.earlier;
  const bool is_in_block = earlier.block == race.now.block;
  const std::string element = element_at(*race.region, race.address, false);
  const std::string block = is_in_block ? "the same block" : block_text(grid_.grid, earlier.block);
  const std::string first = format("%s %s, and %s", verb(race.now, race.is_write), element.c_str(),
                                   verdict ? verdict : "that is a race");
  std::string text = headline(race.now, first) +
                     format("\nThe %s of %s %s it.", who(earlier).c_str(), block.c_str(),
                            verb(earlier, race.earlier_wrote)) +
                     code_line(sites_[earlier.site()]);
  if (verdict) return text;
  // Sites are numbered as they are met, so this finds a thread that read it and then wrote it.
  const Region& region = *race.region;
  const Access read = region.reads.latest.at((race.address - region.start) >> region.cell_shift);
  const bool was_read_here = read.clock && read.site() == race.now.site() &&
                             read.rank() == earlier.rank() && read.site() < earlier.site();
  if (!is_in_block)
    return text +
           "\nBlocks run in any order. Use atomics, after a __threadfence() for other data, or "
           "another launch.";
  if (race.earlier_wrote && !race.is_write && was_read_here)
    return text + "\nBoth change it, so use an atomic operation. Or else a barrier is missing.";
  if (race.is_write && race.earlier_wrote && earlier.site() == race.now.site())
    return text + "\nLet one thread write it, or use an atomic operation.";
  return text + "\nA barrier is missing: put __syncthreads() between the two, or else use atomics.";
}

void Checker::stop_at_race(const Race& race) {
  unwritten_read_.clear();
  stop(cudaErrorLaunchFailure, describe(race, nullptr));
}

void Checker::fail(int error, const std::string& what, const void* point) {
  stop(error, headline(own(site_at(point)), what));
}

void Checker::stop(int error, std::string report) {
  report_ = std::move(report);
  fault(error, "was stopped");
}

bool Checker::has_warned() const { return warned.count(recorded_.kernel); }

void Checker::warn(const std::string& report) {
  warned.insert(recorded_.kernel);
  warning_ = report;
}

// The verdict on the launch. `report` comes as the scheduler's, for a fault that is not ours.
int Checker::finish(int error, std::string& report) {
  if (!warning_.empty()) tell(Message::warning, 0, warning_.c_str());
  if (error == cudaErrorLaunchTimeout) return error;
  if (!report_.empty()) {
    report = report_;
  } else if (error && !bad_index_.empty()) {
    report = bad_index_;
  } else if (error && error != cudaErrorAssert && error != cudaErrorNotSupported) {
    report += "." + code_line(faulted_at_);
  }
  for (const auto& [site, race] : reads_beside_atomics_) {
    if (error || peeks_.count(site)) continue;
    report = describe(race, nullptr);
    return cudaErrorLaunchFailure;
  }
  // What was read from nowhere is the likely cause of any fault that followed.
  if (!unwritten_read_.empty()) {
    report = error ? unwritten_read_ + "\nThen " + report : unwritten_read_;
    return error ? error : cudaErrorLaunchFailure;
  }
  for (auto& [block, state] : blocks_) profile_.count(state.touches);
  for (const auto& [key, totals] : profile_.totals())
    tell(Message::profile, 0, (Profile::row(key, totals) + code_line(sites_[key.site])).c_str());
  return error;
}

}  // namespace cb_sim::checker
