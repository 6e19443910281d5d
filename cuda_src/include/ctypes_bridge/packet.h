// Where each argument lies in a packet, and how a function is called with one.
#pragma once

#include "abi.h"
#include "traits.h"

namespace ctypes_bridge {

struct Slot {
  unsigned offset;
  unsigned target_alignment;  // 0 unless the argument points to data.
};

struct Slots {
  const Slot* slots;
  unsigned count;
  unsigned size;  // Of the whole packet.
};

// How an argument travels: a reference as an address, and all else as itself.
template <class T>
struct Wire {
  using type = T;
  static constexpr Size target_alignment = 0;
};

template <class T>
struct Wire<T*> {
  using type = T*;
  static constexpr Size target_alignment = alignment_of<T>();
};

template <class T>
struct Wire<T&> : Wire<T*> {};

template <class... Parameters>
struct Layout {
  Slot slots[sizeof...(Parameters) + 1] = {};
  unsigned end = sizeof(cb_packet);

  constexpr Layout() {
    constexpr Size sizes[] = {sizeof(typename Wire<Parameters>::type)..., 0};
    constexpr Size alignments[] = {alignof(typename Wire<Parameters>::type)..., 0};
    constexpr Size targets[] = {Wire<Parameters>::target_alignment..., 0};
    for (Size i = 0; sizes[i] != 0; ++i) {
      const Size offset = (end + alignments[i] - 1) / alignments[i] * alignments[i];
      slots[i] = {static_cast<unsigned>(offset), static_cast<unsigned>(targets[i])};
      end = static_cast<unsigned>(offset + sizes[i]);
    }
  }
};

inline void copy_bytes(void* to, const void* from, Size count) {
  for (Size i = 0; i < count; ++i) static_cast<char*>(to)[i] = static_cast<const char*>(from)[i];
}

// An argument copied out of a packet, which itself need not be aligned for it.
template <class T>
class Argument {
  using Stored = typename Wire<T>::type;
  alignas(Stored) char bytes_[sizeof(Stored)];

 public:
  Argument(const cb_packet* packet, unsigned offset) {
    copy_bytes(bytes_, reinterpret_cast<const char*>(packet) + offset, sizeof(bytes_));
  }

  T& get() {
    Stored* stored = static_cast<Stored*>(static_cast<void*>(bytes_));
    if constexpr (is_same<T, Stored>) {
      return *stored;
    } else {
      return **stored;
    }
  }
};

template <class Pointer>
struct Signature;

template <class Result, class... Parameters>
struct Signature<Result (*const)(Parameters...)> {
  using type = Result(Parameters...);
  static constexpr Layout<Parameters...> layout{};
  static constexpr Slots slots{layout.slots, sizeof...(Parameters), layout.end};

  // Calls `function` with the packet's arguments.
  template <class Function>
  static decltype(auto) apply(const cb_packet* packet, Function function) {
    return unpack(packet, function, IndicesOf<Parameters...>());
  }

 private:
  template <class Function, Size... I>
  static decltype(auto) unpack([[maybe_unused]] const cb_packet* packet, Function function,
                               Indices<I...>) {
    return function(Argument<Parameters>(packet, layout.slots[I].offset).get()...);
  }
};

template <class Result, class... Parameters>
struct Signature<Result (*const)(Parameters...) noexcept>
    : Signature<Result (*const)(Parameters...)> {};

}  // namespace ctypes_bridge
