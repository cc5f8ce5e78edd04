// Threads run one at a time here, but as warps on the device. This puts their traces back together.
//
// A warp issues the lowest site that any of its lanes has reached, for all the lanes that are at it. It goes
// on until a load has to wait, and then the next warp has its turn, as they share the data cache on the
// device. In an unrolled loop it goes on, and waits once for all the turns that were unrolled together.
#include <algorithm>
#include <array>

#include "tally.h"

namespace npulens::probe {

namespace {

constexpr size_t kLanes = 32, kWays = 8, kRemembered = 1 << 15, kHeldLoads = 8;
constexpr uint64_t kSubBanks = 32, kSubBankBytes = 8;

uint64_t scrambled(uint64_t line) { return line * 0x9e3779b97f4a7c15 >> 40; }

// Least recently used. Its real geometry is not published, so only its capacity is made to matter.
class DataCache {
 public:
  enum class Outcome { kHit, kInFlight, kMiss, kMissAgain };

  explicit DataCache(uint64_t bytes) : sets_(std::max<uint64_t>(bytes / kLineBytes / kWays, 1)) {}

  Outcome load(uint64_t line, uint32_t turn, bool allocates) {
    if (const Way* way = allocates ? use(line, turn) : nullptr)
      return way->arrival == turn ? Outcome::kInFlight : Outcome::kHit;
    return std::exchange(fetched_[scrambled(line) % kRemembered], line) == line ? Outcome::kMissAgain
                                                                                : Outcome::kMiss;
  }
  void store(uint64_t line) { use(line, 0); }
  void flush(uint64_t line) {
    auto& set = set_of(line);
    std::fill(std::remove_if(set.begin(), set.end(), [&](Way each) { return each.line == line; }), set.end(),
              Way{});
  }
  void flush() { std::fill(sets_.begin(), sets_.end(), std::array<Way, kWays>{}); }

 private:
  struct Way {
    uint64_t line = 0;
    uint32_t arrival = 0;
  };

  std::array<Way, kWays>& set_of(uint64_t line) {
    return sets_[(line + scrambled(line / sets_.size())) % sets_.size()];
  }

  // Null if the line had to be brought in.
  const Way* use(uint64_t line, uint32_t turn) {
    auto& set = set_of(line);
    const auto way = std::find_if(set.begin(), set.end() - 1, [&](Way each) { return each.line == line; });
    const bool hit = way->line == line;
    if (!hit) *way = {line, turn};
    std::rotate(set.begin(), way, way + 1);
    return hit ? set.data() : nullptr;
  }

  std::vector<std::array<Way, kWays>> sets_;
  std::vector<uint64_t> fetched_ = std::vector<uint64_t>(kRemembered);
};

// One value for each active lane.
struct Lanes {
  std::array<uint64_t, kLanes> values;
  size_t count = 0;

  uint64_t* begin() { return values.data(); }
  uint64_t* end() { return values.data() + count; }
  // In order, each as the number of the `unit_bytes` that it falls in.
  Lanes units(uint64_t offset, uint64_t unit_bytes) const {
    Lanes found = *this;
    for (uint64_t& value : found) value = (value + offset) / unit_bytes;
    if (!std::is_sorted(found.begin(), found.end())) std::sort(found.begin(), found.end());
    return found;
  }
  Lanes distinct() {
    count = std::unique(begin(), end()) - begin();
    return *this;
  }
};

// Different rows of one sub-bank take turns.
uint64_t bank_passes(Lanes rows) {
  std::array<uint8_t, kSubBanks> uses{};
  for (const uint64_t row : rows) ++uses[row % kSubBanks];
  return *std::max_element(uses.begin(), uses.end());
}

// A request carries at most one update for each address of a line.
uint64_t reduction_requests(Lanes addresses) {
  uint64_t requests = 0, depth = 0, repeats = 0, previous = 0;
  for (const uint64_t address : addresses) {
    if (address / kLineBytes != previous / kLineBytes) depth = 0;
    repeats = address == previous ? repeats + 1 : 1;
    if (repeats > depth) ++depth, ++requests;
    previous = address;
  }
  return requests;
}

// The turns of one load that go out together.
struct Batch {
  uint32_t stretch = 0, issues = 0;
  bool has_waited = false;
};

// What one load has brought into registers since its loop began.
struct Held {
  uint32_t stretch = 0, count = 0;
  std::array<uint64_t, kHeldLoads> signatures{};
};

struct Warp {
  std::array<const Event*, kLanes> next{}, end{};
  std::vector<uint32_t> issues;  // By tally, as are the next two.
  std::vector<Batch> batches;
  std::vector<Held> held;
  uint32_t stretch = 1;  // Counts the sites that it has issued and that no load is moved across.
  uint32_t phase = 0;
};

class Replay {
 public:
  explicit Replay(uint64_t dcache_bytes) : cache_(dcache_bytes) {}

  // Up to the warp's next wait. False once it has finished.
  bool advance(Warp& warp, uint32_t turn) {
    while (const Tally* tally = lowest(warp)) {
      Lanes addresses;
      for (size_t lane = 0; lane < kLanes; ++lane)
        if (warp.next[lane] != warp.end[lane] && warp.next[lane]->tally->row == tally->row)
          addresses.values[addresses.count++] = warp.next[lane]++->address;
      ThreadSiteRow& row = *tally->row;
      row.lanes += addresses.count;
      if (is_held(warp, *tally, addresses)) continue;
      ++row.issues;
      if (++warp.issues[tally->number] > longest(*tally)) ++longest(*tally), ++row.longest_issues;
      warp.stretch += !row.unrolled_turns && row.thread_op >= ThreadOp::kBranch;
      row.phase = warp.phase;
      if (row.thread_op == ThreadOp::kBarrier) warp.phase = tally->row_number + 1;
      if (row.thread_op == ThreadOp::kFlushCache) cache_.flush();
      if (row.thread_op == ThreadOp::kFlushLine)
        for (const uint64_t address : addresses) cache_.flush(address / kLineBytes);
      if (row.size_bytes && stalls(warp, *tally, access(row, addresses, turn))) return true;
    }
    return false;
  }

 private:
  static const Tally* lowest(const Warp& warp) {
    const Tally* found = nullptr;
    for (size_t lane = 0; lane < kLanes; ++lane)
      if (warp.next[lane] != warp.end[lane] && (!found || warp.next[lane]->tally->site < found->site))
        found = warp.next[lane]->tally;
    return found;
  }

  // Where nothing in a loop can change it, a compiler does not load the same object again.
  static bool is_held(Warp& warp, const Tally& tally, Lanes addresses) {
    const ThreadSiteRow& row = *tally.row;
    if (!row.unrolled_turns || !tally.site->has_plain_address || row.hint == CacheHint::kBypass) return false;
    Held& held = warp.held[tally.number];
    if (held.stretch != warp.stretch) held = {warp.stretch};
    uint64_t signature = 0;
    for (const uint64_t address : addresses) signature = signature * 0x100000001b3 + address;
    if (std::count(held.signatures.begin(), held.signatures.end(), signature)) return true;
    held.signatures[held.count++ % kHeldLoads] = signature;
    return false;
  }

  // A batch waits once, for as long as its slowest load.
  static bool stalls(Warp& warp, const Tally& tally, bool is_late) {
    ThreadSiteRow& row = *tally.row;
    Batch& batch = warp.batches[tally.number];
    row.entries += batch.stretch != warp.stretch;
    if (batch.stretch != warp.stretch || batch.issues == row.unrolled_turns) batch = {warp.stretch};
    row.overlapped += batch.issues++ > 0;
    return is_late && !std::exchange(batch.has_waited, true) && ++row.waits;
  }

  uint32_t& longest(const Tally& tally) {
    if (longest_.size() <= tally.number) longest_.resize(tally.number + 1);
    return longest_[tally.number];
  }

  // True if its data has to come from L2.
  bool access(ThreadSiteRow& row, const Lanes& addresses, uint32_t turn) {
    const bool in_gm = row.memory == Memory::kGm, is_atomic = row.thread_op >= ThreadOp::kAtomic;
    const uint64_t least =
        ceil_div(addresses.count * row.size_bytes, in_gm ? kLineBytes : kSubBanks * kSubBankBytes);
    bool waits = in_gm && row.thread_op == ThreadOp::kAtomic;
    for (uint64_t offset = 0; offset < row.size_bytes; offset += row.width_bytes) {
      uint64_t passes = addresses.count;
      if (!in_gm) {
        Lanes rows = addresses.units(offset, kSubBankBytes);
        passes = bank_passes(is_atomic ? rows : rows.distinct());
      } else if (row.thread_op == ThreadOp::kReduction) {
        passes = reduction_requests(addresses.units(0, 1));
      } else if (!is_atomic) {
        const Lanes lines = addresses.units(offset, kLineBytes).distinct();
        passes = lines.count;
        waits |= look_up(row, lines, turn);
      }
      row.passes += passes;
      row.least_passes += std::min(passes, least);
    }
    return waits;
  }

  bool look_up(ThreadSiteRow& row, Lanes lines, uint32_t turn) {
    const bool allocates = row.hint != CacheHint::kBypass;
    bool waits = false;
    for (const uint64_t line : lines) {
      if (row.thread_op == ThreadOp::kStore) {
        if (allocates) cache_.store(line);
        continue;
      }
      const DataCache::Outcome outcome = cache_.load(line, turn, allocates);
      waits |= outcome != DataCache::Outcome::kHit;
      row.fetches += outcome >= DataCache::Outcome::kMiss;
      row.refetches += outcome == DataCache::Outcome::kMissAgain;
    }
    return waits;
  }

  DataCache cache_;
  std::vector<uint32_t> longest_;  // By tally.
};

}  // namespace

void replay(const std::vector<Trace>& traces, size_t tally_count, uint64_t dcache_bytes) {
  std::vector<Warp> warps(ceil_div(traces.size(), kLanes));
  for (size_t thread = 0; thread < traces.size(); ++thread) {
    Warp& warp = warps[thread / kLanes];
    warp.next[thread % kLanes] = traces[thread].data();
    warp.end[thread % kLanes] = traces[thread].data() + traces[thread].size();
    warp.issues.resize(tally_count);
    warp.batches.resize(tally_count);
    warp.held.resize(tally_count);
  }
  Replay replay(dcache_bytes);
  for (uint32_t turn = 1, running = true; std::exchange(running, false); ++turn)
    for (Warp& warp : warps) running |= replay.advance(warp, turn);
}

}  // namespace npulens::probe
