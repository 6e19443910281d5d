// The parts of the C library that differ in a kernel.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <chrono>

#include "checks.h"

namespace cb_sim {
namespace {

int count_arguments(const char* format) {
  int count = 0;
  while ((format = strchr(format, '%'))) {
    const char* const conversion = format + 1 + strspn(format + 1, "#-+ .*0123456789");
    if (!*conversion) break;
    count += std::count(format, conversion, '*') + (*conversion != '%');
    format = conversion + 1;
  }
  return count;
}

}  // namespace

// In a kernel, printf returns how many arguments it took, and not how much it wrote.
int printf(const char* format, ...) {
  if (!format) return -1;
  va_list values;
  va_start(values, format);
  int result;
  if (on_device()) {
    // A warp prints one statement for all its lanes, and then the next.
    step_at(__builtin_return_address(0));
    if (checks::lets_kernel_print(format, values))
      running_block->services->print(running_block, format, values);
    result = count_arguments(format);
  } else {
    result = vprintf(format, values);
  }
  va_end(values);
  return result;
}

long long clock() {
  if (on_device()) checks::kernel_reads_clock();
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

}  // namespace cb_sim
