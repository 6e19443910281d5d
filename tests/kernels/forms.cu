// Each way to declare a kernel. Every one writes its own number.
// clang-format off
#include "forms.cuh"

#define MAKE(name, value) __global__ void made_##name(int* out) { *out = value; }
#define WIDTH 6

__global__ void prototyped(int* result, int value = 2);

__global__ void
broken_line
(int* out) { *out = 3; }

static __global__ void static_first(int* out) { *out = 4; }
__global__ static void static_second(int* out) { *out = 5; }
void __global__ __launch_bounds__(128, 2) bounds_last(int* out) { *out = 6; }
__launch_bounds__(128) __global__ void bounds_first(int* out) { *out = 7; }
extern "C" __global__ void c_linkage(int* out) { *out = 8; }
MAKE(by_macro, 9)

__global__ void conditional(int* out
#if WIDTH > 100
                            , float never
#endif
) { *out = 10; }

namespace outer::inner {
struct Local { int value; };
__global__ void nested(int* out, Local* = nullptr) { *out = 11; }
__global__ void defined_outside(int* out);
}
__global__ void outer::inner::defined_outside(int* out) { *out = 12; }

namespace {
__global__ void unnamed_namespace(int* out) { *out = 13; }
}

__global__ void norm(int* out) { *out = 14; }  // CUDA has a norm too.
__global__ void path(int* out) { *out = 15; }  // And so has a Library.
__global__ auto trailing(int out[]) -> void { *out = 16; }
__global__ void accented(int* größe) { *größe = 17; }

__global__ void prototyped(int* out, int v) { *out = v; }

// __global__ void in_comment(int* out) { in_comment<<<1, 1>>>(out); }
const char* decoy = "__global__ void in_string(int* out) { k<<<1, 1>>>(";
const char* raw_decoy = R"x(} __global__ void in_raw(" { )x";

__global__ void put(int* out, int value) { *out = value; }
__global__ void put(float* out, int value) { *out = value + 0.5f; }
__global__ void put(float* out, float value) { *out = value + 0.25f; }
__global__ void put(float* out, double value) { *out = value + 0.125f; }

template <class T, int N = 1>
__global__ void fill(T* out, T value) { for (int i = 0; i < N; ++i) out[i] = value; }
template __global__ void fill<short, 2>(short*, short);
template <> __global__ void fill<char, 1>(char* out, char) { *out = 'x'; }

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

extern "C" void launch_every_way(int* out) {
  void (*pointer)(int*) = static_first;
  pointer<<<1, 1>>>(out);
  (*pointer)<<<dim3(1, 1), 4 >> 2>>>(out + 1);
  static_second << <1, 1 >> >(out + 2);
  LAUNCH(bounds_last, out + 3);
  outer::inner::nested<<<1, 1, 0, 0>>>(out + 4, NULL);
  fill<<<1, 1>>>(out + 5, 20);
  fill<int, (1 > 0)><<<1, 1>>>(out + 6, 21);
  if (out) prototyped<<<1, 1>>>(out + 7); else path<<<1, 1>>>(out + 7);
}

// Macros that are defined late must not reach the generated code.
#define out 1
#define launch(x) x
#define T 2
