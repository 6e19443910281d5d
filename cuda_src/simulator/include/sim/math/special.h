// Algorithms for the functions that CUDA has and the C library lacks.
//
// `Wide` is a type with more digits than the caller's, which absorbs the rounding of each step.
#pragma once

#include <cmath>

namespace cb_sim {

inline constexpr long double half_turn = 3.14159265358979323846264338327950288L;
inline constexpr long double root_of_pi = 1.77245385090551602729816748334114518L;
inline constexpr long double root_of_two = 1.41421356237309504880168872420969808L;

// Both reduce the argument before multiplying by pi, while reduction is still exact.
template <class Wide>
Wide sine_of_half_turns(Wide x) {
  Wide reduced = std::remainder(x, Wide(2));
  if (std::fabs(reduced) > Wide(0.5)) reduced = std::copysign(Wide(1), reduced) - reduced;
  return reduced == 0 ? std::copysign(Wide(0), x) : std::sin(Wide(half_turn) * reduced);
}

template <class Wide>
Wide cosine_of_half_turns(Wide x) {
  return std::sin(Wide(half_turn) * (Wide(0.5) - std::fabs(std::remainder(x, Wide(2)))));
}

template <class Wide>
Wide scaled_erfc(Wide x) {
  if (x < -27) return INFINITY;
  if (x < 25) {
    // exp would magnify the rounding of x * x, whereas the square of a float is exact.
    const Wide head = float(x);
    return std::exp(head * head) * std::exp((x - head) * (x + head)) * std::erfc(x);
  }
  Wide series = 1;  // The asymptotic one, since erfc is about to underflow.
  for (int odd = 21; odd > 0; odd -= 2) series = 1 - series * odd / (2 * x * x);
  return series / Wide(root_of_pi) / x;
}

// Newton's method doubles the digits at each step, so one this small leaves no visible error.
template <class Wide, class Step>
Wide refine(Wide x, Step step_at) {
  for (int tries = 0; tries < 20; ++tries) {
    const Wide step = step_at(x);
    x -= step;
    if (std::fabs(step) <= Wide(1e-11) * std::fabs(x)) break;
  }
  return x;
}

// For |y| <= 0.5.
template <class Wide>
Wide central_inverse_erf(Wide y) {
  const Wide slope = Wide(root_of_pi) / 2;
  if (y == 0) return y;
  return refine(y * slope, [=](Wide x) { return (std::erf(x) - y) * slope * std::exp(x * x); });
}

// For y <= 0.5. It solves log(erfc(x)) = log(y), which is concave and cannot underflow.
template <class Wide>
Wide tail_inverse_erfc(Wide y) {
  if (!(y > 0)) return y == 0 ? INFINITY : NAN;
  const Wide target = std::log(y);
  return refine(std::sqrt(-target), [=](Wide x) {
    const Wide scaled = scaled_erfc(x);
    return (x * x + target - std::log(scaled)) * scaled * Wide(root_of_pi) / 2;
  });
}

template <class Wide>
Wide inverse_erf(Wide y) {
  if (std::fabs(y) <= Wide(0.5)) return central_inverse_erf(y);
  return std::copysign(tail_inverse_erfc(1 - std::fabs(y)), y);
}

template <class Wide>
Wide inverse_erfc(Wide y) {
  return y < Wide(0.5) ? tail_inverse_erfc(y) : inverse_erf(1 - y);
}

// For orders 0 and 1. The power series has terms of one sign, so it is accurate for every x.
template <class Wide>
Wide modified_bessel(int order, Wide x) {
  Wide term = order == 0 ? 1 : x / 2;
  if (std::fabs(x) > 720) return term * Wide(INFINITY);
  if (std::isnan(x)) return x;
  Wide sum = term;
  for (int k = 1; std::fabs(term) > Wide(1e-20) * std::fabs(sum); ++k) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return sum;
}

// An infinite coordinate decides the result even beside a NaN.
template <class Wide, class Real>
Wide euclidean_length(int count, const Real* coordinates) {
  Wide length = 0;
  for (int i = 0; i < count; ++i) length = std::hypot(length, Wide(coordinates[i]));
  return length;
}

}  // namespace cb_sim
