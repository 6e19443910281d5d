// The fast approximate intrinsics. They share a GPU's domains, but not its errors.
#pragma once

#include <cmath>

#include "library.h"
#include "ordering.h"

namespace cb_sim {

CB_UNCHECKED inline float fast_sin(float x) { return sinf(x); }
CB_UNCHECKED inline float fast_cos(float x) { return cosf(x); }
CB_UNCHECKED inline float fast_tan(float x) { return tanf(x); }
CB_UNCHECKED inline float fast_tanh(float x) { return tanhf(x); }
CB_UNCHECKED inline float fast_exp(float x) { return expf(x); }
CB_UNCHECKED inline float fast_exp10(float x) { return exp10f(x); }
CB_UNCHECKED inline float fast_log(float x) { return logf(x); }
CB_UNCHECKED inline float fast_log2(float x) { return log2f(x); }
CB_UNCHECKED inline float fast_log10(float x) { return log10f(x); }

inline void fast_sincos(float x, float* sine, float* cosine) {
  *sine = std::sin(x);
  *cosine = std::cos(x);
}

// A GPU goes through the logarithm, so a negative base gives NaN even for a whole exponent.
inline float fast_pow(float x, float y) { return float(std::exp2(y * std::log2(double(x)))); }

}  // namespace cb_sim

// glibc declares these names without exporting them, so they cannot be defined as they are.
#define __sinf cb_sim::fast_sin
#define __cosf cb_sim::fast_cos
#define __tanf cb_sim::fast_tan
#define __tanhf cb_sim::fast_tanh
#define __expf cb_sim::fast_exp
#define __exp10f cb_sim::fast_exp10
#define __logf cb_sim::fast_log
#define __log2f cb_sim::fast_log2
#define __log10f cb_sim::fast_log10
#define __sincosf cb_sim::fast_sincos
#define __powf cb_sim::fast_pow

// A GPU multiplies by the reciprocal, which it flushes to zero when that is subnormal.
CB_UNCHECKED inline float __fdividef(float x, float y) {
  return fabsf(y) > 0x1p126f ? x * copysignf(0.0f, y) : x / y;
}

inline float __saturatef(float x) { return cb_sim::saturated(x); }
