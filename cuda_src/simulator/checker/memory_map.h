// The memory that a kernel may access: what an address belongs to, and what to call it in a report.
#pragma once

#include <stdint.h>

#include <map>
#include <string>
#include <vector>

#include "../library/checks.h"
#include "tables.h"

namespace cb_sim::checker {

// What a trial expects of a region of global memory. Only with `any` can it have a race.
enum class Role : char {
  unknown,
  input,    // It is only read, and plainly.
  output,   // It is not read, and each byte has at most one plain write.
  updated,  // Each byte has one thread, which reads it first, and writes it before any wait.
  any,
};

// An allocation or a variable that the launch has used.
struct Region {
  unsigned id;
  const char* start;
  size_t size;
  const char* name;  // Of a variable. Allocations are named after the kernel's parameters.
  size_t element_size;
  bool is_shared;
  unsigned char* written;     // A bit for each byte, or null if all count as written.
  bool is_discarded = false;  // A copy of a const NumPy array, which Python does not copy back.
  bool is_constant = false;
  bool is_freed = false;  // By the kernel.

  Role role = Role::unknown;

  // A phase lasts from one barrier to the next. In one in which nothing writes a region of shared
  // memory, a trial spares the detectors its reads. These are the last such, and the last other.
  unsigned quiet_phase = 0, write_phase = 0;
  bool has_no_gaps = false;  // Whether all of it was written, as of its quiet phase.
  unsigned watchers = 0;     // While a detector keeps this above 0, it gets each read even so.

  CB_HOT bool is_written(size_t offset) const {
    return !written || written[offset / 8] >> offset % 8 & 1;
  }

  CB_HOT void mark_written(size_t offset, size_t count) {
    if (CB_RARELY(offset % 8 + count > 8)) return mark_range_written(offset, count);
    written[offset / 8] |= ((1u << count) - 1) << offset % 8;
  }

  void mark_range_written(size_t offset, size_t count);
  bool is_all_written() const;
};

// A range that a kernel may access: a slice of a region, or with no region memory that is not
// checked, such as its arguments.
struct Window {
  uintptr_t start, size;
  Region* region;

  const char* end() const { return reinterpret_cast<const char*>(start + size); }

  bool holds(uintptr_t address, size_t count) const {
    return address - start < size && count <= size - (address - start);
  }
};

extern const Window arena;  // The addresses that all of the simulator's allocations lie in.

// A __shared__, __constant__ or __device__ variable, or with no name a guard that follows one.
struct Variable {
  const char* start;
  size_t size;
  const char* name;
  size_t element_size;
  const char* guard;
};

// The __constant__ and __device__ variables that the library has declared, by address.
std::map<const char*, Variable>& device_variables();

// Whether a window with no region lies in the library's own data, which outlasts the launch.
bool is_library_data(const Window& window);

// Whether an address is in an allocation, or anywhere in the library's own data.
bool outlasts_launch(const char* address);

// The storage of the library's __shared__ variables. Each core that checks blocks has its own.
class SharedMemory {
 public:
  SharedMemory();

  // The start of the variable that `key` stands for. With a size of 0, it is the dynamic memory.
  char* declare(const void* key, size_t size, size_t alignment, const char* name,
                size_t element_size);

  char* const dynamic;
  std::map<const char*, Variable> variables;

 private:
  Scratch scratch_;
  KeyTable<Variable*> declared_;
};

// A pointer that the kernel was given.
struct NamedPointer {
  std::string name;
  const char* value;
  size_t element_size;
  bool is_const;
};

class MemoryMap {
 public:
  MemoryMap(const Recorded& recorded, size_t shared_bytes, const CallFacts& call,
            SharedMemory& shared);

  SharedMemory& shared;

  // The window that holds an access by `block`, or else the one that it overruns. It is empty if
  // no live memory is near. Only `with_overruns` does it look for an allocation that is overrun.
  // That takes the runtime's lock, which a core would keep if another's fault stopped it there.
  Window window_near(const char* address, size_t size, const Block& block,
                     bool with_overruns = false);

  // Of the slices of a region that Python passed, the nearest. With none, it is all of the region.
  Window slice_of(Region& region, const char* address) const;

  Region& region_of(const Allocation& allocation);
  Region* region_starting_at(const void* start);  // Null if the launch has not used it.

  // The running block's shared memory. What `saved` does not cover becomes unwritten.
  std::vector<std::string> save_shared() const;
  void restore_shared(const std::vector<std::string>& saved);

  // The dynamic shared memory and each variable that the launch has used, and the most they may be.
  size_t shared_bytes_in_use() const;
  size_t shared_limit() const;

  const std::vector<NamedPointer>& pointers() const { return pointers_; }

  // Of the parameters that point into [start, end], the one that most likely led to `address`.
  const NamedPointer* pointer_for(const void* address, uintptr_t start, uintptr_t end,
                                  bool is_write = false) const;

  // "element 7 of `name`", in the terms of the kernel's source.
  std::string element_at(const Region& region, const char* address, bool with_length = false) const;

  // The same for any address. One that is in no region is given as a number.
  std::string place_of(const char* address);

 private:
  bool is_host_array(Window data, const char* address) const;
  Region* variable_near(const char* address);
  Region& add_variable(const Variable& variable, bool is_shared);
  unsigned next_id() const { return regions_.size(); }

  const Recorded& recorded_;
  const size_t shared_bytes_;
  const CallFacts& call_;
  std::vector<NamedPointer> pointers_;
  std::map<const char*, Region> regions_;
  std::vector<Region*> shared_regions_;
  Scratch scratch_;
};

}  // namespace cb_sim::checker
