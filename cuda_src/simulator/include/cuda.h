// Many programs include the driver API's header and use none of it. The simulator has none.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
