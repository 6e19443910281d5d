// PTX's loads, stores and atomics. Each order is given the strongest meaning, in the widest scope.
#pragma once

#include "../include/sim/atomics.h"
#include "../include/sim/intrinsics/address_spaces.h"
#include "integers.h"
#include "reals.h"

namespace cb_sim::ptx {

// With no state space an address is generic, which is the same as global here.
template <Modifier... given>
constexpr Space space = CB_HAS(shared)   ? Space::shared
                        : CB_HAS(const_) ? Space::constant
                        : CB_HAS(local)  ? Space::local
                                         : Space::global;

template <Modifier... given>
constexpr bool is_strong = CB_HAS(relaxed) || CB_HAS(acquire) || CB_HAS(release);

// A type that the compiler, and so the checker, takes for one aligned access of so many bytes.
template <size_t Bytes>
struct UnitOf {
  using type = typename WordOf<Bytes>::type;
};
template <>
struct UnitOf<1> {
  using type = u8;
};
template <>
struct UnitOf<16> {
  using type = u64 __attribute__((vector_size(16)));
};
template <size_t Bytes>
using Unit = typename UnitOf<Bytes>::type;

// The checker reports a misaligned access itself, and names the array.
template <class Type, Modifier... given>
Type* pointer(u64 address) {
  void* place = reinterpret_cast<void*>(address);
  if (space<given...> != Space::global) place = pointer_to(space<given...>, u32(address));
  if (reinterpret_cast<size_t>(place) % sizeof(Type)) {
    CB_IF_CHECKED([[maybe_unused]] const Type value = *static_cast<Type*>(place));
    fault(cudaErrorMisalignedAddress, "accessed %d bytes at an address that is no multiple of %d",
          int(sizeof(Type)), int(sizeof(Type)));
  }
  return static_cast<Type*>(place);
}

template <class Word>
Word load_strongly(const Word* place) {
  return __atomic_load_n(place, __ATOMIC_SEQ_CST);
}

template <class Word>
void store_strongly(Word* place, Word value) {
  __atomic_store_n(place, value, __ATOMIC_SEQ_CST);
}

// CUB's scans count on a flag and a value in 16 bytes being one access, as they are on a GPU.
// So is an aligned vector on today's processors. The checker sees two atomic halves.
inline Unit<16> load_strongly(const Unit<16>* place) {
  [[maybe_unused]] const u64* const halves = reinterpret_cast<const u64*>(place);
  CB_IF_CHECKED(return Unit<16>{load_strongly(halves), load_strongly(halves + 1)});
  const Unit<16> value = *place;
  __threadfence();
  return value;
}

// Under GCC, `value[0]` would pass for a merged read, for which the whole file is compiled again.
inline void store_strongly(Unit<16>* place, Unit<16> value) {
  [[maybe_unused]] const u64* const given = reinterpret_cast<const u64*>(&value);
  [[maybe_unused]] u64* const halves = reinterpret_cast<u64*>(place);
  CB_IF_CHECKED(return store_strongly(halves, given[0]), store_strongly(halves + 1, given[1]));
  __threadfence();
  *place = value;
}

template <int Count, class Type, Modifier... given>
Vector<Type, Count> ld(u64 address) {
  using Word = Unit<Count * sizeof(Type)>;
  Word* const place = pointer<Word, given...>(address);
  Word word;
  if constexpr (is_strong<given...>) {
    spin();
    word = load_strongly(place);
  } else if constexpr (CB_HAS(volatile_)) {
    word = *static_cast<volatile Word*>(place);
  } else if constexpr (CB_HAS(cv)) {
    word = __ldcv(place);
  } else {
    word = *place;
  }
  return bits_as<Vector<Type, Count>>(word);
}

template <class Type, Modifier... given, int Count>
void st(u64 address, const Vector<Type, Count>& values) {
  using Word = Unit<Count * sizeof(Type)>;
  Word* const place = pointer<Word, given...>(address);
  const Word word = bits_as<Word>(values);
  if constexpr (is_strong<given...>) {
    if (CB_HAS(release)) {
      CB_NOTE(locks);
    }
    store_strongly(place, word);
  } else if constexpr (CB_HAS(volatile_)) {
    *static_cast<volatile Word*>(place) = word;
  } else {
    *place = word;
  }
}

template <Modifier... given, class Type>
Type updated(Type old, Type value) {
  if constexpr (!std::is_integral_v<Type>) {
    return real::add<Type>(old, value);
  } else {
    if (CB_HAS(add)) return old + value;
    if (CB_HAS(inc)) return old >= value ? 0 : old + 1;
    if (CB_HAS(dec)) return old == 0 || old > value ? value : old - 1;
    if (CB_HAS(min)) return integer::min(old, value);
    if (CB_HAS(max)) return integer::max(old, value);
    return CB_HAS(and_) ? old & value : CB_HAS(or_) ? old | value : old ^ value;
  }
}

template <class Type, Modifier... given>
Type atom(u64 address, Type value) {
  Type* const place = pointer<Type, given...>(address);
  if (CB_HAS(release) || CB_HAS(acq_rel)) {
    CB_NOTE(locks);
  }
  const auto update = [=](Type old) {
    if constexpr (std::is_same_v<Type, float>) return atomic_sum(place, old, value);
    return updated<given...>(old, value);
  };
  const Type old = atomic_update(place, update);
  return polled(old, bits_of(update(old)) == bits_of(old));
}

template <class Type, Modifier... given>
Type atom_exch(u64 address, Type value) {
  return exchange(pointer<Type, given...>(address), value);
}

template <class Type, Modifier... given>
Type atom_cas(u64 address, Type expected, Type value) {
  return atomicCAS(pointer<Type, given...>(address), expected, value);
}

template <class Type, Modifier... given>
Type cvta(Type address) {
  return Type(reinterpret_cast<size_t>(pointer_to(space<given...>, address)));
}

template <class Type, Modifier... given>
Type cvta_to(Type address) {
  return address_in(space<given...>, reinterpret_cast<void*>(address));
}

template <Modifier... given>
pred isspacep(u64 address) {
  return space_of(reinterpret_cast<void*>(address)) == space<given...>;
}

// These concern only the caches.
template <Modifier..., class... Operands>
void hint(Operands...) {}

template <class Type, Modifier..., class... Operands>
Type createpolicy(Operands...) {
  return 0;
}

}  // namespace cb_sim::ptx
