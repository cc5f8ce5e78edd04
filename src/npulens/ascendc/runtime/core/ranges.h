// Sets of addresses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "npulens/generated.h"

namespace npulens {

struct Range {
  uint64_t begin, end;
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  bool holds(Range other) const { return begin <= other.begin && other.end <= end; }
  uint64_t size() const { return end - begin; }
};

// From the first byte that an operand touches to its last.
Range extent_of(const Operand& operand);

// Exact.
class RangeSet {
 public:
  void add(Range range) {
    auto next = ends_.upper_bound(range.begin);
    auto kept = next != ends_.begin() && std::prev(next)->second >= range.begin
                    ? std::prev(next)
                    : ends_.emplace_hint(next, range.begin, range.end);
    for (; next != ends_.end() && next->first <= range.end; next = ends_.erase(next))
      range.end = std::max(range.end, next->second);
    kept->second = std::max(kept->second, range.end);
  }
  void remove(Range range) {
    if (!overlaps(range)) return;
    add(range);
    const auto whole = std::prev(ends_.upper_bound(range.begin));
    if (whole->second > range.end) ends_.emplace(range.end, whole->second);
    if (whole->first < range.begin)
      whole->second = range.begin;
    else
      ends_.erase(whole);
  }
  bool overlaps(Range range) const {
    const auto next = ends_.lower_bound(range.end);
    return next != ends_.begin() && std::prev(next)->second > range.begin;
  }
  bool empty() const { return ends_.empty(); }
  const std::map<uint64_t, uint64_t>& ends_by_begin() const { return ends_; }

 private:
  std::map<uint64_t, uint64_t> ends_;
};

// Of bounded size and cost: once full, it grows the nearest range to hold a new one.
class Footprint {
 public:
  void add(Range range) {
    Range* nearest = nullptr;
    uint64_t least_gap = UINT64_MAX;
    for (Range* each = ranges_; each != ranges_ + count_ && least_gap; ++each) {
      const uint64_t begin = std::max(each->begin, range.begin), end = std::min(each->end, range.end);
      const uint64_t gap = begin > end ? begin - end : 0;
      if (gap < least_gap) nearest = each, least_gap = gap;
    }
    if (least_gap && count_ < kCapacity)
      ranges_[count_++] = range;
    else
      *nearest = {std::min(nearest->begin, range.begin), std::max(nearest->end, range.end)};
  }
  bool overlaps(Range range) const {
    return std::any_of(ranges_, ranges_ + count_, [&](Range each) { return each.overlaps(range); });
  }
  // Shrinks `window`, around `inner`, until it overlaps none of this set.
  void exclude_from(Range& window, Range inner) const {
    for (const Range* each = ranges_; each != ranges_ + count_; ++each) {
      if (each->end <= inner.begin) window.begin = std::max(window.begin, each->end);
      if (each->begin >= inner.end) window.end = std::min(window.end, each->begin);
    }
  }
  void clear() { count_ = 0; }

 private:
  static constexpr int kCapacity = 12;
  Range ranges_[kCapacity];
  int count_ = 0;
};

}  // namespace npulens
