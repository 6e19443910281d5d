// The indices of Tensor::index that give a view, as in x.index({Slice(1, None), 0}).
#pragma once

#include "options.h"

namespace at {

class Tensor;

namespace indexing {

constexpr c10::nullopt_t None = c10::nullopt;
constexpr struct EllipsisIndexType {
} Ellipsis;

struct Slice {
  using Bound = c10::optional<int64_t>;

  Slice(Bound start = None, Bound stop = None, Bound step = None)
      : start_(start), stop_(stop), step_(step) {}

  Bound start_, stop_, step_;
};

struct TensorIndex {
  enum Kind { integer, slice, new_axis, ellipsis };

  template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_same_v<T, Tensor>>>
  TensorIndex(const T& index) : kind(integer) {
    constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
    static_assert(is_integer,
                  "Indexing by a tensor or a bool is not in ctypes_bridge's own "
                  "<torch/extension.h>. Do that step in Python");
    if constexpr (is_integer) range.start_ = int64_t(index);
  }
  TensorIndex(Slice given) : kind(slice), range(given) {}
  TensorIndex(c10::nullopt_t) : kind(new_axis) {}
  TensorIndex(EllipsisIndexType) : kind(ellipsis) {}
  TensorIndex(const char* dots) : kind(ellipsis) {
    TORCH_CHECK_VALUE(std::string(dots) == "...", "The only text that is an index is \"...\"");
  }

  Kind kind;
  Slice range;
};

}  // namespace indexing
}  // namespace at
