// Cooperative groups: the block, its tiles, coalesced lanes, and the grid.
#pragma once

// NVIDIA's header brings these in, and programs have come to rely on it.
#include <float.h>
#include <stdint.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cuda_runtime.h"
#include "sim/groups/block.h"
#include "sim/groups/lanes.h"
#include "sim/groups/tiles.h"
