// Checks a copy or a fill, queues it, and waits for it where CUDA does.
#include "transfers.h"

#include "../../runtime/copy_rules.h"
#include "../checks.h"
#include "queueing.h"

namespace cb_sim {
namespace {

CopyRules copy_rules() { return {CB_RUNTIME(simFind), CB_RUNTIME(simGetArena)}; }

size_t row_count(cudaExtent extent) { return extent.width ? extent.height * extent.depth : 0; }

size_t span_of(Rows rows, cudaExtent extent) {
  return row_of(rows, extent, row_count(extent) - 1) + extent.width - row_of(rows, extent, 0);
}

ByteSet bytes_of(Rows rows, cudaExtent extent) {
  ByteSet bytes;
  for (size_t row = 0; checks::are_on() && row < row_count(extent); ++row)
    if (const char* start = row_of(rows, extent, row); bytes.can_add(start))
      bytes.add(start, extent.width);
  return bytes;
}

// A kernel's copy has no one to return an error to, so one that leaves its allocation is a fault.
void check_in_kernel(const Request& request, const char* verb, Rows rows, cudaExtent extent) {
  const char* const first = row_of(rows, extent, 0);
  const size_t span = span_of(rows, extent);
  running_block->calls->push(request.caller);  // So that a report shows the call's line.
  Allocation found;
  if (!running_block->services->find(running_block, first, &found))
    fault(cudaErrorIllegalAddress, "asked %s to %s at 0x%llx, which is not global memory",
          request.name, verb, reinterpret_cast<Bits>(first));
  if (const size_t room = found.start + found.size - first; span > room)
    fault(cudaErrorIllegalAddress, "asked %s to %s %zu bytes, where its allocation has %zu",
          request.name, verb, span, room);
  running_block->calls->pop();
}

// What a kernel puts in a stream must wait its turn among the grids that the kernel launches.
template <class Action>
cudaError_t launch_from_kernel(const Request& request, Action action) {
  kernel_of<Action>.name = request.name;
  kernel_of<Action>.most_threads = 1;
  hold_call(kernel_of<Action>, action);
  return launch_held({1, 1, 0, request.stream, false});
}

template <class Function>
cudaError_t queue_from_host(const Request& request, bool waits, Rows to, Rows from,
                            cudaExtent extent, Function work) {
  const auto has_target = copy_rules().liveness_of(to.start, span_of(to, extent)),
             has_source = copy_rules().liveness_of(from.start, span_of(from, extent));
  int status = enqueue(request.stream, [=, name = request.name]() -> int {
    if (has_target() && has_source()) return work();
    const std::string report =
        "A graph's " + std::string(name) + " used memory that was freed since";
    return note_fault(cudaErrorIllegalAddress, report.c_str()) ? cudaErrorIllegalAddress
                                                               : cudaSuccess;
  });
  if (!status && waits && !is_capturing(request.stream))
    status = CB_RUNTIME(cuStreamSynchronize)(meant_by(request.stream));
  return note_after_waiting(status, request.name);
}

}  // namespace

cudaError_t copy_rows(const Request& request, Rows to, Rows from, cudaExtent extent,
                      cudaMemcpyKind kind) {
  const size_t width = extent.width;
  if (unsigned(kind) > cudaMemcpyDefault)
    return note(cudaErrorInvalidMemcpyDirection, request.name);
  if (width > to.pitch || width > from.pitch) return note(cudaErrorInvalidPitchValue, request.name);
  if (row_count(extent) == 0) return note_after_waiting(cudaSuccess, request.name);
  const auto move = [=] {
    for (size_t row = 0; row < row_count(extent); ++row)
      CB_RUNTIME(simMove)(row_of(to, extent, row), row_of(from, extent, row), width);
  };
  if (on_device()) {
    check_in_kernel(request, "read", from, extent);
    check_in_kernel(request, "write", to, extent);
    return launch_from_kernel(request, move);
  }

  const CopyRules rules = copy_rules();
  for (size_t row = 0; row < row_count(extent); ++row) {
    const char *const target = row_of(to, extent, row), *const source = row_of(from, extent, row);
    checks::copy_touches("cudaMemcpy", "read", source, width);
    checks::copy_touches("cudaMemcpy", "write", target, width);
    if (const int status = rules.check_copy(target, source, width, kind)) {
      const cudaError_t error = note_after_waiting(status);
      ctypes_bridge::note_failed_copy(error, request.name, target, source, width, kind);
      return error;
    }
  }
  const bool waits = rules.waits_for_copy(to.start, from.start, request.is_async);
  return queue_from_host(request, waits, to, from, extent, [=, name = request.name] {
    move();
    return note_uses(name, {{bytes_of(from, extent), false}, {bytes_of(to, extent), true}});
  });
}

cudaError_t fill_rows(const Request& request, Rows to, int value, cudaExtent extent) {
  const size_t width = extent.width;
  if (width > to.pitch && extent.height > 1) return note(cudaErrorInvalidValue, request.name);
  if (row_count(extent) == 0) return note_after_waiting(cudaSuccess, request.name);
  const auto fill = [=] {
    for (size_t row = 0; row < row_count(extent); ++row)
      CB_RUNTIME(simFill)(row_of(to, extent, row), value, width);
  };
  if (on_device()) {
    check_in_kernel(request, "write", to, extent);
    return launch_from_kernel(request, fill);
  }

  const CopyRules rules = copy_rules();
  for (size_t row = 0; row < row_count(extent); ++row) {
    const char* const target = row_of(to, extent, row);
    checks::copy_touches("cudaMemset", "write", target, width);
    if (const int status = rules.check_fill(target, width)) {
      const cudaError_t error = note_after_waiting(status);
      ctypes_bridge::note_failed_fill(error, request.name, target, width);
      return error;
    }
  }
  const bool waits = rules.waits_for_fill(to.start, request.is_async);
  return queue_from_host(request, waits, to, {}, extent, [=, name = request.name] {
    fill();
    return note_uses(name, {{bytes_of(to, extent), true}});
  });
}

}  // namespace cb_sim
