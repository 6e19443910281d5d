// A piece of memory that a kernel may touch, and the accesses that each part of it has had.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include <memory>
#include <string>
#include <vector>

namespace cb_sim::checker {

// Each synchronization advances it, so it places an access before or after any of them.
using Clock = uint32_t;

enum class Kind : unsigned { plain, volatile_, atomic };

// With a clock of 0, there was none.
struct Access {
  Clock clock;
  uint32_t block;
  uint32_t packed;  // Bit-fields would stall each check, as the CPU writes and reads them in parts.

  static uint32_t pack(unsigned rank, uint32_t site, Kind kind) {
    return rank | unsigned(kind) << 10 | site << 12;
  }
  unsigned rank() const { return packed & 1023; }
  Kind kind() const { return Kind(packed >> 10 & 3); }
  uint32_t site() const { return packed >> 12; }
};

// Cells take memory only where they are written, and are reserved only when first needed.
struct Cells {
  struct Free {
    void operator()(Access* cells) const { free(cells); }
  };
  std::unique_ptr<Access[], Free> array;

  Access at(size_t cell) const { return array ? array[cell] : Access{}; }
};

// The latest access, and an earlier one from as distant a thread as possible.
struct History {
  Cells latest, earlier;
};

struct Region {
  const char* start;
  size_t size;
  const char* name;  // Of a variable. Allocations are named after the kernel's parameters.
  size_t element_size;
  bool is_shared;
  unsigned char* written;  // A bit for each byte, or null if all are.

  // A cell is as large as the smallest access so far, and at most 8 bytes.
  unsigned cell_shift = 3;
  Cells writes{};
  History reads{}, marked_writes{};  // The second has those that are atomic or volatile.

  size_t cell_count() const { return (size >> cell_shift) + 1; }

  bool has_any_written(size_t offset, size_t count) const {
    for (size_t byte = offset; written && byte < offset + count; ++byte)
      if (written[byte / 8] >> byte % 8 & 1) return true;
    return !written;
  }

  void mark_written(size_t offset, size_t count) {
    if (written && offset % 8 + count <= 8) {
      written[offset / 8] |= ((1u << count) - 1) << offset % 8;
      return;
    }
    for (size_t byte = offset; written && byte < offset + count; ++byte)
      written[byte / 8] |= 1u << byte % 8;
  }
};

// The addresses around one access that need no new look-up. With no region, they need no checks.
struct Window {
  uintptr_t start, size;
  Region* region;

  bool holds(uintptr_t address, size_t count) const {
    return address - start < size && count <= size - (address - start);
  }
};

// A __shared__, __constant__ or __device__ variable, or with no name a guard that follows one.
struct Variable {
  const char* start;
  size_t size;
  const char* name;
  size_t element_size;
  const char* guard;
};

}  // namespace cb_sim::checker
