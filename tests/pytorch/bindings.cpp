// Host code of an extension, and each way to give a function its name.
#include <torch/extension.h>

using namespace pybind11::literals;
using torch::Tensor;

Tensor affine(const Tensor& x, double scale, c10::optional<Tensor> bias);
std::tuple<Tensor, Tensor> sums(Tensor x);
void increment(Tensor from, Tensor& to, int threads);
Tensor increment_new(int64_t made, int threads, std::optional<double> value);
float count_calls();

static auto facts(const Tensor& x) {
  return std::make_tuple(x.sizes().vec(), x.strides().vec(), x.scalar_type(), x.is_contiguous(),
                         x.is_contiguous(at::MemoryFormat::ChannelsLast), x.numel(),
                         x.element_size(), x.storage_offset(), x.requires_grad(), x.is_cuda(),
                         x.is_non_overlapping_and_dense(),
                         x.suggest_memory_format() == at::MemoryFormat::ChannelsLast);
}

namespace {

std::vector<Tensor> views(Tensor x) {
  return {x,
          x.view({-1, 2}),
          x.transpose(0, -1).reshape(-1),
          x.permute({2, 0, 1})[1].t(),
          x.slice(-1, 1, c10::nullopt, 2).unsqueeze(0).expand({2, -1, -1, -1}),
          x.narrow(1, 1, 1).squeeze().flatten(),
          x.view(at::kInt),
          x.transpose(0, 1).contiguous(),
          x.data().to(x.new_empty({0}, torch::kFloat64)),
          Tensor()};
}

std::vector<Tensor> made(Tensor x) {
  return {torch::zeros_like(x),      torch::ones_like(x, at::kLong),
          torch::full_like(x, -2.5), torch::empty_like(x).copy_(x),
          torch::full({2}, 7),       torch::ones({}, x.device()),
          x.new_full({0, 3}, 1),     torch::zeros_like(x, {}, at::MemoryFormat::Contiguous)};
}

// A kernel reads one result, and PyTorch then reads what that kernel wrote.
std::vector<Tensor> computed(Tensor x) {
  auto [largest, places] = x.max(1);
  Tensor next = torch::zeros_like(largest);
  increment(largest, next, next.numel());
  return {next.cumsum_(0).add_(largest).add_(2),
          places,
          x.t()[places[0]],
          std::get<0>(x.min(0, true)),
          x.min(),
          x.max(),
          x.sum(),
          x.sum(torch::kInt),
          x.sum(0),
          x.sum({0, 1}, true),
          x.cumsum(-1, torch::kDouble)};
}

std::vector<Tensor> parts(Tensor x) {
  using namespace torch::indexing;
  namespace F = torch::nn::functional;
  return {x.index({Slice(), Slice(None, 2)}),
          x.index({0, 1}),
          x.index({-1, None, Ellipsis, Slice(1, None, 2)}),
          x.index({"...", 0, None}),
          x.index({Ellipsis}),
          F::pad(x, F::PadFuncOptions({0, 0, -1, 0})),
          F::pad(x, F::PadFuncOptions({0, 3})),
          F::pad(x, F::PadFuncOptions({-1, 2, 1, -2}).value(7))};
}

}  // namespace

auto echo(at::IntArrayRef sizes, std::string text, at::Scalar number, at::ScalarType type,
          std::pair<bool, float> pair, std::vector<std::optional<Tensor>> tensors) {
  return std::make_tuple(sizes.vec(), text, number, type, pair, tensors);
}

template <int Axis>
int64_t size(Tensor x) {
  return x.size(Axis);
}

double last_on_host(Tensor x) {
  const Tensor copy = x.cpu();
  TORCH_CHECK(!copy.is_cuda());
  return copy.accessor<double, 1>()[copy.size(0) - 1];
}

Tensor view_or_same(Tensor x, bool catches) {
  try {
    return x.view({7});
  } catch (const c10::Error&) {
    if (!catches) throw;
    return x;
  }
}

Tensor like(Tensor x) { return torch::empty_like(x); }

// A view, a copy, and a copy that autograd does not see.
std::vector<Tensor> derived(Tensor x) {
  std::vector<Tensor> all{x.t(), x.t().contiguous()};
  const torch::NoGradGuard guard;
  all.push_back(x.clone());
  return all;
}

// As in PyTorch, sizes outlast an assignment to an argument, or of a view to its base.
auto earlier_sizes(Tensor& x, std::optional<Tensor>& y) {
  Tensor z = x.new_ones({4, 5});
  const at::IntArrayRef of_x = x.sizes(), of_y = y->sizes(), of_z = z.sizes();
  x = torch::ones({7}), y = torch::ones({8}), z = z.view(-1);
  const std::vector<Tensor> later{torch::ones({9, 9}), torch::ones({9, 9}), torch::ones({9, 9})};
  return std::vector{of_x.vec(), of_y.vec(), of_z.vec()};
}

void fail(int way) {
  TORCH_CHECK_VALUE(way != 0, "no ", way);
  TORCH_CHECK_TYPE(way != 1);
  if (way == 2) throw std::invalid_argument("invalid");
  if (way == 3) throw std::out_of_range("outside");
  throw std::runtime_error("other");
}

static Tensor state;
static int starts = 0;

static Tensor stepped() {
  if (!state.defined()) state = torch::zeros({2}, "cuda");
  increment(state, state, 2);
  return state;
}

static int next_turn() {
  static int turns = 0;
  const int seen = turns;
  std::this_thread::sleep_for(std::chrono::microseconds(200));
  return turns = seen + 1;
}

Tensor unnamed(Tensor x) { return x; }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.doc() = "An extension for tests";
  m.def("forward", &affine, "x * scale + bias", py::arg("x"), "scale"_a = 2.0,
        py::arg("bias") = py::none());
  m.def("sums", torch::wrap_pybind_function(sums));
  m.def("increment", increment).def("increment_new", increment_new);
  m.def("count_calls", &count_calls);
  m.def("facts", &facts);
  m.def("views", &views);
  m.def("made", &made);
  m.def("computed", computed).def("parts", parts).def("earlier_sizes", earlier_sizes);
  m.def("is_deterministic", [] { return at::globalContext().deterministicAlgorithms(); });
  m.def("echo", &echo);
  m.def("size", &size<0>);
  m.def("size", [](Tensor x, int axis) { return x.size(axis); });
  m.def("last_on_host", &last_on_host);
  m.def("view_or_same", &view_or_same);
  m.def("like", like).def("derived", derived).def("fail", fail);
  m.def("stepped", stepped).def("next_turn", next_turn);
  m.def("starts", [] { return starts; });
  m.def("first_int", [](Tensor x) { return x[0].item<int>(); });
  m.def("clear_row", [](Tensor x, int row) { x[row].zero_(); });
  m.def("increment_resized", [](Tensor from, Tensor to) {
    Tensor same = to;
    to.resize_as_(from);
    increment(from, same, same.numel());
  });
  m.def("increment_row", [](Tensor x, int written, int read) {
    const Tensor rows = x.new_empty({2, x.numel()});
    rows[written].copy_(x);
    increment(rows[read], x, x.numel());
  });
  m.def("versions", [] { return std::pair(TORCH_VERSION_MAJOR, CUDA_VERSION / 1000); });
  ++starts;
  m.def("unpassable", [](std::vector<void*> pointers) { return pointers.size(); });
}

TORCH_LIBRARY(cb_test, m) {
  m.def(
      "affine(Tensor x, float scale=3, *, "
      "Tensor? bias=None) -> Tensor");
  m.def("sums", sums);
}

TORCH_LIBRARY_IMPL(cb_test, CPU, m) {
  m.impl("affine", [](Tensor x, double, std::optional<Tensor>) {
    TORCH_CHECK(x.is_cpu());
    return torch::full_like(x, 42);
  });
}

TORCH_LIBRARY_IMPL(cb_test, CUDA, m) { m.impl("cb_test::affine", TORCH_FN(affine)); }
