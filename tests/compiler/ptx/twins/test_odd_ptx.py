"""The pass takes any PTX that ptxas does, however unlike a compiler's. Inline PTX can be that."""

import random
import re

import pytest

import ctypes_bridge as cb
from ctypes_bridge.compiler.build_directory import CommandFailed
from ctypes_bridge.compiler.ptx.twins.build import assemble_with_twins, make_twins
from ctypes_bridge.compiler.ptx.twins.twin import TwinWriter

HEAD = """.version 8.0
.target sm_90
.address_size 64
.global .align 16 .b8 table[64];
.const .align 16 .b8 fixed[] = {1, 2, 3, 4};
.shared .align 16 .b8 tile[8][8];
.extern .shared .align 16 .b8 rest[];
.extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c,
                           .param .b64 d, .param .b64 e);
.func nothing { ret; }
.func (.reg .b64 y) same(.reg .b64 x) { mov.b64 y, x; }
.func (.param .b64 y) fetch(.param .b64 x)
{ .reg .b64 t; ld.param.b64 t, [x]; ld.b64 t, [t]; st.param.b64 [y], t; ret; }
.file 1 "k.cu"
"""
KERNEL = """.visible .entry k{}(.param .u64 x, .param .align 8 .b8 pair[16], .param .u32 n)
{{
.reg .b64 %a<4>; .reg .b32 %r<4>; .reg .b16 %h<2>; .reg .f32 %f<3>; .reg .pred %p<2>;
.reg .v2 .b32 %v; .local .align 16 .b8 own[32];
ld.param.u64 %a0, [x]; ld.param.u64 %a1, [pair + 8]; ld.param.u32 %r0, [n];
L0: {}
L1: {}
L2: st.global.u32 [%a0], %r0; st.shared.u32 [%r1], %r2;
}}
"""

# A capital may be a literal too. M is a generic address, G a global one, and S a shared one.
HOLES = {
    "a": "%a0 %a1 %a2 %a3",
    "A": "%a0 %a1 %a2 0 -16 0x7f0000000000 (1<<3) ~7",
    "r": "%r0 %r1 %r2 %r3",
    "R": "%r0 %r1 %r2 0 4 -1 010 (2*3) WARP_SZ",
    "h": "%h0 %h1",
    "f": "%f0 %f1 %f2",
    "F": "%f0 %f1 0f40000000 1.5",
    "p": "%p0 %p1",
    "P": "%p0 %p1 !%p0 0 1",
    "M": "[%a0] [%a1+16] [%a2+-16] [%a3+2*8]",
    "G": "[%a0] [%a1+16] [%a2+-16] [%a0+2*8] [table] [table+16]",
    "S": "[%r1] [%r2+16] [%a2] [tile] [tile+16] [rest]",
    "L": "L0 L1 L2",
    "@": "@%p0 @!%p1" + " " * 5,
}
STATEMENTS = """
$@ ld.global.u32 $r, $G;            $@ st.global.u64 $G, $A;        $@ ld.u64 $a, $M;
ld.shared.u32 $r, $S;               $@ st.shared.u32 $S, $R;        ld.const.u32 $r, [fixed];
ld.global.v2.u32 %v, $G;            st.global.v2.u32 $G, %v;        ld.global.v2.u32 {$r, _}, $G;
ld.local.u64 $a, [own + 8];         st.local.u64 [own], $A;         st.local.u64 [8], $A;
ld.local.u64 $a, [8];               ld.param.u64 $a, [$a];          ld.param.v2.u32 %v, [pair];
ld.param.u64 $a, [pair + 2*4];      ldu.global.u32 $r, $G;          ld.volatile.u32 $r, $M;
$@ atom.global.add.u32 $r, $G, $R;  atom.cas.b64 _, $M, $A, $A;     red.shared.add.u32 $S, $R;
mov.u64 $a, table;                  mov.u64 $a, pair;               mov.u32 $r, tile + 4;
mov.u64 $a, own;                    mov.u64 $a, fixed;              mov.u32 $r, rest;
$@ mov.b64 $a, $A;                  mov.b64 $a, {$r, $R};           mov.b64 {$r, _}, $a;
mov.b32 $r, %v.x;                   mov.b32 %v.y, $R;               mov.v2.b32 %v, {$r, $r};
mov.u32 $r, %tid.x;                 mov.pred $p, $P;                mov.b32 $f, $r;
mov.b32 $r, {$h, $h};               mov.u64 $a, %clock64;           mov.b32 $r, $f;
cvta.to.global.u64 $a, $a;          cvta.shared.u64 $a, tile;       cvta.global.u64 $a, table + 8;
cvt.u64.u32 $a, $R;                 cvt.u32.u64 $r, $A;             cvt.u64.u16 $a, $h;
$@ add.s64 $a, $A, $A;              sub.s64 $a, $A, $A;             add.s32 $r, $R, $R;
add.s64 %a0, %a0, $A;               add.s32 %r0, %r0, 1;            add.cc.u32 $r, $R, $R;
and.b64 $a, $A, $A;                 and.b32 $r, $R, $R;             and.pred $p, $P, $P;
mad.wide.u32 $a, $R, $R, $A;        mul.wide.s32 $a, $R, $R;        mad.lo.s32 $r, $R, $R, $R;
shl.b64 $a, $A, $R;                 neg.s64 $a, $A;                 min.u64 $a, $A, $A;
selp.b64 $a, $A, $A, $P;            div.u32 $r, $R, $r;             lop3.b32 $r, $R, $R, $R, 0x80;
setp.lt.s32 $p, $R, $R;             setp.ne.u64 $p | $p, $a, $A;    setp.lt.and.u32 $p, $r, $R, $P;
mul.f32 $f, $F, $F;                 add.f32 $f, $F, $F;             div.approx.f32 $f, $F, $F;
neg.f32 $f, $F;                     st.global.f32 $G, $F;           ld.global.f32 $f, $G;
shfl.sync.up.b32 $r | $p, $R, $R, $R, -1;                           bar.sync $r;
bar.red.popc.u32 $r, 0, $p;         membar.gl;                      nanosleep.u32 $R;
$@ cp.async.ca.shared.global $S, $G, 16;    cp.async.cg.shared.global $S, $G, 16, $r;
$@ cp.async.ca.shared.global $S, $G, 8, $P; cp.async.wait_all;      prefetch.global.L2 $G;
cp.async.bulk.global.shared::cta.bulk_group $G, $S, $r;             mbarrier.init.shared.b64 $S, $r;
$@ ldmatrix.sync.aligned.m8n8.x1.shared.b16 {$r}, $S;
wmma.load.a.sync.aligned.row.m8n8k32.s4 {$r}, $M, $R;
wmma.store.d.sync.aligned.col.m8n8k32.global.s32 $G, {$r, $r};
$@ bra $L;                          @%p0 bra.uni $L;                @%p1 ret;
$@ trap;                            @%p0 exit;                      .pragma "nounroll";
call nothing;                       $@ call ($a), same, ($A);       call.uni nothing, ();
"""
SCOPES = [
    "{ T: .branchtargets L0, L1, L2; $@ brx.idx $r, T; }",
    "{ .reg .b64 %a0; L0: add.s64 %a0, $A, 8; ld.u32 $r, [%a0]; @%p0 bra L0; }",
    "{ W: ld.u32 $r, $M; add.s64 $a, $a, 4; setp.lt.u64 %p0, $a, $A; $@ bra W; }",
    "{ .param .b64 i, o; st.param.b64 [i], $A; $@ call (o), fetch, (i); ld.param.b64 $a, [o]; }",
    "{ call ($a), fetch, ($A); }",
    "{ call __assertfail, ($A, $A, $R, $A, $A); }",
    "{ .reg .b64 f; mov.u64 f, nothing; T: .callprototype _ (); call f, T; }",
    "{ .reg .b64 f; mov.u64 f, nothing; T: .calltargets nothing; call f, T; }",
    "{ .shared .b32 one; .local .b32 two<2>; st.shared.u32 [one], $R; st.local.u32 [two1], $R; }",
    "{ /* } */ .reg .b32 t; // {\n}",
    "\n.loc 1 0x10 0\n",
    "{ }",
]
FORMS = [f"{each.strip()};" for each in STATEMENTS.split(";")[:-1]] + SCOPES


def statements(chance, forms=FORMS):
    text = "\n".join(chance.choices(forms, k=chance.randint(1, 4)))
    return re.sub(r"\$(.)", lambda hole: chance.choice(HOLES[hole[1]].split(" ")), text)


def random_kernel(chance, number=0):
    return KERNEL.format(number, statements(chance), statements(chance))


def twins_of(kernels, assembler):
    return assemble_with_twins([HEAD + kernels], assembler("sm_90"), "/", (), keeps_lines=False)


@pytest.mark.parametrize(
    ("seed", "count"), [(0, 100), pytest.param(1, 500, marks=pytest.mark.slow)]
)
def test_odd_kernels_get_twins_that_assemble(seed, count, assembler):
    chance = random.Random(seed)
    twins = twins_of("".join(random_kernel(chance, each) for each in range(count)), assembler)
    assert {each.reason for each in twins} <= {"", "no access can be traced", "it needs no checks"}
    assert sum(bool(each.symbol) for each in twins) > count / 2


def test_only_what_ptxas_refuses_makes_the_pass_raise(assembler):
    chance, word = random.Random(0), re.compile(r"[\w%:]+|\.\w+|\S")
    raising = {}
    for _ in range(600):
        right = statements(chance)
        start, end = chance.choice([each.span() for each in word.finditer(right)])
        other = chance.choice(["", chance.choice(word.findall(statements(chance)))])
        kernel = KERNEL.format(0, right[:start] + other + right[end:], "")
        try:
            make_twins([HEAD + kernel], "/", ())
        except Exception as error:
            raising[kernel] = error
    assert raising
    for kernel in raising:
        with pytest.raises(CommandFailed):
            twins_of(kernel, assembler)


def test_a_kernel_that_the_reader_does_not_know_is_built_without_a_twin(assembler):
    bodies = ["mov.u64 %a2, table[8];", "T: .branchtargets L<3>; brx.idx %r0, T;", ""]
    twins = twins_of("".join(KERNEL.format(*each, "") for each in enumerate(bodies)), assembler)
    assert [each.reason for each in twins] == [
        "its PTX is not understood: line 6 of the PTX has '[' in place of ';'",
        "its PTX is not understood: it jumps to T, which is no plain label",
        "",
    ]


def test_a_bug_in_the_pass_fails_the_build_unless_the_ptx_is_wrong(nvrtc, monkeypatch):
    def build(instruction):
        source = f'__global__ void k(int* x) {{ asm volatile("{instruction}"); *x = 1; }}'
        cb.compile(source=source, backend="gpu", arch="sm_80", compiler="nvrtc")

    monkeypatch.setattr(TwinWriter, "write", lambda *_: [][0])
    with pytest.raises(cb.BuildError, match=r"bug in ctypes_bridge.*IndexError.*checked=False"):
        build("membar.cta;")
    with pytest.raises(cb.BuildError, match="nowhere"):
        build("bra nowhere;")
