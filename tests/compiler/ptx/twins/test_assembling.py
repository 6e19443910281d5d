"""What a build does when twins do not assemble or take too many registers, and odd modules."""

import re
import subprocess

import pytest

import ctypes_bridge as cb
from ctypes_bridge import lang as cuda
from ctypes_bridge.abi.names import demangled_name
from ctypes_bridge.compiler.build_directory import CommandFailed
from ctypes_bridge.compiler.ptx.reader import read_ptx
from ctypes_bridge.compiler.ptx.twins.build import assemble_with_twins, make_twins
from ctypes_bridge.compiler.ptx.writer import instruction_text

MODULE = """.version 8.0
.target sm_80
.address_size 64
{outside}
.visible .entry k(.param .u64 p)
{{
.reg .b32 %r<99>;
.reg .b64 %a<99>;
ld.param.u64 %a0, [p];
{body}
ret;
}}
"""


@pytest.fixture
def assembled(assembler, tmp_path):
    """Give the row for a kernel, and the last text that ptxas took."""

    def run(body, outside=""):
        text = MODULE.format(body=body, outside=outside)
        (row,) = assemble_with_twins([text], assembler("sm_80"), "/", (), keeps_lines=False)
        return row, (tmp_path / "m.ptx").read_text()

    return run


def test_a_file_whose_twins_do_not_assemble_is_built_without(assembled):
    # The twin's scratch memory does not fit beside the most that a kernel may declare.
    outside = ".shared .b8 all[49152];\n.extern .shared .b8 rest[];"
    body = "st.shared.u8 [all], 1; ld.global.u32 %r0, [%a0]; mov.u32 %r1, rest;"
    row, text = assembled(f"{body} add.u32 %r2, %r1, %r0; st.shared.u8 [%r2], 1;", outside)
    assert not row.symbol and "ptxas refused" in row.reason and "shared data" in row.reason
    assert "cb_twin" not in text


def test_a_twins_scratch_memory_leaves_dynamic_shared_memory_as_aligned(assembled, nvcc, tmp_path):
    body = "ld.global.u32 %r0, [%a0]; mov.u32 %r1, rest; add.u32 %r2, %r1, %r0;"
    assembled(f"{body} st.shared.u8 [%r2], 1;", ".extern .shared .align 16 .b8 rest[];")
    command = [nvcc, "-cubin", "-arch=sm_80", "-Xptxas=-v", "m.ptx"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert re.findall(r"(\d+) bytes smem", log) == ["1024"]


def test_wrong_inline_ptx_gets_the_error_of_ptxas(assembled):
    with pytest.raises(CommandFailed, match="nowhere"):
        assembled("st.global.u32 [%a0], 1; bra nowhere;")


def test_a_twin_fits_the_blocks_that_its_kernel_does(assembled):
    # Its 48 addresses are all computed before a block that cannot be cut.
    loads = "".join(
        f"mad.wide.s32 %a{i + 1}, %r0, 4, %a{i}; ld.volatile.global.u32 %r{i + 1}, [%a{i + 1}];"
        f"st.volatile.global.u32 [%a{i + 1}+4], %r{i + 1};"
        for i in range(48)
    )
    row, text = assembled(
        ".reg .f32 %f; ld.global.u32 %r0, [%a0]; ld.global.f32 %f, [%a0]; bar.sync 0;"
        ".reg .pred %p; setp.eq.u32 %p, %r0, 0; @%p ret;"
        f"mul.f32 %f, %f, %f; {loads} add.f32 %f, %f, %f; st.global.f32 [%a0], %f;"
    )
    assert ".maxnreg 64" in text and row.most_threads == 0


def test_a_file_name_is_read_as_the_compiler_escapes_it():
    text = MODULE.format(body=".loc 1 7 1\nst.global.u32 [%a0], 1;", outside="")
    (row,) = make_twins([text + '.file 1 "/a b/caf\\303\\251 \\"1\\".cu"\n'], "/build", ()).rows
    fault = row.fault(0, 0, 0)
    assert (fault.file, fault.line) == ('/a b/café "1".cu', 7)


@pytest.mark.parametrize(
    "text",
    [
        "@!p ld.global.L2::128B.v2.u32 {a, b}, [c + -4];",
        "shfl.sync.up.b32 a | p, b.x, (1 + 2) * 3, 0, -1;",
        "call.uni (a), f, (b, c);",
        "fma.rn.f64 a, 0d3FF0000000000000, -0f40000000, b;",
    ],
)
def test_an_instruction_is_written_as_it_was_read(text):
    assert instruction_text(*read_ptx(text)) == text
    assert instruction_text(*read_ptx("\n\t" + text.replace(" ", " \t", 1))) == text


def test_symbols_are_named_as_in_the_source():
    names = {
        "plain": "plain",
        "_Z4fillIfEvPT_": "fill",
        "_ZL5table": "table",
        "_ZN5outer5inner4fillEP6Pixels": "outer::inner::fill",
        "_ZN12_GLOBAL__N_15tableE": "table",
        "_ZZ4fillILi32EEvPfE4tile_0": "tile",
        "_ZZ1kPfE4E2xy": "E2xy",
    }
    assert {each: demangled_name(each) for each in names} == names


def test_a_python_kernel_is_covered_and_its_raise_is_known(nvrtc):
    @cuda.jit("void(float32[:, :], int64[::1], int64)")
    def pick(x, places, step):
        row, column = cuda.grid(2)
        if step < 0:
            raise ValueError("backwards")
        x[row, column] = x[places[row], -1]

    lib = cb.compile(source=pick.__cuda_source__(), compiler="nvrtc", backend="gpu", arch="sm_80")
    (twin,) = lib._module.manifest.twins
    assert (twin.covered, twin.accesses, twin.depends_on_data) == (3, 3, True)
    assert "ValueError('backwards')" in twin.checks and __file__ in twin.checks


@pytest.mark.extended
def test_a_files_only_kernel_keeps_its_calls_through_pointers(nvcc):
    source = """
        struct Counted { __device__ virtual ~Counted() { atomicAdd(count, 1); } int* count; };
        __global__ void k(int* out, int n) {
          Counted* all = new Counted[n];
          for (int i = 0; i < n; ++i) all[i].count = out, out[i + 1] = i;
          delete[] all;
        }"""
    plain, usual = (
        cb.compile(source=source, backend="gpu", arch="sm_90", checked=each)
        for each in (False, None)
    )
    manifest = usual._module.manifest
    assert "through a pointer" in manifest.twins[0].reason
    if not manifest.toolkit.startswith(
        "12."
    ):  # The `sass` extra cannot read all of CUDA 12's code.
        assert usual.k.sass == plain.k.sass
