// Wraps a function object, which returns an error code, as work for a stream.
#pragma once

#include <utility>

#include "../include/sim/interface.h"

namespace cb_sim {

template <class Function>
Work work_of(Function function) {
  return {[](void* data) -> int { return (*static_cast<Function*>(data))(); },
          [](void* data) { delete static_cast<Function*>(data); },
          new Function(std::move(function))};
}

}  // namespace cb_sim
