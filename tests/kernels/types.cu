// Functions that hand back each kind of value, on the host and on the device.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

#include <complex>

enum class Mode : short { slow = -1, fast = 300 };
enum Plain { one = 1 };
typedef float real;

struct Body {
  char tag;
  double mass;
  float3 position;
  int ids[2][3];
  bool alive;
};

typedef struct {
  const float* __restrict__ data;
  int n;
} Span;

struct alignas(32) Wide {
  float x;
};

struct Derived : Body {
  short extra;
};

struct Either {
  int which;
  union {
    float f;
    int i;
  };
};

struct Node {
  Node* next;
  char name[6];
  Node() : next(nullptr), name{} {}
  int size() const { return 1; }
  static int count;
};

template <class T, int N>
struct Vec {
  T v[N];
};

struct Bits {
  int a : 3;
  int b;
};

class Private {
  int hidden;

 public:
  int shown;
};

#define ECHO(name, type)                                                                    \
  __global__ void store_##name(char pad, type value, type* out) { *out = value; }           \
  extern "C" type echo_##name(char pad, type value) { return value; }

ECHO(bool, bool)
ECHO(char, char)
ECHO(int8, int8_t)
ECHO(uint8, uint8_t)
ECHO(int16, int16_t)
ECHO(uint16, uint16_t)
ECHO(int32, int32_t)
ECHO(uint32, uint32_t)
ECHO(int64, long long)
ECHO(uint64, size_t)
ECHO(float16, half)
ECHO(bfloat16, __nv_bfloat16)
ECHO(float32, real)
ECHO(float64, double)
ECHO(complex64, cuComplex)
ECHO(complex128, cuDoubleComplex)
ECHO(mode, Mode)
ECHO(int3, int3)
ECHO(float4, float4)
ECHO(half2, half2)
ECHO(body, Body)
ECHO(wide, Wide)
ECHO(either, Either)

extern "C" {
__int128 echo_int128(char, __int128 value) { return value; }
std::complex<double> square(const std::complex<double>* z) { return *z * *z; }
unsigned volume(dim3 size) { return size.x * size.y * size.z; }
float last(Vec<float, 3> v) { return v.v[2]; }
char initial(Node node) { return node.name[0]; }
double mass_of(const Body* body) { return body->mass; }
void fatten(Body* bodies, int n) {
  for (int i = 0; i < n; ++i) bodies[i].mass *= 2;
}
float host_sum(Span span) {
  float sum = 0;
  for (int i = 0; i < span.n; ++i) sum += span.data[i];
  return sum;
}
int bits_by_value(Bits bits) { return bits.b; }
int bits_by_pointer(const Bits* bits) { return bits->b; }
void layout(size_t* out) {
  const size_t facts[] = {sizeof(Body), offsetof(Body, position), offsetof(Body, alive),
                          sizeof(Derived)};
  for (int i = 0; i < 4; ++i) out[i] = facts[i];
}
}

__global__ void device_sum(Span span, float* out) {
  *out = 0;
  for (int i = 0; i < span.n; ++i) *out += span.data[i];
}

__global__ void move(Body* bodies, float3 step) { bodies[threadIdx.x].position.y += step.y; }

__global__ void read_mass(const Body* body, double* out) { *out = body->mass; }
