// Shuffles, votes and the other ways in which the lanes of a warp work together.
#pragma once

#include "thread.h"

namespace cb_sim {

template <class Value>
CB_UNCHECKED Meeting meet(unsigned lanes, Value value) {
  static_assert(sizeof(Value) <= sizeof(Bits), "lanes exchange at most 8 bytes");
  Bits bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(value));
  return meet_lanes(lanes, bits);
}

template <class Value>
CB_UNCHECKED Value value_of(const Meeting& meeting, unsigned from, Value result = {}) {
  const Bits bits = meeting.lanes >> from & 1 ? meeting.values[from] : 0;
  __builtin_memcpy(static_cast<void*>(&result), &bits, sizeof(result));
  return result;
}

// CUDA has no shuffle for types narrower than int, so they are promoted.
template <class Value>
Value promoted(Value);
int promoted(bool), promoted(char), promoted(signed char), promoted(unsigned char);
int promoted(short), promoted(unsigned short);

template <class Value>
using Promoted = decltype(promoted(*static_cast<Value*>(nullptr)));

template <class Value>
CB_UNCHECKED auto shuffle(unsigned lanes, Value value, unsigned from,
                          [[maybe_unused]] bool may_be_unused = false) {
  const Promoted<Value> sent = value;
  const Meeting meeting = meet(lanes, sent);
  CB_IF_CHECKED(if (~meeting.lanes >> from & 1)
                    checked::check_source_lane(lanes, meeting.lanes, from, may_be_unused));
  return value_of(meeting, from, sent);
}

// A warp is cut into segments of `width` lanes. These are the bits of a lane within its segment.
inline unsigned segment_bits(int width) { return (width - 1) & 31; }

template <class Value, class Combine>
Value reduce(unsigned lanes, Value value, Combine combine) {
  const Meeting meeting = meet(lanes, value);
  for (unsigned rest = meeting.lanes & ~(1u << lane()); rest; rest &= rest - 1)
    value = combine(value, value_of<Value>(meeting, __builtin_ctz(rest)));
  return value;
}

CB_UNCHECKED inline unsigned lanes_with(const Meeting& meeting, Bits value) {
  unsigned found = 0;
  for (unsigned i = 0; i < 32; ++i) found |= unsigned{meeting.values[i] == value} << i;
  return found & meeting.lanes;
}

}  // namespace cb_sim

inline void __syncwarp(unsigned lanes = 0xffffffff) { cb_sim::meet(lanes, 0); }

inline unsigned __activemask() { return cb_sim::step_here(); }

template <class Value>
auto __shfl_sync(unsigned lanes, Value value, int source, int width = warpSize) {
  const unsigned within = cb_sim::segment_bits(width);
  return cb_sim::shuffle(lanes, value, (cb_sim::lane() & ~within) | (source & within));
}

template <class Value>
auto __shfl_up_sync(unsigned lanes, Value value, unsigned delta, int width = warpSize) {
  const unsigned own = cb_sim::lane(), distance = delta & 31;
  const bool is_inside = distance <= (own & cb_sim::segment_bits(width));
  return cb_sim::shuffle(lanes, value, is_inside ? own - distance : own);
}

template <class Value>
auto __shfl_down_sync(unsigned lanes, Value value, unsigned delta, int width = warpSize) {
  const unsigned own = cb_sim::lane(), from = own + (delta & 31);
  return cb_sim::shuffle(lanes, value, from <= (own | cb_sim::segment_bits(width)) ? from : own,
                         true);
}

// A lane may read from an earlier segment, but not from a later one.
template <class Value>
auto __shfl_xor_sync(unsigned lanes, Value value, int flipped, int width = warpSize) {
  const unsigned own = cb_sim::lane(), from = own ^ (flipped & 31);
  return cb_sim::shuffle(lanes, value, from <= (own | cb_sim::segment_bits(width)) ? from : own);
}

inline unsigned __ballot_sync(unsigned lanes, int predicate) {
  return cb_sim::lanes_with(cb_sim::meet(lanes, predicate != 0), 1);
}

inline int __any_sync(unsigned lanes, int predicate) {
  return __ballot_sync(lanes, predicate) != 0;
}

inline int __all_sync(unsigned lanes, int predicate) { return !__any_sync(lanes, !predicate); }

template <class Value>
unsigned __match_any_sync(unsigned lanes, Value value) {
  const cb_sim::Meeting meeting = cb_sim::meet(lanes, value);
  return cb_sim::lanes_with(meeting, meeting.values[cb_sim::lane()]);
}

template <class Value>
unsigned __match_all_sync(unsigned lanes, Value value, int* all_match) {
  const cb_sim::Meeting meeting = cb_sim::meet(lanes, value);
  *all_match = cb_sim::lanes_with(meeting, meeting.values[cb_sim::lane()]) == meeting.lanes;
  return *all_match ? meeting.lanes : 0;
}

inline int __uni_sync(unsigned lanes, int predicate) {
  int all_match;
  __match_all_sync(lanes, predicate != 0, &all_match);
  return all_match;
}

#define CB_REDUCE(name, Value, expression)                                            \
  inline Value __reduce_##name##_sync(unsigned lanes, Value value) {                  \
    return cb_sim::reduce(lanes, value, [](Value a, Value b) { return expression; }); \
  }
CB_REDUCE(add, int, a + b)
CB_REDUCE(min, int, a < b ? a : b)
CB_REDUCE(max, int, a < b ? b : a)
CB_REDUCE(add, unsigned, a + b)
CB_REDUCE(min, unsigned, a < b ? a : b)
CB_REDUCE(max, unsigned, a < b ? b : a)
CB_REDUCE(and, unsigned, (a & b))
CB_REDUCE(or, unsigned, (a | b))
CB_REDUCE(xor, unsigned, (a ^ b))
#undef CB_REDUCE

// The forms without a mask, which CUDA has dropped, act on the lanes that are converged.
#define CB_UNMASKED_SHUFFLE(name)                             \
  template <class Value>                                      \
  auto name(Value value, int offset, int width = warpSize) {  \
    return name##_sync(__activemask(), value, offset, width); \
  }
CB_UNMASKED_SHUFFLE(__shfl)
CB_UNMASKED_SHUFFLE(__shfl_up)
CB_UNMASKED_SHUFFLE(__shfl_down)
CB_UNMASKED_SHUFFLE(__shfl_xor)
#undef CB_UNMASKED_SHUFFLE

inline unsigned __ballot(int predicate) { return __ballot_sync(__activemask(), predicate); }

inline int __any(int predicate) { return __any_sync(__activemask(), predicate); }

inline int __all(int predicate) { return __all_sync(__activemask(), predicate); }
