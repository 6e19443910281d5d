/* The header of a library that ctypes_bridge did not build. It says "void nothing(int);" in a
   comment, which declares nothing. */
#ifndef API_H
#define API_H

#include <stddef.h>
#include <stdint.h>

#include "shapes.h"

#if defined(_WIN32) && !defined(API_STATIC)
#define API __declspec(dllexport)
#elif __GNUC__ >= 1
#define API __attribute__((visibility("default")))
#else
#define API
#endif
#define EXPORTED(type) API type
#define FOR_TYPE(type, suffix) \
  API type twice_##suffix(type value);

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Counter Counter;
typedef int (*Transform)(int value);

API void add_vectors(const real* a, const real b[], real* c, size_t n);  // c = a + b
EXPORTED(double) energy(Particle particle);
API Point middle(Point a, Point b);
API int last_id(const Particle* particles, int count);
API long widest(unsigned char a, short b, long c, uint64_t d, Colour colour);
API const char* name_of(enum Colour colour);
API Counter* new_counter(void);
API int finish_counter(Counter* counter);
API int apply(Transform transform, int value);
API void measure(int64_t* out);
API float take_union(Either either);
API int sum_all(int count, ...);
API int forgotten(int x);
FOR_TYPE(float, f)
FOR_TYPE(int8_t, i8)

#ifdef __cplusplus
}
#endif

API int mangled(int x);

#endif
