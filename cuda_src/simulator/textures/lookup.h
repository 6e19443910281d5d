// Finds the texture or surface that device code names, and reports a call that does not suit it.
#pragma once

#include "../library/checks.h"
#include "records.h"

namespace cb_sim::textures {

// Looking a handle up takes a lock, so a block does that once for each of the latest that it used.
template <class Record>
const Record& record_for(Bits handle, TextureCall call) {
  static __thread struct {
    Bits block, handles[8];
    unsigned count;
  } known;
  auto& own = known;
  if (own.block != running_block->serial) own = {running_block->serial, {}, 0};
  if (!handle || std::find(own.handles, own.handles + 8, handle) == own.handles + 8) {
    if (!find<Record>(handle))
      fault(cudaErrorIllegalAddress,
            "gave %s the handle 0x%llx, which is no %s object, or was destroyed", call.function,
            handle, Record::own_tag == Tag::texture ? "texture" : "surface");
    checks::kernel_depends_on(reinterpret_cast<const Record*>(handle), sizeof(Record));
    own.handles[own.count++ % 8] = handle;
  }
  return *reinterpret_cast<const Record*>(handle);
}

// A call may leave out an axis that has one texel, as programs make 1-D arrays with a height of 1.
inline void check_shape(const Image& image, TextureCall call) {
  const int long_axes = image.axes() == 3 && image.slices() > 1 ? 3 : image.rows() > 1 ? 2 : 1;
  if (unsigned(call.layout) == image.layout() && long_axes <= call.axes) return;
  const char* const plain[] = {"1D", "2D", "3D"};
  fault(cudaErrorIllegalInstruction, "called %s for an array that needs %s%s%s", call.function,
        call.function[0] == 't' ? "tex" : "surf",
        image.flags & cudaArrayCubemap ? "Cubemap" : plain[image.axes() - 1],
        image.flags & cudaArrayLayered ? "Layered" : "");
}

}  // namespace cb_sim::textures
