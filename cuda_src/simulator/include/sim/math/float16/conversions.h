// A 16-bit format's conversions, and the packing of its pairs. A part of format.h.

inline unsigned short CB_SIM_NAME(__, _as_ushort)(CB_SIM_ONE a) { return CB_SIM_ONE_RAW(a).x; }
inline short CB_SIM_NAME(__, _as_short)(CB_SIM_ONE a) { return short(CB_SIM_ONE_RAW(a).x); }
inline CB_SIM_ONE CB_SIM_NAME(__ushort_as_, )(unsigned short bits) { return CB_SIM_ONE_RAW{bits}; }
inline CB_SIM_ONE CB_SIM_NAME(__short_as_, )(short bits) {
  return CB_SIM_ONE_RAW{static_cast<unsigned short>(bits)};
}

// The intrinsics use these two, because a user may switch the type's own conversions off.
namespace cb_sim {

inline float widened(CB_SIM_ONE a) { return CB_SIM_ENCODING::decode(CB_SIM_ONE_RAW(a).x); }

template <class Narrow>
Narrow narrowed(double value, Rounding mode);

template <>
inline CB_SIM_ONE narrowed(double value, Rounding mode) {
  return CB_SIM_ONE_RAW{CB_SIM_ENCODING::encode(value, mode)};
}

}  // namespace cb_sim

#define CB_SIM_INTEGER(name, Integer, mode)                                              \
  inline Integer CB_SIM_NAME(__, 2##name##_##mode)(CB_SIM_ONE a) {                       \
    return cb_sim::real_to_integer<Integer>(cb_sim::widened(a), cb_sim::Rounding::mode); \
  }                                                                                      \
  inline CB_SIM_ONE CB_SIM_NAME(__##name##2, _##mode)(Integer value) {                   \
    return cb_sim::narrowed<CB_SIM_ONE>(cb_sim::integer_rounded_to_odd(value),           \
                                        cb_sim::Rounding::mode);                         \
  }

#define CB_SIM_MODE(mode)                                               \
  CB_SIM_INTEGER(short, short, mode)                                    \
  CB_SIM_INTEGER(ushort, unsigned short, mode)                          \
  CB_SIM_INTEGER(int, int, mode)                                        \
  CB_SIM_INTEGER(uint, unsigned, mode)                                  \
  CB_SIM_INTEGER(ll, long long, mode)                                   \
  CB_SIM_INTEGER(ull, unsigned long long, mode)                         \
  inline CB_SIM_ONE CB_SIM_NAME(__float2, _##mode)(float value) {       \
    return cb_sim::narrowed<CB_SIM_ONE>(value, cb_sim::Rounding::mode); \
  }

CB_SIM_MODE(rn)
CB_SIM_MODE(rz)
CB_SIM_MODE(ru)
CB_SIM_MODE(rd)

#undef CB_SIM_MODE
#undef CB_SIM_INTEGER

inline signed char CB_SIM_NAME(__, 2char_rz)(CB_SIM_ONE a) {
  return cb_sim::real_to_integer<signed char>(cb_sim::widened(a), cb_sim::Rounding::rz);
}
inline unsigned char CB_SIM_NAME(__, 2uchar_rz)(CB_SIM_ONE a) {
  return cb_sim::real_to_integer<unsigned char>(cb_sim::widened(a), cb_sim::Rounding::rz);
}

inline float CB_SIM_NAME(__, 2float)(CB_SIM_ONE a) { return cb_sim::widened(a); }
inline CB_SIM_ONE CB_SIM_NAME(__double2, )(double value) {
  return cb_sim::narrowed<CB_SIM_ONE>(value, cb_sim::Rounding::rn);
}
inline CB_SIM_ONE CB_SIM_NAME(__float2, )(float value) { return CB_SIM_NAME(__double2, )(value); }

inline CB_SIM_PAIR CB_SIM_NAME(__floats2, 2_rn)(float low, float high) {
  return {CB_SIM_NAME(__float2, )(low), CB_SIM_NAME(__float2, )(high)};
}
inline CB_SIM_PAIR CB_SIM_NAME(__float2, 2_rn)(float both) {
  return CB_SIM_NAME(__floats2, 2_rn)(both, both);
}
inline CB_SIM_PAIR CB_SIM_NAME(__float22, 2_rn)(float2 a) {
  return CB_SIM_NAME(__floats2, 2_rn)(a.x, a.y);
}
inline float __low2float(CB_SIM_PAIR a) { return cb_sim::widened(a.x); }
inline float __high2float(CB_SIM_PAIR a) { return cb_sim::widened(a.y); }
inline float2 CB_SIM_NAME(__, 22float2)(CB_SIM_PAIR a) { return {__low2float(a), __high2float(a)}; }

inline CB_SIM_PAIR CB_SIM_NAME(make_, 2)(CB_SIM_ONE low, CB_SIM_ONE high) { return {low, high}; }
inline CB_SIM_PAIR CB_SIM_NAME(__halves2, 2)(CB_SIM_ONE low, CB_SIM_ONE high) {
  return {low, high};
}
inline CB_SIM_PAIR CB_SIM_SPREAD(CB_SIM_ONE both) { return {both, both}; }
inline CB_SIM_ONE CB_SIM_NAME(__low2, )(CB_SIM_PAIR a) { return a.x; }
inline CB_SIM_ONE CB_SIM_NAME(__high2, )(CB_SIM_PAIR a) { return a.y; }
inline CB_SIM_PAIR CB_SIM_NAME(__low2, 2)(CB_SIM_PAIR a) { return {a.x, a.x}; }
inline CB_SIM_PAIR CB_SIM_NAME(__high2, 2)(CB_SIM_PAIR a) { return {a.y, a.y}; }
inline CB_SIM_PAIR CB_SIM_NAME(__lows2, 2)(CB_SIM_PAIR a, CB_SIM_PAIR b) { return {a.x, b.x}; }
inline CB_SIM_PAIR CB_SIM_NAME(__highs2, 2)(CB_SIM_PAIR a, CB_SIM_PAIR b) { return {a.y, b.y}; }
inline CB_SIM_PAIR __lowhigh2highlow(CB_SIM_PAIR a) { return {a.y, a.x}; }
