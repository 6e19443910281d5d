// CUDA's bfloat16 and bfloat162: the upper half of a float, with 7 bits of fraction.
#pragma once

#include "cuda_fp16.h"

#define CB_SIM_ONE __nv_bfloat16
#define CB_SIM_PAIR __nv_bfloat162
#define CB_SIM_ONE_RAW __nv_bfloat16_raw
#define CB_SIM_PAIR_RAW __nv_bfloat162_raw
#define CB_SIM_OTHER __half
#define CB_SIM_ENCODING cb_sim::Encoding16<7>
#define CB_SIM_NAME(before, after) before##bfloat16##after
#define CB_SIM_SPREAD __bfloat162bfloat162
#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define CB_SIM_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define CB_SIM_NO_OPERATORS
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define CB_SIM_NO_PAIR_OPERATORS
#endif
#include "sim/math/float16/format.h"

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#ifndef __CUDA_NO_HALF_CONVERSIONS__
inline __half::__half(__nv_bfloat16 value) : __half(__bfloat162float(value)) {}
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
inline __nv_bfloat16::__nv_bfloat16(__half value) : __nv_bfloat16(__half2float(value)) {}
#endif

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
