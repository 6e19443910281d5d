"""An extension's functions take and give tensors, as they would with libtorch and pybind11."""

import functools
import gc
import itertools
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ctypes_bridge as cb
from ctypes_bridge.binding.extensions.operations import operations

torch = pytest.importorskip("torch")

SOURCES = [Path(__file__).with_name(name) for name in ("bindings.cpp", "kernels.cu")]


@functools.cache
def loaded(backend):
    return cb.torch.load("for_tests", SOURCES, extra_cflags=["-O2 -Wall"], backend=backend)


@pytest.fixture
def ext(backend):
    return loaded(backend)


@pytest.fixture
def place(backend):
    return "cuda" if backend == "gpu" else "cpu"


def ramp(place, *shape, dtype=torch.float32):
    return torch.arange(np.prod(shape), device=place).to(dtype).view(shape)


def assert_same(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0, check_stride=True)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_a_dispatched_kernel(ext, place, dtype):
    x = ramp(place, 7, 11, dtype=getattr(torch, dtype))
    for _ in range(2):  # The second call takes the fast path.
        assert_same(ext.forward(x), x * 2)
        assert_same(ext.forward(x, 0.5, x), x * 1.5)
        assert_same(ext.forward(bias=x, x=torch.nn.Parameter(x)), x * 3)
        assert_same(ext.forward(x.T[1:]), (x.T[1:] * 2).contiguous())
        assert ext.forward(x[:0]).shape == (0, 11)


def test_a_packed_accessor_follows_strides(ext, place):
    x = ramp(place, 5, 6).T[::2]
    rows, columns = ext.sums(x)
    assert_same(rows, x.sum(1))
    assert_same(columns, x.sum(0).half())


def test_arguments_are_written_in_place_and_may_overlap(ext, place):
    x = ramp(place, 6)
    assert ext.increment(x[:2], x[3:5], 2) is None
    ext.increment(x, x, 6)
    assert x.tolist() == [1, 2, 3, 2, 3, 6]


def test_the_steps_around_a_launch(ext, place):
    x = ramp(place, 3, 5) * 7 % 11 + 0.5
    largest, places = x.max(1)
    expected = [(largest + 1).cumsum(0) + largest + 2, places, x.T[places[0]]]
    expected += [
        x.min(0, True).values,
        x.min(),
        x.max(),
        x.sum(),
        x.sum(dtype=torch.int32),
        x.sum(0),
    ]
    expected += [x.sum((0, 1), True), x.cumsum(-1, dtype=torch.float64)]
    assert_same(ext.computed(x), expected)


def test_indices_and_padding(ext, place):
    x, pad = ramp(place, 2, 3, 4, 5), torch.nn.functional.pad
    for y in (x, x.contiguous(memory_format=torch.channels_last), x.transpose(0, 3)):
        views = [y[:, :2], y[0, 1], y[-1, None, ..., 1::2], y[..., 0, None], y[...]]
        padded = [pad(y, (0, 0, -1, 0)), pad(y, (0, 3)), pad(y, (-1, 2, 1, -2), value=7)]
        assert_same(parts := ext.parts(y), views + padded)
        assert all(each is not y for each in parts)
    with pytest.raises(IndexError, match="too many indices for tensor of dimension 1"):
        ext.parts(ramp(place, 4))


def test_sizes_outlast_an_assignment(ext, place):
    assert ext.earlier_sizes(ramp(place, 2, 3), ramp(place, 3, 1)) == [[2, 3], [3, 1], [4, 5]]


def test_pytorchs_wish_for_determinism(ext, monkeypatch):
    assert not ext.is_deterministic()
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    assert ext.is_deterministic()


def test_what_a_tensor_says_of_itself(ext, place):
    x = ramp(place, 2, 3, 4, 5)
    last = x.contiguous(memory_format=torch.channels_last)
    cropped = last[:, :2, 1:]
    dtypes = filter(None, operations().dtypes)
    others = [torch.zeros(16, dtype=torch.uint8, device=place).view(each) for each in dtypes]
    for each in [
        x,
        *(last, cropped, x.mT),
        x[1, :, :1],
        x[1, 2, 3, 4],
        x.view(2, 3, 2, 2, 1, 5).mT,
        x[:0].mT,
        *(torch.nn.Parameter(x), torch.nn.Parameter(x) * 2),
        *others,
    ]:
        is_last = each.is_contiguous(memory_format=torch.channels_last)
        assert ext.facts(each) == (
            *([*each.shape], [*each.stride()], each.dtype, each.is_contiguous(), is_last),
            *(each.numel(), each.element_size(), each.storage_offset(), each.requires_grad, True),
            torch.ops.aten.is_non_overlapping_and_dense(each),
            each is last or each is cropped,
        )


def test_views_share_memory_and_copies_do_not(ext, place):
    x = ramp(place, 2, 3, 4)
    same, *got, undefined = ext.views(x)
    assert same is x and undefined is None
    expected = [
        *(x.view(-1, 2), x.transpose(0, -1).reshape(-1), x.permute(2, 0, 1)[1].t()),
        *(x[..., 1::2].unsqueeze(0).expand(2, -1, -1, -1), x.narrow(1, 1, 1).squeeze().flatten()),
        *(x.view(torch.int32), x.transpose(0, 1).contiguous(), x.double()),
    ]
    x += 100
    assert_same(got, expected)


def test_new_tensors(ext, place):
    x = ramp(place, 3, 2).T
    expected = [
        *(torch.zeros_like(x), torch.ones_like(x, dtype=torch.int64), torch.full_like(x, -2.5)),
        *(x.clone(), torch.full([2], 7), torch.ones([], device=place), x.new_full([0, 3], 1)),
        torch.zeros(2, 3, device=place),
    ]
    got = ext.made(x)
    assert_same(got, expected)
    assert got[-1].resize_(100).shape == (100,)  # Only PyTorch's own storage can grow.


def test_other_types_cross_both_ways(ext, place):
    x = ramp(place, 2)
    for number in (3, -1, 2.5, True):
        given = [x.shape, "é\0", number, torch.int16, (True, 0.5), [None, x]]
        sizes, text, scalar, dtype, pair, tensors = ext.echo(*given)
        assert (sizes, text, dtype, pair) == ([2], "é\0", torch.int16, (True, 0.5))
        assert (scalar, type(scalar)) == (number, type(number))
        assert tensors[0] is None and tensors[1] is x


def test_a_tensor_of_one_element_passes_for_a_number(ext, place):
    x = ramp(place, 3)
    for _ in range(2):
        assert_same(ext.forward(x, x.max()), x * 2)
    assert ext.echo([], "", x[1] / 2, torch.int8, (True, 0), [])[2] == 0.5
    with pytest.raises(cb.ArgumentError, match="scale needs a real number"):
        ext.forward(x, x)


def test_overloads_and_host_reads(ext, place):
    x = ramp(place, 2, 3, dtype=torch.float64)
    assert (ext.size(x), ext.size(x, -1), ext.last_on_host(x[:, 1])) == (2, 3, 4.0)


def test_a_static_tensor_lasts(ext):
    first = ext.count_calls()
    assert [ext.count_calls(), ext.count_calls()] == [first + 1, first + 2]


def test_a_global_tensor_is_shared_with_python(ext):
    state = ext.stepped().zero_()
    assert ext.stepped() is state and state.tolist() == [1, 1]
    state += 10
    assert ext.stepped().tolist() == [12, 12]
    state.data = torch.full_like(state, 5)
    assert ext.stepped().tolist() == [6, 6]


def test_the_body_of_a_module_runs_once(ext):
    assert (ext.starts(), ext.starts()) == (1, 1)


def test_the_macros_that_tell_versions(ext):
    pytorch, cuda = ext.versions()
    assert pytorch == 2 and cuda >= 12


def test_autograd_follows_views_and_copies(ext, place):
    x = torch.ones(2, 3, device=place, requires_grad=True)
    view, copy, unseen = ext.derived(x)
    assert view._base is x and not unseen.requires_grad and torch.is_grad_enabled()
    (view + 2 * copy).sum().backward()
    assert_same(x.grad, torch.full_like(x, 3))


def test_autograd_notices_a_write_in_place(ext, place):
    saved = ramp(place, 2, 3).requires_grad_().exp()
    loss = saved.sum()
    ext.clear_row(saved.detach(), 1)
    assert saved[0].all() and not saved[1].any()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_an_axis_of_size_1_keeps_its_memory_format(ext, place):
    from torch._prims_common import suggest_memory_format

    for shape in itertools.product((1, 3), repeat=4):
        for form in (torch.contiguous_format, torch.channels_last):
            x = torch.empty(shape, device=place, memory_format=form)
            assert ext.like(x).stride() == torch.empty_like(x).stride()
            assert ext.facts(x)[-1] == (suggest_memory_format(x) == torch.channels_last)


def test_an_output_is_resized(ext, place):
    x = ramp(place, 40)
    for out in (x.new_empty(0), x.new_empty(3), x.new_empty(50)[:2], x.new_empty(60)):
        ext.increment_resized(x, out)
        assert_same(out, x + 1)


def test_failures_in_cxx_are_runtime_errors(ext, place):
    x = ramp(place, 2, 3)
    for call, message in [
        (lambda: ext.forward(x, 1, x[0]), r"bias has \[3\], x \[2, 3\]\n .*kernels.cu:15"),
        (lambda: ext.forward(x.int()), "\"affine\" not implemented for 'Int'"),
        (lambda: ext.forward(x, 1, x.double()), "expected scalar type Float but found Double"),
        (lambda: ext.sums(x[None]), "expected 2 dims but tensor has 3"),
        (lambda: ext.first_int(x[0].long() + 2**31), "without overflow: 2147483648"),
        (lambda: ext.first_int(x[0] * np.nan), "without overflow"),
        (lambda: ext.view_or_same(x, False), r"^shape '\[7\]' is invalid for input of size 6"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()
    assert ext.view_or_same(x, True) is x
    with pytest.raises(cb.CudaError, match="its block is 2000 in x"):
        ext.increment(x, x, 2000)


def test_exceptions_have_the_classes_that_pybind11_gives(ext, place):
    x = ramp(place, 2, 3)
    for call, kind, message in [
        (lambda: ext.fail(0), ValueError, r"^no 0\n .*bindings.cpp"),
        (lambda: ext.fail(1), TypeError, "^Expected way != 1 to be true"),
        (lambda: ext.fail(2), ValueError, "^invalid$"),
        (lambda: ext.fail(3), IndexError, "^outside$"),
        (lambda: ext.fail(4), cb.HostError, "other"),
        (lambda: ext.size(x, 2), IndexError, r"range of \[-2, 1\], but got 2"),
        (lambda: ext.forward(x.int()), NotImplementedError, "not implemented"),
    ] * 2:
        with pytest.raises(kind, match=message):
            call()


def test_wrong_arguments_are_refused(ext, place):
    x = ramp(place, 2, 3)
    right = [[1], "", 1, torch.int8, (True, 1.0), []]

    def echo_with(i, value):
        return lambda: ext.echo(*right[:i], value, *right[i + 1 :])

    ext.forward(x)
    for call, message in [
        (lambda: ext.forward(None), r"^forward\(Tensor x, double scale, .*x needs a torch.Tensor"),
        (lambda: ext.forward(np.ones(2)), r"Share it with torch.from_dlpack\(x\)"),
        (lambda: ext.forward(x._neg_view()), "is lazy"),
        (lambda: ext.forward(x.cfloat().conj()), "is lazy"),
        (lambda: ext.forward(x.to_sparse()), "not dense"),
        (lambda: ext.forward(x.to("meta")), "on the device meta"),
        (lambda: ext.forward(x, x=x), "got x twice"),
        (lambda: ext.forward(x, size=1), "has no parameter size"),
        (lambda: ext.forward(scale=1), "lacks x"),
        (lambda: ext.forward(x, 1, x, 1), "takes 3 arguments, got 4"),
        (echo_with(0, [1, 2.5]), r"sizes\[1\] needs an integer"),
        (echo_with(0, [2**63]), r"sizes\[0\] needs a long"),
        (echo_with(1, b""), "text needs a str"),
        (echo_with(2, 1j), "number needs a real number"),
        (echo_with(3, np.int8), "type needs a dtype"),
        (echo_with(4, (True,)), "pair needs a tuple of 2"),
        (echo_with(5, [x, 1]), r"tensors\[1\] needs a torch.Tensor"),
        (lambda: ext.unnamed, "no PYBIND11_MODULE or TORCH_LIBRARY names it"),
        (lambda: ext.unpassable, "its parameter pointers is a std::vector"),
    ]:
        with pytest.raises(cb.ArgumentError, match=message):
            call()


def test_a_tensor_whose_storage_was_freed_is_refused(ext, place):
    x = ramp(place, 2, 3)
    row, nothing = x[1], x[2:]
    ext.forward(x)
    x.untyped_storage().resize_(0)
    for call in (
        lambda: ext.forward(x),
        lambda: ext.forward(row),
        lambda: ext.forward(ramp(place, 3), 1, row),
        lambda: ext.echo([], "", 1, torch.int8, (True, 0), [row]),
    ):
        with pytest.raises(cb.ArgumentError, match="its storage was freed"):
            call()
    assert ext.forward(nothing).shape == (0, 3)


def test_no_tensor_is_kept_alive(ext, place):
    x = ramp(place, 2, 3)
    results = [ext.forward(x), *ext.sums(x)]
    with pytest.raises(RuntimeError):
        ext.forward(x, 1, x.double())
    references = [weakref.ref(each) for each in (x, *results)]
    del x, results
    gc.collect()
    assert [each() for each in references] == [None] * 4


def test_threads_get_their_own_results(ext, place):
    x, totals = ramp(place, 3), {}

    def work(scale):
        totals[scale] = sum(ext.forward(x, scale).sum().item() for _ in range(20))

    threads = [threading.Thread(target=work, args=[scale]) for scale in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert totals == {0: 0, 1: 60, 2: 120}


def test_host_variables_need_no_lock(ext):
    first = ext.next_turn()
    with ThreadPoolExecutor(4) as threads:
        turns = list(threads.map(lambda _: ext.next_turn(), range(20)))
    assert sorted(turns) == list(range(first + 1, first + 21))


def test_a_function_can_be_pickled(ext, place):
    assert pickle.loads(pickle.dumps(ext.forward))(ramp(place, 3)).tolist() == [0, 2, 4]


def test_the_operators_of_a_torch_library(backend, place):
    cb.torch.load("for_tests", SOURCES, extra_cflags=["-O2 -Wall"])  # It replaces earlier ones.
    x, ops = ramp(place, 2, 3), torch.ops.cb_test
    assert_same(ops.affine(x), x * 3)
    assert_same(ops.affine(x, 1, bias=x), x * 2)
    assert_same(loaded(backend).affine(x, 4, None), x * 4)
    assert_same(ops.sums(x)[0], x.sum(1))
    assert str(ops.sums.default._schema) == "cb_test::sums(Tensor x) -> (Tensor, Tensor)"
    if backend == "gpu":
        assert ops.affine(x.cpu())[0].tolist() == [42] * 3


def test_the_version_for_the_cpu_gets_cpu_tensors(ext):
    assert ext["CPU::cb_test::affine"](torch.ones(2), 1, None).tolist() == [42, 42]


def test_tensors_over_one_numpy_array_lose_no_write(sim):
    whole = np.zeros(4, np.float32)
    loaded(sim).increment(torch.from_numpy(whole[:2]), torch.from_numpy(whole)[2:], 2)
    loaded(sim).increment(torch.from_numpy(whole)[2:], torch.from_numpy(whole[:2]), 2)
    assert whole.tolist() == [2, 2, 1, 1]


def test_the_checker_sees_kernels(sim):
    ext, x = loaded(sim), ramp("cpu", 8)
    assert ext.increment_new(3, 3, 1.5).tolist() == [2.5] * 3
    ext.increment_row(x, 1, 1)
    assert_same(x, ramp("cpu", 8) + 1)
    for call, message in [
        (lambda: ext.increment_new(2, 3, 0), r"(?s)element 2 of `to`.*kernels.cu:43"),
        (lambda: ext.increment(x.clone(), x[2:5], 4), "element 3 of `to`"),
        (lambda: ext.increment_new(3, 3, None), "`from`, which nothing had written"),
        (lambda: ext.increment_row(x, 0, 1), "`from`, which nothing had written"),
        (lambda: ext.increment(x[:3], x[1:], 3), "race"),
    ]:
        with pytest.raises(cb.KernelFault, match=message):
            call()


def test_a_gpu_checks_launches_against_tensors(gpu):
    ext, x = loaded(gpu), ramp("cuda", 8)
    for call in (lambda: ext.increment_new(6, 7, 0), lambda: ext.increment(x + 1, x[2:6], 5)):
        with pytest.raises(cb.KernelFault, match=r"(?s)`to`.*kernels.cu:43"):
            call()
            cb.synchronize()
    assert x[6:].tolist() == [6, 7]
    # These fill whole blocks of the pool, so a temporary starts where another tensor ends.
    for rows in range(1, 9):
        x = ramp("cuda", rows, 128).T
        assert torch.equal(ext.forward(x), x * 2)
    cb.synchronize()


def test_the_current_stream_and_graphs(gpu):
    ext, x = loaded(gpu), ramp("cuda", 64)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(20_000_000)
        assert_same(ext.forward(x + 1), 2 * x + 2)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = ext.forward(ext.forward(x))
    x += 1
    graph.replay()
    assert_same(y, x * 4)


def test_pytorchs_own_errors_keep_their_class(gpu):
    with pytest.raises(torch.cuda.OutOfMemoryError):
        loaded(gpu).increment_new(2**42, 1, 0)


def test_a_gpu_refuses_cpu_tensors(gpu):
    with pytest.raises(RuntimeError, match="x must be a CUDA tensor"):
        loaded(gpu).forward(torch.ones(2))


def test_a_pytorch_with_no_shortcuts(gpu, monkeypatch):
    ext, x = loaded(gpu), ramp("cuda", 2, 3)
    ext.forward(x)
    plain = type("Plain", (type(operations()),), {"shortcuts": lambda self: {}})()
    plain.connect(ext._module._handle)
    try:
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            y = ext.forward(x.T)
        graph.replay()
    finally:
        operations().connect(ext._module._handle)
    assert_same(y, (x.T * 2).contiguous())


@pytest.mark.slow
def test_under_torch_compile(backend, ext, place, request):
    loaded.__wrapped__(backend)  # Its operators replace those of the other backend.
    forward = cb.torch.operator(results=lambda x, *_: x.new_empty(x.shape))(ext.forward)
    increment = cb.torch.operator(mutates="to")(ext.increment)
    fakes = torch.library.Library("cb_test", "FRAGMENT")
    request.addfinalizer(fakes._destroy)
    torch.library.register_fake(
        "cb_test::affine", lambda x, *_, **__: x.new_empty(x.shape), lib=fakes
    )

    def whole(x):
        y = torch.ops.cb_test.affine(forward(x), 1, bias=x)
        increment(x, y, 2)
        return y

    x = ramp(place, 4)
    torch.library.opcheck(forward, (x, 3.0, x))
    assert torch.compile(whole, fullgraph=True, backend="aot_eager")(x).tolist() == [1, 2, 6, 9]
    broken = torch.compile(lambda x: ext.forward(x + 1) + 1, backend="aot_eager")
    assert [broken(each).tolist() for each in (x, -x)] == [[3, 5, 7, 9], [3, 1, -1, -3]]
    copied = torch.compile(lambda x: ext.views(x + 1)[-2] + 1, backend="aot_eager")
    for _ in range(2):
        assert_same(copied(ramp(place, 2, 3, 4)), ramp(place, 2, 3, 4).double() + 2)
