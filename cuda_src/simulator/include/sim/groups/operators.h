// The function objects that reductions and scans take.
#pragma once

namespace cooperative_groups {

#define CB_OPERATOR(name, expression)                               \
  template <class Value>                                            \
  struct name {                                                     \
    Value operator()(Value a, Value b) const { return expression; } \
  };
CB_OPERATOR(plus, a + b)
CB_OPERATOR(less, b < a ? b : a)
CB_OPERATOR(greater, a < b ? b : a)
CB_OPERATOR(bit_and, (a & b))
CB_OPERATOR(bit_or, (a | b))
CB_OPERATOR(bit_xor, (a ^ b))
#undef CB_OPERATOR

}  // namespace cooperative_groups
