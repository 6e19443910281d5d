// Atomic operations. One that changes nothing may be polling, so it lets other threads run.
#pragma once

#include "intrinsics/address_spaces.h"
#include "loads.h"
#include "sides/memory.h"
#include "thread.h"

namespace cb_sim {

template <size_t Bytes>
struct WordOf;
template <>
struct WordOf<2> {
  using type = unsigned short;
};
template <>
struct WordOf<4> {
  using type = unsigned;
};
template <>
struct WordOf<8> {
  using type = unsigned long long;
};

// Replaces a value with a function of it, and returns the old one.
template <class Value, class Update>
Value atomic_update(Value* address, Update new_from_old) {
  CB_EXPECT_ATOMIC(address);
  using Word = typename WordOf<sizeof(Value)>::type;
  Word* const word = reinterpret_cast<Word*>(address);
  Word seen = __atomic_load_n(word, __ATOMIC_RELAXED), wanted;
  Value old;
  do {
    __builtin_memcpy(static_cast<void*>(&old), &seen, sizeof(Word));
    const Value updated = new_from_old(old);
    __builtin_memcpy(&wanted, &updated, sizeof(Word));
  } while (
      !__atomic_compare_exchange_n(word, &seen, wanted, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  return old;
}

template <class Value>
CB_UNCHECKED Value polled(Value old, bool changed_nothing) {
  if (changed_nothing) spin();
  return old;
}

CB_UNCHECKED inline float flushed(float value) {
  return __builtin_fabsf(value) < 0x1p-126f ? 0 * value : value;
}

// In global memory, a float's atomic addition takes subnormal operands and results for zero.
CB_UNCHECKED inline float atomic_sum(const float* address, float a, float b) {
  const float sum = a + b;
  if (!(__builtin_fabsf(sum) < 0x1p-100f) || space_of(address) == Space::shared) return sum;
  return flushed(flushed(a) + flushed(b));
}

// Whether an integer leaves every other as it is, in atomicMin. And the same, or 0, for atomicMax.
template <class Value>
bool is_highest(Value value) {
  return value > 0 && Value(Bits(value) + 1) <= 0;
}

template <class Value>
bool is_lowest_or_zero(Value value) {
  return value <= 0 && Value(Bits(value) << 1) == 0;
}

template <class Value>
Value exchange(Value* address, Value value) {
  CB_EXPECT_ATOMIC(address);
  CB_NOTE(locks);
  Value old;
  __atomic_exchange(address, &value, &old, __ATOMIC_SEQ_CST);
  return polled(old, __builtin_memcmp(&old, &value, sizeof(old)) == 0);
}

}  // namespace cb_sim

// These are overloads and not templates, so that arguments convert as they do under nvcc.
#define CB_ATOMIC(name, Value, updated, may_be_polling)                                   \
  inline Value name(Value* address, Value value) {                                        \
    const Value old = cb_sim::atomic_update(                                              \
        address, [=]([[maybe_unused]] Value old) -> Value { return updated; });           \
    return cb_sim::polled(old, may_be_polling);                                           \
  }                                                                                       \
  inline Value name##_block(Value* address, Value value) { return name(address, value); } \
  inline Value name##_system(Value* address, Value value) { return name(address, value); }

// The processor has these itself, so they need no loop.
#define CB_ATOMIC_FETCH(name, Value, fetch, may_be_polling)                               \
  inline Value name(Value* address, Value value) {                                        \
    CB_EXPECT_ATOMIC(address);                                                            \
    const Value old = fetch(address, value, __ATOMIC_SEQ_CST);                            \
    return cb_sim::polled(old, may_be_polling);                                           \
  }                                                                                       \
  inline Value name##_block(Value* address, Value value) { return name(address, value); } \
  inline Value name##_system(Value* address, Value value) { return name(address, value); }

#define CB_ATOMIC_CAS(name, Value)                                                                \
  inline Value name(Value* address, Value expected, Value value) {                                \
    CB_EXPECT_ATOMIC(address);                                                                    \
    CB_NOTE(locks);                                                                               \
    Value old = expected;                                                                         \
    __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    return cb_sim::polled(old, old != expected || old == value);                                  \
  }

#define CB_ATOMIC_EXCHANGE(name, Value) \
  inline Value name(Value* address, Value value) { return cb_sim::exchange(address, value); }

#define CB_EXCHANGES(Value)                   \
  CB_ATOMIC_EXCHANGE(atomicExch, Value)       \
  CB_ATOMIC_EXCHANGE(atomicExch_block, Value) \
  CB_ATOMIC_EXCHANGE(atomicExch_system, Value)

#define CB_INTEGER_ATOMICS(Value)                                                   \
  CB_ATOMIC(atomicMin, Value, value < old ? value : old, cb_sim::is_highest(value)) \
  CB_ATOMIC(atomicMax, Value, value > old ? value : old,                            \
            cb_sim::is_lowest_or_zero(value) && old >= value)                       \
  CB_ATOMIC_FETCH(atomicAnd, Value, __atomic_fetch_and, (old & value) == old)       \
  CB_ATOMIC_FETCH(atomicOr, Value, __atomic_fetch_or, (old | value) == old)         \
  CB_ATOMIC_FETCH(atomicXor, Value, __atomic_fetch_xor, value == 0)

#define CB_WORD_ATOMICS(Value)                                      \
  CB_INTEGER_ATOMICS(Value)                                         \
  CB_ATOMIC_FETCH(atomicAdd, Value, __atomic_fetch_add, value == 0) \
  CB_EXCHANGES(Value)                                               \
  CB_ATOMIC_CAS(atomicCAS, Value)                                   \
  CB_ATOMIC_CAS(atomicCAS_block, Value)                             \
  CB_ATOMIC_CAS(atomicCAS_system, Value)

CB_WORD_ATOMICS(int)
CB_WORD_ATOMICS(unsigned)
CB_WORD_ATOMICS(unsigned long long)
CB_INTEGER_ATOMICS(long long)
CB_ATOMIC_CAS(atomicCAS, unsigned short)
CB_ATOMIC_FETCH(atomicSub, int, __atomic_fetch_sub, value == 0)
CB_ATOMIC_FETCH(atomicSub, unsigned, __atomic_fetch_sub, value == 0)
CB_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1, false)
CB_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1, false)
CB_ATOMIC(atomicAdd, float, cb_sim::atomic_sum(address, old, value), value == 0)
CB_ATOMIC(atomicAdd, double, old + value, value == 0)
CB_EXCHANGES(float)

#undef CB_ATOMIC
#undef CB_ATOMIC_FETCH
#undef CB_ATOMIC_CAS
#undef CB_ATOMIC_EXCHANGE
#undef CB_EXCHANGES
#undef CB_INTEGER_ATOMICS
#undef CB_WORD_ATOMICS

// The built-in atomics of CUDA 12.8. Each has the strongest order and the widest scope here.
enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define CB_OPERAND typename cb_sim::Exactly<Value>::type
#define CB_ATOMIC(name, updated)                                                   \
  template <class Value>                                                           \
  Value __nv_atomic_fetch_##name(Value* address, CB_OPERAND value, int, int = 0) { \
    CB_NOTE(locks);                                                                \
    const auto update = [=](Value old) -> Value { return updated; };               \
    const Value old = cb_sim::atomic_update(address, update);                      \
    return cb_sim::polled(old, update(old) == old);                                \
  }                                                                                \
  template <class Value>                                                           \
  void __nv_atomic_##name(Value* address, CB_OPERAND value, int order, int = 0) {  \
    __nv_atomic_fetch_##name(address, value, order);                               \
  }
CB_ATOMIC(add, old + value)
CB_ATOMIC(sub, old - value)
CB_ATOMIC(and, (old & value))
CB_ATOMIC(or, (old | value))
CB_ATOMIC(xor, (old ^ value))
CB_ATOMIC(min, value < old ? value : old)
CB_ATOMIC(max, value > old ? value : old)
#undef CB_ATOMIC

template <class Value>
void __nv_atomic_load(const Value* address, Value* result, int, int = 0) {
  cb_sim::spin();
  __atomic_load(address, result, __ATOMIC_SEQ_CST);
}

template <class Value>
Value __nv_atomic_load_n(const Value* address, int, int = 0) {
  cb_sim::spin();
  return __atomic_load_n(address, __ATOMIC_SEQ_CST);
}

template <class Value>
void __nv_atomic_store(Value* address, Value* value, int, int = 0) {
  CB_NOTE(locks);
  __atomic_store(address, value, __ATOMIC_SEQ_CST);
}

template <class Value>
void __nv_atomic_store_n(Value* address, CB_OPERAND value, int order, int = 0) {
  __nv_atomic_store(address, &value, order);
}

template <class Value>
Value __nv_atomic_exchange_n(Value* address, CB_OPERAND value, int, int = 0) {
  return cb_sim::exchange(address, value);
}

template <class Value>
void __nv_atomic_exchange(Value* address, Value* value, Value* old, int order, int = 0) {
  *old = __nv_atomic_exchange_n(address, *value, order);
}

template <class Value>
bool __nv_atomic_compare_exchange(Value* address, Value* expected, Value* value, bool, int, int,
                                  int = 0) {
  CB_NOTE(locks);
  const bool is_done = __atomic_compare_exchange(address, expected, value, false, __ATOMIC_SEQ_CST,
                                                 __ATOMIC_SEQ_CST);
  return cb_sim::polled(is_done, !is_done);
}

template <class Value>
bool __nv_atomic_compare_exchange_n(Value* address, Value* expected, CB_OPERAND value, bool is_weak,
                                    int order, int failure_order, int = 0) {
  return __nv_atomic_compare_exchange(address, expected, &value, is_weak, order, failure_order);
}
#undef CB_OPERAND

inline void __nv_atomic_thread_fence(int, int = 0) { __threadfence(); }
