// The few operations with which launchers prepare a kernel's input and finish its output.
#include <utility>

#include "interpreter.h"

namespace at {
namespace {

using ctypes_bridge::torch::call_method;

// Python takes a dtype only as a keyword. It converts the input, and is that of the result.
template <class... Arguments>
Tensor added_up(const Tensor& tensor, optional<ScalarType> type, const char* method,
                const Arguments&... arguments) {
  if (!type) return call_method(tensor, method, arguments...);
  return call_method(tensor.to(*type), method, arguments...).to(*type);
}

}  // namespace

Tensor Tensor::sum(optional<ScalarType> type) const { return added_up(*this, type, "sum"); }

Tensor Tensor::sum(IntArrayRef axes, bool keeps_axes, optional<ScalarType> type) const {
  return added_up(*this, type, "sum", axes, keeps_axes);
}

Tensor Tensor::cumsum(int64_t axis, optional<ScalarType> type) const {
  return added_up(*this, type, "cumsum", axis);
}

const Tensor& Tensor::cumsum_(int64_t axis) const {
  return call_method<void>(*this, "cumsum_", axis), *this;
}

Tensor Tensor::min() const { return call_method(*this, "min"); }
Tensor Tensor::max() const { return call_method(*this, "max"); }

std::tuple<Tensor, Tensor> Tensor::min(int64_t axis, bool keeps_axis) const {
  return call_method<std::tuple<Tensor, Tensor>>(*this, "min", axis, keeps_axis);
}

std::tuple<Tensor, Tensor> Tensor::max(int64_t axis, bool keeps_axis) const {
  return call_method<std::tuple<Tensor, Tensor>>(*this, "max", axis, keeps_axis);
}

const Tensor& Tensor::add_(const Tensor& other) const {
  return call_method<void>(*this, "add_", other), *this;
}

const Tensor& Tensor::add_(Scalar value) const {
  return call_method<void>(*this, "add_", value), *this;
}

Tensor Tensor::operator[](const Tensor& index) const {
  CB_REQUIRE(index.dim() == 0 && isIntegralType(index.scalar_type(), false),
             "Can only index with tensors that are integral scalars (zero-dim)");
  return (*this)[index.item<int64_t>()];
}

Tensor Tensor::index(ArrayRef<indexing::TensorIndex> indices) const {
  using Index = indexing::TensorIndex;
  int64_t skipped = dim(), axis = 0;  // An ellipsis skips the axes that no index takes.
  for (const Index& each : indices) skipped -= each.kind <= Index::slice;
  if (skipped < 0)
    ctypes_bridge::torch::fail_as("IndexError",
                                  str("too many indices for tensor of dimension ", dim()));
  Tensor part = *this;
  for (const auto& [kind, range] : indices) {
    if (kind == Index::integer) part = part.select(axis, *range.start_);
    if (kind == Index::slice)
      part = part.slice(axis++, range.start_, range.stop_, range.step_.value_or(1));
    if (kind == Index::new_axis) part = part.unsqueeze(axis++);
    if (kind == Index::ellipsis) axis += std::exchange(skipped, 0);
  }
  return part.is_same(*this) ? expand(sizes()) : part;  // Even the whole is a view.
}

// `widths` has a pair for each axis, from the last. A negative width crops.
Tensor constant_pad_nd(const Tensor& tensor, IntArrayRef widths, Scalar value) {
  const int64_t pairs = widths.size() / 2;
  CB_REQUIRE(widths.size() % 2 == 0 && pairs <= tensor.dim(), "The padding ", widths,
             " needs two widths for each of at most ", tensor.dim(), " axes");
  Tensor kept = tensor;
  std::vector<int64_t> sizes = tensor.sizes().vec();
  for (size_t i = 0; i < widths.size(); ++i) {
    const int64_t axis = tensor.dim() - 1 - i / 2, width = widths[i];
    sizes[axis] += width;
    if (width < 0) kept = kept.narrow(axis, i % 2 ? 0 : -width, kept.size(axis) + width);
  }
  if (kept.sizes() == IntArrayRef(sizes)) return kept.clone();  // PyTorch keeps its axes' order.

  const Tensor padded = empty(sizes, tensor.options(), tensor.suggest_memory_format()).fill_(value);
  Tensor inside = padded;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const int64_t axis = -1 - pair;
    inside = inside.narrow(axis, std::max<int64_t>(widths[2 * pair], 0), kept.size(axis));
  }
  inside.copy_(kept);
  return padded;
}

bool Context::deterministicAlgorithms() const {
  using namespace ctypes_bridge::torch;
  const Lock lock;
  return Crossing<bool>::from(operate("is_deterministic"));
}

}  // namespace at
