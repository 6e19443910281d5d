// A moving average with an off-by-one: the last thread reads one element too far.
__global__ void smooth(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float left = i > 0 ? in[i - 1] : 0;
  const float right = i < n ? in[i + 1] : 0;
  out[i] = (left + in[i] + right) / 3;
}
