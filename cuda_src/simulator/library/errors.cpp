// The last error of each thread, and the faults that outlast it.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <mutex>
#include <vector>

#include "../../include/ctypes_bridge/support.h"
#include "state.h"

namespace cb_sim {
namespace {

thread_local Visit* active_visit;

// On a GPU a fault ends the context, so a program sees it in every later call.
std::atomic<int> program_fault;
std::atomic<bool> printed_fault;

using Reporter = int (*)(int kind, int error, const char* error_name, const char* text);
std::atomic<Reporter> reporter;

// The calls in progress. A thread that their host code starts has none of its own.
std::mutex visits_lock;
std::vector<Visit*>& visits = *new std::vector<Visit*>;

// Each CUDA thread has its own, though a block's threads share one OS thread.
cudaError_t& last_error() {
  static thread_local cudaError_t of_host, by_rank[1024];
  static thread_local Bits block_serial;
  if (!on_device()) return of_host;
  if (block_serial != running_block->serial) std::fill_n(by_rank, std::size(by_rank), cudaSuccess);
  block_serial = running_block->serial;
  return by_rank[running_block->rank];
}

void keep(Visit& visit, int error, const char* report) {
  if (visit.fault) return;
  visit.fault = error;
  snprintf(visit.report, sizeof(visit.report), "%s", report);
}

int lasting_fault() { return active_visit ? active_visit->fault : program_fault.load(); }

}  // namespace

Visit::Visit() : outer_(active_visit) {
  active_visit = this;
  last_error() = cudaSuccess;
  const std::lock_guard lock(visits_lock);
  visits.push_back(this);
}

Visit::~Visit() {
  active_visit = outer_;
  const std::lock_guard lock(visits_lock);
  visits.erase(std::find(visits.begin(), visits.end(), this));
}

bool is_beside_a_visit() {
  const std::lock_guard lock(visits_lock);
  return !active_visit && !visits.empty();
}

cudaError_t note(int status) {
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error() = cudaError_t(status);
  return cudaError_t(status);
}

cudaError_t note_after_waiting(int status) {
  check_nothing_is_held();
  return note(lasting_fault() ? lasting_fault() : status);
}

bool tell(Message kind, int error, const char* text) {
  if (const Reporter report = reporter)
    return report(int(kind), error, cudaGetErrorName(cudaError_t(error)), text);
  fprintf(stderr, "%s: %s%s\n", kind == Message::fault ? "KernelFault" : "warning", text,
          strchr(text, '\n') ? "" : ".");
  return false;
}

bool note_fault(int error, const char* report) {
  if (const std::lock_guard lock(visits_lock); active_visit) {
    keep(*active_visit, error, report);
    return false;
  }
  if (tell(Message::fault, error, report)) return true;
  const std::lock_guard lock(visits_lock);
  if (!visits.empty()) {
    keep(*visits.back(), error, report);
    return false;
  }
  program_fault = error;
  if (error != cudaErrorAssert) printed_fault = true;  // A GPU prints that one too, and no more.
  return false;
}

void forget_fault() { program_fault = cudaSuccess; }

bool has_printed_fault() { return printed_fault; }

void fault(int error, const char* format, ...) {
  char text[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  running_block->services->fault(running_block, error, text);
  __builtin_unreachable();
}

void refuse(const char* feature, const char* file, int line) {
  fault(cudaErrorNotSupported, "reached %s at %s:%d, which the simulator cannot run", feature, file,
        line);
}

}  // namespace cb_sim

CB_EXPORT void cb_set_reporter(cb_sim::Reporter reporter) { cb_sim::reporter = reporter; }

cudaError_t cudaPeekAtLastError() {
  const cudaError_t error = cb_sim::last_error();
  return cb_sim::on_device() ? error : cb_sim::note_after_waiting(error);
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  cb_sim::last_error() = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) {
  const char* name;
  CB_RUNTIME(cuGetErrorName)(error, &name);
  return name;
}

const char* cudaGetErrorString(cudaError_t error) {
  const char* text;
  CB_RUNTIME(cuGetErrorString)(error, &text);
  return text;
}
