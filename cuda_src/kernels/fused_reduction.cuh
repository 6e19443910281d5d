// The kernels of cb.reduction(), which defines the FUSED_ macros.
#include "reduce.cuh"

#ifndef FUSED_RESULT
auto fused_value(FUSED_ELEMENTS) -> decltype(+(FUSED_MAP));

// Integers are widened, as in NumPy's sum.
template <class Value, class... Elements>
builtin::If<builtin::is_among<Value, int, unsigned>, int64, Value> result_of(
    Value (*)(Elements...));
#define FUSED_RESULT decltype(result_of(fused_value))
#endif

template <class Out>
struct Fused {
  using Result = Out;
  using Value = builtin::Math<Out>;
  using State = Value;
  int unused;

  // For an integer, an infinite identity stands for the end of its range.
  __device__ State identity() const {
    const auto given = FUSED_IDENTITY;
    using builtin::is_among;
    if constexpr (is_among<decltype(given), const float, const double> &&
                  is_among<State, uint8, int, long, int64, unsigned long, uint64>) {
      constexpr State most = State(~0ull >> (64 - 8 * sizeof(State) + (State(-1) < 1)));
      return given >= most ? most : given <= State(~most) ? State(~most) : State(given);
    } else {
      return State(given);
    }
  }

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
