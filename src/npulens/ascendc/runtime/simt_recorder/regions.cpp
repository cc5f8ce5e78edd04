#include "regions.h"

#include "npulens/probes.h"

namespace npulens::probe {

namespace {

constexpr size_t kMostHeld = 8192, kMostSorted = 1 << 16, kMostListed = 32, kThinned = 8;

Region tidied(Region region) {
  return region.burst_stride <= region.burst_bytes ? Region{region.address, region.end() - region.address}
                                                   : region;
}

// The next thread's elements lie beside the last one's.
bool widen(Region& last, const Region& next) {
  if (next.address - last.address > last.burst_bytes) return false;
  if (last.burst_count == 1 && next.end() <= last.end()) return true;
  if (last.burst_count != next.burst_count || last.burst_stride != next.burst_stride) return false;
  last.burst_bytes = std::max(last.burst_bytes, next.address - last.address + next.burst_bytes);
  last = tidied(last);
  return true;
}

// The next row of a tile.
bool lengthen(Region& last, const Region& next) {
  if (next.burst_count != 1 || next.burst_bytes != last.burst_bytes || next.address <= last.end())
    return false;
  if (last.burst_count == 1) last.burst_stride = next.address - last.address;
  if (next.address != last.address + last.burst_count * last.burst_stride) return false;
  ++last.burst_count;
  return true;
}

void append(std::vector<Region>& regions, const Region& next) {
  if (!regions.empty() && widen(regions.back(), next)) return;
  if (regions.size() > 1) {  // The last one is complete, so it may now join the one before.
    Region& earlier = regions.end()[-2];
    if (widen(earlier, regions.back()) || lengthen(earlier, regions.back())) regions.pop_back();
  }
  regions.push_back(next);
}

bool is_lower(const Region& a, const Region& b) { return a.address < b.address; }

}  // namespace

uint64_t TouchedLines::add(const Region& region) {
  const size_t words = (region.end() - kDeviceBegin) / kLineBytes / 64 + 1;
  if (bits_.size() < words) bits_.resize(words);
  uint64_t fresh = 0, start = region.address - kDeviceBegin;
  for (uint64_t burst = 0; burst < region.burst_count; ++burst, start += region.burst_stride) {
    for (uint64_t line = start / kLineBytes; line * kLineBytes < start + region.burst_bytes; ++line) {
      fresh += !(bits_[line / 64] >> line % 64 & 1);
      bits_[line / 64] |= uint64_t(1) << line % 64;
    }
  }
  return fresh;
}

void Regions::add(uint64_t address, uint64_t bytes, uint64_t count, int64_t stride) {
  if (stride < 0) address += (count - 1) * stride, stride = -stride;
  append(regions_, tidied({address, bytes, count, count > 1 ? uint64_t(stride) : 0}));
  if (regions_.size() < kMostHeld) return;
  account();
  thin_out();
}

void Regions::finish() {
  account();
  if (regions_.size() > kThinned && is_exact_) sort_and_join();
  if (regions_.size() > kMostListed || !is_exact_) thin_out();
}

void Regions::account() {
  for (const Region& region : regions_) {
    extent_ = {std::min(extent_.begin, region.address), std::max(extent_.end, region.end())};
    if (lines_) new_lines_ += lines_->add(region);
  }
}

void Regions::sort_and_join() {
  std::vector<Region> bursts, joined;
  for (const Region& region : regions_) {
    if (bursts.size() + region.burst_count > kMostSorted) return;
    for (uint64_t burst = 0; burst < region.burst_count; ++burst)
      bursts.push_back({region.address + burst * region.burst_stride, region.burst_bytes});
  }
  std::sort(bursts.begin(), bursts.end(), is_lower);
  for (const Region& burst : bursts) append(joined, burst);
  if (joined.size() < regions_.size()) regions_ = std::move(joined);
}

void Regions::thin_out() {
  is_exact_ = false;
  if (regions_.size() <= kThinned) return;
  const auto [lowest, highest] = std::minmax_element(regions_.begin(), regions_.end(), is_lower);
  std::vector<Region> kept{*lowest, *highest};
  for (size_t part = 2; part < kThinned; ++part) kept.push_back(regions_[part * regions_.size() / kThinned]);
  regions_ = std::move(kept);
}

}  // namespace npulens::probe
