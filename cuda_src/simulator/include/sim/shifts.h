// Shifts as a GPU does them: a count of the operand's width or more moves every bit out.
//
// A CPU takes the count modulo the width, so a mask such as `(1u << lanes) - 1` would silently be 0
// for a full warp. The build repeats the operator around a marker, which needs no parsing:
//
//   a << n     a << Clamp() << n
//   a <<= n    a <<= Clamp() <<= n
#pragma once

namespace cb_sim {

struct Clamp {};

template <class Integer>
struct Shifted {
  static constexpr unsigned width = 8 * sizeof(Integer);
  Integer value;

  constexpr Integer operator<<(unsigned count) const { return count < width ? value << count : 0; }
  constexpr Integer operator>>(unsigned count) const {
    return count < width ? value >> count : value >> (width - 1) >> 1;
  }
};

// The operand is a copy, so that a static constant needs no definition and a bit-field will do.
template <class Operand>
constexpr auto operator<<(Operand value, Clamp) -> Shifted<decltype(+value << 0)> {
  return {+value};
}

template <class Operand>
constexpr auto operator>>(Operand value, Clamp) -> Shifted<decltype(+value >> 0)> {
  return {+value};
}

// What is no number, such as a stream or a std::bitset, passes the marker by.
struct AnyMarker {
  constexpr AnyMarker(Clamp) {}
};

template <class Operand>
constexpr Operand&& operator<<(Operand&& value, AnyMarker) {
  return static_cast<Operand&&>(value);
}

template <class Operand>
constexpr Operand&& operator>>(Operand&& value, AnyMarker) {
  return static_cast<Operand&&>(value);
}

struct ShiftCount {
  unsigned bits;
};

constexpr ShiftCount operator<<=(Clamp, unsigned count) { return {count}; }
constexpr ShiftCount operator>>=(Clamp, unsigned count) { return {count}; }

template <class Operand>
constexpr Operand& operator<<=(Operand& value, ShiftCount count) {
  value = value << Clamp() << count.bits;
  return value;
}

template <class Operand>
constexpr Operand& operator>>=(Operand& value, ShiftCount count) {
  value = value >> Clamp() >> count.bits;
  return value;
}

}  // namespace cb_sim
