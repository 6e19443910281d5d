// The fast approximate intrinsics. They share a GPU's domains, but not its errors.
#pragma once

#include <cmath>

#include "library.h"
#include "ordering.h"

namespace cb_sim {

inline float fast_sin(float x) { return std::sin(x); }
inline float fast_cos(float x) { return std::cos(x); }
inline float fast_tan(float x) { return std::tan(x); }
inline float fast_tanh(float x) { return std::tanh(x); }
inline float fast_exp(float x) { return std::exp(x); }
inline float fast_exp10(float x) { return exp10f(x); }
inline float fast_log(float x) { return std::log(x); }
inline float fast_log2(float x) { return std::log2(x); }
inline float fast_log10(float x) { return std::log10(x); }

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
inline float __fdividef(float x, float y) {
  return std::fabs(y) > 0x1p126f ? x * std::copysign(0.0f, y) : x / y;
}

inline float __saturatef(float x) { return cb_sim::saturated(x); }
