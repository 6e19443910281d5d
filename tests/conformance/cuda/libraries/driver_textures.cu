// The driver's arrays, textures and surfaces, and its copies of boxes.
#include <cuda.h>

#include "../expect.cuh"

static CUarray new_array(CUarray_format format, size_t width, size_t height = 0, size_t depth = 0,
                         unsigned flags = 0) {
  const CUDA_ARRAY3D_DESCRIPTOR wanted = {width, height, depth, format, 1, flags};
  CUarray array = nullptr;
  cuArray3DCreate(&array, &wanted);
  return array;
}

static CUDA_RESOURCE_DESC resource_of(CUarray array) {
  CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = array;
  return resource;
}

static CUtexObject new_texture(const CUDA_RESOURCE_DESC& resource, unsigned flags = 0) {
  CUDA_TEXTURE_DESC sampling = {};
  sampling.flags = flags;
  sampling.maxMipmapLevelClamp = 9;
  CUtexObject texture = 0;
  cuTexObjectCreate(&texture, &resource, &sampling, nullptr);
  return texture;
}

// A copy of rows from the host to an array.
static CUDA_MEMCPY2D upload(CUarray to, const void* from, size_t pitch, size_t width, size_t rows) {
  CUDA_MEMCPY2D copy = {0, 0, CU_MEMORYTYPE_HOST, from, 0, nullptr, pitch};
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = to;
  copy.WidthInBytes = width, copy.Height = rows;
  return copy;
}

__global__ void sample_image(CUtexObject image) {
  CHECK(tex2D<float>(image, 0.25f, 0.25f), 4);
  CHECK(tex2D<float>(image, 1.5f, 0.75f), 8.5);  // Wrapped, and between two texels.
  CHECK(tex2D<float>(image, 0.25f, 1.75f), -3);
}

SCENARIO(a_part_of_an_image_is_filtered) {
  const float image[3][3] = {{0, 0, 0}, {0, 4, 5}, {0, 8, 9}};
  const CUDA_ARRAY_DESCRIPTOR wanted = {2, 2, CU_AD_FORMAT_FLOAT, 1};
  CUarray array;
  EXPECT_OK(cuArrayCreate(&array, &wanted));
  CUDA_MEMCPY2D copy = upload(array, image, 12, 8, 2);
  copy.srcXInBytes = 4, copy.srcY = 1;
  EXPECT_OK(cuMemcpy2D(&copy));

  CUDA_RESOURCE_DESC resource = resource_of(array);
  CUDA_TEXTURE_DESC sampling = {{CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_BORDER},
                                CU_TR_FILTER_MODE_LINEAR,
                                CU_TRSF_NORMALIZED_COORDINATES};
  sampling.borderColor[0] = -3;
  CUtexObject texture;
  EXPECT_OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  sample_image<<<1, 1>>>(texture);
  EXPECT_OK(cuCtxSynchronize());

  CUDA_ARRAY_DESCRIPTOR found = {};
  resource = {}, sampling = {};
  cuArrayGetDescriptor(&found, array);
  cuTexObjectGetResourceDesc(&resource, texture);
  cuTexObjectGetTextureDesc(&sampling, texture);
  EXPECT(found.Height == 2 && found.Format == CU_AD_FORMAT_FLOAT && found.NumChannels == 1, true);
  EXPECT(resource.res.array.hArray, array);
  EXPECT(sampling.flags, CU_TRSF_NORMALIZED_COORDINATES);
  EXPECT(sampling.addressMode[1], CU_TR_ADDRESS_MODE_BORDER);
  EXPECT_OK(cuTexObjectDestroy(texture));
  EXPECT_OK(cuArrayDestroy(array));
}

__global__ void sample_integers(CUtexObject promoted, CUtexObject bytes, CUtexObject words) {
  CHECK(tex1D<float>(promoted, 1.5f), 1);
  CHECK(tex1D<unsigned char>(bytes, 1.5f), 255);
  CHECK(tex1D<int>(words, 1.5f), -7);
}

SCENARIO(only_narrow_integers_become_floats) {
  const unsigned char bytes[] = {0, 255};
  const int words[] = {3, -7};
  const CUarray narrow = new_array(CU_AD_FORMAT_UNSIGNED_INT8, 2);
  const CUarray wide = new_array(CU_AD_FORMAT_SIGNED_INT32, 2);
  cuMemcpyHtoA(narrow, 0, bytes, sizeof(bytes));
  cuMemcpyHtoA(wide, 0, words, sizeof(words));
  sample_integers<<<1, 1>>>(new_texture(resource_of(narrow)),
                            new_texture(resource_of(narrow), CU_TRSF_READ_AS_INTEGER),
                            new_texture(resource_of(wide)));
}

__global__ void add_to_voxel(CUsurfObject volume) {
  surf3Dwrite(surf3Dread<int>(volume, 4, 2, 1) + 100, volume, 4, 2, 1);
}

SCENARIO(a_volume_is_written_through_a_surface) {
  int voxels[2][3][2], padded[2][4][3] = {};
  for (int i = 0; i < 12; ++i) voxels[i / 6][i / 2 % 3][i % 2] = i;
  const CUarray array = new_array(CU_AD_FORMAT_SIGNED_INT32, 2, 3, 2, CUDA_ARRAY3D_SURFACE_LDST);
  CUDA_MEMCPY3D in = {}, out = {};
  in.srcMemoryType = CU_MEMORYTYPE_HOST, in.srcHost = voxels, in.srcPitch = 8, in.srcHeight = 3;
  in.dstMemoryType = CU_MEMORYTYPE_ARRAY, in.dstArray = array;
  in.WidthInBytes = 8, in.Height = 3, in.Depth = 2;
  EXPECT_OK(cuMemcpy3D(&in));
  const CUDA_RESOURCE_DESC resource = resource_of(array);
  CUsurfObject surface;
  EXPECT_OK(cuSurfObjectCreate(&surface, &resource));
  add_to_voxel<<<1, 1>>>(surface);

  out.srcMemoryType = CU_MEMORYTYPE_ARRAY, out.srcArray = array, out.srcXInBytes = 4, out.srcY = 1;
  out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = padded, out.dstPitch = 12;
  out.dstHeight = 4, out.dstXInBytes = 8, out.dstY = 2;
  out.WidthInBytes = 4, out.Height = 2, out.Depth = 2;
  EXPECT_OK(cuMemcpy3D(&out));
  EXPECT(padded[0][2][2], 3);
  EXPECT(padded[1][3][2], 111);
  EXPECT(padded[1][3][1], 0);
  EXPECT_OK(cuSurfObjectDestroy(surface));
  cuArrayDestroy(array);
}

__global__ void sample_memory(CUtexObject pitched, CUtexObject linear, CUtexObject levels) {
  CHECK(tex2D<float>(pitched, 0.5f, 1.5f), 3);
  CHECK(tex1Dfetch<float2>(linear, 0).y, 2);
  CHECK(tex2DLod<float>(levels, 0.75f, 0.75f, 1), 4);
}

SCENARIO(pitched_memory_linear_memory_and_mipmaps) {
  const float image[] = {1, 2, 3, 4};
  CUDA_MEMCPY2D copy = upload(nullptr, image, 8, 8, 2);
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  EXPECT_OK(cuMemAllocPitch(&copy.dstDevice, &copy.dstPitch, 8, 2, 4));
  EXPECT_OK(cuMemcpy2DAsync(&copy, nullptr));
  CUDA_RESOURCE_DESC pitched = {CU_RESOURCE_TYPE_PITCH2D}, linear = {CU_RESOURCE_TYPE_LINEAR};
  pitched.res.pitch2D = {copy.dstDevice, CU_AD_FORMAT_FLOAT, 1, 2, 2, copy.dstPitch};
  linear.res.linear = {copy.dstDevice, CU_AD_FORMAT_FLOAT, 2, 8};

  const CUDA_ARRAY3D_DESCRIPTOR wanted = {4, 4, 0, CU_AD_FORMAT_FLOAT, 1, 0};
  CUDA_RESOURCE_DESC levels = {CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
  CUarray level;
  EXPECT_OK(cuMipmappedArrayCreate(&levels.res.mipmap.hMipmappedArray, &wanted, 2));
  EXPECT_OK(cuMipmappedArrayGetLevel(&level, levels.res.mipmap.hMipmappedArray, 1));
  copy = upload(level, image, 8, 8, 2);
  cuMemcpy2D(&copy);
  sample_memory<<<1, 1>>>(new_texture(pitched), new_texture(linear),
                          new_texture(levels, CU_TRSF_NORMALIZED_COORDINATES));
  cuCtxSynchronize();
  EXPECT_OK(cuMipmappedArrayDestroy(levels.res.mipmap.hMipmappedArray));
}

SCENARIO(copies_of_one_row_have_offsets) {
  const int values[] = {1, 2, 3, 4};
  int found[2] = {};
  const Buffer<int> buffer(2);
  const CUarray first = new_array(CU_AD_FORMAT_SIGNED_INT32, 4);
  const CUarray second = new_array(CU_AD_FORMAT_SIGNED_INT32, 3);
  cuMemcpyHtoA(first, 0, values, 16);
  cuMemcpyAtoD(CUdeviceptr(buffer.data), first, 8, 8);
  cuMemcpyDtoA(second, 4, CUdeviceptr(buffer.data), 8);
  cuMemcpyAtoA(second, 4, first, 4, 4);
  EXPECT_OK(cuMemcpyAtoH(found, second, 4, 8));
  EXPECT(10 * found[0] + found[1], 24);
}

SCENARIO(what_does_not_fit_is_refused) {
  const float image[16] = {};
  CUarray array;
  const CUDA_ARRAY_DESCRIPTOR three_channels = {2, 2, CU_AD_FORMAT_FLOAT, 3};
  EXPECT(cuArrayCreate(&array, &three_channels), CUDA_ERROR_INVALID_VALUE);
  array = new_array(CU_AD_FORMAT_FLOAT, 2, 2);
  const CUDA_MEMCPY2D too_tall = upload(array, image, 8, 8, 3);
  const CUDA_MEMCPY2D too_wide = upload(array, image, 12, 12, 2);
  const CUDA_MEMCPY2D overlapping = upload(array, image, 4, 8, 2);
  EXPECT(cuMemcpy2D(&too_tall), CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemcpy2D(&too_wide), CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemcpy2D(&overlapping), CUDA_ERROR_INVALID_VALUE);
}

__global__ void fetch_second_row(CUtexObject image, float* out) {
  *out = tex2D<float>(image, 0, 1);
}

// Only the simulator runs the rest.
extern "C" void fetch_after_copying(const float* rows, size_t count, float* out) {
  const CUarray array = new_array(CU_AD_FORMAT_FLOAT, 2, 2);
  CUDA_MEMCPY2D copy = upload(array, nullptr, 8, 8, count);
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = CUdeviceptr(rows);
  cuMemcpy2D(&copy);
  fetch_second_row<<<1, 1>>>(new_texture(resource_of(array)), out);
}

extern "C" void filter_integers() {
  const CUDA_RESOURCE_DESC resource = resource_of(new_array(CU_AD_FORMAT_SIGNED_INT32, 2));
  const CUDA_TEXTURE_DESC sampling = {{}, CU_TR_FILTER_MODE_LINEAR};
  CUtexObject texture;
  cuTexObjectCreate(&texture, &resource, &sampling, nullptr);
}

extern "C" void create_array(int format, unsigned flags) {
  new_array(CUarray_format(format), 2, 2, 0, flags);
}
