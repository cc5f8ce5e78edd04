// How much temporary space a high-level call needs. The answer comes from the formula that the call runs.
#pragma once

#include <cstdint>

namespace npulens::tiling {

struct Footprint {
  uint32_t least_bytes = 0, most_bytes = 0;
  uint32_t tile_rows = 0;  // In the space on offer. Columns, for a call that works down them.

  bool give(uint32_t& most, uint32_t& least) const { return most = most_bytes, least = least_bytes, true; }
};

struct Query {
  uint32_t rows, columns, type_bytes;
  uint32_t offered_bytes = 0;
};

// `api` is the name of the kernel's call. A flash call is taken to update.
Footprint footprint(const char* api, const Query& query);

}  // namespace npulens::tiling
