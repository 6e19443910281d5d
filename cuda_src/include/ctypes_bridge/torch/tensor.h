// at::Tensor, and the functions that make one. Each refers to a tensor of the running PyTorch.
#pragma once

#include <tuple>

#include "accessors.h"
#include "indexing.h"
#include "options.h"

namespace ctypes_bridge::torch {

struct TensorState;
class TensorArgument;

bool set_grad_mode(bool is_on);  // It gives the mode that it replaces.

}  // namespace ctypes_bridge::torch

namespace at {

using namespace c10;

// What Tensor::type() gives.
struct DeprecatedTypeProperties {
  TensorOptions options;

  bool is_cuda() const { return options.device().is_cuda(); }
  ScalarType scalarType() const { return options.dtype(); }
  operator ScalarType() const { return scalarType(); }
  operator TensorOptions() const { return options; }
};

inline std::ostream& operator<<(std::ostream& out, const DeprecatedTypeProperties& type) {
  return out << (type.is_cuda() ? "CUDA" : "CPU") << type.scalarType() << "Type";
}

class Tensor {
 public:
  using State = ctypes_bridge::torch::TensorState;

  Tensor() = default;
  explicit Tensor(State& made) : state_(&made) {}  // It takes a state that `new` has just made.
  Tensor(const Tensor&);
  Tensor(Tensor&& other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  Tensor& operator=(const Tensor&) &;
  Tensor& operator=(Tensor&&) & noexcept;
  ~Tensor() {
    if (state_) release();
  }

  // As in PyTorch, `x[0] = y` writes the elements.
  void operator=(const Tensor& source) && { copy_(source); }
  void operator=(Scalar value) && { fill_(value); }

  bool defined() const { return state_ != nullptr; }
  const State& state() const;
  bool is_same(const Tensor& other) const;

  IntArrayRef sizes() const;
  IntArrayRef strides() const;
  int64_t size(int64_t axis) const;
  int64_t stride(int64_t axis) const;
  int64_t dim() const { return int64_t(sizes().size()); }
  int64_t ndimension() const { return dim(); }
  int64_t numel() const;
  int64_t storage_offset() const;
  bool is_same_size(const Tensor& other) const { return sizes() == other.sizes(); }
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  bool is_non_overlapping_and_dense() const;
  MemoryFormat suggest_memory_format() const;

  ScalarType scalar_type() const;
  TypeMeta dtype() const { return scalar_type(); }
  size_t itemsize() const { return elementSize(scalar_type()); }
  int64_t element_size() const { return int64_t(itemsize()); }
  size_t nbytes() const { return size_t(numel()) * itemsize(); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_complex() const { return isComplexType(scalar_type()); }

  Device device() const;
  DeviceIndex get_device() const { return device().index(); }
  bool is_cuda() const { return defined() && device().is_cuda(); }
  bool is_cpu() const { return defined() && device().is_cpu(); }
  Layout layout() const { return kStrided; }
  bool is_meta() const { return false; }
  bool is_sparse() const { return false; }
  bool requires_grad() const;
  TensorOptions options() const { return TensorOptions(scalar_type()).device(device()); }
  DeprecatedTypeProperties type() const { return {options()}; }

  void* data_ptr() const;
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }

  template <class T>
  T* data_ptr() const {
    return static_cast<T*>(data_of_type(CppTypeToScalarType<std::remove_const_t<T>>::value));
  }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  T* data() const {
    return data_ptr<T>();
  }

  template <class T, size_t N>
  TensorAccessor<T, N> accessor() const& {
    check_accessor(N, INT64_MAX);
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  template <class T, size_t N>
  void accessor() && = delete;  // It would outlive the sizes that it points to.

  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
            class Index = int64_t>
  GenericPackedTensorAccessor<T, N, Traits, Index> packed_accessor() const {
    check_accessor(N, std::numeric_limits<Index>::max());
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, N, Traits> packed_accessor32() const {
    return packed_accessor<T, N, Traits, int32_t>();
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, N, Traits> packed_accessor64() const {
    return packed_accessor<T, N, Traits, int64_t>();
  }

  Tensor view(IntArrayRef sizes) const;
  Tensor view(ScalarType type) const;
  Tensor view_as(const Tensor& other) const { return view(other.sizes()); }
  Tensor reshape(IntArrayRef sizes) const;
  Tensor reshape_as(const Tensor& other) const { return reshape(other.sizes()); }
  Tensor flatten(int64_t first = 0, int64_t last = -1) const;
  Tensor expand(IntArrayRef sizes) const;
  Tensor expand_as(const Tensor& other) const { return expand(other.sizes()); }
  Tensor permute(IntArrayRef axes) const;
  Tensor transpose(int64_t a, int64_t b) const;
  Tensor t() const;
  Tensor squeeze() const;
  Tensor squeeze(int64_t axis) const;
  Tensor unsqueeze(int64_t axis) const;
  Tensor select(int64_t axis, int64_t index) const;
  Tensor operator[](int64_t index) const { return select(0, index); }
  Tensor operator[](const Tensor& index) const;
  Tensor narrow(int64_t axis, int64_t start, int64_t length) const;
  Tensor slice(int64_t axis = 0, optional<int64_t> start = nullopt, optional<int64_t> end = nullopt,
               int64_t step = 1) const;
  Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
  Tensor detach() const;
  Tensor data() const;

  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  Tensor clone(MemoryFormat format = MemoryFormat::Preserve) const;
  Tensor to(const TensorOptions& options, bool non_blocking = false, bool copy = false,
            optional<MemoryFormat> format = nullopt) const;
  Tensor to(Device device, ScalarType type, bool non_blocking = false, bool copy = false,
            optional<MemoryFormat> format = nullopt) const {
    return to(TensorOptions(device).dtype(type), non_blocking, copy, format);
  }
  Tensor to(const Tensor& other, bool non_blocking = false, bool copy = false) const {
    return to(other.options(), non_blocking, copy);
  }
  Tensor toType(ScalarType type) const { return to(type); }
  Tensor type_as(const Tensor& other) const { return to(other.options()); }
  Tensor cpu() const { return to(kCPU); }
  Tensor cuda() const { return to(kCUDA); }

  const Tensor& copy_(const Tensor& source, bool non_blocking = false) const;
  const Tensor& fill_(Scalar value) const;
  const Tensor& zero_() const;
  const Tensor& resize_(IntArrayRef sizes) const;
  const Tensor& resize_as_(const Tensor& other) const { return resize_(other.sizes()); }

  Tensor sum(optional<ScalarType> type = nullopt) const;
  Tensor sum(IntArrayRef axes, bool keeps_axes = false, optional<ScalarType> type = nullopt) const;
  Tensor cumsum(int64_t axis, optional<ScalarType> type = nullopt) const;
  const Tensor& cumsum_(int64_t axis) const;
  Tensor min() const;
  Tensor max() const;
  std::tuple<Tensor, Tensor> min(int64_t axis, bool keeps_axis = false) const;
  std::tuple<Tensor, Tensor> max(int64_t axis, bool keeps_axis = false) const;
  const Tensor& add_(const Tensor& other) const;
  const Tensor& add_(Scalar value) const;

  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }

  Tensor new_empty(IntArrayRef sizes, const TensorOptions& options = {}) const;
  Tensor new_full(IntArrayRef sizes, Scalar value, const TensorOptions& options = {}) const;
  Tensor new_zeros(IntArrayRef sizes, const TensorOptions& options = {}) const;
  Tensor new_ones(IntArrayRef sizes, const TensorOptions& options = {}) const;

 private:
  friend class ctypes_bridge::torch::TensorArgument;

  void release();
  void* data_of_type(ScalarType wanted) const;
  void check_accessor(size_t axes, uint64_t most_elements) const;

  State* state_ = nullptr;  // It counts its users, since <memory> takes long to compile.
};

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

using TensorList = ArrayRef<Tensor>;

// Keeps autograd from following views and copies, for as long as it lives.
class NoGradGuard {
 public:
  NoGradGuard() = default;
  NoGradGuard(const NoGradGuard&) = delete;
  ~NoGradGuard() noexcept(false) { ctypes_bridge::torch::set_grad_mode(was_on_); }

 private:
  const bool was_on_ = ctypes_bridge::torch::set_grad_mode(false);
};

Tensor empty(IntArrayRef sizes, const TensorOptions& options = {},
             optional<MemoryFormat> format = nullopt);
Tensor zeros(IntArrayRef sizes, const TensorOptions& options = {});
Tensor ones(IntArrayRef sizes, const TensorOptions& options = {});
Tensor full(IntArrayRef sizes, Scalar value, const TensorOptions& options = {});

Tensor empty_like(const Tensor& other, const TensorOptions& options = {},
                  optional<MemoryFormat> format = nullopt);
Tensor zeros_like(const Tensor& other, const TensorOptions& options = {},
                  optional<MemoryFormat> format = nullopt);
Tensor ones_like(const Tensor& other, const TensorOptions& options = {},
                 optional<MemoryFormat> format = nullopt);
Tensor full_like(const Tensor& other, Scalar value, const TensorOptions& options = {},
                 optional<MemoryFormat> format = nullopt);

Tensor constant_pad_nd(const Tensor& tensor, IntArrayRef widths, Scalar value = 0);

// PyTorch's global settings.
struct Context {
  bool deterministicAlgorithms() const;
};

inline Context& globalContext() {
  static Context context;
  return context;
}

inline optional<Device> device_of(const Tensor& tensor) {
  return tensor.defined() ? optional<Device>(tensor.device()) : nullopt;
}
inline optional<Device> device_of(const optional<Tensor>& tensor) {
  return tensor ? device_of(*tensor) : nullopt;
}

}  // namespace at
