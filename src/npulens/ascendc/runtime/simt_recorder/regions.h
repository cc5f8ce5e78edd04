// The bytes that one site touched, kept as a few strided regions while they are regular.
#pragma once

#include <vector>

#include "core/ranges.h"
#include "npulens/machine.h"

namespace npulens::probe {

constexpr uint64_t kLineBytes = 128;

struct Region {
  uint64_t address, burst_bytes, burst_count = 1, burst_stride = 0;
  uint64_t end() const { return address + (burst_count - 1) * burst_stride + burst_bytes; }
};

// The lines of GM that a launch has touched.
class TouchedLines {
 public:
  // Gives how many of the region's lines are new.
  uint64_t add(const Region& region);

 private:
  std::vector<uint64_t> bits_;
};

class Regions {
 public:
  // `lines` is null for on-chip memory.
  explicit Regions(TouchedLines* lines) : lines_(lines) {}
  void add(uint64_t address, uint64_t bytes, uint64_t count, int64_t stride);
  // No more may be added. What is too scattered to list is thinned out, and is then no longer exact.
  void finish();

  const std::vector<Region>& listed() const { return regions_; }
  bool is_exact() const { return is_exact_; }
  Range extent() const { return extent_; }
  uint64_t new_lines() const { return new_lines_; }

 private:
  void account();
  void sort_and_join();
  void thin_out();

  TouchedLines* lines_;
  std::vector<Region> regions_;
  Range extent_{UINT64_MAX, 0};
  uint64_t new_lines_ = 0;
  bool is_exact_ = true;
};

}  // namespace npulens::probe
