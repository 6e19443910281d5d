// CUDA's half and half2: IEEE binary16, with 5 bits of exponent and 10 of fraction.
#pragma once

#include "sim/math/float16/encoding.h"
#include "vector_functions.h"

#define CB_SIM_ONE __half
#define CB_SIM_PAIR __half2
#define CB_SIM_ONE_RAW __half_raw
#define CB_SIM_PAIR_RAW __half2_raw
#define CB_SIM_OTHER __nv_bfloat16
#define CB_SIM_ENCODING cb_sim::Encoding16<10>
#define CB_SIM_NAME(before, after) before##half##after
#define CB_SIM_SPREAD __half2half2
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define CB_SIM_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define CB_SIM_NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define CB_SIM_NO_PAIR_OPERATORS
#endif
#include "sim/math/float16/format.h"

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
