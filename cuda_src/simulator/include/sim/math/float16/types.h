// A 16-bit format's scalar and pair types. A part of format.h.

struct alignas(2) CB_SIM_ONE_RAW {
  unsigned short x;
};

struct alignas(4) CB_SIM_PAIR_RAW {
  unsigned short x, y;
};

struct CB_SIM_OTHER;

// The set of conversions is exactly CUDA's, so that the same expressions are ambiguous.
struct alignas(2) CB_SIM_ONE {
  CB_SIM_ONE() = default;
  constexpr CB_SIM_ONE(const CB_SIM_ONE_RAW& raw) : __x(raw.x) {}

  CB_SIM_ONE& operator=(const CB_SIM_ONE_RAW& raw) {
    __x = raw.x;
    return *this;
  }
  // CUDA's return a volatile reference, but g++ warns wherever one of those is discarded.
  void operator=(const CB_SIM_ONE_RAW& raw) volatile { __x = raw.x; }
  void operator=(const volatile CB_SIM_ONE_RAW& raw) volatile { __x = raw.x; }
  operator CB_SIM_ONE_RAW() const { return {__x}; }
  operator CB_SIM_ONE_RAW() const volatile { return {__x}; }

#ifndef CB_SIM_NO_CONVERSIONS
#define CB_SIM_FROM_INTEGER(Integer) \
  CB_SIM_ONE(Integer value) : CB_SIM_ONE(cb_sim::integer_rounded_to_odd(value)) {}
#define CB_SIM_ASSIGN(Number) \
  CB_SIM_ONE& operator=(Number value) { return *this = CB_SIM_ONE(value); }
#define CB_SIM_TO_INTEGER(Integer)                                               \
  operator Integer() const {                                                     \
    return cb_sim::real_to_integer<Integer>(float(*this), cb_sim::Rounding::rz); \
  }
#define CB_SIM_INTEGER(Integer) \
  CB_SIM_FROM_INTEGER(Integer)  \
  CB_SIM_ASSIGN(Integer)        \
  CB_SIM_TO_INTEGER(Integer)

  explicit inline CB_SIM_ONE(CB_SIM_OTHER value);
  CB_SIM_ONE(double value) : __x(CB_SIM_ENCODING::encode(value, cb_sim::Rounding::rn)) {}
  CB_SIM_ONE(float value) : CB_SIM_ONE(double(value)) {}
  operator float() const { return CB_SIM_ENCODING::decode(__x); }
  constexpr operator bool() const { return (__x & 0x7fff) != 0; }

  CB_SIM_ASSIGN(float)
  CB_SIM_ASSIGN(double)
  CB_SIM_INTEGER(short)
  CB_SIM_INTEGER(unsigned short)
  CB_SIM_INTEGER(int)
  CB_SIM_INTEGER(unsigned)
  CB_SIM_INTEGER(long long)
  CB_SIM_INTEGER(unsigned long long)
  CB_SIM_FROM_INTEGER(long)
  CB_SIM_FROM_INTEGER(unsigned long)
  CB_SIM_TO_INTEGER(long)
  CB_SIM_TO_INTEGER(unsigned long)
  CB_SIM_TO_INTEGER(char)
  CB_SIM_TO_INTEGER(signed char)
  CB_SIM_TO_INTEGER(unsigned char)

#undef CB_SIM_INTEGER
#undef CB_SIM_TO_INTEGER
#undef CB_SIM_ASSIGN
#undef CB_SIM_FROM_INTEGER
#endif

 protected:
  unsigned short __x;
};

// Raw bits are assigned through the constructor. An overload would make `p = {a, b}` ambiguous.
struct alignas(4) CB_SIM_PAIR {
  CB_SIM_ONE x, y;

  CB_SIM_PAIR() = default;
  constexpr CB_SIM_PAIR(const CB_SIM_ONE& low, const CB_SIM_ONE& high) : x(low), y(high) {}
  CB_SIM_PAIR(const CB_SIM_PAIR_RAW& raw) : x(CB_SIM_ONE_RAW{raw.x}), y(CB_SIM_ONE_RAW{raw.y}) {}
  operator CB_SIM_PAIR_RAW() const { return {CB_SIM_ONE_RAW(x).x, CB_SIM_ONE_RAW(y).x}; }
};
