// Restates the driver API's descriptions in the runtime's terms, for C++ code and for Python.
#pragma once

#include "../library/streams/transfers.h"
#include "../vendor/include/cuda.h"
#include "records.h"

namespace cb_sim::textures {

// A count of 0 if no texel has this format.
Channels channels_in(CUarray_format format, unsigned count);
CUarray_format driver_format_of(const cudaChannelFormatDesc& format);

cudaResourceDesc resource_in(const CUDA_RESOURCE_DESC& given);
int create_texture(CUtexObject* handle, const CUDA_RESOURCE_DESC& resource,
                   const CUDA_TEXTURE_DESC& given);

// The driver has one code for each setting that it refuses.
CUresult as_driver(int error);

// One side of a copy.
struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  cudaPos corner = {};           // Its x is in bytes.
  size_t pitch = 0, height = 0;  // Of memory. With 0, its rows or slices have no gaps.

  // Finds the rows of a box, whose width is in bytes. Returns a CUDA error code.
  int locate(cudaExtent box, Rows& rows) const;
};

Side source_of(const CUDA_MEMCPY3D& copy);
Side target_of(const CUDA_MEMCPY3D& copy);

}  // namespace cb_sim::textures
