// Each file of a checked build starts with this.
#pragma once

#define CB_CHECKED

// The compiler leaves calls of these unchecked, and makes some of its own, to copy structs.
#ifdef __APPLE__
#define CB_ALIAS(name) __asm__(".set _" #name ", ___tsan_" #name);
#else
#define CB_ALIAS(name) __asm__(".set " #name ", __tsan_" #name);
#endif
CB_ALIAS(memcpy)
CB_ALIAS(memmove)
CB_ALIAS(memset)
CB_ALIAS(memcmp)
CB_ALIAS(memchr)
CB_ALIAS(strlen)
CB_ALIAS(sincos)
CB_ALIAS(sincosf)
CB_ALIAS(frexp)
CB_ALIAS(frexpf)
CB_ALIAS(modf)
CB_ALIAS(modff)
CB_ALIAS(remquo)
CB_ALIAS(remquof)
#undef CB_ALIAS

// A misaligned local may be read as a float4, since nvcc keeps it in registers. GCC would copy it
// with an instruction that faults there, so the assembler gets the one that takes any address.
#if defined(__x86_64__) && !defined(__clang__)
#define CB_REPLACE(aligned, unaligned) \
  __asm__(".macro " #aligned " operands:vararg\n" #unaligned " \\operands\n.endm");
CB_REPLACE(movaps, movups)
CB_REPLACE(movdqa, movdqu)
#undef CB_REPLACE
#endif

#ifdef __CUDACC__
#include "checker/locals.h"

extern "C" {
void* __tsan_memcpy(void* to, const void* from, size_t size);
void* __tsan_memmove(void* to, const void* from, size_t size);
void* __tsan_memset(void* to, int value, size_t size);
}
#endif
