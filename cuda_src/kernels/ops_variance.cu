// var, in one pass.
#include "reduce.cuh"

using namespace builtin;

// `squares` is the sum of squared distances from the mean. Sums of plain squares would cancel.
struct Moments {
  double count, mean, squares;
};

template <class Out>
struct Variance {
  using Result = Out;
  using Value = Math<Out>;
  using State = Moments;
  int ddof;

  __device__ Moments identity() const { return {}; }
  __device__ Value map(Index, Value x) const { return x; }

  // Distances from the first value are exact where the values are large and close together.
  template <int Count, class Position>
  __device__ Moments gather(const Value (&values)[Count], Position) const {
    Value distances[Count], squares = 0;
#pragma unroll
    for (int k = 0; k < Count; ++k) distances[k] = values[k] - values[0];
    const Value mean = pairwise<Count>(distances, [](Value a, Value b) { return a + b; }) / Count;
#pragma unroll
    for (const Value distance : distances) squares += (distance - mean) * (distance - mean);
    return {Count, double(values[0]) + mean, squares};
  }

  // The update of Chan, Golub and LeVeque.
  __device__ Moments combine(Moments a, Moments b) const {
    const double count = a.count + b.count, gap = b.mean - a.mean;
    const double share = b.count / (count > 0 ? count : 1);
    return {count, a.mean + gap * share, a.squares + b.squares + gap * (a.count * share) * gap};
  }

  __device__ void finish(Moments moments, Index length, Out* out, Index i) const {
    out[i] = Out(moments.squares / (length > ddof ? length - ddof : 0));
  }
};

#define DEFINE(T) DEFINE_REDUCTION(var_##T, Variance<Real<T>>, (ARRAY(T, x)), (x))

FOR_EACH_DTYPE(DEFINE)
