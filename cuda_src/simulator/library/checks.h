// What a library asks of the checker. A build links ../checker, or else ../unchecked.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "../../support/host_call.h"
#include "state.h"

namespace cb_sim {

using Range = ctypes_bridge::Slice;

// What only Python knows of a call: the arrays that it passed, which may be slices of allocations.
struct CallFacts {
  std::vector<Range> slices;
  std::vector<const char*> discarded;  // Copies of const arrays, which Python does not copy back.
  bool is_profiling = false;
  bool is_from_python = false;
};

// Runs a grid. After a fault, it returns the error, and `report` has the scheduler's message.
int run_plainly(const Grid& grid, std::string& report, RunOptions options = {});

namespace checks {

bool are_on();

// The line of code that this thread's host code is at, for a report by any library.
std::string host_line();

std::shared_ptr<const CallFacts> current_call();
int run(Grid grid, const Recorded& recorded, size_t shared_bytes, const CallFacts& call,
        std::string& report);

void add_symbol(const void* start, size_t size);
void copy_touches(const char* function, const char* verb, const void* start, size_t size);
void host_frees(const void* start);
void kernel_frees(const void* start);

// The checker may run a launch more than once. So it must hear of what it cannot undo, such as a
// malloc or another launch, and it lets only one of the runs print.
void kernel_acts_irreversibly();
bool lets_kernel_print(const char* format, va_list values);

// It may also spare a launch that repeats an earlier one. So it must hear of each input that it
// does not see: the clock, and what the simulator's own code reads for the kernel.
void kernel_reads_clock();
void kernel_depends_on(const void* start, size_t size);

// The simulator's own code is about to make an access for the kernel, which called it at `point`.
void kernel_touches(const void* start, size_t size, bool is_write, const void* point);

}  // namespace checks
}  // namespace cb_sim
