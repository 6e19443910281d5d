// Atomic operations. One that changes nothing may be a thread polling, so it lets others run.
#pragma once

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
Value polled(Value old, bool changed_nothing) {
  if (changed_nothing) spin();
  return old;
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

#define CB_ATOMIC_CAS(name, Value)                                                                \
  inline Value name(Value* address, Value expected, Value value) {                                \
    Value old = expected;                                                                         \
    __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    return cb_sim::polled(old, old != expected || old == value);                                  \
  }

#define CB_INTEGER_ATOMICS(Value)                                                \
  CB_ATOMIC(atomicMin, Value, value < old ? value : old, false)                  \
  CB_ATOMIC(atomicMax, Value, value > old ? value : old, value == 0 && old == 0) \
  CB_ATOMIC(atomicAnd, Value, (old & value), (old & value) == old)               \
  CB_ATOMIC(atomicOr, Value, (old | value), (old | value) == old)                \
  CB_ATOMIC(atomicXor, Value, (old ^ value), value == 0)

#define CB_WORD_ATOMICS(Value)                         \
  CB_INTEGER_ATOMICS(Value)                            \
  CB_ATOMIC(atomicAdd, Value, old + value, value == 0) \
  CB_ATOMIC(atomicExch, Value, value, old == value)    \
  CB_ATOMIC_CAS(atomicCAS, Value)                      \
  CB_ATOMIC_CAS(atomicCAS_block, Value)                \
  CB_ATOMIC_CAS(atomicCAS_system, Value)

CB_WORD_ATOMICS(int)
CB_WORD_ATOMICS(unsigned)
CB_WORD_ATOMICS(unsigned long long)
CB_INTEGER_ATOMICS(long long)
CB_ATOMIC_CAS(atomicCAS, unsigned short)
CB_ATOMIC(atomicSub, int, old - value, value == 0)
CB_ATOMIC(atomicSub, unsigned, old - value, value == 0)
CB_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1, false)
CB_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1, false)
CB_ATOMIC(atomicAdd, float, old + value, false)
CB_ATOMIC(atomicAdd, double, old + value, false)
CB_ATOMIC(atomicExch, float, value, old == value)

#undef CB_ATOMIC
#undef CB_ATOMIC_CAS
#undef CB_INTEGER_ATOMICS
#undef CB_WORD_ATOMICS
