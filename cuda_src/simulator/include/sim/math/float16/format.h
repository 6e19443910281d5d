// Everything that half and bfloat16 have in common, which is all but their names and encoding.
//
// cuda_fp16.h and cuda_bf16.h each include this once, so it and its parts have no include guard.
// Templates would not do: CUDA's functions are plain ones, whose arguments convert implicitly.
// The includer defines these, and they are undefined again below:
//
//   CB_SIM_ONE, CB_SIM_PAIR          the scalar type and the type that holds two
//   CB_SIM_ONE_RAW, CB_SIM_PAIR_RAW  their plain-bits counterparts
//   CB_SIM_OTHER                     the scalar type of the other format
//   CB_SIM_ENCODING                  the cb_sim::Encoding16
//   CB_SIM_NAME(before, after)       a function name with the format's name in the middle
//   CB_SIM_SPREAD                    the function that copies a scalar into both halves of a pair
//   CB_SIM_NO_CONVERSIONS, CB_SIM_NO_OPERATORS, CB_SIM_NO_PAIR_OPERATORS  if the user opted out

// Each part builds on those before it.
// clang-format off
#include "types.h"
#include "conversions.h"
#include "arithmetic.h"
#include "operators.h"
// clang-format on

#undef CB_SIM_ONE
#undef CB_SIM_PAIR
#undef CB_SIM_ONE_RAW
#undef CB_SIM_PAIR_RAW
#undef CB_SIM_OTHER
#undef CB_SIM_ENCODING
#undef CB_SIM_NAME
#undef CB_SIM_SPREAD
#undef CB_SIM_NO_CONVERSIONS
#undef CB_SIM_NO_OPERATORS
#undef CB_SIM_NO_PAIR_OPERATORS
