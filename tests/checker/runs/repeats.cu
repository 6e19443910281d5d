// Each scenario repeats a launch until the checker spares it, and then changes one thing.
#include <cstdio>
#include <string_view>

constexpr int blocks = 40, threads = 64, n = blocks * threads, rounds = 6;

__managed__ int runs;

// The checker sees nothing of this, so it counts the launches whose threads really run.
__attribute__((no_sanitize("thread"))) __device__ void count_run() {
  if (blockIdx.x == 0 && threadIdx.x == 0) ++runs;
}

__device__ int width_of(const dim3& size) { return size.x; }
__device__ int own() { return blockIdx.x * width_of(blockDim) + threadIdx.x; }

__constant__ int factor = 1;

__host__ __device__ int& unwatched() {
  static int value;
  return value;
}

__global__ void set_unwatched(int value) { unwatched() = value; }

__global__ void add(const int* x, int* y, int offset) {
  count_run();
  y[own()] = x[own()] * factor + offset + unwatched();
}

__global__ void set_even(int* y) {
  if (own() % 2 == 0) y[own()] = 5;
}
__global__ void increment(int* y) { y[own()] += 1; }
__global__ void follow(int* const* table, int* y) { y[own()] = (*table)[own()]; }
__global__ void sample(cudaTextureObject_t texture, int* y) {
  y[own()] = tex1Dfetch<int>(texture, 0);
}

// The C library makes these reads.
__global__ void search(const int* x, int* y, int way) {
  using Traits = std::char_traits<char>;
  const char* const text = reinterpret_cast<const char*>(x + n - 1);
  if (way == 0) y[own()] = Traits::compare(text, "\1\0\0", blockDim.x / 16) != 0;
  if (way == 1) y[own()] = Traits::find(text, blockDim.x / 16, 2) != nullptr;
  if (way == 2) y[own()] = Traits::length(text) == 2;
}

// What this stores stays the same, until the time has come.
__global__ void note_lateness(const long long* deadline, int* y) {
  y[own()] = clock64() > *deadline;
}
__global__ void set_deadline(long long* deadline) { *deadline = clock64() + 200'000'000; }

__device__ int depth_of(int levels) {
  volatile char frame[400];
  frame[0] = 1;
  return levels ? depth_of(levels - 1) * frame[0] + depth_of(0) + 1 : 0;
}
__global__ void recurse(int* y) { y[own()] = depth_of(4); }

int* filled(int value) {
  int *array, values[n];
  for (int& each : values) each = value;
  cudaMalloc(&array, sizeof(values));
  cudaMemcpy(array, values, sizeof(values), cudaMemcpyHostToDevice);
  return array;
}

void set_last(int* array, int value) { cudaMemcpy(array + n - 1, &value, 4, cudaMemcpyDefault); }

int last(const int* array, int back = 1) {
  int value = 0;
  cudaMemcpy(&value, array + n - back, 4, cudaMemcpyDeviceToHost);
  return value;
}

template <class Action>
void repeat(Action action) {
  for (int i = 0; i < rounds; ++i) action();
}

template <class Scenario>
void run(const char* name, Scenario scenario) {
  int *x = filled(1), *y = filled(0);
  const int result = scenario(x, y, [=] { add<<<blocks, threads>>>(x, y, 10); });
  printf("%s: %d %s\n", name, result, cudaGetErrorName(cudaDeviceSynchronize()));
  cudaDeviceReset();
}

#define SCENARIO(name, ...) run(name, [](int* x, int* y, auto launch) -> int __VA_ARGS__)

int main() {
  SCENARIO("runs", {
    repeat([=] { launch(), set_even<<<2, 32>>>(filled(0)); });
    cudaDeviceSynchronize();
    return runs;
  });
  SCENARIO("new input", { return repeat(launch), set_last(x, 2), launch(), last(y); });
  SCENARIO("new output", { return repeat(launch), set_last(y, 2), launch(), last(y); });
  SCENARIO("new argument", { return repeat(launch), add<<<blocks, threads>>>(x, y, 20), last(y); });
  SCENARIO("cleared each time", {
    repeat([=] { cudaMemset(y, 0, 4 * n), launch(); });
    return last(y);
  });
  SCENARIO("every other element", {
    repeat([=] { cudaMemset(y, 0, 4 * n), set_even<<<blocks, threads>>>(y); });
    return 10 * last(y, 2) + last(y);
  });
  SCENARIO("update", { return repeat([=] { increment<<<blocks, threads>>>(y); }), last(y); });
  SCENARIO("pointer in memory", {
    int** table;
    cudaMalloc(&table, sizeof(x));
    cudaMemcpy(table, &x, sizeof(x), cudaMemcpyHostToDevice);
    const auto copy = [=] { follow<<<blocks, threads>>>(table, y); };
    return repeat(copy), set_last(x, 3), copy(), last(y);
  });
  SCENARIO("read by the C library", {
    int changes = 0;
    for (int way = 0; way < 3; ++way) {
      const auto look = [=] { search<<<blocks, threads>>>(x, y, way); };
      set_last(x, 1), repeat(look), set_last(x, 0x202), look();
      changes += last(y);
    }
    return changes;
  });
  SCENARIO("clock", {
    long long* deadline;
    cudaMalloc(&deadline, sizeof(*deadline));
    set_deadline<<<1, 1>>>(deadline);
    for (int i = 0; i < 100'000 && !last(y); ++i)
      note_lateness<<<2, threads>>>(deadline, y + n - 2 * threads);
    return last(y);
  });
  SCENARIO("freed input", { return repeat(launch), cudaFree(x), launch(), 0; });
  SCENARIO("unwritten input", {
    int* unwritten;
    cudaMalloc(&unwritten, 4 * n);
    cudaMemset(x, 0xff, 4 * n);  // A copy of unwritten memory has these bytes too.
    repeat(launch);
    return cudaMemcpy(x, unwritten, 4 * n, cudaMemcpyDeviceToDevice), launch(), 0;
  });
  SCENARIO("larger grid", { return repeat(launch), add<<<blocks + 1, threads>>>(x, y, 10), 0; });
  SCENARIO("other stream", {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return repeat(launch), add<<<blocks, threads, 0, stream>>>(x, y, 10), 0;
  });
  SCENARIO("unordered after it", {
    int* pinned;
    cudaMallocHost(&pinned, 4 * n);
    cudaMemset(pinned, 0, 4 * n);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    const auto from_pinned = [=] { add<<<blocks, threads>>>(pinned, y, 10); };
    repeat(from_pinned), cudaDeviceSynchronize(), from_pinned();
    return cudaMemsetAsync(pinned, 0, 4, stream), 0;
  });
  SCENARIO("destroyed texture", {
    cudaResourceDesc resource{cudaResourceTypeLinear};
    resource.res.linear = {x, cudaCreateChannelDesc<int>(), 4 * n};
    const cudaTextureDesc sampling{};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    const auto fetch = [=] { sample<<<blocks, threads>>>(texture, y); };
    return repeat(fetch), cudaDeviceSynchronize(), cudaDestroyTextureObject(texture), fetch(), 0;
  });
  SCENARIO("smaller stack", {
    const auto descend = [=] { recurse<<<blocks, threads>>>(y); };
    cudaDeviceSetLimit(cudaLimitStackSize, 8192);
    const int depth = (repeat(descend), last(y));
    return cudaDeviceSetLimit(cudaLimitStackSize, 1024), descend(), depth;
  });
  SCENARIO("new unwatched variable",
           { return repeat(launch), set_unwatched<<<1, 1>>>(100), launch(), last(y); });
  SCENARIO("new constant", {
    const int three = 3;
    return repeat(launch), cudaMemcpyToSymbol(factor, &three, 4), launch(), last(y);
  });
}
