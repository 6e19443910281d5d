// The kernel of cb.elementwise(), which defines the FUSED_ macros.
#include "map.cuh"

__global__ void elementwise(FUSED_PARAMETERS, long long count) {
  builtin::map(count, [](FUSED_ELEMENTS) { FUSED_EXPRESSION; }, FUSED_OPERANDS);
}
