// Counts and footprints are exact. Traces are a sample: the first passes of every thread of some blocks.
#include "block_record.h"

#include <cstdlib>

#include "core/core.h"
#include "npulens/side_tables.h"
#include "simt/watch.h"

namespace npulens::probe {

namespace {

constexpr int64_t kUnlimited = int64_t(1) << 60;
// In one block, shared evenly between its threads.
constexpr uint32_t kSampledPerSite = 1 << 17, kSampledPerBlock = 1 << 24;
// Blocks are sampled until they have this many passes, and from then on to keep up with a share of them all.
constexpr uint64_t kSampledAtFirst = 1 << 22, kPassesPerSampled = 32;
constexpr size_t kAtomicLines = 1 << 20, kLongestPoll = 64;

std::vector<Trace> spare_traces;

// Takes in the passes that have only counted down the site's quota.
void settle(Tally& tally) {
  tally.count += tally.granted - tally.site->quota;
  tally.granted = tally.site->quota = 0;
}

void grant(Tally& tally, int64_t quota) { tally.granted = tally.site->quota = quota; }

void close_run(Tally& tally) {
  if (tally.row->size_bytes && tally.count > tally.run_first)
    tally.regions.add(tally.run_start, tally.row->size_bytes, tally.count - tally.run_first,
                      tally.site->stride);
  tally.run_first = tally.count;
}

// How many more steps of `stride` keep `range` inside `window`.
int64_t steps_within(Range window, Range range, int64_t stride) {
  if (!stride) return kUnlimited;
  return (stride > 0 ? window.end - range.end : range.begin - window.begin) / std::abs(stride);
}

Access access_of(ThreadOp op) {
  return op == ThreadOp::kLoad ? Access::kRead : op == ThreadOp::kStore ? Access::kWrite : Access::kAtomic;
}

}  // namespace

BlockRecord::BlockRecord(uint32_t thread_count)
    : launch_(launch_state<LaunchRecord>()), thread_count_(thread_count) {
  const bool is_due = launch_.sampled_passes < kSampledAtFirst + launch_.passes / kPassesPerSampled;
  if (!current_launch->recorded || !(std::exchange(launch_.wants_sample, false) || is_due)) return;
  traces_ = std::move(spare_traces);
  traces_.resize(thread_count);
  for (Trace& trace : traces_) trace.clear();
}

// ---- Passes that a probe could not deal with ----

void BlockRecord::step(Site& site, ThreadOp op, uint64_t address) {
  ++site.quota;
  Tally& tally = site.tally ? *site.tally : bind(site, op, Memory::kGm, {}, {});
  settle(tally);
  grant(tally, sample(tally, address));
}

void BlockRecord::access(Site& site, uint64_t address, Shape shape) {
  ++site.quota;
  const Range range{address, address + shape.size_bytes};
  if (!site.tally || !site.tally->window.holds(range) || site.tally->row->size_bytes != shape.size_bytes) {
    const Memory memory = memory_of((void*)address);
    const bool returns = site.op == ThreadOp::kReduction && shape.size_bytes > 4;
    const Range window = permitted_range(memory, range, access_of(site.op));
    if (timing_only && site.op != ThreadOp::kStore && skipped_in(memory).overlaps(window))
      refuse_skipped_values();
    release(site);
    bind(site, returns ? ThreadOp::kAtomic : site.op, memory, shape, window);
  }
  Tally& tally = *site.tally;
  settle(tally);
  if (tally.count == tally.run_first + 1) {
    site.stride = address - tally.run_start;
  } else if (tally.count == tally.run_first || address != site.next_address) {
    close_run(tally);
    tally.run_start = address;
  }
  site.next_address = address + site.stride;
  const int64_t quota = sample(tally, address);
  // The engine shows the watch atomics itself.
  if (simt::watch::is_on && site.op <= ThreadOp::kStore)
    return simt::watch::access({address, shape.size_bytes, shape.width_bytes, site.op == ThreadOp::kStore,
                                tally.row->hint == CacheHint::kBypass, tally.row->stack});
  if (site.op >= ThreadOp::kAtomic && tally.row->memory == Memory::kGm)
    count_atomic(*tally.row, address);
  else if (quota)
    grant(tally, steps_within(tally.window, range, site.stride));
}

Tally& BlockRecord::bind(Site& site, ThreadOp op, Memory memory, Shape shape, Range window) {
  const auto [entry, is_new] = launch_.sites.try_emplace({&site, op, memory, shape.size_bytes});
  ThreadSiteRow& row = entry->second.row;
  if (is_new) {
    const CacheHint hint = shape.is_volatile ? CacheHint::kBypass : site.hint;
    row = {op, memory, hint, shape.width_bytes, shape.size_bytes, site.instructions, site.operations};
    row.stack = current_stack();
    row.round = site.round;
    row.has_fixed_divisor = site.has_fixed_divisor;
    row.unrolled_turns = site.unrolled_turns;
    entry->second.number = side_table<ThreadSiteRow>("thread_sites").add(row);
    launch_.wants_sample |= traces_.empty();
  }
  Tally*& tally = by_row_and_window_[{&row, window.begin}];
  if (!tally) {
    TouchedLines* const lines = memory == Memory::kGm ? &launch_.lines : nullptr;
    tally = &tallies_.emplace_back(Tally{&site, &row, entry->second.number, window, Regions(lines)});
    tally->number = tallies_.size() - 1;
    tally->sampled.resize(traces_.size());
  }
  return *(site.tally = tally);
}

void BlockRecord::release(Site& site) {
  if (!site.tally) return;
  settle(*site.tally);
  close_run(*site.tally);
  site.tally = nullptr;
}

// Counts one pass, and gives how many more may go by unseen.
int64_t BlockRecord::sample(Tally& tally, uint64_t address) {
  ++tally.count;
  if (poll_ && poll_->size() == kLongestPoll) polls_.erase(thread_), poll_ = nullptr;
  if (poll_) poll_->push_back(&tally);
  if (!traces_.empty() && tally.sampled[thread_] < kSampledPerSite / thread_count_ &&
      traces_[thread_].size() < kSampledPerBlock / thread_count_) {
    ++tally.sampled[thread_];
    traces_[thread_].push_back({&tally, address});
    return 0;
  }
  if (poll_) return 0;
  if (!traces_.empty() && !std::exchange(tally.is_muted, true)) muted_.push_back(&tally);
  return kUnlimited;
}

void BlockRecord::count_atomic(ThreadSiteRow& row, uint64_t address) {
  launch_.atomics.resize(kAtomicLines);
  const uint32_t count = ++launch_.atomics[address / kLineBytes % kAtomicLines];
  row.contended_lines += count == 1;
  row.hottest_line = std::max<double>(row.hottest_line, count);
}

// ---- Between threads ----

void BlockRecord::switch_to(uint32_t thread) {
  thread_ = thread;
  for (Tally* tally : muted_) {
    tally->is_muted = false;
    if (tally->site->tally) settle(*tally->site->tally);
  }
  muted_.clear();
  if (polls_.empty()) return;
  const auto poll = polls_.find(thread);
  poll_ = poll == polls_.end() ? nullptr : &poll->second;
  if (!poll_) return;
  for (Tally& tally : tallies_)
    if (tally.site->tally == &tally) settle(tally);
}

void BlockRecord::discount_turn() {
  std::vector<Tally*>& turn = polls_[thread_];
  for (; !turn.empty(); turn.pop_back()) {
    Tally& tally = *turn.back();
    ++tally.vain;
    if (traces_.empty() || traces_[thread_].empty() || traces_[thread_].back().tally != &tally) continue;
    traces_[thread_].pop_back();
    --tally.sampled[thread_];
  }
}

void BlockRecord::release_sites() {
  for (Tally& tally : tallies_) release(*tally.site);
}

// ---- At the end ----

std::vector<Operand> BlockRecord::finish(ThreadBlockRow& row) {
  if (!traces_.empty()) {
    replay(traces_, tallies_.size(), row.dcache_bytes);
    for (const Trace& trace : traces_) launch_.sampled_passes += trace.size();
    spare_traces = std::move(traces_);
  }
  auto counts = side_table<ThreadCountRow>("thread_counts");
  auto sites = side_table<ThreadSiteRow>("thread_sites");
  row.first_count = counts.size();
  row.site_count = tallies_.size();
  for (Tally& tally : tallies_) {
    tally.regions.finish();
    tally.row->new_lines += tally.regions.new_lines();
    launch_.passes += tally.count;
    counts.add({tally.count - tally.vain, tally.row_number});
    sites[tally.row_number] = *tally.row;
    row.is_loose |= loosens(tally);
  }
  return footprint();
}

// Its writes to GM are known only roughly, or threads may be ordering their accesses through it.
bool BlockRecord::loosens(const Tally& tally) {
  const ThreadOp op = tally.row->thread_op;
  if (op == ThreadOp::kFence) return true;
  return tally.row->memory == Memory::kGm && op >= ThreadOp::kStore &&
         (op == ThreadOp::kAtomic || tally.row->hint == CacheHint::kBypass || !tally.regions.is_exact());
}

// Scattered writes stand as their whole extent, and scattered reads as a few of them. What the block reads
// only after writing there is left out, since it did not come from anywhere else.
std::vector<Operand> BlockRecord::footprint() const {
  std::vector<Operand> writes, reads;
  RangeSet written;
  for (const Tally& tally : tallies_) {
    const Access access = access_of(tally.row->thread_op);
    const Range extent = tally.regions.extent();
    if (!tally.row->size_bytes || (access == Access::kRead && written.overlaps(extent))) continue;
    if (access != Access::kRead) written.add(extent);
    const bool is_whole = access != Access::kRead && !tally.regions.is_exact();
    for (const Region& each :
         is_whole ? std::vector<Region>{{extent.begin, extent.size()}} : tally.regions.listed())
      (access == Access::kRead ? reads : writes)
          .push_back(
              region((void*)each.address, access, each.burst_bytes, each.burst_count, each.burst_stride));
  }
  writes.insert(writes.end(), reads.begin(), reads.end());
  return writes;
}

}  // namespace npulens::probe
