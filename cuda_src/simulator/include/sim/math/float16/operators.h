// A 16-bit format's C++ operators. A part of format.h.

#define CB_SIM_ARITHMETIC(Type, symbol, function)                                      \
  inline Type operator symbol(const Type& a, const Type& b) { return function(a, b); } \
  inline Type& operator symbol##=(Type & a, const Type & b) { return a = function(a, b); }

#define CB_SIM_STEP(Type, symbol, change, one)                    \
  inline Type& operator symbol(Type & a) { return a change one; } \
  inline Type operator symbol(Type& a, int) {                     \
    const Type old = a;                                           \
    a change one;                                                 \
    return old;                                                   \
  }

#define CB_SIM_COMPARISON(Type, symbol, function) \
  inline bool operator symbol(const Type& a, const Type& b) { return function(a, b); }

#ifndef CB_SIM_NO_OPERATORS
CB_SIM_ARITHMETIC(CB_SIM_ONE, +, __hadd)
CB_SIM_ARITHMETIC(CB_SIM_ONE, -, __hsub)
CB_SIM_ARITHMETIC(CB_SIM_ONE, *, __hmul)
CB_SIM_ARITHMETIC(CB_SIM_ONE, /, __hdiv)
CB_SIM_STEP(CB_SIM_ONE, ++, +=, CB_SIM_NAME(__float2, )(1))
CB_SIM_STEP(CB_SIM_ONE, --, -=, CB_SIM_NAME(__float2, )(1))
CB_SIM_COMPARISON(CB_SIM_ONE, ==, __heq)
CB_SIM_COMPARISON(CB_SIM_ONE, !=, __hneu)
CB_SIM_COMPARISON(CB_SIM_ONE, <, __hlt)
CB_SIM_COMPARISON(CB_SIM_ONE, <=, __hle)
CB_SIM_COMPARISON(CB_SIM_ONE, >, __hgt)
CB_SIM_COMPARISON(CB_SIM_ONE, >=, __hge)
inline CB_SIM_ONE operator+(const CB_SIM_ONE& a) { return a; }
inline CB_SIM_ONE operator-(const CB_SIM_ONE& a) { return __hneg(a); }
#endif

// A comparison of pairs must hold in both halves, so != is not the opposite of ==.
#ifndef CB_SIM_NO_PAIR_OPERATORS
CB_SIM_ARITHMETIC(CB_SIM_PAIR, +, __hadd2)
CB_SIM_ARITHMETIC(CB_SIM_PAIR, -, __hsub2)
CB_SIM_ARITHMETIC(CB_SIM_PAIR, *, __hmul2)
CB_SIM_ARITHMETIC(CB_SIM_PAIR, /, __h2div)
CB_SIM_STEP(CB_SIM_PAIR, ++, +=, CB_SIM_NAME(__float2, 2_rn)(1))
CB_SIM_STEP(CB_SIM_PAIR, --, -=, CB_SIM_NAME(__float2, 2_rn)(1))
CB_SIM_COMPARISON(CB_SIM_PAIR, ==, __hbeq2)
CB_SIM_COMPARISON(CB_SIM_PAIR, !=, __hbneu2)
CB_SIM_COMPARISON(CB_SIM_PAIR, <, __hblt2)
CB_SIM_COMPARISON(CB_SIM_PAIR, <=, __hble2)
CB_SIM_COMPARISON(CB_SIM_PAIR, >, __hbgt2)
CB_SIM_COMPARISON(CB_SIM_PAIR, >=, __hbge2)
inline CB_SIM_PAIR operator+(const CB_SIM_PAIR& a) { return a; }
inline CB_SIM_PAIR operator-(const CB_SIM_PAIR& a) { return __hneg2(a); }
#endif

#undef CB_SIM_COMPARISON
#undef CB_SIM_STEP
#undef CB_SIM_ARITHMETIC
