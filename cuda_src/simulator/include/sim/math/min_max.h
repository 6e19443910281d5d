// CUDA's global min and max.
//
// They are not templates, so they beat std::min and std::max after `using namespace std`. Mixing
// signed with unsigned compares as unsigned, and a mix that CUDA lacks is ambiguous here too.
#pragma once

#include "ordering.h"

#define CB_SIM_INTEGERS(prefix, Result, Left, Right)                                   \
  inline Result prefix##min(Left a, Right b) { return (Result)a < (Result)b ? a : b; } \
  inline Result prefix##max(Left a, Right b) { return (Result)a > (Result)b ? a : b; }

#define CB_SIM_WIDTH(Integer)                                             \
  CB_SIM_INTEGERS(, Integer, Integer, Integer)                            \
  CB_SIM_INTEGERS(, unsigned Integer, unsigned Integer, unsigned Integer) \
  CB_SIM_INTEGERS(, unsigned Integer, Integer, unsigned Integer)          \
  CB_SIM_INTEGERS(, unsigned Integer, unsigned Integer, Integer)

#define CB_SIM_REALS(Result, Left, Right)                                                  \
  CB_UNCHECKED inline Result min(Left a, Right b) { return cb_sim::lesser<Result>(a, b); } \
  CB_UNCHECKED inline Result max(Left a, Right b) { return cb_sim::greater<Result>(a, b); }

CB_SIM_WIDTH(int)
CB_SIM_WIDTH(long)
CB_SIM_WIDTH(long long)
CB_SIM_INTEGERS(u, unsigned, unsigned, unsigned)
CB_SIM_INTEGERS(ll, long long, long long, long long)
CB_SIM_INTEGERS(ull, unsigned long long, unsigned long long, unsigned long long)
CB_SIM_REALS(float, float, float)
CB_SIM_REALS(double, double, double)
CB_SIM_REALS(double, float, double)
CB_SIM_REALS(double, double, float)

#undef CB_SIM_REALS
#undef CB_SIM_WIDTH
#undef CB_SIM_INTEGERS
