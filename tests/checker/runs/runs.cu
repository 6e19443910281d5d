// Kernels for test_runs.py. Each has enough blocks for several cores to share them.
#include <cassert>
#include <cstdio>
#include <cstring>

__device__ int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void increment(int* x) { x[own_index()] += 1; }

// Only the last block shows that `x` is no input.
__global__ void increment_last(int* x, int* seen) {
  seen[own_index()] += x[own_index()];
  if (blockIdx.x == gridDim.x - 1) x[own_index()] += 1;
}

__global__ void count(const int* x, int* bins) { atomicAdd(&bins[x[own_index()] % 4], 1); }

__global__ void take_tickets(int* next, int* tickets) { tickets[own_index()] = atomicAdd(next, 1); }

__global__ void increment_and_print(int* x) {
  x[own_index()] += 1;
  if (own_index() == gridDim.x * blockDim.x - 1) printf("last\n");
}

__global__ void increment_and_allocate(int* x) {
  x[own_index()] += 1;
  if (own_index() == gridDim.x * blockDim.x - 1) free(malloc(4));
}

template <class Value>
__device__ Value total;

__device__ int* function_total() {
  static int count;
  return &count;
}

// A trial is undone at the write to `x`. The read of `unset` would have the launch repeated too.
__global__ void count_in_statics(int* x) {
  atomicAdd(function_total(), 1);
  atomicAdd(&total<int>, 1);
  int unset;
  if (threadIdx.x % 32 == 0) unset = 1;
  x[own_index()] += __shfl_sync(~0u, unset, 0);
}

__global__ void take_statics(int* out) {
  out[0] = atomicExch(function_total(), 0);
  out[1] = atomicExch(&total<int>, 0);
}

__global__ void count_down(int* left, int* turns) {
  for (; atomicSub(left + blockIdx.x, 1);) turns[blockIdx.x] += 1;
}

__global__ void copy_rows(char* to, const char* from, const int* lengths) {
  memcpy(to + own_index(), from + own_index(), lengths[own_index()]);
}

__global__ void last_fails() {
  __syncthreads();
  assert(own_index() != gridDim.x * blockDim.x - 1);
}

__global__ void write_bytes(char* x) { x[blockIdx.x] = 1; }

__global__ void first_and_last_write(int* x) {
  x[own_index()] += 1;
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) x[0] = 7;
}

__global__ void last_writes_twice(int* x) { x[own_index() - (own_index() == 19137)] = own_index(); }

__global__ void last_writes_what_first_read(int* x, int* out) {
  out[own_index()] = x[own_index()];
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) x[0] = 7;
}

__global__ void last_reads_the_count(int* total, int* out) {
  if (own_index() == 0) atomicAdd(total, 1);
  if (blockIdx.x == gridDim.x - 1) out[threadIdx.x] = *total;
}

__global__ void last_overwrites_its_tile(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[own_index()] = tile[63 - threadIdx.x];
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 63) tile[63] = -1;
}

__global__ void many_overrun(int* x) { x[own_index() + (blockIdx.x >= 100) * 20000] = 1; }

__device__ int at_most_5(int index) {
  if (index > 5) return 5;
  return index;
}

// After the callee's `return`, the threads that skip the barrier only read an input.
__global__ void some_skip_a_barrier(const int* x, int* out) {
  if (x[at_most_5(9)] + threadIdx.x < 16) {
    __syncthreads();
    out[own_index()] = 1;
  }
}

// Each core has a `tile` of its own.
__global__ void locate_tile(size_t* places) {
  __shared__ int tile[64];
  if (at_most_5(threadIdx.x) > 0) return;
  __syncthreads();
  places[blockIdx.x] = reinterpret_cast<size_t>(tile);
}

extern __shared__ int outer_tile[];

__global__ void reverse_outside(int* x) {
  outer_tile[threadIdx.x] = x[own_index()];
  __syncthreads();
  x[own_index()] = outer_tile[63 - threadIdx.x];
}

__global__ void reverse_by_lambdas(int* x) {
  __shared__ int tile[64];
  [=] { tile[threadIdx.x] = x[own_index()]; }();
  __syncthreads();
  x[own_index()] = [] { return tile[63 - threadIdx.x]; }();
}

// The lanes from `written` on read slots that nothing wrote. Those below `used` give results.
__global__ void scan(int* x, int written, int used) {
  __shared__ int part[32];
  const int lane = threadIdx.x;
  if (lane < written) part[lane] = x[own_index()];
  __syncwarp();
  int sum = part[lane];
  for (int step = 1; step < 32; step *= 2) {
    const int before = __shfl_up_sync(~0u, sum, step);
    if (lane >= step) sum += before;
  }
  if (lane < used) x[own_index()] = sum;
}

// The lambda makes `part` a static reference, which the first launch binds.
__global__ void drop_unwritten_in_lambda(int* x) {
  __shared__ int part[32];
  if (threadIdx.x == 0) part[0] = 7;
  __syncwarp();
  x[own_index()] = __shfl_sync(~0u, [] { return part[threadIdx.x]; }(), 0);
}

__global__ void use_unwritten(const float* unused, const float* used, float* out, int how) {
  [[maybe_unused]] const float dropped = *unused;
  const float value = *used;
  if (how == 0) *out = value * 0;
  if (how == 1) *out = fmaxf(value, 1);
  if (how == 2) *out = fminf(value, -1);
  if (how == 3 && value != 0) *out = 1;
  if (how == 4) out[__float_as_int(value)] = 1;
  if (how == 5) printf("%f\n", value);
  if (how == 6)
    for (float rest = value; rest > 0;) rest -= 1;
}

__global__ void halve(float* x) { x[threadIdx.x] /= 2; }
__global__ void count_in(float* bins) { atomicAdd(&bins[threadIdx.x], 1); }
__global__ void fetch(const float* x, int i, float* out) { *out = x[i]; }

// Clears `count` of 64 elements, halves them all, and then uses one.
extern "C" void halve_own_buffer(int count, int used, float* out) {
  float* x;
  cudaMalloc(&x, 64 * sizeof(float));
  cudaMemset(x, 0, count * sizeof(float));
  halve<<<1, 64>>>(x);
  fetch<<<1, 1>>>(x, used, out);
  cudaFree(x);
}

extern "C" void forget_the_last_bin() {
  float* bins;
  cudaMalloc(&bins, 64 * sizeof(float));
  cudaMemset(bins, 0, 63 * sizeof(float));
  count_in<<<1, 64>>>(bins);
  cudaFree(bins);
}

// This takes as long on any machine.
__global__ void wait_for(long long nanoseconds) {
  for (const long long start = clock64(); clock64() - start < nanoseconds;) continue;
}

// The first block shows that `x` is no input while the others are in their loops.
__global__ void increment_after_long_sums(int* x, int steps) {
  __shared__ int ones[64];
  ones[threadIdx.x] = 1;
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < steps * (blockIdx.x + 1); ++i) sum += ones[i % 64];
  if (threadIdx.x == 63) x[blockIdx.x] += sum;
}

// In these four, each thread updates an element of its own, until the last block breaks that rule.
__global__ void last_updates_what_first_did(int* x) {
  const bool is_odd_one = blockIdx.x == gridDim.x - 1 && threadIdx.x == 0;
  x[is_odd_one ? 0 : blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void last_updates_a_neighbour(int* x) {
  const bool is_odd_one = blockIdx.x == gridDim.x - 1 && threadIdx.x == 1;
  x[blockIdx.x * blockDim.x + threadIdx.x - is_odd_one] += 1;
}

__global__ void last_clears_a_neighbour(int* x) {
  const bool is_odd_one = blockIdx.x == gridDim.x - 1 && threadIdx.x == 1;
  int* const own = x + blockIdx.x * blockDim.x + threadIdx.x;
  own[-is_odd_one] = *own - 7;
}

__global__ void last_peeks_before_a_shuffle(int* x) {
  const bool is_odd_one = blockIdx.x == gridDim.x - 1 && threadIdx.x == 32;
  int* const own = x + blockIdx.x * blockDim.x + threadIdx.x;
  const int value = *own += 1;
  if (is_odd_one) *own = own[-32];
  __shfl_sync(~0u, value, 0);
}
