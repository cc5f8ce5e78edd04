// What a load or store asks of L2. The order in which L2 gives up its lines is not modelled.
#pragma once

#include "npulens/machine.h"
#include "npulens/warning.h"

namespace npulens {

inline void note_eviction_order(const char* mode) {
  warn_unmodelled(mode, "Times are as in L2's normal mode.");
}

// From asc_load_l2_cache_mode, asc_store_l2_cache_mode, or the number of one.
struct L2Policy {
  static constexpr uint8_t kLastVictim = 1, kPersistent = 2, kNoAllocationBit = 4;

  template <class Number>
  L2Policy(Number number) : code(uint8_t(number)) {}

  Place applied_to(Place place) const {
    if (code == kLastVictim) note_eviction_order("NORMAL_LAST_VICTIM");
    if (code == kPersistent) note_eviction_order("NORMAL_PERSISTENT");
    if (code & kNoAllocationBit) place.cache = Mode::kL2Bypass;
    return place;
  }

  uint8_t code;
};

}  // namespace npulens
