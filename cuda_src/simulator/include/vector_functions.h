// The make_* function of each built-in vector type.
#pragma once

#include "vector_types.h"

#define CB_SIM_MAKE4(name, Element) \
  inline name make_##name(Element x, Element y, Element z, Element w) { return {x, y, z, w}; }

#define CB_SIM_MAKE(name, Element)                                                     \
  inline name##1 make_##name##1(Element x) { return {x}; }                             \
  inline name##2 make_##name##2(Element x, Element y) { return {x, y}; }               \
  inline name##3 make_##name##3(Element x, Element y, Element z) { return {x, y, z}; } \
  CB_SIM_MAKE4(name##4, Element)

#define CB_SIM_MAKE_WIDE(name, Element) \
  CB_SIM_MAKE(name, Element)            \
  CB_SIM_MAKE4(name##4_16a, Element)    \
  CB_SIM_MAKE4(name##4_32a, Element)

CB_SIM_MAKE(char, signed char)
CB_SIM_MAKE(uchar, unsigned char)
CB_SIM_MAKE(short, short)
CB_SIM_MAKE(ushort, unsigned short)
CB_SIM_MAKE(int, int)
CB_SIM_MAKE(uint, unsigned int)
CB_SIM_MAKE(float, float)
CB_SIM_MAKE_WIDE(long, long)
CB_SIM_MAKE_WIDE(ulong, unsigned long)
CB_SIM_MAKE_WIDE(longlong, long long)
CB_SIM_MAKE_WIDE(ulonglong, unsigned long long)
CB_SIM_MAKE_WIDE(double, double)

#undef CB_SIM_MAKE_WIDE
#undef CB_SIM_MAKE
#undef CB_SIM_MAKE4
