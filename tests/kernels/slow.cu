// out = in + 1, after a wait that lets any work in no order with it overtake.
__global__ void increment(const float* in, float* out, long long cycles) {
  const float value = in[threadIdx.x];
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
  out[threadIdx.x] = value + 1;
}

extern "C" void launch(const float* in, float* out, long long cycles) {
  increment<<<1, 4>>>(in, out, cycles);
}

extern "C" void launch_on(const float* in, float* out, long long cycles, cudaStream_t stream) {
  increment<<<1, 4, 0, stream>>>(in, out, cycles);
}
