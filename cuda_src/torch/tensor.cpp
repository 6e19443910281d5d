// What a tensor says of itself, and its views and copies, which PyTorch makes.
#include <string.h>

#include <utility>

#include "interpreter.h"

namespace ctypes_bridge::torch {

static std::atomic<uint64_t> epoch;

void forget_layouts() { ++epoch; }

TensorArgument::TensorArgument(Handle object) : Tensor(*new TensorState(object, nullptr)) {}

TensorArgument::~TensorArgument() {
  if (state_ && state_->users == 1) interpreter.Py_DecRef(std::exchange(state_->object, nullptr));
}

static at::Tensor another_user_of(const TensorState& given) {
  TensorState& state = const_cast<TensorState&>(given);
  ++state.users;
  return at::Tensor(state);
}

TensorState::TensorState(Handle tensor, const TensorState* source) : read_in_epoch(epoch.load()) {
  if (!read_by_dlpack(tensor)) read_by_python(tensor);
  if (interpreter.is_simulated)
    hold = shared(call(interpreter.operations, "hold", tuple_of({shared(tensor)})));
  object = shared(tensor);
  const c10::IntArrayRef sizes = axes.sizes();
  int64_t last = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    count *= sizes.data()[axis];
    last += (sizes.data()[axis] - 1) * axes.strides().data()[axis];
  }
  if (count != 0) extent = (last + 1) * c10::elementSize(dtype);
  if (source && uintptr_t(data) - uintptr_t(source->reach.start) < source->reach.size) {
    reach = source->reach;
  } else if (device.is_cuda() && count != 0) {
    reach = {data, extent};
  }
  if (source && (count == 0 || uintptr_t(data) - uintptr_t(source->data) < source->extent))
    base = source->base.defined() ? source->base : another_user_of(*source);
}

TensorState::~TensorState() {
  if (object) drop(object);
  if (hold) drop(hold);
}

// Another thread's call brings this about too, so nothing is written unless it has changed.
void TensorState::read_again() {
  const Lock lock;
  const TensorState now(object, nullptr);
  read_in_epoch = now.read_in_epoch.load();
  if (std::tie(data, dtype, device) == std::tie(now.data, now.dtype, now.device) &&
      axes.sizes() == now.axes.sizes() && axes.strides() == now.axes.strides())
    return;
  std::tie(data, dtype, device, axes, count, extent, reach) =
      std::tie(now.data, now.dtype, now.device, now.axes, now.count, now.extent, now.reach);
}

template <class Field>
static Field field_at(const void* object, size_t offset) {
  Field field;
  memcpy(&field, static_cast<const char*>(object) + offset, sizeof(field));
  return field;
}

// A view of a storage that was freed has its bare offset for an address.
static bool lacks_memory(Handle tensor, const Described& read) {
  if (std::count(read.shape, read.shape + read.axes, 0) != 0) return false;
  const auto implementation = field_at<const void*>(tensor, interpreter.implementation_offset);
  const auto skipped = field_at<uint64_t>(implementation, interpreter.skipped_offset);
  const uint64_t address = uintptr_t(read.data) + read.byte_offset;
  return address == 0 || address == skipped * (read.bits / 8);
}

bool TensorState::read_by_dlpack(Handle tensor) {
  Described read;
  if (!interpreter.describe) return false;
  if (interpreter.describe(tensor, &read) != 0) return interpreter.PyErr_Clear(), false;
  const auto type = real_dtype_of(read);
  const bool is_cuda = read.device_type == Described::cuda;
  if (!type || !(is_cuda || read.device_type == Described::cpu) || (read.axes && !read.strides) ||
      lacks_memory(tensor, read))
    return false;
  data = read.data + read.byte_offset;
  dtype = *type;
  if (is_cuda) device = {c10::kCUDA, static_cast<c10::DeviceIndex>(read.device)};
  axes.assign(read.shape, read.strides, read.axes);
  return true;
}

void TensorState::read_by_python(Handle tensor) {
  const Owned described = call(interpreter.operations, "describe", tuple_of({shared(tensor)}));
  const auto numbers = Crossing<std::vector<int64_t>>::from(described);
  data = reinterpret_cast<char*>(numbers[0]);
  dtype = static_cast<c10::ScalarType>(numbers[1]);
  if (numbers[2] >= 0) device = {c10::kCUDA, static_cast<c10::DeviceIndex>(numbers[2])};
  const size_t dimensions = (numbers.size() - 3) / 2;
  axes.assign(numbers.data() + 3, numbers.data() + 3 + dimensions, dimensions);
}

}  // namespace ctypes_bridge::torch

namespace at {

using ctypes_bridge::torch::call_method;

namespace {

const Tensor::State& read_again(Tensor::State* state) {
  CB_REQUIRE(state, "The tensor is undefined");
  state->read_again();
  return *state;
}

// Launchers ask a tensor many things, and this is inlined in each, as an exported method cannot be.
inline const Tensor::State& current(Tensor::State* state) {
  return state && state->read_in_epoch == ctypes_bridge::torch::epoch ? *state : read_again(state);
}

size_t wrapped(int64_t axis, int64_t count) {
  using ctypes_bridge::torch::fail_as;
  if (count == 0)
    fail_as("IndexError", str("Dimension specified as ", axis, " but tensor has no dimensions"));
  if (axis < -count || count <= axis)
    fail_as("IndexError", str("Dimension out of range (expected to be in range of [", -count, ", ",
                              count - 1, "], but got ", axis, ")"));
  return axis < 0 ? axis + count : axis;
}

// PyTorch parses x.view(2, 3) in two thirds of the time of x.view((2, 3)).
Tensor viewed(const Tensor& tensor, const char* method, IntArrayRef numbers) {
  using namespace ctypes_bridge::torch;
  if (interpreter.is_simulated || numbers.empty()) return call_method(tensor, method, numbers);
  const Tensor::State& source = tensor.state();
  const Lock lock;
  return tensor_of(call(source.object, method, write(numbers)), &source);
}

Tensor converted(const Tensor& tensor, ScalarType type, Device device, MemoryFormat format,
                 bool non_blocking) {
  using namespace ctypes_bridge::torch;
  const Lock lock;
  return tensor_of(operate("copy", tensor, type, device, int64_t(format), non_blocking));
}

}  // namespace

Tensor::Tensor(const Tensor& other) : state_(other.state_) {
  if (state_) ++state_->users;
}

Tensor& Tensor::operator=(const Tensor& other) & { return *this = Tensor(other); }

Tensor& Tensor::operator=(Tensor&& other) & noexcept {
  Tensor taken(std::move(other));
  std::swap(state_, taken.state_);
  return *this;
}

// No other thread can reach a state that has one user, which saves an atomic update.
void Tensor::release() {
  if (state_->users == 1 || --state_->users == 0) delete state_;
}

const Tensor::State& Tensor::state() const { return current(state_); }

bool Tensor::is_same(const Tensor& other) const {
  return state_ == other.state_ ||
         (state_ && other.state_ && state_->object == other.state_->object);
}

IntArrayRef Tensor::sizes() const { return current(state_).axes.sizes(); }
IntArrayRef Tensor::strides() const { return current(state_).axes.strides(); }
int64_t Tensor::size(int64_t axis) const { return sizes().data()[wrapped(axis, dim())]; }
int64_t Tensor::stride(int64_t axis) const { return strides().data()[wrapped(axis, dim())]; }
ScalarType Tensor::scalar_type() const { return current(state_).dtype; }
Device Tensor::device() const { return current(state_).device; }
int64_t Tensor::storage_offset() const { return call_method<int64_t>(*this, "storage_offset"); }

bool Tensor::requires_grad() const {
  return call_method<bool>(*this, "__getattribute__", std::string_view("requires_grad"));
}

int64_t Tensor::numel() const { return defined() ? current(state_).count : 0; }

bool Tensor::is_contiguous(MemoryFormat format) const {
  const auto& layout = current(state_).axes;
  const int64_t axes = layout.sizes().size();
  const int64_t *const size = layout.sizes().data(), *const stride = layout.strides().data();
  const bool has_channels_last = format >= MemoryFormat::ChannelsLast;
  if (has_channels_last && axes != (format == MemoryFormat::ChannelsLast ? 4 : 5)) return false;
  int64_t expected = 1;
  for (int64_t place = axes - 1; place >= 0; --place) {
    const bool is_moved = has_channels_last && place > 0;
    const int64_t axis = !is_moved ? place : place == axes - 1 ? 1 : place + 1;
    if (size[axis] != 1 && stride[axis] != expected) return !has_channels_last && numel() == 0;
    expected *= size[axis];
  }
  return true;
}

bool Tensor::is_non_overlapping_and_dense() const {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int64_t axis = 0; axis < dim(); ++axis)
    if (size(axis) != 1) axes.emplace_back(stride(axis), size(axis));
  std::sort(axes.begin(), axes.end());
  int64_t expected = 1;
  for (const auto& [step, count] : axes)
    if (step != std::exchange(expected, expected * count)) return numel() == 0;
  return true;
}

// The channels are last if their stride is the least, and the others keep their order. An axis of
// size 1 tells that by its stride alone, unless only the batch has more than one element.
MemoryFormat Tensor::suggest_memory_format() const {
  if ((dim() != 4 && dim() != 5) || stride(1) == 0 || numel() == 0) return MemoryFormat::Contiguous;
  int64_t least = stride(1) * size(1);
  for (int64_t axis = dim() - 1; axis > 1; --axis) {
    if (stride(axis) < least) return MemoryFormat::Contiguous;
    least = stride(axis) * size(axis);
  }
  if (stride(0) < least || least == stride(1)) return MemoryFormat::Contiguous;
  return dim() == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
}

// A GPU's launches are checked against the tensor until the call ends, since a pointer may outlive
// a temporary, as in x.contiguous().data_ptr(). Removing it first keeps it from being listed twice.
void* Tensor::data_ptr() const {
  const State& state = current(state_);
  if (const auto [start, size] = state.reach; size != 0) {
    ctypes_bridge::remove_call_array(start, size);
    ctypes_bridge::add_call_array(start, size);
  }
  return state.data;
}

void* Tensor::data_of_type(ScalarType wanted) const {
  CB_REQUIRE(wanted == current(state_).dtype, "expected scalar type ", wanted, " but found ",
             scalar_type());
  return data_ptr();
}

void Tensor::check_accessor(size_t axes, uint64_t most_elements) const {
  CB_REQUIRE(axes == sizes().size(), "TensorAccessor expected ", axes, " dims but tensor has ",
             dim());
  CB_REQUIRE(uint64_t(numel()) <= most_elements, "The tensor has ", numel(),
             " elements, too many for the accessor's index. Use packed_accessor64");
}

Tensor Tensor::view(IntArrayRef sizes) const { return viewed(*this, "view", sizes); }
Tensor Tensor::view(ScalarType type) const { return call_method(*this, "view", type); }
Tensor Tensor::reshape(IntArrayRef sizes) const { return viewed(*this, "reshape", sizes); }
Tensor Tensor::expand(IntArrayRef sizes) const { return viewed(*this, "expand", sizes); }
Tensor Tensor::permute(IntArrayRef axes) const { return viewed(*this, "permute", axes); }
Tensor Tensor::t() const { return call_method(*this, "t"); }
Tensor Tensor::squeeze() const { return call_method(*this, "squeeze"); }
Tensor Tensor::squeeze(int64_t axis) const { return call_method(*this, "squeeze", axis); }
Tensor Tensor::unsqueeze(int64_t axis) const { return call_method(*this, "unsqueeze", axis); }

// These two are no views, and must not keep this tensor's graph alive.
Tensor Tensor::detach() const {
  Tensor detached = call_method(*this, "detach");
  detached.state_->base = Tensor();
  return detached;
}

Tensor Tensor::data() const {
  Tensor detached = call_method(*this, "__getattribute__", std::string_view("data"));
  detached.state_->base = Tensor();
  return detached;
}

Scalar Tensor::item() const { return call_method<Scalar>(*this, "item"); }

Tensor Tensor::flatten(int64_t first, int64_t last) const {
  return call_method(*this, "flatten", first, last);
}

Tensor Tensor::transpose(int64_t a, int64_t b) const {
  return call_method(*this, "transpose", a, b);
}

Tensor Tensor::select(int64_t axis, int64_t index) const {
  return call_method(*this, "select", axis, index);
}

Tensor Tensor::narrow(int64_t axis, int64_t start, int64_t length) const {
  return call_method(*this, "narrow", axis, start, length);
}

Tensor Tensor::slice(int64_t axis, optional<int64_t> start, optional<int64_t> end,
                     int64_t step) const {
  using namespace ctypes_bridge::torch;
  const int64_t place = wrapped(axis, dim());
  const Lock lock;
  return tensor_of(operate("slice", *this, place, start, end, step), &state());
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  return is_contiguous(format) ? *this : clone(format);
}

Tensor Tensor::clone(MemoryFormat format) const {
  return converted(*this, scalar_type(), device(), format, false);
}

Tensor Tensor::to(const TensorOptions& options, bool non_blocking, bool copy,
                  optional<MemoryFormat> given) const {
  const ScalarType type = options.given_dtype.value_or(scalar_type());
  const MemoryFormat format = given.value_or(options.given_format.value_or(MemoryFormat::Preserve));
  Device target = options.given_device.value_or(device());
  if (target.is_cuda() && !target.has_index()) target = {kCUDA, c10::cuda::current_device()};
  const bool has_format = format == MemoryFormat::Preserve || format == suggest_memory_format();
  if (!copy && type == scalar_type() && target == device() && has_format) return *this;
  return converted(*this, type, target, format, non_blocking);
}

const Tensor& Tensor::copy_(const Tensor& source, bool non_blocking) const {
  return call_method<void>(*this, "copy_", source, non_blocking), *this;
}

const Tensor& Tensor::zero_() const { return call_method<void>(*this, "zero_"), *this; }

const Tensor& Tensor::resize_(IntArrayRef sizes) const {
  call_method<void>(*this, "resize_", sizes);
  ctypes_bridge::torch::forget_layouts();    // Its views may have moved too.
  ctypes_bridge::describe_call(nullptr, 0);  // An argument may have outgrown what Python passed.
  return *this;
}

const Tensor& Tensor::fill_(Scalar value) const {
  return call_method<void>(*this, "fill_", value), *this;
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << (tensor.defined() ? call_method<std::string>(tensor, "__repr__") : "undefined");
}

}  // namespace at
