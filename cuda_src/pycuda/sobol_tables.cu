// Copies the tables of Sobol's sequences out of cuRAND, for pycuda.curandom.
#include <curand.h>

#include <cstring>
#include <stdexcept>

namespace {

template <class Entry, class... Arguments>
void copy_table(void* out, size_t bytes, curandStatus_t (*find)(Entry**, Arguments...),
                Arguments... arguments) {
  Entry* table = nullptr;
  if (find(&table, arguments...) != CURAND_STATUS_SUCCESS)
    throw std::runtime_error("cuRAND did not give its tables for Sobol's sequences.");
  std::memcpy(out, table, bytes);
}

}  // namespace

extern "C" void directions(void* out, size_t bytes, int bits, int set) {
  const auto which = curandDirectionVectorSet_t(set);
  if (bits == 32) return copy_table(out, bytes, curandGetDirectionVectors32, which);
  copy_table(out, bytes, curandGetDirectionVectors64, which);
}

extern "C" void scrambles(void* out, size_t bytes, int bits) {
  if (bits == 32) return copy_table(out, bytes, curandGetScrambleConstants32);
  copy_table(out, bytes, curandGetScrambleConstants64);
}
