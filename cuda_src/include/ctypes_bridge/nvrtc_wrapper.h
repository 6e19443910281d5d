// wrapper.h for NVRTC. A cubin has no entry points, so each macro leaves only a description.
#pragma once

#include "nvrtc_promotion.h"
#include "packet.h"
#include "reflect.h"

#ifndef _WIN64  // Elsewhere nvcc has these from the C library, with no #include.
using ushort = unsigned short;
using uint = unsigned;
#endif

#define CB_HIDDEN __device__

#define CB_KERNEL(entry, symbol, kernel) \
  CB_DESCRIBE(entry, ::ctypes_bridge::Signature<decltype(kernel)>::type)

#define CB_VARIABLE(entry, symbol, variable) CB_DESCRIBE(entry, decltype(variable))

#define CB_MANAGED_VARIABLE(entry, symbol, variable) \
  CB_DESCRIBE(entry, ::ctypes_bridge::Referent<decltype((variable))>::type)
