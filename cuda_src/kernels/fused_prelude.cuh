// What a fused expression, and its preamble, can use without including anything.
#pragma once

#include <cuComplex.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#include "tile.cuh"

namespace builtin {

template <class Operand>
Tile<Operand, Place<1, 1>>& tile_of();

// What an operand's name stands for in an expression.
template <class Operand>
using Element = decltype(tile_of<Operand>()[0]);

}  // namespace builtin
