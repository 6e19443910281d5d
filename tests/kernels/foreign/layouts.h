// Types whose layout a reader could mistake. A test compares each with the compiler's.
#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#if UINTPTR_MAX > 0xffffffffu && INT_MAX == 2147483647 && -1 > 0u
typedef int64_t Index;
#else
typedef int32_t Index;
#endif
#if defined(_WIN64) || (__SIZEOF_POINTER__ == 8 && __GNUC__ >= 4 && __has_attribute(packed))
#define PACKED __attribute__((packed))
#elif defined(__GNUC__) && __GNUC__ < 5
#error too old
#endif
#define PRAGMA(text) _Pragma(#text)

// clang-format off
struct PACKED ByMacro { char a; double b; };
PRAGMA(pack(push, 1))
struct FirstInPragma { char a; double b; };
struct SecondInPragma { char a; double b; } ;
_Pragma("pack(pop)")
#pragma pack(push, outer, 1)
#pragma pack(push, 2)
struct InPragmas { char a; double b; };
#pragma pack(pop, outer)
struct AfterPragmas { char a; double b; };

struct OneAligned { char a; int b __attribute__((aligned(16))), c; };
struct BothAligned { char a; __attribute__((aligned(16))) int b, c; };
struct OnePacked { char a; int b PACKED; char c; short d; };
struct PACKED AlignedInPacked { char a; int b __attribute__((aligned(2))); };
typedef struct { char a; } AlignedName __attribute__((aligned(16)));
typedef struct { char a; } __attribute__((aligned(16))) AlignedBody;
struct HoldsAlignedName { char a; AlignedName b; };

enum { kCast = (unsigned char)259, kAll = ~0u };
struct Sized { char a[sizeof(Index) + kCast]; char b[kAll >> 30]; char c[(0u - 1) / 0x7fffffff]; };
struct Library { char a; int_fast32_t b; uint_least16_t c; off_t d; };
struct Callbacks { char a; int (*b)(const char*, ...); Callbacks* c; };

struct Methods {
 public:
  static constexpr int kCount = 3;
  using Real = double;
  Methods() : a(0) {}
  explicit Methods(char x);
  Real first() const { return b[0]; }
  Methods operator+(const Methods& other) const;
  template <class T> T as() const;
  char a;
  Real b[kCount] = {1, 2, 3};
  short c{3}, d = 4;
};

namespace narrow { typedef float real; struct Pair { real a, b; }; }
namespace wide { typedef double real; struct Pair { real a, b; }; }
struct Pairs { char a; narrow::Pair b; ::wide::Pair c; };

const int kLength = 2;
enum class Other { kLength = 9 };
struct Scoped { char a[kLength]; };
// clang-format on
