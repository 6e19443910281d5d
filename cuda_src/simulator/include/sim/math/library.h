// The functions that CUDA's math library adds to the C library's, in float and double.
#pragma once

#include <math.h>

#include "special.h"

// Defines name(double), namef(float) and name(float) from a formula in `x`, which has the wider
// type `Wide`. They are noexcept to agree with the declarations that glibc 2.41 began to add.
#define CB_SIM_FUNCTION(name, formula)            \
  inline double name(double argument) noexcept {  \
    using Wide = long double;                     \
    const Wide x = argument;                      \
    return double(formula);                       \
  }                                               \
  inline float name##f(float argument) noexcept { \
    using Wide = double;                          \
    const Wide x = argument;                      \
    return float(formula);                        \
  }                                               \
  inline float name(float argument) noexcept { return name##f(argument); }

CB_SIM_FUNCTION(rsqrt, 1 / std::sqrt(x))
CB_SIM_FUNCTION(rcbrt, 1 / std::cbrt(x))
CB_SIM_FUNCTION(sinpi, cb_sim::sine_of_half_turns(x))
CB_SIM_FUNCTION(cospi, cb_sim::cosine_of_half_turns(x))
CB_SIM_FUNCTION(erfinv, cb_sim::inverse_erf(x))
CB_SIM_FUNCTION(erfcinv, cb_sim::inverse_erfc(x))
CB_SIM_FUNCTION(erfcx, cb_sim::scaled_erfc(x))
CB_SIM_FUNCTION(normcdf, std::erfc(-x / Wide(cb_sim::root_of_two)) / 2)
CB_SIM_FUNCTION(normcdfinv, 0 - Wide(cb_sim::root_of_two) * cb_sim::inverse_erfc(2 * x))
CB_SIM_FUNCTION(cyl_bessel_i0, cb_sim::modified_bessel(0, x))
CB_SIM_FUNCTION(cyl_bessel_i1, cb_sim::modified_bessel(1, x))

#ifdef _WIN32
// MinGW has no exp10. It has the Bessel functions only in double, and hides them under -std=c++17.
#ifdef __STRICT_ANSI__
extern "C" {
_CRTIMP double j0(double), j1(double), jn(int, double), y0(double), y1(double), yn(int, double);
}
#endif
CB_SIM_FUNCTION(exp10, std::pow(Wide(10), x))
inline float j0f(float x) { return float(j0(double(x))); }
inline float j1f(float x) { return float(j1(double(x))); }
inline float jnf(int order, float x) { return float(jn(order, double(x))); }
inline float y0f(float x) { return float(y0(double(x))); }
inline float y1f(float x) { return float(y1(double(x))); }
inline float ynf(int order, float x) { return float(yn(order, double(x))); }
#else
inline float exp10(float x) { return exp10f(x); }
#endif

#undef CB_SIM_FUNCTION

inline float j0(float x) { return j0f(x); }
inline float j1(float x) { return j1f(x); }
inline float jn(int order, float x) { return jnf(order, x); }
inline float y0(float x) { return y0f(x); }
inline float y1(float x) { return y1f(x); }
inline float yn(int order, float x) { return ynf(order, x); }

inline void sincospi(double x, double* sine, double* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

inline double fdivide(double x, double y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }

#define CB_SIM_NORMS(Real, Wide, suffix)                                                      \
  inline Real norm##suffix(int count, const Real* coordinates) {                              \
    return Real(cb_sim::euclidean_length<Wide>(count, coordinates));                          \
  }                                                                                           \
  inline Real rnorm##suffix(int count, const Real* coordinates) {                             \
    return Real(1 / cb_sim::euclidean_length<Wide>(count, coordinates));                      \
  }                                                                                           \
  inline Real norm4d##suffix(Real a, Real b, Real c, Real d) {                                \
    const Real coordinates[] = {a, b, c, d};                                                  \
    return norm##suffix(4, coordinates);                                                      \
  }                                                                                           \
  inline Real rnorm4d##suffix(Real a, Real b, Real c, Real d) {                               \
    const Real coordinates[] = {a, b, c, d};                                                  \
    return rnorm##suffix(4, coordinates);                                                     \
  }                                                                                           \
  inline Real norm3d##suffix(Real a, Real b, Real c) { return norm4d##suffix(a, b, c, 0); }   \
  inline Real rnorm3d##suffix(Real a, Real b, Real c) { return rnorm4d##suffix(a, b, c, 0); } \
  inline Real rhypot##suffix(Real a, Real b) { return Real(1 / std::hypot((Wide)a, (Wide)b)); }

CB_SIM_NORMS(float, double, f)
CB_SIM_NORMS(double, long double, )

#undef CB_SIM_NORMS
