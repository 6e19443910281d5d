// The address space that simulated device memory comes from.
#pragma once

#include <stdlib.h>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "../include/sim/interface.h"
#include "settings.h"

namespace cb_sim {

// As on a GPU, memory is mapped in large pages. A small overrun lands in the arena and not in
// the process's own heap, and a large one faults. Addresses are reused as late as possible, so
// that a pointer to freed memory faults too.
//
// The space starts with zones, each for one allocation at a time, and so wide that no 32-bit index
// leads from one to the next. What finds no zone is packed into the rest.
class Arena {
 public:
  Arena();

  const size_t capacity;

  size_t used();
  char* allocate(size_t size, Memory memory, int device);  // Null when there is no room.
  bool adopt(char* start, size_t size, Memory memory, int device);
  bool release(char* start, Memory memory);
  void count_in_pool(char* start, cudaMemPool_t pool);  // Until its release, or another call.
  bool find(const char* address, Allocation& found);

  // While a graph keeps an allocation, releasing it only marks it as freed, so that the graph's
  // next launch can `resize` it at the same address. Returns whether it is so marked.
  bool keep(char* start, bool is_kept);

  // Like `find`, but also for an address just outside an allocation, or in one that was freed.
  bool find_near(const char* address, Allocation& found);

  // For Python's pool, which reuses an allocation for an array of `size` bytes, all unwritten. A
  // size of 0 marks it as freed.
  bool resize(char* start, size_t size);

  // Marks bytes as written. For a copy, only those whose source at `from` was written.
  void note_write(const char* to, size_t size, const char* from = nullptr);
  void forget_writes(const char* start, size_t size);

  // Those that cudaHostAlloc was given. Other memory has 0.
  void set_host_flags(const char* start, unsigned flags);
  unsigned host_flags(const char* start);

  std::vector<Allocation> allocations();

  const char* start() const { return start_; }
  size_t size() const { return end_ - start_; }

 private:
  struct Entry : Allocation {
    size_t capacity;
    std::unique_ptr<unsigned char, void (*)(void*)> bits{nullptr, free};
    unsigned host_flags = 0;
    cudaMemPool_t pool = nullptr;
    bool is_kept = false;

    void leave_pool();
    void forget_writes();
    void set_written(size_t offset, size_t count, bool is_written);
  };

  Entry* entry_at(const char* address);
  bool owns(const char* address) const { return start_ <= address && address < end_; }
  bool reserve(size_t zones, size_t packed_bytes);
  char* place_in_zone(size_t span);
  char* place_packed(size_t span);
  char* find_room(size_t size);
  bool map_pages(char* start, size_t size);
  void unmap_pages(char* start, size_t size);

  std::mutex lock_;
  char *start_ = nullptr, *packed_ = nullptr, *end_ = nullptr, *cursor_ = nullptr;
  std::list<char*> free_zones_;  // Where the next allocation of each would start.
  std::map<const char*, Entry> allocations_;
  std::list<Allocation> freed_;
  std::map<Bits, Bits> page_users_;
  size_t used_ = 0;
  Bits serial_ = 0;
};

}  // namespace cb_sim
