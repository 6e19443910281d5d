// The kernels of cb.reduction(), which defines the FUSED_ macros.
#include "reduce.cuh"

#ifndef FUSED_RESULT
// The plus promotes bool and char to int, so that they count.
auto fused_value(FUSED_ELEMENTS) -> decltype(+(FUSED_MAP));
template <class Result, class... Elements>
Result result_of(Result (*)(Elements...));
#define FUSED_RESULT decltype(result_of(fused_value))
#endif

template <class Out>
struct Fused {
  using Result = Out;
  using Value = builtin::Math<Out>;
  using State = Value;
  int unused;

  __device__ State identity() const { return State(FUSED_IDENTITY); }
  __device__ Value map(FUSED_ELEMENTS) const { return Value(FUSED_MAP); }
  __device__ State combine(State a, State b) const { return State(FUSED_COMBINE); }

  template <int Count, class Position>
  __device__ State gather(const Value (&values)[Count], Position) const {
    return builtin::pairwise<Count>(values, [this](State a, State b) { return combine(a, b); });
  }

  __device__ void finish(State state, long long, Out* out, long long i) const {
    out[i] = Out(state);
  }
};

DEFINE_REDUCTION(reduction, Fused<FUSED_RESULT>, (FUSED_PARAMETERS), (FUSED_OPERANDS))
