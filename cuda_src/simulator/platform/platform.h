// All that the simulator needs of the operating system and the processor.
#pragma once

#include <stddef.h>

namespace cb_sim::platform {

// Address space, which takes no memory until it is committed and touched.
char* reserve(size_t size);
bool commit(char* start, size_t size);
void decommit(char* start, size_t size);

// Asks that memory, which is aligned to one and not yet touched, get huge pages.
constexpr size_t huge_page_bytes = 2 << 20;
void prefer_huge_pages(void* start, size_t size);

size_t physical_memory();
unsigned usable_cores();
bool is_stderr_a_terminal();

// Calls `reset` in the child of a fork, which has none of the parent's other threads.
void after_fork(void (*reset)());

// A place where execution can stop and later go on, with a stack of its own.
struct Fiber;
Fiber* new_fiber();  // Null when the system has no more room.
Fiber* this_thread_as_fiber();
bool start_at(Fiber* fiber, void (*function)());  // False when the system has no more room.
void switch_to(Fiber* from, Fiber* to);
bool overflows(const Fiber* fiber, const void* address);

enum class Trap { bad_address, stack_overflow, division, bad_instruction, stop_request };

// Decides about the traps of one thread.
class TrapHandler {
 public:
  // Whether to handle this trap. On Windows, another thread asks while this one is suspended.
  virtual bool claims(Trap trap, const void* instruction) const = 0;
  // Runs on the thread that trapped, and leaves by switching to another fiber.
  virtual void handle(Trap trap, const void* address) = 0;

 protected:
  ~TrapHandler() = default;
};

struct Thread;
Thread* send_own_traps_to(TrapHandler& handler);
void intercept_traps();
void request_stop(Thread* thread);

struct CodeRange {
  const char *start, *end;
};
CodeRange library_containing(const void* code);
CodeRange image_containing(const void* code);  // The library's code and data.

// Loads a library for good, by its path or its name. Null if it or the function is not found.
void* function_in(const char* library, const char* name);

// Notes Ctrl-C while it lives, and still passes it on to the program's own handler.
class InterruptWatch {
 public:
  InterruptWatch();
  ~InterruptWatch();
  bool was_interrupted() const;
};

}  // namespace cb_sim::platform
