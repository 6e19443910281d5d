// How a GPU orders and clamps floating-point values.
#pragma once

#include "../notes.h"

namespace cb_sim {

// A NaN loses to any number, and -0 is below +0, which the C library leaves open.
template <class Real>
CB_UNCHECKED Real lesser(Real a, Real b) {
  return a < b || b != b || (a == b && __builtin_signbit(a)) ? a : b;
}

template <class Real>
CB_UNCHECKED Real greater(Real a, Real b) {
  return a > b || b != b || (a == b && __builtin_signbit(b)) ? a : b;
}

// NaN saturates to 0.
template <class Real>
CB_UNCHECKED Real saturated(Real value) {
  return value > 1 ? 1 : value > 0 ? value : 0;
}

}  // namespace cb_sim
