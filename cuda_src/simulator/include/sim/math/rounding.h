// The four rounding modes, computed exactly while the processor keeps rounding to nearest.
//
// Switching the processor's mode would need -frounding-math, or the compiler would move and fold
// arithmetic across the switch. So each operation rounds to nearest, works out on which side the
// exact result lies, and steps to the neighbour if the mode asks for it.
#pragma once

#include <cmath>

#include "../notes.h"

namespace cb_sim {

// Named after the intrinsics' suffixes: to nearest even, toward zero, up and down.
enum class Rounding { rn, rz, ru, rd };

template <class To, class From>
CB_UNCHECKED To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <class Number>
int three_way(Number a, Number b) {
  return (a > b) - (a < b);
}

// What `a + b` loses to rounding.
inline double sum_error(double a, double b) {
  const double sum = a + b;
  return std::fabs(a) > std::fabs(b) ? b - (sum - a) : a - (sum - b);
}

// The sign of a * b + c - nearest, in exact arithmetic. The operands are finite, and `nearest` is
// either the rounded a * b + c or, when the two terms nearly cancel, zero.
inline int side_of(double a, double b, double c, double nearest) {
  if (std::isinf(nearest)) return nearest > 0 ? -1 : 1;
  if (a == 0 || b == 0) return three_way(c, nearest);

  // Shortcuts for a plain sum, and for a product with one other term that cannot underflow.
  if (b == 1) return a + c == nearest ? three_way(sum_error(a, c), 0.0) : three_way(a + c, nearest);
  if ((c == 0 || nearest == 0) && std::fabs(a * b) > 0x1p-900)
    return three_way(std::fma(a, b, c - nearest), 0.0);

  // With the product scaled to about 1, nothing below can overflow or underflow.
  int exponent_a, exponent_b;
  a = std::frexp(a, &exponent_a);
  b = std::frexp(b, &exponent_b);
  const int scale = -exponent_a - exponent_b;
  double addend = std::ldexp(c, scale);
  if (std::fabs(addend) > 0x1p200) return three_way(a * b, 0.0);  // Here nearest is c.
  if (c != 0 && std::fabs(addend) < 0x1p-200) addend = std::copysign(0x1p-200, c);

  // Shewchuk's expansion sum: the terms end up disjoint and ascending, with the same exact total.
  double terms[] = {std::fma(a, b, -(a * b)), a * b, addend, -std::ldexp(nearest, scale)};
  for (int last = 2; last < 4; ++last) {
    for (int i = 0; i < last; ++i) {
      const double error = sum_error(terms[i], terms[last]);
      terms[last] += terms[i];
      terms[i] = error;
    }
  }
  int largest = 3;
  while (largest > 0 && terms[largest] == 0) --largest;
  return three_way(terms[largest], 0.0);
}

// `side` is the sign of the exact result minus `nearest`.
template <class Real>
Real redirect(Real nearest, int side, Rounding mode) {
  const bool step = mode == Rounding::ru   ? side > 0
                    : mode == Rounding::rd ? side < 0
                                           : mode == Rounding::rz && side * nearest < 0;
  return step ? std::nextafter(nearest, side * Real(INFINITY)) : nearest;
}

inline bool needs_redirecting(Rounding mode, double a, double b, double c = 0) {
  return mode != Rounding::rn && std::isfinite(a) && std::isfinite(b) && std::isfinite(c);
}

template <class Real>
Real rounded_fma(Real a, Real b, Real c, Rounding mode) {
  const Real nearest = std::fma(a, b, c);
  if (!needs_redirecting(mode, a, b, c)) return nearest;
  const int side = side_of(a, b, c, nearest);
  if (mode == Rounding::rd && nearest == 0 && side == 0) {
    // Rounding down, terms that cancel give -0. Only two positive zeros give +0.
    return std::signbit(a) != std::signbit(b) || std::signbit(c) ? -Real(0) : Real(0);
  }
  return redirect(nearest, side, mode);
}

template <class Real>
Real rounded_sum(Real a, Real b, Rounding mode) {
  return mode == Rounding::rn ? a + b : rounded_fma(a, Real(1), b, mode);
}

template <class Real>
Real rounded_product(Real a, Real b, Rounding mode) {
  const Real nearest = a * b;
  if (!needs_redirecting(mode, a, b)) return nearest;
  return redirect(nearest, side_of(a, b, 0, nearest), mode);
}

template <class Real>
Real rounded_quotient(Real a, Real b, Rounding mode) {
  const Real nearest = a / b;
  if (!needs_redirecting(mode, a, b) || b == 0) return nearest;
  if (std::isinf(nearest)) return redirect(nearest, nearest > 0 ? -1 : 1, mode);
  return redirect(nearest, side_of(-nearest, b, a, 0) * (b > 0 ? 1 : -1), mode);
}

template <class Real>
Real rounded_root(Real a, Rounding mode) {
  const Real nearest = std::sqrt(a);
  if (!needs_redirecting(mode, a, nearest)) return nearest;
  return redirect(nearest, side_of(-nearest, nearest, a, 0), mode);
}

template <class Integer>
struct IntegerRange {
  static constexpr bool is_signed = Integer(-1) < Integer(1);
  static constexpr Integer top_bit = Integer(1ull << (8 * sizeof(Integer) - 1));
  static constexpr Integer lowest = is_signed ? top_bit : 0;
  static constexpr Integer highest = Integer(~lowest);
  static constexpr double end = 2.0 * (highest / 2 + 1);  // highest + 1, which is exact.
};

template <class Real, class Integer>
Real integer_to_real(Integer value, Rounding mode) {
  const Real nearest = Real(value);
  if (mode == Rounding::rn) return nearest;
  const int side = nearest >= IntegerRange<Integer>::end ? -1 : three_way(value, Integer(nearest));
  return redirect(nearest, side, mode);
}

// A GPU saturates. NaN gives 0, or the top bit alone if either type has 64 bits.
template <class Integer, class Real>
Integer real_to_integer(Real value, Rounding mode) {
  using Range = IntegerRange<Integer>;
  if (std::isnan(value)) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? Range::top_bit : 0;
  if (mode == Rounding::rn) value = std::rint(value);
  if (mode == Rounding::ru) value = std::ceil(value);
  if (mode == Rounding::rd) value = std::floor(value);
  if (value >= Range::end) return Range::highest;
  return value <= Real(Range::lowest) ? Range::lowest : Integer(value);
}

}  // namespace cb_sim
