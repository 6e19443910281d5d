#pragma once

__global__ void in_header(int* out) { *out = 1; }
