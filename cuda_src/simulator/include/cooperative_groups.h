// Cooperative groups: the block, its tiles, coalesced lanes, and the grid.
#pragma once

#include <type_traits>

#include "cuda_runtime.h"
#include "sim/groups/block.h"
#include "sim/groups/lanes.h"
#include "sim/groups/tiles.h"
