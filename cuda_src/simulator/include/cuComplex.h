// CUDA's complex numbers: a float2 or double2, with the real part in x.
#pragma once

#include <math.h>

#include "vector_types.h"

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define CB_SIM_COMPLEX(Complex, Real, suffix)                                            \
  inline Complex make_##Complex(Real real, Real imaginary) { return {real, imaginary}; } \
  inline Real cuCreal##suffix(Complex a) { return a.x; }                                 \
  inline Real cuCimag##suffix(Complex a) { return a.y; }                                 \
  inline Real cuCabs##suffix(Complex a) { return hypot##suffix(a.x, a.y); }              \
  inline Complex cuConj##suffix(Complex a) { return {a.x, -a.y}; }                       \
  inline Complex cuCadd##suffix(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  inline Complex cuCsub##suffix(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  inline Complex cuCmul##suffix(Complex a, Complex b) {                                  \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                               \
  }                                                                                      \
  inline Complex cuCfma##suffix(Complex a, Complex b, Complex c) {                       \
    return {c.x + a.x * b.x - a.y * b.y, c.y + a.x * b.y + a.y * b.x};                   \
  }                                                                                      \
  /* Both operands are scaled first, so that squaring the divisor cannot overflow. */    \
  inline Complex cuCdiv##suffix(Complex a, Complex b) {                                  \
    const auto over = [](Complex z, Real divisor) {                                      \
      return Complex{z.x * (1 / divisor), z.y * (1 / divisor)};                          \
    };                                                                                   \
    const Real size = fabs##suffix(b.x) + fabs##suffix(b.y);                             \
    const Complex unit = over(b, size);                                                  \
    return over(cuCmul##suffix(over(a, size), cuConj##suffix(unit)),                     \
                unit.x * unit.x + unit.y * unit.y);                                      \
  }

CB_SIM_COMPLEX(cuFloatComplex, float, f)
CB_SIM_COMPLEX(cuDoubleComplex, double, )

#undef CB_SIM_COMPLEX

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {float(a.x), float(a.y)}; }
