// Restates the driver API's descriptions in the runtime's terms.
#include "descriptions.h"

namespace cb_sim::textures {
namespace {

constexpr struct {
  CUarray_format code;
  cudaChannelFormatKind kind;
  short bytes;
} driver_formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 1},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 2},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 4},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 1},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 2},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 4},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 2},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 4},
};

}  // namespace

Channels channels_in(CUarray_format format, unsigned count) {
  for (const auto each : driver_formats)
    if (each.code == format && (count == 1 || count == 2 || count == 4))
      return {each.kind, short(count), each.bytes};
  return channels_of<void>;
}

CUarray_format driver_format_of(const cudaChannelFormatDesc& format) {
  for (const auto each : driver_formats)
    if (each.kind == format.f && 8 * each.bytes == format.x) return each.code;
  return {};
}

cudaResourceDesc resource_in(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{cudaResourceType(given.resType), {}, given.flags};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto [start, format, count, size] = given.res.linear;
    resource.res.linear = {reinterpret_cast<void*>(start), format_of(channels_in(format, count)),
                           size};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto [start, format, count, width, height, pitch] = given.res.pitch2D;
    resource.res.pitch2D = {reinterpret_cast<void*>(start), format_of(channels_in(format, count)),
                            width, height, pitch};
  } else {
    resource.res.array.array = cudaArray_t(given.res.array.hArray);  // Or a mipmapped one.
  }
  return resource;
}

int create_texture(CUtexObject* handle, const CUDA_RESOURCE_DESC& resource,
                   const CUDA_TEXTURE_DESC& given) {
  const auto has = [&](unsigned flag) { return (given.flags & flag) != 0; };
  cudaTextureDesc sampling{};
  for (int axis = 0; axis < 3; ++axis)
    sampling.addressMode[axis] = cudaTextureAddressMode(given.addressMode[axis]);
  sampling.filterMode = cudaTextureFilterMode(given.filterMode);
  sampling.readMode =
      has(CU_TRSF_READ_AS_INTEGER) ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  sampling.sRGB = has(CU_TRSF_SRGB);
  std::copy_n(given.borderColor, 4, sampling.borderColor);
  sampling.normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES);
  sampling.maxAnisotropy = given.maxAnisotropy;
  sampling.mipmapFilterMode = cudaTextureFilterMode(given.mipmapFilterMode);
  sampling.mipmapLevelBias = given.mipmapLevelBias;
  sampling.minMipmapLevelClamp = given.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  sampling.disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  sampling.seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP);
  const int error = create_texture(handle, resource_in(resource), sampling);
  if (error != cudaErrorInvalidNormSetting) return error;
  sampling.readMode = cudaReadModeElementType;  // Integers of 32 bits stay so without the flag.
  return create_texture(handle, resource_in(resource), sampling);
}

CUresult as_driver(int error) {
  const bool is_setting = error == cudaErrorInvalidChannelDescriptor ||
                          error == cudaErrorInvalidFilterSetting ||
                          error == cudaErrorInvalidPitchValue;
  return is_setting ? CUDA_ERROR_INVALID_VALUE : CUresult(error);
}

int Side::locate(cudaExtent box, Rows& rows) const {
  if (type == CU_MEMORYTYPE_ARRAY) {
    const Array* const found = find<Array>(array);
    if (!found) return cudaErrorInvalidResourceHandle;
    const Image& image = found->image;
    rows = {image.at(corner.x, corner.y, corner.z), image.pitch, image.pitch * image.rows()};
    return image.holds(corner, box) ? cudaSuccess : cudaErrorInvalidValue;
  }
  if (type < CU_MEMORYTYPE_HOST || type > CU_MEMORYTYPE_UNIFIED) return cudaErrorInvalidValue;
  const Address start = type == CU_MEMORYTYPE_HOST ? Address(host) : device;
  rows.pitch = pitch ? pitch : box.width;
  rows.slice_pitch = rows.pitch * (height ? height : box.height);
  rows.start = reinterpret_cast<void*>(start + corner.z * rows.slice_pitch + corner.y * rows.pitch +
                                       corner.x);
  const bool fits =
      (!pitch || corner.x + box.width <= pitch) && (!height || corner.y + box.height <= height);
  return start && fits ? cudaSuccess : cudaErrorInvalidValue;
}

Side source_of(const CUDA_MEMCPY3D& copy) {
  const cudaPos corner{copy.srcXInBytes, copy.srcY, copy.srcZ};
  return {copy.srcMemoryType, copy.srcHost,  copy.srcDevice, copy.srcArray, corner,
          copy.srcPitch,      copy.srcHeight};
}

Side target_of(const CUDA_MEMCPY3D& copy) {
  const cudaPos corner{copy.dstXInBytes, copy.dstY, copy.dstZ};
  return {copy.dstMemoryType, copy.dstHost,  copy.dstDevice, copy.dstArray, corner,
          copy.dstPitch,      copy.dstHeight};
}

}  // namespace cb_sim::textures
