// Kernels that launch kernels.
#include "expect.cuh"

__global__ void add_ranks(int* sum, int weight) {
  __shared__ int total;
  const int count = __syncthreads_count(1);
  if (threadIdx.x == count - 1) total = count * weight;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, total);
}

__global__ void launch_from_each_thread(int* sum) {
  add_ranks<<<2, threadIdx.x + 1>>>(sum, blockIdx.x + 1);
  CHECK(cudaGetLastError(), cudaSuccess);
  __syncthreads();
  CHECK(blockDim.x * 10 + gridDim.x, 373);
}

SCENARIO(a_grid_ends_when_its_children_have) {
  Buffer<int> sum;
  launch_from_each_thread<<<3, 37>>>(sum.data);
  EXPECT(sum.read(), 37 * 38 * 6);
}

__global__ void branch(unsigned* leaves, int depth) {
  if (depth == 0) {
    atomicAdd(leaves, 1);
  } else {
    branch<<<1, 2, 0, cudaStreamFireAndForget>>>(leaves, depth - 1);
  }
}

SCENARIO(a_kernel_launches_itself) {
  Buffer<unsigned> leaves;
  branch<<<1, 1>>>(leaves.data, 7);
  EXPECT(leaves.read(), 128);
}

__global__ void append(int* digits, int digit) { *digits = 10 * *digits + digit; }

__global__ void append_in_child(int* digits, int digit) { append<<<1, 1>>>(digits, digit); }

__global__ void launch_in_order(int* digits) {
  *digits = 1;
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(digits, 4);
  append_in_child<<<1, 1>>>(digits, 2);
  append<<<1, 1>>>(digits, 3);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(digits, 5);
}

SCENARIO(children_keep_their_order_and_tails_come_last) {
  Buffer<int> digits;
  launch_in_order<<<1, 1>>>(digits.data);
  append<<<1, 1>>>(digits.data, 6);
  EXPECT(digits.read(), 123456);
}

__global__ void use_a_stream(int* digits) {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  append<<<1, 1, 0, stream>>>(digits, 7);
  CHECK(cudaMemcpyAsync(digits + 1, digits, 4, cudaMemcpyDeviceToDevice, stream), cudaSuccess);
  CHECK(cudaMemsetAsync(digits, 0, 4, stream), cudaSuccess);
  append<<<1, 1, 0, stream>>>(digits, 8);
  CHECK(cudaStreamDestroy(stream), cudaSuccess);
}

SCENARIO(copies_from_a_kernel_wait_their_turn) {
  Buffer<int> digits(2);
  use_a_stream<<<1, 1>>>(digits.data);
  EXPECT(digits.read(0), 8);
  EXPECT(digits.read(1), 7);
}

__global__ void launch_too_many_threads(int* digits) {
  append<<<1, 1025>>>(digits, 1);
  CHECK(cudaGetLastError() != cudaSuccess, true);
  CHECK(cudaGetLastError(), cudaSuccess);
}

SCENARIO(a_refused_child_is_its_parents_error) {
  Buffer<int> digits;
  launch_too_many_threads<<<1, 1>>>(digits.data);
  EXPECT(digits.read(), 0);
}

__global__ void leave_an_error(int* digits) {
  CHECK(cudaPeekAtLastError(), cudaSuccess);
  if (threadIdx.x == 1) append<<<1, 1025>>>(digits, 1);
  __syncthreads();
  CHECK(cudaPeekAtLastError() != cudaSuccess, threadIdx.x == 1);
}

SCENARIO(each_thread_has_its_own_last_error) {
  Buffer<int> digits;
  leave_an_error<<<5, 3>>>(digits.data);
  EXPECT(digits.read(), 0);
}
