// The regions of bursts that are repeated by nested loops. A region has two strides, so a deeper nest is one
// region for each turn of its shortest loops.
#pragma once

#include <algorithm>
#include <vector>

#include "npulens/machine.h"

namespace npulens {

struct Repetition {
  uint64_t count;
  int64_t stride;
};

// `loops` are innermost first.
inline void add_nest(std::vector<Operand>& regions, Place place, Access access, uint32_t burst_bytes,
                     const std::vector<Repetition>& loops) {
  constexpr double kMostBytes = 1 << 28;
  double bytes = burst_bytes;
  std::vector<Repetition> nest;
  for (const Repetition loop : loops) {
    bytes *= loop.count;
    if (!nest.empty() && loop.stride == nest.back().stride * int64_t(nest.back().count))
      nest.back().count *= loop.count;
    else if (loop.count > 1)
      nest.push_back(loop);
  }
  if (bytes > kMostBytes)
    fault("out-of-bounds", "This copy's loops move %.0f bytes, far more than any buffer holds.", bytes);
  std::vector<int64_t> offsets{0};
  while (nest.size() > 2) {
    const auto shortest = std::min_element(nest.begin(), nest.end(),
                                           [](Repetition a, Repetition b) { return a.count < b.count; });
    for (size_t known = offsets.size(), i = known; i < known * shortest->count; ++i)
      offsets.push_back(offsets[i - known] + shortest->stride);
    nest.erase(shortest);
  }
  nest.resize(2, {1, 0});
  for (const int64_t offset : offsets)
    regions.push_back(region(place + offset, access, burst_bytes, nest[0].count, nest[0].stride,
                             nest[1].count, nest[1].stride));
}

// The first destination and the first source lead, as in any other copy.
inline bool issue_nests(const Instruction& copy, std::vector<Operand>& regions) {
  const auto source = std::find_if(regions.begin(), regions.end(),
                                   [](const Operand& each) { return each.access == Access::kRead; });
  std::rotate(regions.begin() + 1, source, source + 1);
  return issue(copy, regions.data(), regions.size());
}

}  // namespace npulens
