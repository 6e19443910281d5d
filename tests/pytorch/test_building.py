"""Sources of extensions build as they would with PyTorch's headers, or are refused by name."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import ctypes_bridge as cb
from ctypes_bridge.abi.objects import ObjectType, object_type
from ctypes_bridge.compiler.diagnostics import summarize
from ctypes_bridge.compiler.extensions.headers import write_stand_ins
from ctypes_bridge.compiler.scanner.scan import scan

INCLUDE = "#include <torch/extension.h>\n"


def test_the_names_in_a_module():
    found = scan("""# 1 "a.cpp"
        namespace ns {
        Tensor f(Tensor x, int n = 4);
        static void cb_bindings_0(py::module_& m, const char* = "", const char* = "") {
          other.def("no", &f);
          m.def("a" "b", &g<int, 2>, "text", py::arg("x"), "mode"_a = "sum", "w"_a = c10::nullopt)
           .def("c", wrap(ns::f));
          m.def("d", [](Tensor y) { return y; });
        }}""").bindings
    assert [(each.qualified, each.pointer, each.scope) for each in found] == [
        ("ab", "& g<int, 2>", ("ns",)),
        ("c", "wrap(ns::f)", ("ns",)),
        ("d", "[](Tensor y){return y;}", ("ns",)),
    ]
    assert [[(p.name, p.default) for p in each.parameters] for each in found] == [
        [("x", None), ("mode", "'sum'"), ("w", "None")],
        [("x", None), ("n", 4)],
        [("y", None)],
    ]


def test_a_nested_type_is_parsed():
    inner = ObjectType("tuple", (ObjectType("long int"), ObjectType("list", (ObjectType("str"),))))
    parsed = object_type("tuple[tuple[long int, list[str]], Tensor]")
    assert parsed == ObjectType("tuple", (inner, ObjectType("Tensor")))


def test_a_users_own_namespace_is_not_taken_for_pytorchs():
    log = "a.cu:1:5: error: 'f' is not a member of 'at'"
    assert "at::f is not in" in summarize(log, {"a.cu": INCLUDE})
    assert "is not in" not in summarize(log, {"a.cu": "namespace at {}"})


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("void f(py::object o);", "py::object"),
        ("TORCH_MODULE(Net);", "TORCH_MODULE"),
        ("TORCH_CHECK(x.dtype() == torch::kBFloat16 y);  // at::mm", None),
        ("#define AT_MINE 1 x\nnamespace at { int own; }\nint i = AT_MINE + at::own;", None),
    ],
)
def test_a_lacking_name_is_found_whatever_the_compiler_says(line, name):
    last = line.count("\n") + 2
    message = summarize(f"a.cu:{last}:1: error: expected ';'", {"a.cu": INCLUDE + line})
    assert message.startswith(f"a.cu:{last}: error: {f'{name} is not in' if name else 'expected'}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("auto f(const torch::Tensor& x) { return x.mean(); }", "at::Tensor::mean"),
        ("auto f(torch::Tensor x) { return torch::matmul(x, x); }", "torch::matmul"),
        ("auto f(torch::Tensor x) { return x.max(x); }", "this form of at::Tensor::max"),
        ("auto f(torch::Tensor x) { return x + x; }", "this operator on tensors"),
        ("void f() { torch::autograd::Variable v; }", "torch::autograd"),
        ("at::Generator generator;", "at::Generator"),
        ("using namespace torch::jit;", "torch::jit"),
        (
            'void f(at::Tensor x) { AT_DISPATCH_QINT_TYPES(x.dtype(), "f", [] {\nscalar_t a; }); }',
            "AT_DISPATCH_Q",
        ),
    ],
)
def test_the_rest_of_aten_is_refused_by_name(compile_, line, name):
    with pytest.raises(cb.BuildError, match=rf"source.cu:3: error: {name}\S* is not in ctypes_b"):
        compile_(source=f"{INCLUDE}#include <ATen/native/Unheard.h>\n{line}")


@pytest.mark.slow
def test_with_no_module_functions_keep_their_names(compile_, tmp_path):
    torch = pytest.importorskip("torch")
    path = tmp_path / "my ext" / "ext.cu"
    path.parent.mkdir()
    source = """#include <ATen/ATen.h>
        namespace ns { at::Tensor row(at::Tensor x, int i = 1) { return x[i]; } }
        int64_t total(at::TensorList all) { return std::accumulate(all.begin(), all.end(), 0,
            [](int sum, const at::Tensor& each) { return sum + each.numel(); }); }
        void clear(at::Tensor x) { x[0] = x[1]; x[1] = 0; TORCH_WARN("cleared ", x.dtype()); }
        int plain(int n) { return n + 1; }"""
    path.write_bytes(("\N{BYTE ORDER MARK}" + source.replace("\n", "\r\n")).encode())
    lib, x = compile_(path), torch.arange(4.0).view(2, 2)
    assert (lib["ns::row"](x).tolist(), lib.total([x, x[0]]), lib.plain(1)) == ([2, 3], 6, 2)
    with pytest.warns(UserWarning, match="cleared Float"):
        lib.clear(x)
    assert x.tolist() == [[2, 3], [0, 0]]


@pytest.mark.slow
def test_an_include_that_is_skipped_changes_nothing(compile_):
    source = f"""#ifdef WITH_TORCH\n{INCLUDE}#endif
        struct Tensor {{ int rows, columns; }};
        int size(Tensor x) {{ return x.rows * x.columns; }}"""
    assert compile_(source=source).size((2, 3)) == 6


@pytest.mark.slow
def test_a_prebuilt_extension(build_options, tmp_path):
    torch = pytest.importorskip("torch")
    source = INCLUDE + "std::vector<int64_t> shape(at::Tensor x) { return x.sizes().vec(); }"
    path = cb.build(source=source, output=tmp_path, stub=True, **build_options)
    assert cb.load(path).shape(torch.ones(2, 3)) == [2, 3]
    (stub,) = tmp_path.glob("*.pyi")
    assert "shape" in vars(runpy.run_path(str(stub))["Library"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", [[], ["-U__CUDA_NO_HALF_OPERATORS__ -U__CUDA_NO_HALF_CONVERSIONS__"]]
)
def test_arithmetic_in_16_bits(backend, flags):
    cuda = """
        template <class T>
        __global__ void mix(const T* x, float* out) {
          T a = x[0], b = __ldg(x + 1), c = a;
          c += b, c *= 2, c -= 0.5f;
          float sum = 1;
          sum += a;
          static_assert(std::is_same_v<decltype(a * 2), T>);
          static_assert(std::is_same_v<decltype(a * 2.), double>);
          const float all[] = {a + b, a / b, a + 1.0f / 1024, 2049 - a, -c, sum, std::max(a, b),
                               float(a < b && a > 0 && 3 == b), std::numeric_limits<T>::epsilon(),
                               std::numeric_limits<T>::lowest(), exp(a - a)};
          for (int i = 0; i < 11; ++i) out[i] = all[i];
        }"""
    lib = cb.torch.load_inline("halves", "", cuda, extra_cuda_cflags=flags)
    for name, dtype in {"c10::Half": "float16", "c10::BFloat16": "bfloat16"}.items():
        import ml_dtypes

        kind, out = np.dtype(getattr(ml_dtypes, dtype, dtype)).type, np.zeros(11, np.float32)
        lib[f"mix<{name}>"][1, 1](np.array([1, 3], kind), out)
        limits = ml_dtypes.finfo(kind)
        assert out.tolist() == [
            *(4, float(kind(1 / 3)), 1 + 1 / 1024, float(kind(float(kind(2049)) - 1)), -7.5, 2, 3),
            *(1, float(limits.eps), float(limits.min), 1),
        ]


@pytest.mark.slow
def test_load_inline_with_no_cuda(toolchain, build_options, tmp_path):
    torch = pytest.importorskip("torch")
    cpp = """torch::Tensor scaled(torch::Tensor x) {
        TORCH_CHECK(x.is_cpu());
        auto y = torch::empty_like(x);
        for (int i = 0; i < x.numel(); ++i)
          y.data_ptr<float>()[i] = FACTOR * x.data_ptr<float>()[i];
        return y; }"""
    lib = cb.torch.load_inline(
        *("scaling", [cpp], None, None, {"scaled": "Its documentation"}, ["-DFACTOR=3 -Wall"]),
        extra_include_paths=[Path(torch.__file__).with_name("include"), tmp_path / "none"],
        extra_ldflags=["-lm", "-ltorch"],
        build_directory=tmp_path / "new",
        **build_options,
    )
    assert lib.scaled(torch.arange(3.0)).tolist() == [0, 3, 6]


@pytest.mark.slow
def test_a_kept_tensor_follows_changes_in_python(build_options):
    torch = pytest.importorskip("torch")
    cpp = """static at::Tensor kept;
        void keep(at::Tensor x) { kept = x; }
        float last() { return kept.data_ptr<float>()[kept.numel() - 1]; }"""
    lib = cb.torch.load_inline("keeping", cpp, functions=["keep", "last"], **build_options)
    lib.keep(x := torch.ones(2))
    assert lib.last() == 1
    x.data = torch.arange(1000.0)
    assert lib.last() == 999


@pytest.mark.slow
def test_tensors_are_read_and_viewed_in_host_code(build_options):
    """With nvcc, this takes the ways that a GPU's calls take, though there may be no GPU."""
    torch = pytest.importorskip("torch")
    cpp = """std::vector<at::Tensor> views(at::Tensor x, std::vector<int64_t> sizes) {
          return {x.view(sizes), x.reshape(sizes), x.view(-1).expand({2, -1}),
                  x.view({1, -1}).permute({1, 0})}; }
        std::vector<int64_t> strides(at::Tensor x) { return x.strides().vec(); }
        at::Tensor replaced(at::Tensor& x, const at::Tensor& y) { x = y; return x = x; }"""
    functions = ["views", "strides", "replaced"]
    lib = cb.torch.load_inline("viewing", cpp, functions=functions, **build_options)
    x = torch.arange(12.0)[6:]
    for whole, sizes in [(x, [-1]), (x, [3, 2]), (x, [1, 2, 1, 1, 3, 1]), (x[:1], [])]:
        shaped = whole.view(sizes)
        expected = [shaped, shaped, whole.expand(2, -1), whole[:, None]]
        torch.testing.assert_close(lib.views(whole, sizes), expected)
        assert lib.strides(shaped) == list(shaped.stride())
    y = torch.ones(2)
    counts = sys.getrefcount(x), sys.getrefcount(y)
    assert lib.replaced(x, y) is y and lib.replaced(x, y) is y
    assert (sys.getrefcount(x), sys.getrefcount(y)) == counts

    x.untyped_storage().resize_(0)
    for freed in (x, x._base):
        with pytest.raises(cb.ArgumentError, match="its storage was freed"):
            lib.strides(freed)
    assert lib.strides(torch.empty(0)) == [1]


@pytest.mark.parametrize(
    ("code", "headers"),
    [
        ("sort(v.begin(), v.end());", {"algorithm"}),
        ("int n = std::max<int>({a, b, c});", {"algorithm"}),
        ("using std::stable_sort; auto p = std::make_unique<int>();", {"algorithm", "memory"}),
        ("using namespace std; shared_ptr<int> p;", {"memory"}),
        ("out.copy_(x); f(x.data_ptr<float>(), std::min(a, b), seen.count(1));", set()),
    ],
)
def test_a_source_gets_the_standard_headers_that_it_leans_on(tmp_path, code, headers):
    write_stand_ins(tmp_path, ["torch/extension.h"], code)
    assert set(re.findall(r"<(\w+)>", (tmp_path / "torch/extension.h").read_text())) == headers


@pytest.mark.slow
@pytest.mark.parametrize(
    "first", ["", "#ifdef __CUDA_ARCH__\nint only_there() { return 0; }\n#endif"]
)
def test_the_front_ends_agree_on_private_names(nvcc, first):
    """Such names hold the module's id, which depends on the first definition that a pass sees."""
    source = f"""{first}
        #include <torch/extension.h>
        namespace {{ __global__ void hidden(float* x) {{ *x = 1; }} }}
        void run(at::Tensor x) {{ hidden<<<1, 1>>>(x.data_ptr<float>()); }}"""
    lib = cb.compile(source=source, backend="gpu", arch="sm_90")
    names = set(re.findall(rb"_GLOBAL__N__\w+?hidden", lib.path.read_bytes()))
    assert len(names) == 1


def test_wrong_arguments_of_the_loaders():
    for call, message in [
        (lambda: cb.torch.load("a", "a.cu", is_standalone=True), "need libtorch"),
        (lambda: cb.torch.load("a", "a.cu", extra_flags=[]), "has no parameter extra_flags"),
        (lambda: cb.torch.load_inline("a", [b"int f();"]), "given as strings"),
        (lambda: cb.torch.load_inline("a", "", functions=['f", g']), "names of C\\+\\+ functions"),
    ]:
        with pytest.raises(cb.ArgumentError, match=message):
            call()


@pytest.mark.slow
def test_a_guard_chooses_the_device(sim, python):
    pytest.importorskip("torch")
    source = """#include <c10/cuda/CUDAGuard.h>
        std::vector<int> devices(at::Tensor x) {
          std::vector<int> seen{x.get_device()};
          {
            const c10::cuda::CUDAGuard guard(0);
            seen.push_back(at::zeros({1}, at::kCUDA).get_device());
            seen.push_back(at::empty_like(x).get_device());
            seen.push_back(x.cuda().get_device());
            seen.push_back(at::cuda::getCurrentCUDAStream().device_index());
          }
          seen.push_back(c10::cuda::current_device());
          seen.push_back(at::cuda::getCurrentDeviceProperties()->warpSize);
          return seen;
        }"""
    script = """
        import sys, torch
        with cb.use_device(1):
            print(cb.compile(source=sys.argv[1]).devices(torch.ones(2)))
    """
    printed = python(script, source, CTYPES_BRIDGE_SIM_DEVICES="2").stdout
    assert printed == "[1, 0, 1, 0, 0, 1, 32]\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It has no global tensors")
def test_a_tensor_is_made_while_the_library_loads(backend, python):
    pytest.importorskip("torch")
    source = """static auto table = torch::zeros({3}, torch::kCUDA);
        __global__ void add_one(float* x) { ++x[threadIdx.x]; }
        at::Tensor step() { add_one<<<1, 3>>>(table.data_ptr<float>()); return table; }"""
    script = "import sys; print(cb.compile(source=sys.argv[1]).step().tolist())"
    printed = python(script, INCLUDE + source, CTYPES_BRIDGE_BACKEND=backend).stdout
    assert printed == "[1.0, 1.0, 1.0]\n"


@pytest.mark.slow
def test_an_operator_for_cuda_gets_no_cpu_tensor(toolchain, build_options):
    torch = pytest.importorskip("torch")
    cpp = """TORCH_LIBRARY(cb_keys, m) { m.def("on_cuda(Tensor x) -> bool"); }
        TORCH_LIBRARY_IMPL(cb_keys, CUDA, m) {
          m.impl("on_cuda", [](at::Tensor x) { return x.is_cuda(); }); }"""
    cb.torch.load_inline("keys", cpp, **build_options)
    if toolchain == "sim":
        assert torch.ops.cb_keys.on_cuda(torch.ones(1))
    else:
        with pytest.raises(NotImplementedError, match="from the 'CPU' backend"):
            torch.ops.cb_keys.on_cuda(torch.ones(1))


@pytest.mark.slow
def test_keywords_and_defaults_reach_the_fast_path(compile_):
    torch = pytest.importorskip("torch")
    source = """auto f(at::Tensor x, int n, std::optional<int> m, std::string s) {
            return std::make_tuple(x.numel(), n, m, s); }
        PYBIND11_MODULE(a, m) {
          m.def("f", f, py::arg("x"), py::arg("n") = 4, py::arg("m") = py::none(),
                py::arg("s") = "sum", py::call_guard<py::gil_scoped_release>()); }"""
    f, x = compile_(source=INCLUDE + source).f, torch.ones(3)
    for _ in range(2):
        assert f(x) == (3, 4, None, "sum")
        assert f(m=0, x=x) == (3, 4, 0, "sum")
        assert f(x, 1, 2, "") == (3, 1, 2, "")
