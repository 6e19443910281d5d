// What the build rewrites kernels, launches and device variables into.
//
//   __global__ void k(int* p) { BODY }   void k(int* p) { record("k", [](int* p) { BODY }, p); }
//   k<<<grid, block>>>(p)                k(p), Call()(grid, block)
//   __shared__ float s[8];               a reference to what shared<float[8]>() hands out
//
// So a kernel is called as a plain function, and C++ itself resolves overloads, deduces template
// arguments and converts values. The call only records a closure, which the launch then runs.
#pragma once

#include <new>

#include "../driver_types.h"
#include "arguments.h"
#include "thread.h"

namespace cb_sim {

struct Kernel {
  const char* name;
  unsigned most_threads;
  unsigned static_shared_bytes;
  int allowed_shared_bytes = -1;  // Until cudaFuncSetAttribute sets it.
  void (*call)(void** arguments);
};

// `Tag` is a type that is local to one kernel.
template <class Tag>
inline Kernel kernel_of{};

struct Recorded {
  Kernel* kernel;
  void* closure;
  void (*run_threads)(const void* closure, Block* block);
  void (*destroy)(void* closure);
};

void hold(Recorded recorded);

// Takes what was recorded before the configuration is evaluated, which may itself use the runtime.
class Call {
 public:
  Call();
  void operator()(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);

 private:
  Recorded recorded_;
};

bool declare_symbol(volatile void* variable, size_t size, bool is_managed);
bool declare_symbol(const volatile void* variable, size_t size, bool is_managed);

template <class Variable>
Variable& as_symbol(Variable& variable, bool is_managed) {
  if (!on_device()) declare_symbol(__builtin_addressof(variable), sizeof(variable), is_managed);
  return variable;
}

// This loop is in the library, and not in the runtime, so that the kernel is inlined into it.
template <class Body>
void run_threads(const void* closure, Block* block) {
  const Extent size = block->size;
  running_block = block;
  blockIdx = {block->index.x, block->index.y, block->index.z};
  blockDim = {size.x, size.y, size.z};
  gridDim = {block->grid.x, block->grid.y, block->grid.z};
  uint3 index{};
  for (unsigned expected = 0; block->next < block->end; ++expected) {
    const unsigned rank = block->rank = block->next++;
    if (rank != expected) index = {rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
    expected = rank;
    threadIdx = index;
    Body own_parameters = *static_cast<const Body*>(closure);
    own_parameters();
    if (++index.x == size.x) {
      index.x = 0;
      if (++index.y == size.y) index = {0, 0, index.z + 1};
    }
  }
}

constexpr unsigned launch_bounds(unsigned threads = 1024, unsigned = 0, unsigned = 0) {
  return threads;
}

template <class Body, class... Arguments>
void hold_call(Kernel& kernel, Body body, Arguments... arguments) {
  auto call = [=]() mutable { body(arguments.value()...); };
  using Closure = decltype(call);
  hold({&kernel, new Closure(call), run_threads<Closure>,
        [](void* closure) { delete static_cast<Closure*>(closure); }});
}

template <class Body, class... Arguments>
void hold_untyped(Kernel& kernel, Body body, [[maybe_unused]] void** rest, Arguments... arguments) {
  (arguments.take(rest), ...);
  hold_call(kernel, body, arguments...);
}

template <class Tag, class Body, class... Arguments>
void record(const char* name, unsigned most_threads, Body body, const Arguments&... arguments) {
  static const Body kept = body;
  Kernel& kernel = kernel_of<Tag>;
  kernel.name = name;
  kernel.most_threads = most_threads;
  kernel.call = [](void** rest) { hold_untyped(kernel_of<Tag>, kept, rest, Arguments()...); };
  hold_call(kernel, body, arguments...);
}

// Adds one declaration to its kernel's total as the library loads, before any launch.
template <class Tag, int Declaration, size_t Bytes>
inline const unsigned counted_shared_bytes = kernel_of<Tag>.static_shared_bytes += Bytes;

// What alignas() means, given a number or a type.
template <size_t Bytes>
constexpr size_t alignment() {
  return Bytes;
}

template <class Type>
constexpr size_t alignment() {
  return alignof(Type);
}

// A host thread that starts a thread_local of its own starts those at namespace scope too. It
// gets a placeholder, which it has no way to use.
template <class Variable, class Tag, int Declaration, size_t... Alignments>
Variable& shared(const char* name) {
  static_cast<void>(&counted_shared_bytes<Tag, Declaration, sizeof(Variable)>);
  if (!on_device()) return *(Variable*)&kernel_of<Tag>;
  size_t strictest = alignof(Variable);
  ((strictest = Alignments > strictest ? Alignments : strictest), ...);
  return *(Variable*)running_block->services->shared_variable(running_block, sizeof(Variable),
                                                              strictest, name);
}

template <class Variable>
struct Referred {
  using Type = Variable;
};

template <class Variable>
struct Referred<Variable&> : Referred<Variable> {};

template <class Reference>
using Referent = typename Referred<Reference>::Type;

template <class Variable>
Variable& dynamic_shared() {
  return *(Variable*)(on_device() ? running_block->dynamic_shared : &kernel_of<void>);
}

}  // namespace cb_sim
