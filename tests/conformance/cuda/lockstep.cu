// Code that talks through volatile memory: warp-synchronous sums, locks, flags and last blocks.
#include "expect.cuh"

template <unsigned Size>
__device__ void fold_warp(volatile int* sums, unsigned own) {
  if (Size >= 64) sums[own] += sums[own + 32];
  sums[own] += sums[own + 16];
  sums[own] += sums[own + 8];
  sums[own] += sums[own + 4];
  sums[own] += sums[own + 2];
  sums[own] += sums[own + 1];
}

template <unsigned Size>
__global__ void sum_by_tree() {
  __shared__ int sums[Size + 16];
  const unsigned own = threadIdx.x;
  sums[own] = own * own + blockIdx.x;
  __syncthreads();
  for (unsigned half = Size / 2; half > 32; half /= 2) {
    if (own < half) sums[own] += sums[own + half];
    __syncthreads();
  }
  if (own < 32) fold_warp<Size>(sums, own);
  if (own == 0) CHECK(sums[0], (Size - 1) * Size * (2 * Size - 1) / 6 + Size * blockIdx.x);
}

SCENARIO(warp_synchronous_reduction) {
  sum_by_tree<32><<<9, 32>>>();
  sum_by_tree<64><<<9, 64>>>();
  sum_by_tree<1024><<<9, 1024>>>();
}

__global__ void scan_each_warp() {
  volatile __shared__ unsigned padded[3][48];
  __shared__ volatile unsigned guarded[96];
  extern __shared__ volatile unsigned looped[];
  const unsigned own = threadIdx.x, lane = own % 32;
  volatile unsigned* const row = padded[own / 32];
  row[lane] = 0;
  row[16 + lane] = guarded[own] = looped[own] = lane + 1;
  __syncthreads();
  for (int step = 1; step < 32; step *= 2) row[16 + lane] += row[16 + int(lane) - step];
  if (lane >= 1) guarded[own] += guarded[own - 1];
  if (lane >= 2) guarded[own] += guarded[own - 2];
  if (lane >= 4) guarded[own] += guarded[own - 4];
  if (lane >= 8) guarded[own] += guarded[own - 8];
  if (lane >= 16) guarded[own] += guarded[own - 16];
  for (unsigned half = 16; half > 0; half /= 2)
    if (lane < half) looped[own] += looped[own + half];
  __syncthreads();
  CHECK(row[16 + lane], (lane + 1) * (lane + 2) / 2);
  CHECK(guarded[own], (lane + 1) * (lane + 2) / 2);
  CHECK(looped[own - lane], 528);
}

SCENARIO(warp_synchronous_scan) { scan_each_warp<<<5, 96, 96 * sizeof(unsigned)>>>(); }

// Lanes that skip a round of a loop must not run ahead into the next.
__global__ void skip_rounds() {
  __shared__ volatile int swept[32], sorted[32];
  const int own = threadIdx.x;
  swept[own] = 1;
  sorted[own] = own * 13 % 32;
  __syncwarp();
  for (int step = 1; step < 32; step *= 2)
    if (own < step) swept[own + step] = swept[own] + step;
  for (int size = 2; size <= 32; size *= 2) {
    int step = size / 2;
    while (step > 0) {
      if (const int other = own ^ step; other > own) {
        const int low = sorted[own], high = sorted[other];
        if (((own & size) == 0) == (low > high)) sorted[own] = high, sorted[other] = low;
      }
      step /= 2;
    }
  }
  __syncwarp();
  CHECK(swept[own], own + 1);
  CHECK(sorted[own], own);
}

SCENARIO(lanes_skip_rounds) { skip_rounds<<<3, 32>>>(); }

__device__ void count_as_a_warp(int* count) {
  const unsigned lanes = __activemask();
  if (threadIdx.x % 32 == __ffs(lanes) - 1) atomicAdd(count, __popc(lanes));
}

__global__ void count_in_branches(int* counts) {
  if (threadIdx.x % 4) {
    count_as_a_warp(counts);
  } else {
    count_as_a_warp(counts + 1);
  }
  for (int round = 0; round < 3; ++round)
    if (threadIdx.x % 3 == round) count_as_a_warp(counts + 2 + round);
}

SCENARIO(active_lanes_share_a_call_and_a_round) {
  Buffer<int> counts(5);
  count_in_branches<<<1, 64>>>(counts.data);
  const int expected[] = {48, 16, 22, 21, 21};
  for (int i = 0; i < 5; ++i) EXPECT(counts.read(i), expected[i]);
}

// The sleep gives a second thread the time to get in, if the lock would let it.
__global__ void count_under_lock(int* lock, volatile int* count, bool by_exchange) {
  for (bool is_done = false; !is_done;) {
    if (by_exchange ? atomicExch(lock, 1) : atomicCAS(lock, 0, 1)) continue;
    __threadfence();
    const int seen = *count;
    __nanosleep(20);
    *count = seen + 1;
    __threadfence();
    atomicExch(lock, 0);
    is_done = true;
  }
}

__global__ void count_under_shared_lock() {
  __shared__ int lock;
  __shared__ volatile int count;
  if (threadIdx.x == 0) count = lock = 0;
  __syncthreads();
  while (atomicCAS_block(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  count = count + 1;
  __threadfence_block();
  atomicExch_block(&lock, 0);
  __syncthreads();
  CHECK(count, blockDim.x);
}

SCENARIO(locks) {
  for (int by_exchange = 0; by_exchange < 2; ++by_exchange) {
    Buffer<int> lock, count;
    count_under_lock<<<7, 45>>>(lock.data, count.data, by_exchange);
    EXPECT(count.read(), 7 * 45);
  }
  count_under_shared_lock<<<3, 70>>>();
}

__device__ unsigned finished_blocks;

__global__ void sum_in_last_block(volatile int* partial, int* total) {
  __shared__ bool is_last;
  const int own_sum = __syncthreads_count(threadIdx.x <= blockIdx.x);
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = own_sum;
    __threadfence();
    is_last = atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last) atomicAdd(total, partial[threadIdx.x]);
}

SCENARIO(last_block_finishes_the_sum) {
  for (int launch = 0; launch < 3; ++launch) {
    Buffer<int> partial(101), total;
    sum_in_last_block<<<101, 101>>>(partial.data, total.data);
    EXPECT(total.read(), 101 * 102 / 2);
  }
}

// Each warp waits for a later one, so running them in order would never end.
__global__ void relay_between_warps() {
  __shared__ volatile int baton, message;
  const int warp = threadIdx.x / 32;
  if (threadIdx.x == 0) baton = 3, message = 0;
  __syncthreads();
  if (threadIdx.x % 32) return;
  while (baton != warp) {
  }
  __threadfence_block();
  CHECK(message, 10 * (3 - warp));
  message = message + 10;
  __threadfence_block();
  baton = warp - 1;
}

// So few blocks are all resident on any GPU.
__global__ void relay_between_blocks(int* done, int how) {
  const int turn = gridDim.x - 1 - blockIdx.x;
  if (how == 0)
    while (*static_cast<volatile int*>(done) != turn) __nanosleep(20);
  while (how == 1 && atomicAdd(done, 0) != turn) {
  }
  while (how == 2 && atomicCAS(done, turn, turn) != turn) {
  }
  __threadfence_system();
  CHECK(atomicAdd(done, 1), turn);
}

SCENARIO(polling_lets_others_run) {
  relay_between_warps<<<3, 128>>>();
  for (int how = 0; how < 3; ++how) {
    Buffer<int> done;
    relay_between_blocks<<<4, 1>>>(done.data, how);
    EXPECT(done.read(), 4);
  }
}
