// Copies and fills, of one row or many, for the host or for a kernel.
#pragma once

#include <stdint.h>

#include "../state.h"

namespace cb_sim {

// The call that asks for one.
struct Request {
  const char* name;
  cudaStream_t stream;
  bool is_async;
  const void* caller = nullptr;  // The call's return address.
};

inline Request async_in(cudaStream_t stream, const char* name = __builtin_FUNCTION(),
                        const void* caller = __builtin_return_address(0)) {
  return {name, stream, true, caller};
}

inline Request synchronous(const char* name = __builtin_FUNCTION()) {
  return {name, nullptr, false};
}

// Where the rows of a 1-D, 2-D or 3-D block lie.
struct Rows {
  const void* start;
  size_t pitch = SIZE_MAX, slice_pitch = 0;
};

inline char* row_of(Rows rows, cudaExtent extent, size_t row) {
  return static_cast<char*>(const_cast<void*>(rows.start)) + row % extent.height * rows.pitch +
         row / extent.height * rows.slice_pitch;
}

// If any row is refused, none is written.
cudaError_t copy_rows(const Request& request, Rows to, Rows from, cudaExtent extent,
                      cudaMemcpyKind kind);
cudaError_t fill_rows(const Request& request, Rows to, int value, cudaExtent extent);

}  // namespace cb_sim
