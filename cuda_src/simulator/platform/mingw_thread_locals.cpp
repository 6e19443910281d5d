// Thread-local storage for MinGW's GCC, which calls a function to find each such variable.
//
// The function that comes with GCC takes a lock. That is slow for `threadIdx`, and a kernel that
// is stopped from outside could be left holding it.
#if defined(__MINGW32__) && !defined(__clang__)

#include <malloc.h>
#include <string.h>

#include <atomic>
#include <vector>

#include "win32.h"

namespace {

// As GCC lays it out. `number` is ours to set, and starts as 0.
struct Variable {
  size_t size, alignment;
  std::atomic<size_t> number;
  const void* initial_value;
};

using Copies = std::vector<void*>;

std::atomic<DWORD> copies_slot{TLS_OUT_OF_INDEXES};
std::atomic<size_t> variables_seen;

__attribute__((noinline)) void* new_copy(Variable& variable) {
  if (DWORD none = TLS_OUT_OF_INDEXES; copies_slot == none) {
    const DWORD slot = TlsAlloc();
    if (!copies_slot.compare_exchange_strong(none, slot)) TlsFree(slot);
  }
  if (size_t none = 0; variable.number == none)
    variable.number.compare_exchange_strong(none, ++variables_seen);
  auto* copies = static_cast<Copies*>(TlsGetValue(copies_slot));
  if (!copies) TlsSetValue(copies_slot, copies = new Copies);
  if (copies->size() <= variable.number) copies->resize(variable.number + 16);
  void* const copy = _aligned_malloc(variable.size, variable.alignment);
  return (*copies)[variable.number] = variable.initial_value
                                          ? memcpy(copy, variable.initial_value, variable.size)
                                          : memset(copy, 0, variable.size);
}

void NTAPI on_thread_event(void*, DWORD event, void*) {
  if (event != DLL_THREAD_DETACH || copies_slot == TLS_OUT_OF_INDEXES) return;
  if (auto* copies = static_cast<Copies*>(TlsGetValue(copies_slot))) {
    for (void* copy : *copies) _aligned_free(copy);
    delete copies;
    TlsSetValue(copies_slot, nullptr);
  }
}

// Windows calls these in the order of their sections, so destructors have run by then.
__attribute__((section(".CRT$XLY"), used)) const PIMAGE_TLS_CALLBACK callback = on_thread_event;

}  // namespace

void* find_own_copy(void* description) asm("__emutls_get_address");
void* find_own_copy(void* description) {
  Variable* const variable = static_cast<Variable*>(description);
  const size_t number = variable->number;
  const auto* copies = number ? static_cast<Copies*>(TlsGetValue(copies_slot)) : nullptr;
  void* const copy = copies && number < copies->size() ? (*copies)[number] : nullptr;
  return copy ? copy : new_copy(*variable);
}

#endif
