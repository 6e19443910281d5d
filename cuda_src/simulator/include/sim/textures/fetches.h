// The device functions that fetch from a texture, and that read and write a surface.
#pragma once

#include "../notes.h"
#include "channels.h"

namespace cb_sim {

// Which of CUDA's functions is being called, and so what it expects of its texture or surface.
struct TextureCall {
  const char* function;
  short axes;
  short layout;  // cudaArrayLayered and cudaArrayCubemap.
  enum : short { plain, by_index, by_gradient, gather } form = plain;
};

// The bytes of any texel.
struct TexelBytes {
  unsigned long long words[2];
};

// `layer` is also the index of tex1Dfetch, and the channel of tex2Dgather.
TexelBytes fetch_texel(cudaTextureObject_t texture, const TextureCall& call, const Channels& wanted,
                       float x, float y, float z, int layer, float level);

// Where a surface's access lands. Null if it is out of range, and the mode is to ignore that.
void* surface_address(cudaSurfaceObject_t surface, TextureCall call, size_t size,
                      cudaSurfaceBoundaryMode mode, int x, int y, int z);

template <class Texel>
CB_UNCHECKED Texel fetch(cudaTextureObject_t texture, const TextureCall& call, float x, float y,
                         float z, int layer, float level = 0) {
  static_assert(channels_of<Texel>.count,
                "a texel has 1, 2 or 4 floats, or integers of up to 32 bits");
  union {
    TexelBytes bytes;
    Texel texel;
  } result = {fetch_texel(texture, call, channels_of<Texel>, x, y, z, layer, level)};
  return result.texel;
}

// An array's rows have no padding, so a value that is wider than a texel may lie anywhere.
template <class Value>
struct __attribute__((packed)) Unaligned {
  Value value;
};

template <class Value>
Value read_surface(const void* address) {
  return address ? static_cast<const Unaligned<Value>*>(address)->value : Value();
}

template <class Value>
void write_surface(void* address, Value value) {
  if (address) static_cast<Unaligned<Value>*>(address)->value = value;
}

}  // namespace cb_sim

#define CB_SPREAD(...) __VA_ARGS__

// Each function has two forms: one returns the texel, and one stores it through a pointer.
#define CB_FETCH(name, axes, layout, form, parameters, ...)                                    \
  template <class Texel>                                                                       \
  Texel name(cudaTextureObject_t texture, CB_SPREAD parameters) {                              \
    static constexpr cb_sim::TextureCall call{#name, axes, layout, cb_sim::TextureCall::form}; \
    return cb_sim::fetch<Texel>(texture, call, __VA_ARGS__);                                   \
  }                                                                                            \
  template <class Texel>                                                                       \
  void name(Texel* result, cudaTextureObject_t texture, CB_SPREAD parameters) {                \
    static constexpr cb_sim::TextureCall call{#name, axes, layout, cb_sim::TextureCall::form}; \
    *result = cb_sim::fetch<Texel>(texture, call, __VA_ARGS__);                                \
  }

#define CB_FETCHES(name, axes, layout, Gradient, parameters, ...)                             \
  CB_FETCH(name, axes, layout, plain, parameters, __VA_ARGS__)                                \
  CB_FETCH(name##Lod, axes, layout, plain, (CB_SPREAD parameters, float level), __VA_ARGS__,  \
           level)                                                                             \
  CB_FETCH(name##Grad, axes, layout, by_gradient, (CB_SPREAD parameters, Gradient, Gradient), \
           __VA_ARGS__)

// clang-format off
CB_FETCH(tex1Dfetch, 1, 0, by_index, (int index), 0, 0, 0, index)
CB_FETCH(tex2Dgather, 2, 0, gather, (float x, float y, int channel = 0), x, y, 0, channel)
CB_FETCHES(tex1D, 1, 0, float, (float x), x, 0, 0, 0)
CB_FETCHES(tex2D, 2, 0, float2, (float x, float y), x, y, 0, 0)
CB_FETCHES(tex3D, 3, 0, float4, (float x, float y, float z), x, y, z, 0)
CB_FETCHES(tex1DLayered, 1, cudaArrayLayered, float, (float x, int layer), x, 0, 0, layer)
CB_FETCHES(tex2DLayered, 2, cudaArrayLayered, float2, (float x, float y, int layer), x, y, 0, layer)
CB_FETCHES(texCubemap, 2, cudaArrayCubemap, float4, (float x, float y, float z), x, y, z, 0)
CB_FETCHES(texCubemapLayered, 2, cudaArrayCubemap | cudaArrayLayered, float4,
           (float x, float y, float z, int layer), x, y, z, layer)
// clang-format on

#define CB_SURFACE_AT(name, axes, layout, ...) \
  cb_sim::surface_address(surface, {#name, axes, layout}, sizeof(Value), mode, __VA_ARGS__)

#define CB_SURFACE(name, axes, layout, parameters, ...)                                          \
  template <class Value>                                                                         \
  Value name##read(cudaSurfaceObject_t surface, CB_SPREAD parameters,                            \
                   cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                        \
    return cb_sim::read_surface<Value>(CB_SURFACE_AT(name##read, axes, layout, __VA_ARGS__));    \
  }                                                                                              \
  template <class Value>                                                                         \
  void name##read(Value* result, cudaSurfaceObject_t surface, CB_SPREAD parameters,              \
                  cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                         \
    *result = cb_sim::read_surface<Value>(CB_SURFACE_AT(name##read, axes, layout, __VA_ARGS__)); \
  }                                                                                              \
  template <class Value>                                                                         \
  void name##write(Value value, cudaSurfaceObject_t surface, CB_SPREAD parameters,               \
                   cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                        \
    cb_sim::write_surface(CB_SURFACE_AT(name##write, axes, layout, __VA_ARGS__), value);         \
  }

// clang-format off
CB_SURFACE(surf1D, 1, 0, (int x), x, 0, 0)
CB_SURFACE(surf2D, 2, 0, (int x, int y), x, y, 0)
CB_SURFACE(surf3D, 3, 0, (int x, int y, int z), x, y, z)
CB_SURFACE(surf1DLayered, 1, cudaArrayLayered, (int x, int layer), x, 0, layer)
CB_SURFACE(surf2DLayered, 2, cudaArrayLayered, (int x, int y, int layer), x, y, layer)
CB_SURFACE(surfCubemap, 2, cudaArrayCubemap, (int x, int y, int face), x, y, face)
CB_SURFACE(surfCubemapLayered, 2, cudaArrayCubemap | cudaArrayLayered, (int x, int y, int face),
           x, y, face)
// clang-format on

#undef CB_SURFACE
#undef CB_SURFACE_AT
#undef CB_FETCHES
#undef CB_FETCH
#undef CB_SPREAD
