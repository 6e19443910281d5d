// Complex numbers with the layout of NumPy's, and of cuComplex.
#pragma once

#include "reals.h"

namespace py {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real real, imag;

  Complex() = default;
  __device__ explicit Complex(Real real, Real imag = 0) : real(real), imag(imag) {}
  template <class Other>
  __device__ explicit Complex(Complex<Other> z) : real(Real(z.real)), imag(Real(z.imag)) {}

  __device__ explicit operator bool() const { return real != 0 || imag != 0; }
  __device__ bool operator==(Complex z) const { return real == z.real && imag == z.imag; }
  __device__ bool operator!=(Complex z) const { return !(*this == z); }
  __device__ Complex conjugate() const { return Complex(real, -imag); }
  __device__ Complex operator-() const { return Complex(-real, -imag); }
  __device__ Complex operator+(Complex z) const { return Complex(real + z.real, imag + z.imag); }
  __device__ Complex operator-(Complex z) const { return Complex(real - z.real, imag - z.imag); }

  __device__ Complex operator*(Complex z) const {
    return Complex(real * z.real - imag * z.imag, real * z.imag + imag * z.real);
  }

  // Smith's method, which never squares the divisor and so does not overflow early.
  __device__ Complex operator/(Complex z) const {
    if (!z) return Complex(real / ::fabs(z.real), imag / ::fabs(z.real));
    if (::fabs(z.real) >= ::fabs(z.imag)) {
      const Real ratio = z.imag / z.real, scale = z.real + z.imag * ratio;
      return Complex((real + imag * ratio) / scale, (imag - real * ratio) / scale);
    }
    const Real ratio = z.real / z.imag, scale = z.real * ratio + z.imag;
    return Complex((real * ratio + imag) / scale, (imag * ratio - real) / scale);
  }
};

namespace cmath {

template <class Real>
__device__ Real abs(Complex<Real> z) {
  return ::hypot(z.real, z.imag);
}

template <class Real>
__device__ Real phase(Complex<Real> z) {
  return ::atan2(z.imag, z.real);
}

template <class Real>
__device__ Complex<Real> rect(Real radius, Real angle) {
  return Complex<Real>(radius * ::cos(angle), angle == 0 ? angle : radius * ::sin(angle));
}

template <class Real>
__device__ Complex<Real> exp(Complex<Real> z) {
  return rect(::exp(z.real), z.imag);
}

template <class Real>
__device__ Complex<Real> log(Complex<Real> z) {
  return Complex<Real>(::log(cmath::abs(z)), phase(z));
}

template <class Real>
__device__ Complex<Real> sqrt(Complex<Real> z) {
  if (!z) return Complex<Real>(0, z.imag);
  const Real large = ::sqrt(::fabs(z.real) / 2 + cmath::abs(z) / 2);
  const Real little = ::fabs(z.imag) / (2 * large);
  return z.real < 0 ? Complex<Real>(little, ::copysign(large, z.imag))
                    : Complex<Real>(large, ::copysign(little, z.imag));
}

template <class Real>
__device__ Complex<Real> sin(Complex<Real> z) {
  return Complex<Real>(::sin(z.real) * ::cosh(z.imag), ::cos(z.real) * ::sinh(z.imag));
}

template <class Real>
__device__ Complex<Real> cos(Complex<Real> z) {
  return Complex<Real>(::cos(z.real) * ::cosh(z.imag), -::sin(z.real) * ::sinh(z.imag));
}

template <class Real>
__device__ Complex<Real> pow(Complex<Real> base, Complex<Real> exponent) {
  if (!exponent) return Complex<Real>(1);
  if (!base)
    return exponent.real > 0 ? base : Complex<Real>(not_a_number<Real>(), not_a_number<Real>());
  return cmath::exp(exponent * cmath::log(base));
}

}  // namespace cmath
}  // namespace py
