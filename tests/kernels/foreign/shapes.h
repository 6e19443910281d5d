#pragma once

#define RANK (1 + 2)
typedef float real;

typedef enum Colour { red = -1, green, blue = 1 << 4, colours } Colour;

typedef struct {
  real x, y;
} Point;

typedef struct Particle {
  char tag;
  double mass;
  Point at;
  short ids[RANK][colours - 15];
  struct Particle* next;
} Particle;

#pragma pack(push, 1)
struct Packed {
  char a;
  int b;
};
#pragma pack(pop)

struct __attribute__((aligned(32))) Wide {
  char a;
  union {
    int i;
    double d;
  };
};

typedef union {
  float f;
  int i;
} Either;
