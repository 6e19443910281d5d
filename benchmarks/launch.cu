// The kernel that every library launches, and the C loop that none can beat by much.

extern "C" __global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

#ifdef WITH_LOOP
extern "C" void loop(const float* a, const float* b, float* c, int n, int launches) {
  for (int i = 0; i < launches; ++i) add<<<4, 256>>>(a, b, c, n);
}
#endif
