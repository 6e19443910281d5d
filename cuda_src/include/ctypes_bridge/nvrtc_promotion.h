// C++ computes a math function in double unless all its arguments are float. NVRTC lacks the
// overloads for that, so pow(x, 2) would have less precision than under nvcc, and sin(i) no match.
#pragma once

namespace ctypes_bridge {

// Only a built-in number can be multiplied, and is no class.
template <class Number, bool = __is_class(Number) || __is_enum(Number)>
struct Promoted {};

template <class Number>
struct Promoted<Number, false> {
  template <class Same = Number, class = decltype(Same() * Same())>
  static __device__ double from(Same number) {
    return number;
  }
};

}  // namespace ctypes_bridge

// NVRTC has a pow(float, int) in float, which no overload can beat. So pow gets a new name.
__device__ inline float cb_pow(float base, float exponent) { return pow(base, exponent); }
__device__ inline double cb_pow(double base, double exponent) { return pow(base, exponent); }
#define pow cb_pow

#define CB_PROMOTE(name)                                                          \
  template <class... Numbers>                                                     \
  __device__ auto name(Numbers... numbers)                                        \
      -> decltype(::name(::ctypes_bridge::Promoted<Numbers>::from(numbers)...)) { \
    return ::name(double(numbers)...);                                            \
  }
#define CB_PROMOTE_FOUR(a, b, c, d) CB_PROMOTE(a) CB_PROMOTE(b) CB_PROMOTE(c) CB_PROMOTE(d)

CB_PROMOTE_FOUR(acos, acosh, asin, asinh)
CB_PROMOTE_FOUR(atan, atan2, atanh, cbrt)
CB_PROMOTE_FOUR(ceil, copysign, cos, cosh)
CB_PROMOTE_FOUR(erf, erfc, exp, exp2)
CB_PROMOTE_FOUR(expm1, fabs, fdim, floor)
CB_PROMOTE_FOUR(fma, fmax, fmin, fmod)
CB_PROMOTE_FOUR(hypot, ilogb, isfinite, isinf)
CB_PROMOTE_FOUR(isnan, lgamma, llrint, llround)
CB_PROMOTE_FOUR(log, log10, log1p, log2)
CB_PROMOTE_FOUR(logb, lrint, lround, nearbyint)
CB_PROMOTE_FOUR(nextafter, pow, remainder, rint)
CB_PROMOTE_FOUR(round, signbit, sin, sinh)
CB_PROMOTE_FOUR(sqrt, tan, tanh, tgamma)
CB_PROMOTE(trunc)

#undef CB_PROMOTE
#undef CB_PROMOTE_FOUR
