// The events of a checked launch, and the base class of the detectors that receive them.
//
// Each core has detectors of its own, and runs one CUDA thread at a time, so they need no lock. An
// event concerns the running thread and block, which are `launch.thread` and `launch.block`.
//
// A launch may run more than once, as runs/run.h explains. A detector need not know: it reports
// what it sees, and does nothing else that lasts before LaunchEnd.
#pragma once

#include "launch.h"
#include "text.h"

namespace cb_sim::checker {

// A detector looks for one kind of bug. It is made anew for each run, and knows no other.
//
// A subclass has `using Detector::Detector;`, `using Detector::on;`, and an overload of `on` for
// each event that it wants. It reports through `launch`, and is listed in detectors.h.
class Detector {
 public:
  explicit Detector(Launch& launch) : launch(launch) {}

  template <class Event>
  CB_HOT void on(const Event&) {}

 protected:
  Launch& launch;
};

// Memory

// The thread is about to access global or shared memory, within bounds. An atomic update is a read
// and then a write. This is by far the most frequent event, so its handlers are CB_HOT.
//
// A plain read of written memory may go unannounced if nothing writes that array in the launch, or
// for shared memory between the same two barriers, or if no other thread touches those bytes.
// Region::watchers prevents that.
struct Access {
  const Region& region;
  const char* address;
  size_t size;
  bool is_write;
  Kind kind;
  bool is_shared;     // As the region is, but known to the compiler.
  bool is_unwritten;  // It is a read, and none of these bytes has a value.
  Origin origin;
};

// The thread is about to access bytes that are not all inside one array.
struct StrayAccess {
  const char* address;
  bool is_write;
  Window nearest;  // The array that it overruns. Its region is null if none is near.
  Origin origin;
};

// The accesses announced so far have happened, so memory shows what they stored. This is sent once
// after a detector sets `launch.wants_settling`: before the thread next writes, returns or waits.
struct Settled {};

// The thread indexed an array, whose type gives its length, out of range.
struct BadIndex {
  long long index, length;
  std::string type;  // Empty if the array's type is one that the build made up.
  Origin origin;
};

struct MisalignedAccess {
  const char* address;
  std::string type;
  unsigned alignment;
  Origin origin;
};

// Locals

// What fills the unwritten locals, and the guards around local arrays. Few values end in this byte.
constexpr char stack_poison = char(0xfe);

// A local that the build watches has come into scope. See sim/checker/locals.h.
struct LocalStart {
  const char* start;
  size_t size;
  const char* name;
  size_t element_size;
  size_t guard_bytes;  // On each side.
  bool is_unwritten;
};

// The latest of them has gone out of scope.
struct LocalEnd {};

// The thread is about to access its own stack: over 16 bytes, or bytes that end in `stack_poison`.
struct StackAccess {
  const char* address;
  size_t size;
  bool is_write;
  const void* point;
};

// The thread is about to read a scalar local that has no value, and will get what these bytes hold.
struct UnwrittenScalar {
  void* bytes;
  size_t size;
  const char* name;
};

// The thread has started a cp.async, whose write has been announced.
struct CopyStart {
  Region* region;
  const char* address;
  size_t size;
  Origin origin;
};

// The thread has made a group of the copies that it started since its last.
struct CopyCommit {};

// The thread waits for all but its newest groups. This is sent again while a detector answers with
// the bytes of a copy that has `finished`.
struct CopyWait {
  const unsigned newest_groups;
  Range finished;
};

// Threads

struct BlockStart {};
struct BlockResume {};  // Another block has run since this one last did.

// These two have `launch.thread`, which is quicker to get from them.
struct ThreadStart {
  const ThreadState& thread;
};
struct ThreadResume {
  const ThreadState& thread;
};

struct ThreadEnd {};

// The thread gives way to others: at a barrier, in a warp operation, or while it spins.
struct ThreadWait {
  Wait kind;
};

// All of the block's threads that have not ended were at a barrier, and none has gone on yet.
struct BarrierPassed {};

// These lanes of the thread's warp met in a warp operation, and none has gone on yet.
struct WarpSynced {
  unsigned lanes;
};

// The thread shuffled from a lane that did not take part.
struct AbsentLane {
  unsigned mask;     // As the thread gave it.
  unsigned present;  // The lanes that took part.
  unsigned source;
  bool may_be_unused;  // Whether correct code could discard the value.
};

struct Fence {};

// What the simulator's headers or the build say about the thread's code. See sim/notes.h.
struct Annotation {
  Note what;
  const void* address;
};

// Arithmetic

// An operation is about to give the CPU's result, which is not a GPU's.
struct UnlikeGpu {
  std::string what;
  Origin origin;
};

struct DivisionByZero {
  Origin origin;
};

// The launch

enum class Ending {
  completed,
  stopped,  // By a detector.
  faulted,  // By the scheduler, as for a signal, a deadlock or a failed assert.
};

// No thread runs any more. A detector that put off its verdict sets `error` and `report`.
struct LaunchEnd {
  const Ending ending;
  const std::string& unwritten_read;  // The report of one that mattered, or else empty.
  int error;
  std::string report;
};

}  // namespace cb_sim::checker
