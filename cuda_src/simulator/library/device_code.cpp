// The built-in variables, and the parts of the C library that differ in a kernel.
#include <stdarg.h>
#include <stdio.h>

#include <algorithm>
#include <chrono>

#include "state.h"

CB_PER_CORE uint3 threadIdx, blockIdx;
CB_PER_CORE dim3 blockDim, gridDim;

namespace cb_sim {

CB_PER_CORE Block* running_block;

int printf(const char* format, ...) {
  va_list values;
  va_start(values, format);
  int length;
  if (on_device()) {
    // A warp prints one statement for all its lanes, and then the next.
    wait_in(&Services::step, reinterpret_cast<size_t>(__builtin_return_address(0)));
    char text[16 << 10];
    length = vsnprintf(text, sizeof(text), format, values);
    running_block->services->print(running_block, text,
                                   std::clamp<int>(length, 0, sizeof(text) - 1));
  } else {
    length = vprintf(format, values);
  }
  va_end(values);
  return length;
}

long long clock() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

}  // namespace cb_sim
