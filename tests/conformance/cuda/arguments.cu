// A kernel's arguments are copied as bytes, whatever their types' constructors do.
#include "expect.cuh"

static int copies, ends;

struct Counted {
  explicit Counted(int* total) : total(total) {}
  Counted(const Counted& other) : total(other.total) { ++copies; }
  ~Counted() {
    ++ends;
    cudaFree(nullptr);
  }
  int* total;
  int own = 1;
};

__global__ void count(Counted counted) {
  counted.own += threadIdx.x;
  __syncthreads();
  atomicAdd(counted.total, counted.own - threadIdx.x);
}

SCENARIO(no_thread_constructs_or_destroys_a_parameter) {
  Buffer<int> total;
  Counted counted(total.data);
  copies = ends = 0;
  count<<<3, 37>>>(counted);
  EXPECT(total.read(), 3 * 37);
  EXPECT(copies < 4, true);
  EXPECT(ends, copies);

  copies = ends = 0;
  void* arguments[] = {&counted};
  EXPECT_OK(cudaLaunchKernel((void*)count, 1, 5, arguments));
  EXPECT(total.read(), 3 * 37 + 5);
  EXPECT(copies + ends, 0);
}

template <class... Values>
struct List {};

template <class... Values>
__global__ void mixed(char, int* __restrict out, int[], List<Values...> list, const int n,
                      Values... values) {
  decltype(out) copy = nullptr;
  *out = (n + ... + values) + (copy != nullptr);
}

SCENARIO(parameters_of_every_form) {
  Buffer<int> out;
  List<int, short> list;
  mixed<<<1, 1>>>('a', out.data, nullptr, list, 1, 20, short(300));
  EXPECT(out.read(), 321);

  int n = 4, tens = 50;
  short hundreds = 600;
  void* arguments[] = {&n, &out.data, &out.data, &list, &n, &tens, &hundreds};
  cudaLaunchKernel((void*)mixed<int, short>, 1, 1, arguments);
  EXPECT(out.read(), 654);
}
