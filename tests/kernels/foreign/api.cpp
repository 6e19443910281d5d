#include "api.h"

struct Counter {
  int value;
};

void add_vectors(const real* a, const real b[], real* c, size_t n) {
  for (size_t i = 0; i < n; ++i) c[i] = a[i] + b[i];
}
double energy(Particle p) { return p.mass * p.at.y + p.ids[2][1]; }
Point middle(Point a, Point b) { return {(a.x + b.x) / 2, (a.y + b.y) / 2}; }
int last_id(const Particle* particles, int count) { return particles[count - 1].ids[2][1]; }
long widest(unsigned char a, short b, long c, uint64_t d, Colour colour) {
  return a + b + c + (d >> 60) + colour;
}
const char* name_of(Colour colour) { return colour == red ? "red" : nullptr; }
Counter* new_counter() { return new Counter{7}; }
int finish_counter(Counter* counter) {
  const int value = counter->value;
  delete counter;
  return value;
}
int apply(Transform transform, int value) { return transform(value); }
void measure(int64_t* out) {
  const size_t facts[] = {sizeof(Particle), offsetof(Particle, next), sizeof(Packed),
                          offsetof(Packed, b), sizeof(Wide), offsetof(Wide, d)};
  for (size_t fact : facts) *out++ = fact;
}
float take_union(Either either) { return either.f; }
int sum_all(int count, ...) { return count; }
float twice_f(float value) { return 2 * value; }
int8_t twice_i8(int8_t value) { return 2 * value; }
int mangled(int x) { return x; }
