// Makes each call of calls.inc that an argument names, with a written array and an unwritten one.
#include <stdio.h>
#include <string.h>

int main(int count, char** names) {
  ELEMENT values[COUNT], *in, *out;
  for (int i = 0; i < COUNT; ++i) values[i] = i;
  for (int i = 1; i < count && cudaDeviceSynchronize() == cudaSuccess; ++i) {
    const char* const name = names[i];
    printf("calling %s\n", name);
    fflush(stdout);
    cudaMalloc(&in, sizeof(values));
    cudaMalloc(&out, sizeof(values));
    cudaMemcpy(in, values, sizeof(values), cudaMemcpyHostToDevice);
#include "calls.inc"
  }
  cudaDeviceSynchronize();
}
