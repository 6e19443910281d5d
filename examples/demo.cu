// The demo's own kernels. Neither needs a launcher or any binding code.

__global__ void double_all(float* x, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;  // Neighbours in a warp share a row.
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) x[row * cols + col] *= 2;
}

__global__ void shift_letters(char* text, const int* shifts) {
  text[threadIdx.x] += shifts[threadIdx.x];
}
