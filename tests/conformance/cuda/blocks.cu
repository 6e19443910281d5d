// Grids, barriers, and shared memory in each form that it can be declared in.
#include "expect.cuh"

__device__ unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ bool same(dim3 a, dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

__global__ void visit(unsigned* visits, dim3 grid, dim3 block, bool waits) {
  if (waits) __syncthreads();
  CHECK(same(gridDim, grid) && same(blockDim, block), true);
  CHECK(threadIdx.x < block.x && threadIdx.y < block.y && threadIdx.z < block.z, true);
  CHECK(blockIdx.x < grid.x && blockIdx.y < grid.y && blockIdx.z < grid.z, true);
  CHECK(warpSize, 32);
  const unsigned own_block = (blockIdx.z * grid.y + blockIdx.y) * grid.x + blockIdx.x;
  atomicAdd(&visits[own_block * block.x * block.y * block.z + rank_in_block()], 1);
}

__global__ void each_is_one(const unsigned* visits) { CHECK(visits[blockIdx.x], 1); }

SCENARIO(each_thread_of_a_grid_runs_once) {
  const dim3 shapes[][2] = {{1, 1},           {7, 33},         {3, 1024},
                            {{3, 5}, {7, 9}}, {{1, 65535}, 1}, {{1, 1, 65535}, 1},
                            {2, {1, 1024}},   {2, {4, 4, 64}}, {{2, 3, 5}, {3, 5, 7}}};
  for (const auto& shape : shapes) {
    const dim3 grid = shape[0], block = shape[1];
    const unsigned count = grid.x * grid.y * grid.z * block.x * block.y * block.z;
    for (int waits = 0; waits < 2; ++waits) {
      Buffer<unsigned> visits(count);
      visit<<<grid, block>>>(visits.data, grid, block, waits);
      each_is_one<<<count, 1>>>(visits.data);
    }
  }
}

__global__ void change_parameters(int number, int3 triple) {
  number += threadIdx.x;
  triple.z -= threadIdx.x;
  __syncthreads();
  CHECK(number, 5 + threadIdx.x);
  CHECK(triple.z, 300 - threadIdx.x);
}

SCENARIO(each_thread_has_its_own_parameters) { change_parameters<<<3, 70>>>(5, {1, 2, 300}); }

__global__ void count_at_barriers() {
  const int own = rank_in_block(), size = blockDim.x * blockDim.y * blockDim.z;
  CHECK(__syncthreads_count(own % 3 == 0), (size + 2) / 3);
  CHECK(__syncthreads_count(-256), size);
  CHECK(__syncthreads_count(0), 0);
  CHECK(__syncthreads_and(own + 2) != 0, true);
  CHECK(__syncthreads_and(own != size - 1), 0);
  CHECK(__syncthreads_or(own == size - 1 ? 256 : 0) != 0, true);
  CHECK(__syncthreads_or(0), 0);
}

SCENARIO(barriers_count) {
  const dim3 blocks[] = {1, 31, 33, 1024, {3, 5, 7}};
  for (const dim3 block : blocks) count_at_barriers<<<3, block>>>();
}

__global__ void rotate(int rounds) {
  __shared__ unsigned ring[97];
  ring[threadIdx.x] = blockIdx.x + threadIdx.x;
  for (int round = 0; round < rounds + blockIdx.x; ++round) {
    __syncthreads();
    const unsigned next = ring[(threadIdx.x + 1) % 97];
    __syncthreads();
    ring[threadIdx.x] = next;
  }
  CHECK(ring[threadIdx.x], blockIdx.x + (threadIdx.x + rounds + blockIdx.x) % 97);
}

SCENARIO(barriers_order_a_loop) { rotate<<<19, 97>>>(40); }

__global__ void return_early(unsigned first, unsigned end) {
  __shared__ unsigned slots[128];
  if (threadIdx.x < first || threadIdx.x >= end) return;
  slots[threadIdx.x] = threadIdx.x;
  __syncthreads();
  CHECK(slots[first + end - 1 - threadIdx.x], first + end - 1 - threadIdx.x);
  if (threadIdx.x % 2) return;
  CHECK(__syncthreads_count(1), (end + 1) / 2 - (first + 1) / 2);
}

SCENARIO(barriers_do_not_wait_for_threads_that_returned) {
  const unsigned ranges[][2] = {{0, 1}, {0, 37}, {37, 128}, {64, 96}, {126, 128}};
  for (const auto& range : ranges) return_early<<<5, 128>>>(range[0], range[1]);
}

constexpr unsigned threads = 40;

// True if this thread sees what another thread of its own block has put in `slots`.
template <class Slots>
__device__ bool is_shared(Slots slots) {
  slots[threadIdx.x] = blockIdx.x + threadIdx.x;
  __syncthreads();
  const bool is_seen = slots[threads - 1 - threadIdx.x] == blockIdx.x + threads - 1 - threadIdx.x;
  __syncthreads();
  return is_seen;
}

struct Tile {
  char tag;
  double cells[threads];
};
typedef unsigned Row[threads];
#define DECLARE_SHARED(name) __shared__ int name[threads]

__global__ void declare_statically() {
  __shared__ float plain[threads];
  float __shared__ after_type[threads];
  static __shared__ int with_static[threads];
  __shared__ static unsigned long long before_static[threads];
  __shared__ short matrix[3][threads], scalar, *pointer, last[2 * threads];
  __shared__ Tile tile;
  __shared__ struct {
    int cells[threads];
  } unnamed;
  __shared__ union {
    float reals[threads];
    int whole[threads];
  } either;
  __shared__ Row row;
  __shared__ decltype(+plain[0]) deduced[sizeof(Row) / sizeof(unsigned)];
  DECLARE_SHARED(from_macro);
  if (threadIdx.x == threads - 1) scalar = blockIdx.x, pointer = last + 1;
  CHECK(is_shared(plain) && is_shared(after_type), true);
  CHECK(is_shared(with_static) && is_shared(before_static), true);
  CHECK(is_shared(matrix[2]) && is_shared(pointer), true);
  CHECK(is_shared(tile.cells) && is_shared(unnamed.cells) && is_shared(either.whole), true);
  CHECK(is_shared(row) && is_shared(deduced) && is_shared(from_macro), true);
  CHECK(scalar, blockIdx.x);
  CHECK(last[1], blockIdx.x);
  CHECK(sizeof(matrix), 6 * threads);
  CHECK(sizeof(scalar) + sizeof(pointer), 10);
  for (int round = 0; round < 2; ++round) {
    __shared__ int plain[threads];
    if (round == 1) CHECK(plain[3], blockIdx.x + 3);
    __syncthreads();
    is_shared(plain);
  }
  CHECK(plain[3], blockIdx.x + 3);
}

SCENARIO(static_shared_memory_in_a_kernel) { declare_statically<<<23, threads>>>(); }

__shared__ int at_file_scope[threads];
namespace inner {
static __shared__ float first[threads], second[threads];
}

__device__ int* in_function() {
  __shared__ int slots[threads];
  return slots;
}

template <class Element, int Copy>
__device__ Element* in_template() {
  __shared__ Element slots[threads];
  return slots;
}

struct Owner {
  __device__ int* in_method() const {
    __shared__ int slots[threads];
    return slots;
  }
};

template <class Element, unsigned Count>
__global__ void declare_elsewhere() {
  __shared__ Element own[Count];
  const auto in_lambda = [] {
    __shared__ int slots[threads];
    return &slots[0];
  };
  CHECK(is_shared(own) && is_shared(at_file_scope) && is_shared(in_lambda()), true);
  CHECK(is_shared(inner::first) && is_shared(inner::second), true);
  CHECK(is_shared(in_function()) && is_shared(Owner().in_method()), true);
  CHECK(is_shared(in_template<Element, 0>()) && is_shared(in_template<Element, 1>()), true);
  CHECK(in_function()[7], blockIdx.x + 7);
  CHECK(in_template<Element, 0>() != in_template<Element, 1>(), true);
  CHECK(sizeof(own), Count * sizeof(Element));
}

SCENARIO(static_shared_memory_outside_a_kernel) {
  declare_elsewhere<double, threads><<<23, threads>>>();
  declare_elsewhere<unsigned char, 2 * threads><<<23, threads>>>();
}

__global__ void declare_aligned() {
  __shared__ char odd[threads + 1];
  __shared__ __align__(64) char before[threads + 1];
  __align__(128) __shared__ char first[threads + 1];
  __shared__ char after[threads + 1] __attribute__((aligned(256)));
  alignas(512) __shared__ char standard[threads + 1];
  __shared__ float4 vectors[3];
  CHECK(is_shared(odd) && is_shared(before) && is_shared(first), true);
  CHECK(is_shared(after) && is_shared(standard), true);
  CHECK(size_t(before) % 64, 0);
  CHECK(size_t(first) % 128, 0);
  CHECK(size_t(after) % 256, 0);
  CHECK(size_t(standard) % 512, 0);
  CHECK(size_t(vectors) % 16, 0);
}

SCENARIO(aligned_shared_memory) { declare_aligned<<<5, threads>>>(); }

extern __shared__ int dynamic_at_file_scope[];

template <class Element>
struct Dynamic {
  __device__ operator Element*() const {
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<Element*>(bytes);
  }
};

__global__ void declare_dynamically(unsigned count) {
  extern __shared__ float reals[];
  __shared__ extern unsigned words[], more_words[];
  extern __shared__ int rows[][threads];
  __shared__ unsigned fixed[threads];
  fixed[threadIdx.x] = 77;
  CHECK(is_shared(reals) && is_shared(rows[1]) && is_shared(words + count - threads), true);
  CHECK(is_shared(static_cast<double*>(Dynamic<double>())), true);
  CHECK(is_shared(dynamic_at_file_scope), true);
  CHECK(words[5] + more_words[6] + rows[0][7], 3 * blockIdx.x + 18);
  CHECK(fixed[threadIdx.x], 77);
}

SCENARIO(dynamic_shared_memory) {
  for (unsigned count = 2 * threads; count <= 10240; count *= 128)
    declare_dynamically<<<23, threads, count * sizeof(int)>>>(count);
}
