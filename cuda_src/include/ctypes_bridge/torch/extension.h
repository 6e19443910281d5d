// Our own <torch/extension.h>: the part of PyTorch's C++ API that a kernel's launcher needs.
//
// A build sends each of PyTorch's headers here. cuda_src/torch implements it by calling the running
// Python, so a library links no libtorch.
#pragma once

#pragma GCC system_header

// Sources rely on PyTorch's headers to include these. compiler/extensions/headers.py adds others.
#include <assert.h>
#include <stdio.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <iostream>
#include <utility>

#include "adapter.h"
#include "bindings.h"
#include "cuda.h"
#include "dispatch.h"
#include "tensor.h"

// Sources choose between PyTorch's old and new API by these, and these headers have the new one.
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 9
#define TORCH_VERSION_PATCH 0

#define TORCH_API
#define C10_ALWAYS_INLINE inline
#define C10_UNUSED [[maybe_unused]]
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)

namespace c10 {
using std::string_view;
}  // namespace c10

namespace caffe2 {
using c10::TypeMeta;
}  // namespace caffe2

namespace torch {

using namespace at;

using Dtype = ScalarType;
constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
constexpr Dtype kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
constexpr Dtype kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;

namespace cuda {

using namespace at::cuda;

inline bool is_available() { return device_count() > 0; }
inline void synchronize(int device = -1) {
  const DeviceGuard guard(device);
  device_synchronize();
}

}  // namespace cuda

namespace nn::functional {

// Its only mode is the default one, which pads with a constant.
struct PadFuncOptions {
  PadFuncOptions(std::vector<int64_t> given) : widths(std::move(given)) {}
  PadFuncOptions& value(double given) { return constant = given, *this; }

  std::vector<int64_t> widths;
  double constant = 0;
};

inline Tensor pad(const Tensor& tensor, const PadFuncOptions& options) {
  return constant_pad_nd(tensor, options.widths, options.constant);
}

}  // namespace nn::functional
}  // namespace torch
