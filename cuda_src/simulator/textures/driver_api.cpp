// The driver's functions for textures, which Python calls as it calls NVIDIA's.
//
// Unlike those of ../vendor/arrays, they report nothing through this library, which may be any.
#include <string.h>

#include "../../include/ctypes_bridge/support.h"
#include "descriptions.h"

namespace cb_sim::textures::for_python {

static int cuArray3DCreate_v2(cudaArray_t* array, const CUDA_ARRAY3D_DESCRIPTOR* wanted) {
  const auto [width, height, depth, format, count, flags] = *wanted;
  return as_driver(create_array(array, channels_in(format, count), {width, height, depth}, flags));
}

static int cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, cudaStream_t stream) {
  const cudaExtent box{copy->WidthInBytes, copy->Height, copy->Depth};
  Rows to, from;
  if (const int error = target_of(*copy).locate(box, to)) return error;
  if (const int error = source_of(*copy).locate(box, from)) return error;
  const size_t rows = box.width == from.pitch && box.width == to.pitch ? box.height : 1;
  for (size_t row = 0; row < box.height * box.depth; row += rows)
    if (const int error = CB_RUNTIME(simCopy)(row_of(to, box, row), row_of(from, box, row),
                                              rows * box.width, cudaMemcpyDefault, stream))
      return error;
  return cudaSuccess;
}

static int cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                             const CUDA_TEXTURE_DESC* sampling, const void* view) {
  return view ? CUDA_ERROR_NOT_SUPPORTED : as_driver(create_texture(texture, *resource, *sampling));
}

static int cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return create_surface(surface, resource_in(*resource));
}

}  // namespace cb_sim::textures::for_python

// These keep no state of their own, so those of any library will do.
CB_EXPORT void* cb_texture_function(const char* name) {
  using namespace cb_sim::textures;
#define CB_MATCH(wanted, function) \
  if (strcmp(name, #wanted) == 0) return reinterpret_cast<void*>(function);
  CB_MATCH(cuArray3DCreate_v2, for_python::cuArray3DCreate_v2)
  CB_MATCH(cuArrayDestroy, destroy_array)
  CB_MATCH(cuMemcpy3DAsync_v2, for_python::cuMemcpy3DAsync_v2)
  CB_MATCH(cuTexObjectCreate, for_python::cuTexObjectCreate)
  CB_MATCH(cuTexObjectDestroy, destroy_object<Texture>)
  CB_MATCH(cuSurfObjectCreate, for_python::cuSurfObjectCreate)
  CB_MATCH(cuSurfObjectDestroy, destroy_object<Surface>)
#undef CB_MATCH
  return nullptr;
}
