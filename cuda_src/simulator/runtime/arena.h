// The address space that simulated device memory comes from.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "../include/sim/interface.h"

namespace cb_sim {

// As on a GPU, memory is mapped in large pages. A small overrun lands in the arena and not in
// the process's own heap, and a large one faults. Addresses are reused as late as possible.
class Arena {
 public:
  Arena();

  const size_t capacity;

  size_t used();
  char* allocate(size_t size, Memory memory, int device);  // Null when there is no room.
  bool adopt(char* start, size_t size, Memory memory, int device);
  bool release(char* start, Memory memory);
  bool find(const char* address, Allocation& found);

 private:
  bool owns(const char* address) const { return start_ <= address && address < end_; }
  char* find_room(size_t size);
  bool map_pages(char* start, size_t size);
  void unmap_pages(char* start, size_t size);

  std::mutex lock_;
  char *start_ = nullptr, *end_ = nullptr, *cursor_ = nullptr;
  std::map<const char*, Allocation> allocations_;
  std::vector<unsigned> page_users_;
  size_t used_ = 0;
  Bits serial_ = 0;
};

}  // namespace cb_sim
