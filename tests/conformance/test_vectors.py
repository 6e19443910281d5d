"""The built-in vector types: their layout, their make_* functions, and dim3."""

import numpy as np
import pytest
from conformance.tabulate_kernels import library

# Each family's dtype, by the character that NumPy gives the same C type.
FAMILIES = {
    "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "long": "l",
    "ulong": "L", "longlong": "q", "ulonglong": "Q", "float": "f", "double": "d",
}  # fmt: skip


def layouts():
    """Each type's name, element, length and alignment."""
    for family, code in FAMILIES.items():
        element = np.dtype(code)
        for count in (1, 2, 3, 4):
            alignment = element.itemsize if count == 3 else min(count * element.itemsize, 16)
            yield f"{family}{count}", element, count, alignment
        if code in "lLqQd":
            yield from ((f"{family}4_{n}a", element, 4, n) for n in (16, 32))


LAYOUTS = list(layouts())


def report(index, name, count):
    arguments = ", ".join(f"decltype({name}::x)(first + {i})" for i in range(count))
    fields = " ".join(f"row[{2 + i}] = made.{field};" for i, field in enumerate("xyzw"[:count]))
    # The types that name their alignment came with CUDA 13.
    return f"""
    #if {int("_" not in name)} || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ >= 13
    if (which == {index}) {{
      const {name} made = make_{name}({arguments});
      row[0] = sizeof made; row[1] = alignof({name}); {fields}
    }}
    #endif
    """


SOURCE = f"""
__global__ void describe(int which, int first, double* row) {{
  {"".join(report(i, name, count) for i, (name, _, count, _) in enumerate(LAYOUTS))}
}}

__global__ void extents(unsigned* out) {{
  constexpr dim3 none, one(7), two(7, 8);
  const dim3 converted = make_uint3(4, 5, 6);
  const uint3 all[] = {{none, one, two, converted}};
  for (const uint3& each : all) {{
    *out++ = each.x;
    *out++ = each.y;
    *out++ = each.z;
  }}
  *out++ = sizeof(dim3);
  *out++ = alignof(dim3);
}}
"""


@pytest.mark.parametrize("index", range(len(LAYOUTS)), ids=[name for name, *_ in LAYOUTS])
def test_layout_and_fields(backend, index):
    name, element, count, alignment = LAYOUTS[index]
    row = np.full(2 + count, np.nan)
    library(SOURCE, backend).describe[1, 1](index, -2, row)
    if "_" in name and backend == "gpu" and np.isnan(row).all():
        pytest.skip("needs CUDA 13")
    fields = np.arange(-2, count - 2).astype(element).astype(float)
    assert row.tolist() == [count * element.itemsize, alignment, *fields]


def test_dim3_defaults_to_one_and_converts_both_ways(backend):
    out = np.full(14, 99, np.uint32)
    library(SOURCE, backend).extents[1, 1](out)
    assert out.tolist() == [1, 1, 1, 7, 1, 1, 7, 8, 1, 4, 5, 6, 12, 4]
