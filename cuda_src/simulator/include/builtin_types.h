// Programs include this, but cuda_runtime.h has all that they need of it.
#pragma once

#include "cuda_runtime.h"
