// Intrinsics on the bits of integers, and integer arithmetic that C++ has no operator for.
#pragma once

#include "../../vector_types.h"

namespace cb_sim {

inline unsigned long long joined(unsigned low, unsigned high) { return high * (1ull << 32) + low; }

// Lane `index` of a word that is split into values of type `Lane`, lowest first.
template <class Lane>
long long lane_of(unsigned word, int index) {
  return Lane(word >> (8 * sizeof(Lane) * index));
}

// Multiplies the lanes of `a` by the bytes of `b` from `first` on, and adds them up.
template <class Lane, class Byte>
unsigned dot_product(unsigned a, unsigned b, int first, unsigned sum) {
  for (int i = 0; i < int(4 / sizeof(Lane)); ++i) {
    sum += unsigned(lane_of<Lane>(a, i) * lane_of<Byte>(b, first + i));
  }
  return sum;
}

template <class Vector>
unsigned word_of(Vector vector) {
  unsigned word;
  __builtin_memcpy(&word, &vector, sizeof word);
  return word;
}

}  // namespace cb_sim

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
inline unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
inline unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

inline unsigned __brev(unsigned x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(x);
}

inline unsigned long long __brevll(unsigned long long x) {
  return cb_sim::joined(__brev(unsigned(x >> 32)), __brev(unsigned(x)));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    const unsigned chosen = selectors >> 4 * i & 7;
    result |= unsigned(cb_sim::joined(low, high) >> 8 * chosen & 0xff) << 8 * i;
  }
  return result;
}

// The forms that end in c clamp the shift to 32. The others wrap it.
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return unsigned(cb_sim::joined(low, high) << (shift < 32 ? shift : 32) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return unsigned(cb_sim::joined(low, high) >> (shift < 32 ? shift : 32));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

// The position of the offset-th set bit, counting from `base` itself, downward if negative.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
  const int direction = offset > 0 ? 1 : -1;
  for (unsigned position = base; position < 32; position += direction) {
    if ((mask >> position & 1) && (offset -= direction) == 0) return position;
  }
  return ~0u;
}

inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) {
  const auto low_24 = [](unsigned x) { return unsigned(int(x << 8) >> 8); };
  return int(low_24(a) * low_24(b));
}

inline int __mulhi(int a, int b) { return int(1ll * a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(1ull * a * b >> 32); }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  const unsigned long long a_low = unsigned(a), b_low = unsigned(b);
  const unsigned long long first = (a >> 32) * b_low + (a_low * b_low >> 32);
  const unsigned long long second = (b >> 32) * a_low + unsigned(first);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

// Read as unsigned, a negative factor is 2^64 too large, which adds the other to the high half.
inline long long __mul64hi(long long a, long long b) {
  return __umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

inline unsigned __sad(int a, int b, unsigned sum) { return a > b ? sum + a - b : sum + b - a; }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return a > b ? sum + a - b : sum + b - a;
}

inline int __hadd(int a, int b) { return int((0ll + a + b) >> 1); }
inline int __rhadd(int a, int b) { return int((1ll + a + b) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return unsigned((0ll + a + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return unsigned((1ll + a + b) >> 1); }

#define CB_SIM_DOT_PRODUCT(name, Lane, lanes, first)                            \
  inline int name(int a, int b, int sum) {                                      \
    return cb_sim::dot_product<signed Lane, signed char>(a, b, first, sum);     \
  }                                                                             \
  inline unsigned name(unsigned a, unsigned b, unsigned sum) {                  \
    return cb_sim::dot_product<unsigned Lane, unsigned char>(a, b, first, sum); \
  }                                                                             \
  inline int name(Lane##lanes a, char4 b, int sum) {                            \
    return name(int(cb_sim::word_of(a)), int(cb_sim::word_of(b)), sum);         \
  }                                                                             \
  inline unsigned name(u##Lane##lanes a, uchar4 b, unsigned sum) {              \
    return name(cb_sim::word_of(a), cb_sim::word_of(b), sum);                   \
  }

CB_SIM_DOT_PRODUCT(__dp4a, char, 4, 0)
CB_SIM_DOT_PRODUCT(__dp2a_lo, short, 2, 0)
CB_SIM_DOT_PRODUCT(__dp2a_hi, short, 2, 2)

#undef CB_SIM_DOT_PRODUCT
