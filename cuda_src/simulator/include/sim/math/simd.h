// The __v* intrinsics, which treat a word as four bytes or two half-words.
#pragma once

#include "integer.h"
#include "min_max.h"
#include "rounding.h"

namespace cb_sim {

enum class LaneOperation {
  add,
  subtract,
  add_saturating,
  subtract_saturating,
  distance,
  average,
  average_down,
  least,
  greatest,
  eq,
  ne,
  lt,
  le,
  gt,
  ge
};

template <class Lane>
long long clamped_to(long long value) {
  return llmax(IntegerRange<Lane>::lowest, llmin(value, IntegerRange<Lane>::highest));
}

// An enumeration rather than a lambda for each intrinsic, because every build parses this file.
template <class Lane>
long long apply_to_lane(LaneOperation operation, long long a, long long b) {
  switch (operation) {
    case LaneOperation::add:
      return a + b;
    case LaneOperation::subtract:
      return a - b;
    case LaneOperation::add_saturating:
      return clamped_to<Lane>(a + b);
    case LaneOperation::subtract_saturating:
      return clamped_to<Lane>(a - b);
    case LaneOperation::distance:
      return llmax(a - b, b - a);
    case LaneOperation::average:
      return (a + b + (a + b >= 0)) >> 1;  // Ties go away from zero.
    case LaneOperation::average_down:
      return (a + b) >> 1;
    case LaneOperation::least:
      return llmin(a, b);
    case LaneOperation::greatest:
      return llmax(a, b);
    case LaneOperation::eq:
      return a == b;
    case LaneOperation::ne:
      return a != b;
    case LaneOperation::lt:
      return a < b;
    case LaneOperation::le:
      return a <= b;
    case LaneOperation::gt:
      return a > b;
    case LaneOperation::ge:
      return a >= b;
  }
  __builtin_unreachable();
}

template <class Lane>
inline constexpr unsigned lane_mask = ~0u >> (32 - 8 * sizeof(Lane));

template <class Lane>
unsigned each_lane(LaneOperation operation, unsigned a, unsigned b) {
  unsigned word = 0;
  for (int i = 0; i < int(4 / sizeof(Lane)); ++i) {
    const long long result =
        apply_to_lane<Lane>(operation, lane_of<Lane>(a, i), lane_of<Lane>(b, i));
    word |= (unsigned(result) & lane_mask<Lane>) << 8 * sizeof(Lane) * i;
  }
  return word;
}

template <class Lane>
unsigned sum_of_lanes(unsigned word) {
  return dot_product<Lane, unsigned char>(word, 0x01010101, 0, 0);
}

}  // namespace cb_sim

#define CB_SIM_LANES(name, Lane, operation)                                 \
  inline unsigned name(unsigned a, unsigned b) {                            \
    return cb_sim::each_lane<Lane>(cb_sim::LaneOperation::operation, a, b); \
  }

// __vset* gives 1 in each lane where the relation holds, and __vcmp* fills the lane.
#define CB_SIM_RELATION(relation, suffix, Lane)                      \
  CB_SIM_LANES(__vset##relation##suffix, Lane, relation)             \
  inline unsigned __vcmp##relation##suffix(unsigned a, unsigned b) { \
    return __vset##relation##suffix(a, b) * cb_sim::lane_mask<Lane>; \
  }

#define CB_SIM_SIGNEDNESS(letter, signedness, Lane, count)                       \
  CB_SIM_LANES(__vadd##letter##s##count, signedness Lane, add_saturating)        \
  CB_SIM_LANES(__vsub##letter##s##count, signedness Lane, subtract_saturating)   \
  CB_SIM_LANES(__vabsdiff##letter##count, signedness Lane, distance)             \
  CB_SIM_LANES(__vavg##letter##count, signedness Lane, average)                  \
  CB_SIM_LANES(__vmin##letter##count, signedness Lane, least)                    \
  CB_SIM_LANES(__vmax##letter##count, signedness Lane, greatest)                 \
  CB_SIM_RELATION(lt, letter##count, signedness Lane)                            \
  CB_SIM_RELATION(le, letter##count, signedness Lane)                            \
  CB_SIM_RELATION(gt, letter##count, signedness Lane)                            \
  CB_SIM_RELATION(ge, letter##count, signedness Lane)                            \
  inline unsigned __vsad##letter##count(unsigned a, unsigned b) {                \
    return cb_sim::sum_of_lanes<unsigned Lane>(__vabsdiff##letter##count(a, b)); \
  }

#define CB_SIM_WIDTH(Lane, count)                                                \
  CB_SIM_SIGNEDNESS(s, signed, Lane, count)                                      \
  CB_SIM_SIGNEDNESS(u, unsigned, Lane, count)                                    \
  CB_SIM_LANES(__vadd##count, unsigned Lane, add)                                \
  CB_SIM_LANES(__vsub##count, unsigned Lane, subtract)                           \
  CB_SIM_LANES(__vhaddu##count, unsigned Lane, average_down)                     \
  CB_SIM_RELATION(eq, count, unsigned Lane)                                      \
  CB_SIM_RELATION(ne, count, unsigned Lane)                                      \
  inline unsigned __vneg##count(unsigned a) { return __vsub##count(0, a); }      \
  inline unsigned __vnegss##count(unsigned a) { return __vsubss##count(0, a); }  \
  inline unsigned __vabs##count(unsigned a) { return __vabsdiffs##count(a, 0); } \
  inline unsigned __vabsss##count(unsigned a) { return __vmaxs##count(a, __vnegss##count(a)); }

CB_SIM_WIDTH(short, 2)
CB_SIM_WIDTH(char, 4)

// The dynamic-programming intrinsics: `pick` is min or max, and relu clamps at zero from below.
#define CB_SIM_THREE_OPERANDS(pick, suffix, Word, of_two, sum)                                   \
  inline Word __vi##pick##3_##suffix(Word a, Word b, Word c) { return of_two(of_two(a, b), c); } \
  inline Word __viadd##pick##_##suffix(Word a, Word b, Word c) { return of_two(sum, c); }

#define CB_SIM_RELU(pick, suffix, Word, of_two, larger)                                        \
  inline Word __vi##pick##_##suffix##_relu(Word a, Word b) { return larger(of_two(a, b), 0); } \
  inline Word __vi##pick##3_##suffix##_relu(Word a, Word b, Word c) {                          \
    return larger(__vi##pick##3_##suffix(a, b, c), 0);                                         \
  }                                                                                            \
  inline Word __viadd##pick##_##suffix##_relu(Word a, Word b, Word c) {                        \
    return larger(__viadd##pick##_##suffix(a, b, c), 0);                                       \
  }

#define CB_SIM_PICK_BY_SIGNEDNESS(pick, letter, Word)                                        \
  CB_SIM_THREE_OPERANDS(pick, letter##32, Word, pick, Word(0u + a + b))                      \
  CB_SIM_THREE_OPERANDS(pick, letter##16x2, unsigned, __v##pick##letter##2, __vadd2(a, b))   \
  inline Word __vib##pick##_##letter##32(Word a, Word b, bool* took_a) {                     \
    *took_a = pick(a, b) == a;                                                               \
    return pick(a, b);                                                                       \
  }                                                                                          \
  inline unsigned __vib##pick##_##letter##16x2(unsigned a, unsigned b, bool* took_high_of_a, \
                                               bool* took_low_of_a) {                        \
    const unsigned picked = __v##pick##letter##2(a, b);                                      \
    *took_high_of_a = (picked ^ a) >> 16 == 0;                                               \
    *took_low_of_a = (picked ^ a) << 16 == 0;                                                \
    return picked;                                                                           \
  }

#define CB_SIM_PICK(pick)                      \
  CB_SIM_PICK_BY_SIGNEDNESS(pick, s, int)      \
  CB_SIM_PICK_BY_SIGNEDNESS(pick, u, unsigned) \
  CB_SIM_RELU(pick, s32, int, pick, max)       \
  CB_SIM_RELU(pick, s16x2, unsigned, __v##pick##s2, __vmaxs2)

CB_SIM_PICK(min)
CB_SIM_PICK(max)

#undef CB_SIM_PICK
#undef CB_SIM_PICK_BY_SIGNEDNESS
#undef CB_SIM_RELU
#undef CB_SIM_THREE_OPERANDS
#undef CB_SIM_WIDTH
#undef CB_SIM_SIGNEDNESS
#undef CB_SIM_RELATION
#undef CB_SIM_LANES
