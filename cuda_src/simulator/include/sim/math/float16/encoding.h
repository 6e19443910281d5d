// Rounding to and from the two 16-bit formats, in software, since few processors have either.
#pragma once

#include "../ordering.h"
#include "../rounding.h"

namespace cb_sim {

template <int fraction_bits>
struct Encoding16 {
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  static constexpr unsigned sign_bit = 0x8000;
  static constexpr unsigned infinity = 0x7fff >> fraction_bits << fraction_bits;
  static constexpr unsigned canonical_nan = 0x7fff;

  CB_UNCHECKED static float decode(unsigned bits) {
    if constexpr (bias == 127) {
      return bits_as<float>(bits << 16);
    } else {
      const unsigned magnitude = bits & ~sign_bit;
      if (magnitude > infinity) return bits_as<float>(0x7fffffff);
      // Subnormals take a path of their own because processors multiply them slowly.
      const float value =
          magnitude == infinity ? INFINITY
          : magnitude >> fraction_bits
              ? bits_as<float>((magnitude << (23 - fraction_bits)) + ((127 - bias) << 23))
              : float(magnitude) / (1 << (bias - 1 + fraction_bits));
      return bits_as<float>(bits_as<unsigned>(value) | (bits & sign_bit) << 16);
    }
  }

  CB_UNCHECKED static unsigned short encode(double value, Rounding mode) {
    if (value != value) return canonical_nan;
    const auto bits = bits_as<unsigned long long>(value);
    const unsigned sign = unsigned(bits >> 48) & sign_bit;
    if (value == 0) return sign;
    if (__builtin_isinf(value)) return sign | infinity;

    const bool outward = mode == (sign ? Rounding::rd : Rounding::ru);
    const int exponent = int(bits >> 52 & 0x7ff) - 1023 + bias;
    if (exponent > 2 * bias)
      return sign | (outward || mode == Rounding::rn ? infinity : infinity - 1);
    if (exponent < -fraction_bits) return sign | outward;  // Under half of the least subnormal.

    const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    const unsigned long long unit = 1ull << dropped;
    unsigned long long significand = bits << 12 >> 12 | 1ull << 52;
    if (mode == Rounding::rn) significand += unit / 2 - 1 + (significand >> dropped & 1);
    if (outward) significand += unit - 1;
    // The leading one, and any carry out of it, add themselves to the exponent field.
    const unsigned below = exponent < 1 ? 0 : exponent - 1;
    return sign | ((below << fraction_bits) + unsigned(significand >> dropped));
  }
};

// a + b, rounded so that an inexact sum ends in a 1 bit. Rounding that again to 16 bits gives what
// rounding the exact sum would, whereas a sum rounded to nearest could land on a false tie.
inline double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  if (!std::isfinite(sum) || bits_as<unsigned long long>(sum) & 1) return sum;
  const double error = sum_error(a, b);
  return error == 0 ? sum : std::nextafter(sum, error * INFINITY);
}

template <class Integer>
double integer_rounded_to_odd(Integer value) {
  if constexpr (sizeof(Integer) < 8) {
    return value;
  } else {
    const Integer low = value & 0xffffffff;
    return sum_rounded_to_odd(double(value - low), double(low));
  }
}

}  // namespace cb_sim
