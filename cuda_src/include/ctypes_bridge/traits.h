// The few type traits that wrappers need. Standard headers would slow every build.
#pragma once

namespace ctypes_bridge {

using Size = decltype(sizeof(0));

template <class...>
using IfValid = void;

template <class... Types>
struct List {};

template <Size... Values>
struct Indices {};

template <Size Count, Size... Values>
struct CountUp : CountUp<Count - 1, Count - 1, Values...> {};

template <Size... Values>
struct CountUp<0, Values...> {
  using type = Indices<Values...>;
};

template <class... Types>
using IndicesOf = typename CountUp<sizeof...(Types)>::type;

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class Reference>
struct Referent;

template <class T>
struct Referent<T&> {
  using type = T;
};

// An object type whose definition is visible, and so has a size.
template <class T, class = void>
inline constexpr bool is_complete = false;
template <class T>
inline constexpr bool is_complete<T, IfValid<decltype(sizeof(T)), T[1]>> = true;

template <class T>
constexpr Size size_of() {
  if constexpr (is_complete<T>) {
    return sizeof(T);
  } else {
    return 0;
  }
}

template <class T>
constexpr Size alignment_of() {
  if constexpr (is_complete<T>) {
    return alignof(T);
  } else {
    return 1;
  }
}

// Picks the function with these parameters out of an overload set, whatever it returns.
template <class Signature>
struct Overload;

template <class... Parameters>
struct Overload<void(Parameters...)> {
  template <class Result>
  static constexpr auto host(Result (*function)(Parameters...)) {
    return function;
  }
  static constexpr auto kernel(void (*function)(Parameters...)) { return function; }
};

}  // namespace ctypes_bridge
