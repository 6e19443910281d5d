// The simulated devices, each of which has one context.
#pragma once

#include "exports.h"

namespace cb_sim {

struct Context {
  int device;
};

// This thread's context, or else that of device 0.
Context* current_context();

}  // namespace cb_sim
