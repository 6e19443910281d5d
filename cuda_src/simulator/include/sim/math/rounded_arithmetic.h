// Arithmetic intrinsics that name their rounding mode, such as __fadd_rz and __dsqrt_ru.
#pragma once

#include "rounding.h"

#define CB_SIM_OPERATIONS(Real, prefix, fused, mode)                          \
  inline Real prefix##add_##mode(Real a, Real b) {                            \
    return cb_sim::rounded_sum(a, b, cb_sim::Rounding::mode);                 \
  }                                                                           \
  inline Real prefix##sub_##mode(Real a, Real b) {                            \
    return cb_sim::rounded_sum(a, -b, cb_sim::Rounding::mode);                \
  }                                                                           \
  inline Real prefix##mul_##mode(Real a, Real b) {                            \
    return cb_sim::rounded_product(a, b, cb_sim::Rounding::mode);             \
  }                                                                           \
  inline Real prefix##div_##mode(Real a, Real b) {                            \
    return cb_sim::rounded_quotient(a, b, cb_sim::Rounding::mode);            \
  }                                                                           \
  inline Real prefix##rcp_##mode(Real a) { return prefix##div_##mode(1, a); } \
  inline Real prefix##sqrt_##mode(Real a) {                                   \
    return cb_sim::rounded_root(a, cb_sim::Rounding::mode);                   \
  }                                                                           \
  inline Real fused##_##mode(Real a, Real b, Real c) {                        \
    return cb_sim::rounded_fma(a, b, c, cb_sim::Rounding::mode);              \
  }

#define CB_SIM_MODE(mode)                     \
  CB_SIM_OPERATIONS(float, __f, __fmaf, mode) \
  CB_SIM_OPERATIONS(double, __d, __fma, mode) \
  inline float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }

CB_SIM_MODE(rn)
CB_SIM_MODE(rz)
CB_SIM_MODE(ru)
CB_SIM_MODE(rd)

#undef CB_SIM_MODE
#undef CB_SIM_OPERATIONS

// No float's reciprocal root is so near a tie that the error of a double decides it.
inline float __frsqrt_rn(float a) { return float(1 / std::sqrt(double(a))); }
