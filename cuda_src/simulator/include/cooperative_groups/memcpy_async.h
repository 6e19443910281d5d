// Copies that a group shares among its threads. Each does its share at once.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class Group, class Element>
void memcpy_async(const Group& group, Element* to, const Element* from, size_t bytes) {
  const size_t share = (bytes + group.size() - 1) / group.size();
  const size_t start = share * group.thread_rank();
  if (start < bytes)
    __builtin_memcpy((char*)to + start, (const char*)from + start,
                     share < bytes - start ? share : bytes - start);
}

// This form counts elements, and copies as many as both sides have.
template <class Group, class Element>
void memcpy_async(const Group& group, Element* to, size_t room, const Element* from, size_t count) {
  memcpy_async(group, to, from, (room < count ? room : count) * sizeof(Element));
}

template <class Group>
void wait(const Group& group) {
  group.sync();
}

template <unsigned Unfinished, class Group>
void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
