// The C library's functions that a kernel can give a pointer. sim/checked.h sends calls here.
#include <math.h>
#include <string.h>

#include "hooks.h"

#define CB_STORES(place) \
  cb_sim::checker::before_access(place, sizeof(*place), true, __builtin_return_address(0))

#define CB_KERNEL_READS(start, size)   \
  if (cb_sim::checker::running_seat()) \
  cb_sim::checker::before_access(start, size, false, __builtin_return_address(0))

#define CB_WITH_OUTPUTS(Real, suffix)                            \
  void __tsan_sincos##suffix(Real x, Real* sine, Real* cosine) { \
    CB_STORES(sine);                                             \
    *sine = sin##suffix(x);                                      \
    CB_STORES(cosine);                                           \
    *cosine = cos##suffix(x);                                    \
  }                                                              \
  Real __tsan_frexp##suffix(Real x, int* exponent) {             \
    CB_STORES(exponent);                                         \
    return frexp##suffix(x, exponent);                           \
  }                                                              \
  Real __tsan_modf##suffix(Real x, Real* whole) {                \
    CB_STORES(whole);                                            \
    return modf##suffix(x, whole);                               \
  }                                                              \
  Real __tsan_remquo##suffix(Real x, Real y, int* quotient) {    \
    CB_STORES(quotient);                                         \
    return remquo##suffix(x, y, quotient);                       \
  }

extern "C" {
CB_WITH_OUTPUTS(float, f)
CB_WITH_OUTPUTS(double, )

// A kernel reaches these through the C++ library, as by std::equal or std::string_view.
int __tsan_memcmp(const void* a, const void* b, size_t size) {
  CB_KERNEL_READS(a, size);
  CB_KERNEL_READS(b, size);
  return memcmp(a, b, size);
}

const void* __tsan_memchr(const char* start, int wanted, size_t size) {
  const char* const found = static_cast<const char*>(memchr(start, wanted, size));
  CB_KERNEL_READS(start, found ? found + 1 - start : size);
  return found;
}

size_t __tsan_strlen(const char* text) {
  const size_t length = strlen(text);
  CB_KERNEL_READS(text, length + 1);
  return length;
}
}
