// Shifts as a GPU does them: a count of the operand's width or more moves every bit out.
//
// A CPU takes the count modulo the width, so a mask such as `(1u << lanes) - 1` would silently be 0
// for a full warp. The build repeats the operator around a marker, which needs no parsing:
//
//   a << n     a << Clamp() << n
//   a <<= n    a <<= Clamp() <<= n
//
// An operator that the source overloads for a class or an enum still gets its own operands.
#pragma once

#include "../notes.h"

namespace cb_sim {

struct Clamp {};

namespace shifts {

enum Operator { left, right, left_assign, right_assign };

template <class Value>
Value&& any();

template <bool>
struct Only {};

template <>
struct Only<true> {
  using Type = int;
};

template <class Value>
constexpr bool can_overload = __is_class(Value) || __is_union(Value) || __is_enum(Value);
template <class Value>
constexpr bool can_overload<Value&> = can_overload<Value>;

template <Operator, class Operand, class Count, class = void>
constexpr bool has_function = false;
template <Operator, class Operand, class Count, class = void>
constexpr bool has_member = false;

#define CB_DETECT(which, op)                                                                      \
  template <class Operand, class Count>                                                           \
  constexpr bool has_function<which, Operand, Count,                                              \
                              decltype(void(operator op(any<Operand&>(), any<Count>())))> = true; \
  template <class Operand, class Count>                                                           \
  constexpr bool has_member<which, Operand, Count,                                                \
                            decltype(void(any<Operand&>().operator op(any<Count>())))> = true;
CB_DETECT(left, <<)
CB_DETECT(right, >>)
CB_DETECT(left_assign, <<=)
CB_DETECT(right_assign, >>=)
#undef CB_DETECT

template <Operator Which, class Operand, class Count>
constexpr bool is_overloaded =
    (can_overload<Operand> || can_overload<Count>) &&
    (has_function<Which, Operand, Count> || has_member<Which, Operand, Count>);

// Whether an operand is shifted as an integer. A class may convert to one.
template <Operator Which, class Operand, class Promoted = decltype(+any<Operand&>() << 0)>
using IfInteger =
    typename Only<!can_overload<Promoted> && !is_overloaded<Which, Operand, int>>::Type;

}  // namespace shifts

template <class Operand>
struct Shifted {
  using Integer = decltype(+shifts::any<Operand&>());
  static constexpr unsigned width = 8 * sizeof(Integer);
  Operand value;

  CB_GLUE constexpr Integer operator<<(unsigned count) && {
    return count < width ? +value << count : 0;
  }
  CB_GLUE constexpr Integer operator>>(unsigned count) && {
    return count < width ? +value >> count : +value >> (width - 1) >> 1;
  }

  template <class Count,
            typename shifts::Only<shifts::is_overloaded<shifts::left, Operand, Count>>::Type = 0>
  constexpr auto operator<<(Count&& count) && {
    return value << static_cast<Count&&>(count);
  }

  template <class Count,
            typename shifts::Only<shifts::is_overloaded<shifts::right, Operand, Count>>::Type = 0>
  constexpr auto operator>>(Count&& count) && {
    return value >> static_cast<Count&&>(count);
  }
};

// The operand is a copy, so that a static constant needs no definition and a bit-field will do.
template <class Operand, shifts::IfInteger<shifts::left, Operand> = 0>
CB_GLUE constexpr Shifted<Operand> operator<<(Operand value, Clamp&&) {
  return {value};
}

template <class Operand, shifts::IfInteger<shifts::right, Operand> = 0>
CB_GLUE constexpr Shifted<Operand> operator>>(Operand value, Clamp&&) {
  return {value};
}

// Any other operand, such as a stream or a std::bitset, drops the marker. `const Clamp&&` ranks
// below the overloads above, and above the `const T&` of a template in the source.
template <class Operand>
constexpr Operand&& operator<<(Operand&& value, const Clamp&&) {
  return static_cast<Operand&&>(value);
}

template <class Operand>
constexpr Operand&& operator>>(Operand&& value, const Clamp&&) {
  return static_cast<Operand&&>(value);
}

template <class Count>
struct ShiftCount {
  Count count;
};

template <class Count>
CB_GLUE constexpr ShiftCount<Count> operator<<=(Clamp&&, Count count) {
  return {count};
}

template <class Count>
CB_GLUE constexpr ShiftCount<Count> operator>>=(Clamp&&, Count count) {
  return {count};
}

template <class Operand, class Count>
constexpr decltype(auto) operator<<=(Operand&& value, ShiftCount<Count>&& by) {
  if constexpr (shifts::can_overload<Operand> ||
                shifts::is_overloaded<shifts::left_assign, Operand, Count&>) {
    return static_cast<Operand&&>(value) <<= by.count;
  } else {
    value = value << Clamp() << unsigned(by.count);
    return value;
  }
}

template <class Operand, class Count>
constexpr decltype(auto) operator>>=(Operand&& value, ShiftCount<Count>&& by) {
  if constexpr (shifts::can_overload<Operand> ||
                shifts::is_overloaded<shifts::right_assign, Operand, Count&>) {
    return static_cast<Operand&&>(value) >>= by.count;
  } else {
    value = value >> Clamp() >> unsigned(by.count);
    return value;
  }
}

}  // namespace cb_sim
