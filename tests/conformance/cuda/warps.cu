// Shuffles, votes, matches and reductions. Lanes outside the mask go straight to a barrier.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "expect.cuh"

constexpr unsigned whole_warp = 0xffffffff;

__device__ unsigned lane_id() { return (threadIdx.y * blockDim.x + threadIdx.x) % 32; }

// Each block takes one row of offsets, and writes a row of results for each of the four shuffles.
__global__ void shuffle(unsigned mask, int width, const int* offsets, int* results) {
  const int value = 100 + threadIdx.x, offset = offsets[blockIdx.x * 64 + threadIdx.x];
  int* const out = results + blockIdx.x * 256 + threadIdx.x;
  if (mask >> lane_id() & 1) {
    out[0] = __shfl_sync(mask, value, offset, width);
    out[64] = __shfl_up_sync(mask, value, offset & 31, width);
    out[128] = __shfl_down_sync(mask, value, offset & 31, width);
    out[192] = __shfl_xor_sync(mask, value, offset & 31, width);
  }
  __syncthreads();
}

__global__ void combine(unsigned mask, const int* values, unsigned* results) {
  const int value = values[threadIdx.x];
  const unsigned bits = value;
  unsigned* out = results + 17 * threadIdx.x;
  if (mask >> lane_id() & 1) {
    int all_match = -1;
    *out++ = __ballot_sync(mask, value);
    *out++ = __any_sync(mask, value) != 0;
    *out++ = __all_sync(mask, value) != 0;
    *out++ = __uni_sync(mask, value) != 0;
    *out++ = __match_any_sync(mask, value);
    *out++ = __match_any_sync(mask, (unsigned long long)bits << 32);
    *out++ = __match_all_sync(mask, value, &all_match);
    *out++ = all_match != 0;
    *out++ = __reduce_add_sync(mask, value);
    *out++ = __reduce_min_sync(mask, value);
    *out++ = __reduce_max_sync(mask, value);
    *out++ = __reduce_add_sync(mask, bits);
    *out++ = __reduce_min_sync(mask, bits);
    *out++ = __reduce_max_sync(mask, bits);
    *out++ = __reduce_and_sync(mask, bits);
    *out++ = __reduce_or_sync(mask, bits);
    *out++ = __reduce_xor_sync(mask, bits);
  }
  __syncthreads();
}

template <class Make>
__device__ void shuffle_values(Make value_of) {
  const unsigned lane = lane_id();
  const auto own = value_of(lane);
  CHECK(__shfl_sync(whole_warp, own, 31 - lane) == value_of(31 - lane), true);
  CHECK(__shfl_up_sync(whole_warp, own, 3) == value_of(lane < 3 ? lane : lane - 3), true);
  CHECK(__shfl_down_sync(whole_warp, own, 3) == value_of(lane > 28 ? lane : lane + 3), true);
  CHECK(__shfl_xor_sync(whole_warp, own, 5) == value_of(lane ^ 5), true);
  CHECK(sizeof(__shfl_sync(whole_warp, own, 0)), sizeof(+own));
}

__global__ void shuffle_each_type() {
  shuffle_values([](int lane) { return lane % 3 == 0; });
  shuffle_values([](int lane) { return (signed char)(-lane); });
  shuffle_values([](int lane) { return (unsigned short)(65535 - lane); });
  shuffle_values([](int lane) { return 0xffffffffu - lane; });
  shuffle_values([](int lane) { return -0x1000001L * lane; });
  shuffle_values([](int lane) { return ~0ul - lane; });
  shuffle_values([](int lane) { return -0x100000003LL * lane; });
  shuffle_values([](int lane) { return ~0ull / (lane + 1); });
  shuffle_values([](int lane) { return 1e-42f * lane; });
  shuffle_values([](int lane) { return 1e300 / (lane + 3); });
  shuffle_values([](int lane) { return __int2half_rn(lane); });
  shuffle_values([](int lane) { return __floats2half2_rn(lane, -lane); });
  shuffle_values([](int lane) { return __int2bfloat16_rn(lane); });
  shuffle_values([](int lane) { return __floats2bfloat162_rn(lane, -lane); });
  CHECK(__float_as_int(__shfl_xor_sync(whole_warp, __int_as_float(0x7f800001 + lane_id()), 1)),
        0x7f800001 + (lane_id() ^ 1));
}

SCENARIO(shuffles_carry_each_type) { shuffle_each_type<<<2, dim3(8, 8)>>>(); }

__global__ void match_reals() {
  const bool is_odd = lane_id() % 2;
  int all_match = 0;
  CHECK(__match_any_sync(whole_warp, is_odd ? -0.0f : 0.0f), is_odd ? 0xaaaaaaaa : 0x55555555);
  CHECK(__match_all_sync(whole_warp, __longlong_as_double(0x7ff8000000000001), &all_match),
        whole_warp);
  CHECK(all_match != 0, true);
}

SCENARIO(matches_compare_bits) { match_reals<<<1, 32>>>(); }

__global__ void meet_in_branches() {
  __shared__ unsigned slots[64];
  const unsigned own = threadIdx.x, lane = lane_id();
  if (lane % 2) {
    CHECK(__shfl_xor_sync(0xaaaaaaaa, own, 2), own ^ 2);
  } else {
    for (int round = 0; round < 3; ++round) CHECK(__ballot_sync(0x55555555, lane < 8), 0x55);
  }
  for (unsigned round = 1; round < 32; round *= 2) {
    slots[own] = own * round;
    __syncwarp();
    CHECK(slots[own ^ round], (own ^ round) * round);
    __syncwarp();
  }
  slots[own] = ~own;
  __syncwarp(0xffu << (lane & 24));
  CHECK(slots[own ^ 7], ~(own ^ 7));
}

SCENARIO(parts_of_a_warp_meet_apart) { meet_in_branches<<<3, 64>>>(); }

__global__ void meet_without(unsigned staying) {
  if (threadIdx.x >= staying) return;
  const unsigned present = threadIdx.x < 32 ? whole_warp : (1u << staying % 32) - 1;
  CHECK(__ballot_sync(whole_warp, 1), present);
  CHECK(__all_sync(whole_warp, 1) != 0, true);
  CHECK(__shfl_sync(whole_warp, threadIdx.x, 2), threadIdx.x / 32 * 32 + 2);
}

SCENARIO(absent_lanes_are_not_waited_for) {
  meet_without<<<2, 37>>>(37);
  meet_without<<<2, 64>>>(37);
}

// CUDA does not promise that lanes stay together, but in code this plain they do.
__global__ void find_active_lanes() {
  const unsigned at_start = __activemask(), lane = lane_id();
  const unsigned present = threadIdx.x < 32 ? whole_warp : 0x1ff;
  unsigned in_branch = 0;
  if (lane % 3 == 0) in_branch = __activemask();
  __syncwarp();
  const unsigned at_end = __activemask();
  CHECK(at_start, present);
  CHECK(in_branch, lane % 3 ? 0 : present & 0x49249249);
  CHECK(at_end, present);
}

SCENARIO(active_mask) { find_active_lanes<<<2, 41>>>(); }
