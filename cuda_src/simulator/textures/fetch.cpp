// Fetches from a texture, with the arithmetic of "Texture Fetching" in CUDA's programming guide.
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <array>

#include "../library/checks.h"
#include "lookup.h"

namespace cb_sim::textures {
namespace {

// A double holds any channel's value, and a filter's products, exactly.
using Color = std::array<double, 4>;

constexpr int weight_steps = 256;  // A weight has 8 bits after the point.
constexpr long long border = -1;   // The index of a texel that is outside the image.

template <class Value>
Value stored_at(const void* address) {
  Value value;
  memcpy(&value, address, sizeof(value));
  return value;
}

double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                     : ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

double from_srgb(double value) {
  return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

double channel_at(const char* address, Channels channels) {
  if (channels.kind == cudaChannelFormatKindFloat)
    return channels.bytes == 4 ? stored_at<float>(address)
                               : from_half(stored_at<uint16_t>(address));
  const bool is_signed = channels.kind == cudaChannelFormatKindSigned;
  if (channels.bytes == 1) return is_signed ? int8_t(*address) : uint8_t(*address);
  if (channels.bytes == 2)
    return is_signed ? stored_at<int16_t>(address) : stored_at<uint16_t>(address);
  return is_signed ? double(stored_at<int32_t>(address)) : stored_at<uint32_t>(address);
}

// Quicker than the C library's, on a processor that has no instruction for it.
long long floor_of(double value) { return (long long)value - (value < (long long)value); }

long long addressed(long long index, long long size, cudaTextureAddressMode mode) {
  if (0 <= index && index < size) return index;
  if (mode == cudaAddressModeBorder) return border;
  if (mode == cudaAddressModeClamp) return index < 0 ? 0 : size - 1;
  const long long period = mode == cudaAddressModeWrap ? size : 2 * size;
  index = (index % period + period) % period;
  return index < size ? index : period - 1 - index;
}

// The two texels along one axis that a coordinate lies between, and the weight of the second.
struct Neighbours {
  long long indices[2];
  double weight;
};

// One call's reads of one texture.
class Sampler {
 public:
  Sampler(const Texture& texture, TextureCall call, const void* caller)
      : texture_(texture), sampling_(texture.sampling), call_(call), caller_(caller) {}

  bool gives_floats() const {
    return texture_.levels[0].channels.kind == cudaChannelFormatKindFloat ||
           sampling_.readMode == cudaReadModeNormalizedFloat;
  }

  void aim(float x, float y, float z, int layer) {
    const Image& image = texture_.levels[0];
    const int faces = image.flags & cudaArrayCubemap ? 6 : 1;
    place_ = {x, y, z};
    if (call_.layout)
      layer_ = std::min<size_t>(unsigned(layer), image.slices() / faces - 1) * faces;
    if (faces == 6) aim_at_face();
  }

  // Linear memory has no address modes, and gives 0 outside its range.
  Color by_index(int index) const {
    const Image& image = texture_.levels[0];
    return unsigned(index) < image.extent.width ? texel(image, index, 0, 0) : Color{};
  }

  Color at_level(float level) const {
    if (texture_.level_count == 1) return filtered(texture_.levels[0]);
    level = fminf(level + sampling_.mipmapLevelBias, sampling_.maxMipmapLevelClamp);
    level =
        std::clamp<float>(fmaxf(level, sampling_.minMipmapLevelClamp), 0, texture_.level_count - 1);
    if (sampling_.mipmapFilterMode == cudaFilterModePoint)
      return filtered(texture_.levels[int(level + 0.5f)]);
    const int steps = int(level * weight_steps + 0.5f), finer = steps / weight_steps;
    const double weight = double(steps % weight_steps) / weight_steps;
    Color sum{};
    add(sum, 1 - weight, filtered(texture_.levels[finer]));
    if (weight) add(sum, weight, filtered(texture_.levels[finer + 1]));
    return sum;
  }

  // One channel of the four texels that a linear filter would use, counterclockwise from (i, j +
  // 1).
  Color gathered(int channel) const {
    const Image& image = texture_.levels[0];
    const Neighbours x = along(image, 0, true), y = along(image, 1, true);
    const auto corner = [&](int i, int j) {
      return texel(image, x.indices[i], y.indices[j], 0)[channel & 3];
    };
    return {corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0)};
  }

 private:
  static void add(Color& sum, double weight, const Color& color) {
    for (int i = 0; i < 4; ++i) sum[i] += weight * color[i];
  }

  // The direction's longest component chooses the face, and the other two the place on it.
  void aim_at_face() {
    const auto [x, y, z] = place_;
    const int axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x) ? 1 : 0;
    const int face = 2 * axis + (place_[axis] < 0);
    const float s[] = {-z, z, x, x, x, -x}, t[] = {-y, -y, z, -z, -y, -y};
    const float longest = fabsf(place_[axis]);
    place_ = {(s[face] / longest + 1) / 2, (t[face] / longest + 1) / 2, 0};
    layer_ += face;
  }

  __attribute__((always_inline)) Neighbours along(const Image& image, int axis,
                                                  bool is_linear) const {
    if (axis == 2 && std::min<int>(image.axes(), call_.axes) < 3) return {{layer_}, 0};
    // The hardware takes a line with no layers for an image of one row, and samples its edge. So
    // with a border on that axis, a linear filter gives half of the border's color.
    const bool meets_border = !call_.layout && sampling_.addressMode[1] == cudaAddressModeBorder;
    if (axis == 1 && call_.axes == 1 && !meets_border) return {{0}, 0};
    const long long size = axis == 0   ? image.extent.width
                           : axis == 1 ? image.rows()
                                       : image.slices();
    const bool is_normalized = sampling_.normalizedCoords || image.flags & cudaArrayCubemap;
    cudaTextureAddressMode mode = sampling_.addressMode[axis];
    if (sampling_.seamlessCubemap || (!is_normalized && mode != cudaAddressModeBorder))
      mode = cudaAddressModeClamp;
    const float given = is_normalized ? place_[axis] * size : place_[axis];
    const double place = isnan(given) ? 0 : std::clamp<double>(given, -0x1p40, 0x1p40);
    if (!is_linear) return {{addressed(floor_of(place), size, mode)}, 0};
    const double rounded = double(floor_of((place - 0.5) * weight_steps + 0.5)) / weight_steps;
    if (sampling_.seamlessCubemap && (rounded < 0 || rounded > size - 1))
      fault(cudaErrorNotSupported,
            "filtered across the edge of a seamless cubemap, which the simulator cannot do");
    const long long first = floor_of(rounded);
    return {{addressed(first, size, mode), addressed(first + 1, size, mode)}, rounded - first};
  }

  // A texel whose weight is 0 is not read, so it may be unwritten, or hold a NaN.
  Color filtered(const Image& image) const {
    const bool is_linear = sampling_.filterMode == cudaFilterModeLinear;
    const Neighbours x = along(image, 0, is_linear), y = along(image, 1, is_linear),
                     z = along(image, 2, is_linear);
    if (!x.weight && !y.weight && !z.weight)
      return texel(image, *x.indices, *y.indices, *z.indices);
    const auto share = [](const Neighbours& both, int which) {
      return which ? both.weight : 1 - both.weight;
    };
    Color sum{};
    for (int k = 0; k <= (z.weight != 0); ++k)
      for (int j = 0; j <= (y.weight != 0); ++j)
        for (int i = 0; i <= (x.weight != 0); ++i)
          add(sum, share(x, i) * share(y, j) * share(z, k),
              texel(image, x.indices[i], y.indices[j], z.indices[k]));
    return sum;
  }

  Color texel(const Image& image, long long x, long long y, long long z) const {
    const Channels channels = image.channels;
    if (x == border || y == border || z == border) return border_color(channels);
    const char* const address = image.at(x * image.texel_bytes(), y, z);
    checks::kernel_touches(address, image.texel_bytes(), false, caller_);
    Color color{};
    for (int i = 0; i < channels.count; ++i) {
      color[i] = channel_at(address + i * channels.bytes, channels);
      if (channels.kind == cudaChannelFormatKindFloat || !gives_floats()) continue;
      const int bits = 8 * channels.bytes - (channels.kind == cudaChannelFormatKindSigned);
      color[i] = std::max(color[i] / ((1 << bits) - 1), -1.0);
      if (sampling_.sRGB && bits == 8 && i < 3) color[i] = from_srgb(color[i]);
    }
    return color;
  }

  // For a texture that gives integers, the floats of its border hold their bits.
  Color border_color(Channels channels) const {
    Color color{};
    for (int i = 0; i < channels.count; ++i) {
      const float* const given = &sampling_.borderColor[i];
      color[i] = gives_floats() ? double(*given) : stored_at<int32_t>(given);
    }
    return color;
  }

  const Texture& texture_;
  const cudaTextureDesc& sampling_;
  const TextureCall call_;
  const void* const caller_;
  std::array<float, 3> place_{};
  long long layer_ = 0;
};

// A GPU reports none of these, and gives meaningless values.
void check_call(const Texture& texture, TextureCall call, bool gives_floats, Channels wanted) {
  const bool is_linear = texture.resource.resType == cudaResourceTypeLinear;
  if (is_linear != (call.form == TextureCall::by_index))
    fault(cudaErrorIllegalInstruction, "called %s for a texture %s", call.function,
          is_linear ? "over linear memory, which needs tex1Dfetch"
                    : "that is not over linear memory. Use tex1D or tex2D, with float coordinates");
  check_shape(texture.levels[0], call);
  if (gives_floats != (wanted.kind == cudaChannelFormatKindFloat))
    fault(cudaErrorIllegalInstruction, "asked %s for %s", call.function,
          gives_floats ? "integers, from a texture that gives floats"
                       : "floats, from a texture that gives integers. Fetch its own type, or "
                         "have it convert them: cudaReadModeNormalizedFloat, or as_float=True");
  if (call.form == TextureCall::by_gradient && texture.level_count > 1)
    fault(cudaErrorNotSupported, "called %s for a mipmapped texture, which the simulator cannot do",
          call.function);
}

TexelBytes packed(const Color& color, Channels wanted) {
  TexelBytes texel{};
  for (int i = 0; i < wanted.count; ++i) {
    const float real = float(color[i]);
    const uint32_t bits = wanted.kind == cudaChannelFormatKindFloat ? stored_at<uint32_t>(&real)
                                                                    : uint32_t((long long)color[i]);
    const int width = 8 * wanted.bytes, first = i * width;
    texel.words[first / 64] |= Bits(bits & ~0u >> (32 - width)) << first % 64;
  }
  return texel;
}

}  // namespace
}  // namespace cb_sim::textures

cb_sim::TexelBytes cb_sim::fetch_texel(cudaTextureObject_t handle, const TextureCall& call,
                                       const Channels& wanted, float x, float y, float z, int layer,
                                       float level) {
  const auto& texture = textures::record_for<textures::Texture>(handle, call);
  textures::Sampler sampler(texture, call, __builtin_return_address(0));
  textures::check_call(texture, call, sampler.gives_floats(), wanted);
  if (call.form == TextureCall::by_index) return textures::packed(sampler.by_index(layer), wanted);
  sampler.aim(x, y, z, layer);
  return textures::packed(
      call.form == TextureCall::gather ? sampler.gathered(layer) : sampler.at_level(level), wanted);
}
