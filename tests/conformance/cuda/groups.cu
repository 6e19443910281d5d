// Cooperative groups: blocks, tiles, coalesced lanes, partitions, and the grid.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "expect.cuh"

namespace cg = cooperative_groups;

// Works on any group whose threads have `slots` to themselves.
__device__ unsigned from_opposite_rank(cg::thread_group group, unsigned* slots, unsigned value) {
  slots[group.thread_rank()] = value;
  group.sync();
  const unsigned seen = slots[group.size() - 1 - group.thread_rank()];
  cg::sync(group);
  return seen;
}

__global__ void use_block() {
  __shared__ unsigned slots[105];
  const cg::thread_block block = cg::this_thread_block();
  const unsigned own = threadIdx.x + 3 * threadIdx.y + 15 * threadIdx.z;
  CHECK(block.thread_rank(), own);
  CHECK(block.size() + block.num_threads() + cg::group_size(block), 3 * 105);
  CHECK(block.thread_index().z * 10 + block.group_index().y, threadIdx.z * 10 + blockIdx.y);
  CHECK(block.dim_threads().y * 10 + block.group_dim().z, 57);
  CHECK(from_opposite_rank(block, slots, own), 104 - own);
  slots[own] = 2 * own;
  block.barrier_wait(block.barrier_arrive());
  CHECK(slots[104 - own], 2 * (104 - own));
  block.sync();

  const cg::thread_group tile = cg::tiled_partition(block, 16);
  const unsigned first = own / 16 * 16, size = first == 96 ? 9 : 16;
  CHECK(tile.size(), size);
  CHECK(cg::thread_rank(tile), own % 16);
  CHECK(from_opposite_rank(tile, slots + first, own), first + size - 1 - own % 16);
  CHECK(cg::this_thread().size() + cg::this_thread().thread_rank(), 1);
}

SCENARIO(thread_block) { use_block<<<dim3(2, 3), dim3(3, 5, 7)>>>(); }

template <class Group>
__device__ void reduce_and_scan(const Group& group) {
  const int rank = group.thread_rank(), size = group.size();
  const unsigned bit = 1u << rank % 32, bits = size >= 32 ? ~0u : (1u << size) - 1;
  CHECK(cg::reduce(group, rank + 1, cg::plus<int>()), size * (size + 1) / 2);
  CHECK(cg::reduce(group, 0.5 * rank, cg::plus<double>()), 0.25 * size * (size - 1));
  CHECK(cg::reduce(group, 3 - rank, cg::less<int>()), 4 - size);
  CHECK(cg::reduce(group, rank - 0.5f, cg::greater<float>()), size - 1.5f);
  CHECK(cg::reduce(group, ~bit, cg::bit_and<unsigned>()), ~bits);
  CHECK(cg::reduce(group, bit | 1, cg::bit_or<unsigned>()), bits);
  CHECK(cg::reduce(group, bit, cg::bit_xor<unsigned>()), size > 32 ? 0 : bits);
  CHECK(cg::reduce(group, rank, [](int a, int b) { return a + b + 1; }), size * (size + 1) / 2 - 1);
  CHECK(cg::inclusive_scan(group, rank + 1), (rank + 1) * (rank + 2) / 2);
  CHECK(cg::exclusive_scan(group, rank + 1), rank * (rank + 1) / 2);
  CHECK(cg::inclusive_scan(group, rank % 5, cg::greater<int>()), rank < 4 ? rank : 4);
  CHECK(cg::exclusive_scan(group, 1LL << 33, cg::plus<long long>()), (long long)rank << 33);
  CHECK(group.shfl(rank * 1.5, size - 1), (size - 1) * 1.5);
  CHECK(group.any(rank == size - 1) && !group.any(0), true);
  CHECK(group.all(rank + 2) && !group.all(rank != size - 1), true);
}

struct Wide {
  double real;
  int whole[5];
};

template <class Group>
__device__ void exchange_in_warp(const Group& group) {
  const int rank = group.thread_rank(), size = group.size();
  const unsigned bits = size == 32 ? ~0u : (1u << size) - 1;
  int all_match = 0;
  CHECK(group.shfl_up(rank, 1), rank > 0 ? rank - 1 : rank);
  CHECK(group.shfl_down(rank, 3), rank + 3 < size ? rank + 3 : rank);
  CHECK(group.shfl(Wide{1, {2, 3, 4, 5, rank}}, size - 1 - rank).whole[4], size - 1 - rank);
  CHECK(group.ballot(rank % 2 == 0), bits & 0x55555555);
  CHECK(group.match_any(rank % 2), bits & 0x55555555u << rank % 2);
  CHECK(group.match_all(7, all_match), bits);
  CHECK(all_match != 0, true);
  CHECK(group.match_all(rank, all_match), size == 1);
  CHECK(cg::invoke_one_broadcast(group, [=](int added) { return size + added; }, 4), size + 4);
  reduce_and_scan(group);
}

template <unsigned Size>
__global__ void use_tiles() {
  __shared__ unsigned slots[256], calls;
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<Size> tile = cg::tiled_partition<Size>(block);
  const unsigned own = block.thread_rank();
  if (own == 0) calls = 0;
  block.sync();
  CHECK(tile.thread_rank(), own % Size);
  CHECK(tile.size() + tile.num_threads(), 2 * Size);
  CHECK(tile.meta_group_rank(), own / Size);
  CHECK(tile.meta_group_size(), 256 / Size);
  slots[own] = own;
  tile.sync();
  CHECK(slots[own ^ (Size - 1)], own ^ (Size - 1));
  tile.sync();
  if constexpr (Size <= 32) {
    CHECK(tile.shfl_xor(own, Size - 1), own ^ (Size - 1));
    exchange_in_warp(tile);
  } else {
    reduce_and_scan(tile);
  }
  cg::invoke_one(tile, [&] { atomicAdd(&calls, 1); });
  cg::reduce_store_async(tile, &slots[own - own % Size], 3u, cg::plus<unsigned>());
  block.sync();
  CHECK(calls, 256 / Size);
  CHECK(slots[own - own % Size], 3 * Size);
}

__global__ void use_partitions() {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const unsigned lane = warp.thread_rank();
  const auto quad = cg::tiled_partition<4>(warp);
  CHECK(quad.meta_group_rank() * 100 + quad.meta_group_size(), lane / 4 * 100 + 8);

  const cg::coalesced_group third = cg::labeled_partition(warp, 7 - lane % 3);
  CHECK(third.size(), lane % 3 == 2 ? 10 : 11);
  CHECK(third.thread_rank(), lane / 3);
  CHECK(third.meta_group_rank() * 100 + third.meta_group_size(), lane % 3 * 100 + 3);
  const cg::coalesced_group four = cg::tiled_partition(third, 4);
  CHECK(four.shfl(lane, 0), lane / 12 * 12 + lane % 3);
  CHECK(four.meta_group_rank() * 100 + four.meta_group_size(), lane / 12 * 100 + 3);
  const cg::thread_group& untyped = third;
  CHECK(cg::tiled_partition(untyped, 4).thread_rank(), lane / 3 % 4);

  const cg::coalesced_group side = cg::binary_partition(warp, lane < 5);
  CHECK(side.size(), lane < 5 ? 5 : 27);
  CHECK(side.meta_group_rank() * 100 + side.meta_group_size(), lane < 5 ? 102 : 2);
  CHECK(cg::labeled_partition(warp, lane < 5).meta_group_rank(), lane < 5);
  CHECK(cg::labeled_partition(warp, &device_outcomes[lane / 8]).size(), 8);
  const cg::coalesced_group whole = cg::binary_partition(warp, true);
  CHECK(whole.size() * 100 + whole.meta_group_size(), 3201);
  exchange_in_warp(third);
  exchange_in_warp(side);
  exchange_in_warp(whole);
}

SCENARIO(tiles_and_partitions) {
  use_tiles<1><<<2, 256>>>();
  use_tiles<8><<<2, dim3(4, 8, 8)>>>();
  use_tiles<32><<<2, 256>>>();
  use_tiles<128><<<5, 256>>>();
  use_partitions<<<2, 64>>>();
}

// 2^24 + 1 rounds to 2^24, so the sum shows in which order the ones were added.
__global__ void reduce_reals() {
  const auto block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const auto wide = cg::tiled_partition<64>(block);
  const float large = 1 << 24;
  CHECK(cg::reduce(warp, warp.thread_rank() ? 1 : large, cg::plus<float>()), large + 30);
  CHECK(cg::reduce(wide, wide.thread_rank() ? 1 : large, cg::plus<float>()), large + 62);
}

SCENARIO(reductions_round_as_a_tree) { reduce_reals<<<1, 128>>>(); }

// However lanes are grouped, each must draw a ticket of its own.
__global__ void draw_tickets(unsigned* next, unsigned* holders) {
  if (threadIdx.x % 3) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  unsigned first = 0;
  if (active.thread_rank() == 0) first = atomicAdd(next, active.size());
  CHECK(atomicAdd(&holders[active.shfl(first, 0) + active.thread_rank()], 1), 0);
  CHECK(active.size(), threadIdx.x < 64 ? 11 : 2);
}

SCENARIO(coalesced_threads) {
  Buffer<unsigned> next, holders(5 * 70);
  draw_tickets<<<5, 70>>>(next.data, holders.data);
  EXPECT(next.read(), 5 * 24);
}

__global__ void copy_as_group(int* numbers) {
  __shared__ int staged[2][101];
  const auto block = cg::this_thread_block();
  for (int i = threadIdx.x; i < 101; i += blockDim.x)
    numbers[i] = 1000 * i + 1, staged[0][i] = staged[1][i] = -1;
  __threadfence();
  block.sync();
  cg::memcpy_async(block, staged[0], numbers + 1, 99 * sizeof(int));
  cg::memcpy_async(block, staged[1], 101, numbers, 7);
  cg::wait_prior<1>(block);
  for (int i = 0; i < 101; ++i) CHECK(staged[0][i], i < 99 ? 1000 * i + 1001 : -1);
  cg::wait(block);
  for (int i = 0; i < 101; ++i) CHECK(staged[1][i], i < 7 ? 1000 * i + 1 : -1);
}

SCENARIO(asynchronous_copies) {
  Buffer<int> numbers(101);
  copy_as_group<<<1, 37>>>(numbers.data);
}

__global__ void pass_around_grid(unsigned* slots) {
  const cg::grid_group grid = cg::this_grid();
  const unsigned own = grid.thread_rank(), size = grid.size();
  const unsigned own_block = blockIdx.y * gridDim.x + blockIdx.x;
  CHECK(grid.is_valid(), true);
  CHECK(grid.block_rank(), own_block);
  CHECK(own, own_block * 70 + threadIdx.y * 10 + threadIdx.x);
  CHECK(grid.num_blocks() * 70 + grid.num_threads(), 2 * 70 * gridDim.x * gridDim.y);
  CHECK(grid.dim_blocks().y * 1000 + grid.block_index().x, gridDim.y * 1000 + blockIdx.x);
  CHECK(grid.thread_index().y, blockIdx.y * 7 + threadIdx.y);
  CHECK(grid.dim_threads().x, gridDim.x * 10);
  for (unsigned round = 1; round <= 5; ++round) {
    slots[own] = own * round;
    grid.sync();
    CHECK(slots[size - 1 - own], (size - 1 - own) * round);
    grid.barrier_wait(grid.barrier_arrive());
  }
}

SCENARIO(grid_group) {
  const dim3 block(10, 7), grids[] = {1, {7, 3}};
  Buffer<unsigned> slots(21 * 70);
  void* arguments[] = {&slots.data};
  for (const dim3 grid : grids)
    EXPECT_OK(cudaLaunchCooperativeKernel(pass_around_grid, grid, block, arguments));

  int each = 0, multiprocessors = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, pass_around_grid, 70, 0);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  const unsigned most = each * multiprocessors;
  Buffer<unsigned> more_slots((most + 1) * 70);
  arguments[0] = &more_slots.data;
  EXPECT_OK(cudaLaunchCooperativeKernel(pass_around_grid, most, block, arguments));
  EXPECT_ERROR(cudaLaunchCooperativeKernel(pass_around_grid, most + 1, block, arguments),
               cudaErrorCooperativeLaunchTooLarge);
}
