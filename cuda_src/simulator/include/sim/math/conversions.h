// Intrinsics that convert between integers, floats and doubles, by value or bit for bit.
#pragma once

#include "rounding.h"

#define CB_SIM_TO_INTEGER(Real, name, Integer, mode)                        \
  inline Integer __##Real##2##name##_##mode(Real value) {                   \
    return cb_sim::real_to_integer<Integer>(value, cb_sim::Rounding::mode); \
  }

#define CB_SIM_BOTH_WAYS(Real, name, Integer, mode)                      \
  CB_SIM_TO_INTEGER(Real, name, Integer, mode)                           \
  inline Real __##name##2##Real##_##mode(Integer value) {                \
    return cb_sim::integer_to_real<Real>(value, cb_sim::Rounding::mode); \
  }

#define CB_SIM_MODE(mode)                                                       \
  CB_SIM_BOTH_WAYS(float, int, int, mode)                                       \
  CB_SIM_BOTH_WAYS(float, uint, unsigned, mode)                                 \
  CB_SIM_BOTH_WAYS(float, ll, long long, mode)                                  \
  CB_SIM_BOTH_WAYS(float, ull, unsigned long long, mode)                        \
  CB_SIM_TO_INTEGER(double, int, int, mode)                                     \
  CB_SIM_TO_INTEGER(double, uint, unsigned, mode)                               \
  CB_SIM_BOTH_WAYS(double, ll, long long, mode)                                 \
  CB_SIM_BOTH_WAYS(double, ull, unsigned long long, mode)                       \
  inline float __double2float_##mode(double value) {                            \
    const float nearest = float(value);                                         \
    return cb_sim::redirect(nearest, cb_sim::three_way<double>(value, nearest), \
                            cb_sim::Rounding::mode);                            \
  }

CB_SIM_MODE(rn)
CB_SIM_MODE(rz)
CB_SIM_MODE(ru)
CB_SIM_MODE(rd)

#undef CB_SIM_MODE
#undef CB_SIM_BOTH_WAYS
#undef CB_SIM_TO_INTEGER

inline double __int2double_rn(int value) { return value; }
inline double __uint2double_rn(unsigned value) { return value; }

inline int __float_as_int(float value) { return cb_sim::bits_as<int>(value); }
inline unsigned __float_as_uint(float value) { return cb_sim::bits_as<unsigned>(value); }
inline float __int_as_float(int bits) { return cb_sim::bits_as<float>(bits); }
inline float __uint_as_float(unsigned bits) { return cb_sim::bits_as<float>(bits); }
inline long long __double_as_longlong(double value) { return cb_sim::bits_as<long long>(value); }
inline double __longlong_as_double(long long bits) { return cb_sim::bits_as<double>(bits); }

inline int __double2hiint(double value) { return int(__double_as_longlong(value) >> 32); }
inline int __double2loint(double value) { return int(__double_as_longlong(value)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(high * (1ll << 32) + unsigned(low));
}
