// The dtypes of the built-in kernels, under NumPy's names, and NumPy's rules for their results.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using float16 = __half;
using bfloat16 = __nv_bfloat16;
using float32 = float;
using float64 = double;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint64 = unsigned long long;

// A build on first use sets ONLY_DTYPE, so as not to wait for the others.
#ifdef ONLY_DTYPE
#define WITH_EXPANDED(DEFINE, dtype) DEFINE(dtype)
#define FOR_EACH_DTYPE(DEFINE) WITH_EXPANDED(DEFINE, ONLY_DTYPE)
#else
#define FOR_EACH_DTYPE(DEFINE) \
  DEFINE(float16)              \
  DEFINE(bfloat16) DEFINE(float32) DEFINE(float64) DEFINE(int32) DEFINE(int64) DEFINE(uint8)
#endif

namespace builtin {

template <bool Condition, class Then, class Else>
struct Choice {
  using type = Then;
};

template <class Then, class Else>
struct Choice<false, Then, Else> {
  using type = Else;
};

template <bool Condition, class Then, class Else>
using If = typename Choice<Condition, Then, Else>::type;

template <class T, class... Choices>
constexpr bool is_among = false;

template <class T, class First, class... Others>
constexpr bool is_among<T, First, Others...> = is_among<T, Others...>;

template <class T, class... Others>
constexpr bool is_among<T, T, Others...> = true;

template <class T>
constexpr bool is_integer = is_among<T, int32, int64, uint8, uint64>;

// What arithmetic on a T is done in. So a 16-bit result is rounded once, as it is stored.
template <class T>
using Math = If<is_among<T, float16, bfloat16>, float, T>;

// The dtype of a quotient, mean, variance or norm.
template <class T>
using Real = If<is_integer<T>, float64, T>;

// The dtype of a sum.
template <class T>
using Total = If<is_among<T, uint8>, uint64, If<is_integer<T>, int64, T>>;

// What holds the sum of very many T.
template <class T>
using Wide = If<is_integer<T>, T, float64>;

}  // namespace builtin
