// What the compiler calls at each memory access, in code built with -fsanitize=thread.
//
// No sanitizer library is linked. The hooks give a kernel that relies on `volatile` the lockstep
// of a warp, and let a thread that polls a volatile flag give way to the one that will set it.
#include "state.h"

namespace {

void step_at(void* site) {
  if (cb_sim::on_device()) cb_sim::wait_in(&cb_sim::Services::step, reinterpret_cast<size_t>(site));
}

}  // namespace

#define CB_ACCESS(prefix, bytes)                                                              \
  void __tsan_##prefix##read##bytes(void*) {}                                                 \
  void __tsan_##prefix##write##bytes(void*) {}                                                \
  void __tsan_##prefix##volatile_read##bytes(void*) { step_at(__builtin_return_address(0)); } \
  void __tsan_##prefix##volatile_write##bytes(void*) { step_at(__builtin_return_address(0)); }

// The compiler also hands over every atomic operation. Each is done in the strongest order.
#define CB_UPDATE(bits, Word, name, builtin)                          \
  Word __tsan_atomic##bits##_##name(Word* address, Word value, int) { \
    return builtin(address, value, __ATOMIC_SEQ_CST);                 \
  }

#define CB_COMPARE(bits, Word, strength)                                                       \
  int __tsan_atomic##bits##_compare_exchange_##strength(Word* address, Word* seen, Word value, \
                                                        int, int) {                            \
    return __atomic_compare_exchange_n(address, seen, value, false, __ATOMIC_SEQ_CST,          \
                                       __ATOMIC_SEQ_CST);                                      \
  }

#define CB_ATOMICS(bits, Word)                                                               \
  Word __tsan_atomic##bits##_load(Word* address, int) {                                      \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                       \
  }                                                                                          \
  void __tsan_atomic##bits##_store(Word* address, Word value, int) {                         \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                      \
  }                                                                                          \
  CB_UPDATE(bits, Word, exchange, __atomic_exchange_n)                                       \
  CB_UPDATE(bits, Word, fetch_add, __atomic_fetch_add)                                       \
  CB_UPDATE(bits, Word, fetch_sub, __atomic_fetch_sub)                                       \
  CB_UPDATE(bits, Word, fetch_and, __atomic_fetch_and)                                       \
  CB_UPDATE(bits, Word, fetch_or, __atomic_fetch_or)                                         \
  CB_UPDATE(bits, Word, fetch_xor, __atomic_fetch_xor)                                       \
  CB_COMPARE(bits, Word, strong)                                                             \
  CB_COMPARE(bits, Word, weak)                                                               \
  Word __tsan_atomic##bits##_compare_exchange_val(Word* address, Word seen, Word value, int, \
                                                  int) {                                     \
    __tsan_atomic##bits##_compare_exchange_strong(address, &seen, value, 0, 0);              \
    return seen;                                                                             \
  }

extern "C" {

CB_ACCESS(, 1)
CB_ACCESS(, 2)
CB_ACCESS(, 4)
CB_ACCESS(, 8)
CB_ACCESS(, 16)
CB_ACCESS(unaligned_, 2)
CB_ACCESS(unaligned_, 4)
CB_ACCESS(unaligned_, 8)
CB_ACCESS(unaligned_, 16)

CB_ATOMICS(8, unsigned char)
CB_ATOMICS(16, unsigned short)
CB_ATOMICS(32, unsigned)
CB_ATOMICS(64, unsigned long long)

void __tsan_init() {}
void __tsan_read_range(void*, size_t) {}
void __tsan_write_range(void*, size_t) {}
void __tsan_vptr_read(void**) {}
void __tsan_vptr_update(void**, void*) {}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

// Later versions of clang hand these over too.
void* __tsan_memcpy(void* to, const void* from, size_t size) {
  return __builtin_memcpy(to, from, size);
}
void* __tsan_memmove(void* to, const void* from, size_t size) {
  return __builtin_memmove(to, from, size);
}
void* __tsan_memset(void* to, int value, size_t size) { return __builtin_memset(to, value, size); }

}  // extern "C"
