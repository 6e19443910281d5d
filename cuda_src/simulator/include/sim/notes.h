// What the simulator's headers tell the checker. In an unchecked build, all of it is dropped.
#pragma once

#include "interface.h"

namespace cb_sim {

enum class Note {
  hide,  // The simulator's own code follows, up to `show`.
  show,
  locks,    // The next atomic write releases, even with no fence before it.
  arrives,  // These three are the steps of a barrier that is made of atomics.
  completes,
  passes,
  returns,
  allows_races,
};

namespace checked {

bool runs_kernel();
void start_thread(Block* block, const void* stack_top);
void end_thread();
void note(Note what, const void* address);
void check_source_lane(unsigned mask, unsigned present, unsigned source);

// With a size of 0, it is the dynamic shared memory.
void* shared_variable(size_t size, size_t alignment, const char* name, size_t element_size);
bool device_variable(const void* start, size_t size, const char* name, size_t element_size);

}  // namespace checked

#ifdef CB_CHECKED
#define CB_IF_CHECKED(...) __VA_ARGS__
#else
#define CB_IF_CHECKED(...)
#endif

#define CB_NOTE(what, ...) \
  CB_IF_CHECKED(::cb_sim::checked::note(::cb_sim::Note::what, {__VA_ARGS__}))

struct Hidden {
  Hidden() { checked::note(Note::hide, nullptr); }
  ~Hidden() { checked::note(Note::show, nullptr); }
};

#define CB_HIDE CB_IF_CHECKED(const ::cb_sim::Hidden cb_hidden)

// Reports count an array in its innermost elements.
template <class Type, class = void>
constexpr size_t size_or_zero = 0;
template <class Type>
constexpr size_t size_or_zero<Type, decltype(void(sizeof(Type[1])))> = sizeof(Type);

template <class Type>
constexpr size_t element_size = size_or_zero<Type>;
template <class Element, size_t Count>
constexpr size_t element_size<Element[Count]> = element_size<Element>;
template <class Element>
constexpr size_t element_size<Element[]> = element_size<Element>;

}  // namespace cb_sim
