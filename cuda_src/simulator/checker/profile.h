// Counts what a warp's requests would cost: sectors in global memory, and passes in shared memory.
#pragma once

#include <stdint.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace cb_sim::checker {

class Profile {
 public:
  struct Key {
    uint32_t site;
    bool is_shared, is_write;

    bool operator<(const Key& other) const {
      return std::tie(site, is_shared, is_write) <
             std::tie(other.site, other.is_shared, other.is_write);
    }
  };

  struct Touch {
    Key key;
    uint32_t turn;  // How often the lane had made this access before. Equal turns are one request.
    uint32_t lane, size;
    uintptr_t address;
  };
  using Touches = std::vector<Touch>;

  struct Totals {
    unsigned long long requests, actual, ideal;
  };

  void add(std::vector<Touches>& by_warp, Key key, unsigned rank, uintptr_t address, size_t size);

  // Adds up the touches since a block's last barrier, and forgets them.
  void count(std::vector<Touches>& by_warp);

  const std::map<Key, Totals>& totals() const { return totals_; }
  static std::string row(Key key, Totals totals);

 private:
  void count_request(const Touch* first, const Touch* end);

  std::map<Key, Totals> totals_;
};

}  // namespace cb_sim::checker
