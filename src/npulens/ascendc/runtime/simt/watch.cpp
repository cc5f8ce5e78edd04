// Each word that threads touch has a shadow: who wrote it last and who read it last, and at what moment. Two
// touches of one byte by different threads race if one is a write, unless
//
//   - a barrier has opened for both their warps in between, or the lanes of their one warp have met;
//   - both are signals (atomic or volatile), or the write leaves the value as it was; or
//   - the earlier side has since sent a signal or fenced, and the later side has since received a signal.
//
// The last is generous: it does not follow which signal went where. So a lock is never taken for a race.
#include "watch.h"

#include <cinttypes>
#include <cstring>
#include <optional>

#include "block.h"
#include "core/core.h"
#include "hooks.h"
#include "npulens/generated_thread_faults.h"
#include "npulens/side_tables.h"

namespace npulens::simt::watch {

bool is_on;

namespace {

constexpr uint64_t kWordBytes = 4, kPageBytes = 256, kMostPages = 1 << 18, kRecentBits = 10;
const uint64_t access_limit = setting("NPULENS_MAX_WATCHED_ACCESSES", 1 << 20);

struct Touch {
  uint32_t moment;  // 0 for none.
  uint32_t core : 17, rank : 11, bytes : 4;
  uint32_t stack : 30, is_signal : 1;
  uint32_t tolerates_reads : 1;  // Threads often peek at it: a flag in GM, or an atomic maximum.
};

struct Page {
  Range extent;  // In GM, the allocation.
  struct {
    Touch write, read;
  } words[kPageBytes / kWordBytes];
};

struct Signals {
  uint32_t sent_at, received_at;
};

struct WarpClock : Signals {
  uint32_t barrier_at, met_at;
};

struct CoreWatch {
  bool is_kernel;
  WarpClock warps[kMostThreads / kWarpLanes];
  std::vector<Range> variables;
};

// A write that races, if it turns out to change these bytes.
struct Suspicion {
  ThreadFaultRow row;
  Range range;
  uint32_t before;
};

class Watch {
 public:
  Watch() : cores_(current_launch->cores.size()) { is_on = current_launch->recorded && access_limit; }
  ~Watch() { is_on = false; }

  uint32_t next_moment() { return ++moment_; }
  void signal(bool sends, bool receives);
  void touch(Range range, Access access, Touch touch);
  void settle();
  void report(const ThreadFaultRow& row);

 private:
  Page* page_at(uint64_t address);
  std::optional<ThreadFault> race_with(const Touch& earlier, const Touch& touch, const CoreWatch& core) const;

  uint32_t moment_ = 1;
  uint64_t access_count_ = 0;
  std::vector<Signals> cores_;
  std::unordered_map<uint64_t, Page> pages_;
  std::pair<uint64_t, Page*> recent_[1 << kRecentBits]{};
  std::vector<Suspicion> suspicions_;
  std::map<std::tuple<ThreadFault, uint32_t, uint32_t>, uint32_t> rows_;
};

Watch* watch;  // The launch's.

Range allocation_at(uint64_t address) {
  static std::vector<AllocationRow> known;
  const auto find = [&] {
    const auto after = std::partition_point(
        known.begin(), known.end(), [&](const AllocationRow& each) { return each.address <= address; });
    return after == known.begin() ? Range{}
                                  : Range{after[-1].address, after[-1].address + after[-1].size_bytes};
  };
  if (find().end <= address) known = live_allocations();
  return find();
}

// The last that starts at or before the address; or else the first.
Range variable_at(const CoreWatch& core, uint64_t address) {
  Range found = core.variables.front();
  for (const Range variable : core.variables)
    if (variable.begin <= address) found = variable;
  return found;
}

uint32_t bits_in(Range range) {
  uint32_t bits = 0;
  std::memcpy(&bits, (void*)range.begin, range.size());
  return bits;
}

// Null once the shadows have had all the memory that they may.
Page* Watch::page_at(uint64_t address) {
  const uint64_t number = address / kPageBytes;
  auto& [recent_number, page] = recent_[number * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
  if (recent_number == number) return page;
  if (pages_.size() == kMostPages) return nullptr;
  const auto [entry, is_new] = pages_.try_emplace(number);
  if (is_new && memory_of((void*)address) == Memory::kGm) entry->second.extent = allocation_at(address);
  recent_number = number;
  return page = &entry->second;
}

void Watch::signal(bool sends, bool receives) {
  Signals &warp = core_state<CoreWatch>().warps[Block::thread->rank / kWarpLanes],
          &core = cores_[current_core->index];
  const uint32_t moment = next_moment();
  if (sends) warp.sent_at = core.sent_at = moment;
  if (receives) warp.received_at = core.received_at = moment;
}

std::optional<ThreadFault> Watch::race_with(const Touch& earlier, const Touch& touch,
                                            const CoreWatch& core) const {
  if (!(earlier.bytes & touch.bytes) || (earlier.is_signal && touch.is_signal)) return {};
  const auto is_signalled = [&](Signals from, Signals to) {
    return from.sent_at > earlier.moment && to.received_at > earlier.moment;
  };
  if (earlier.core != touch.core) {
    if (is_signalled(cores_[earlier.core], cores_[touch.core])) return {};
    return ThreadFault::kBlockRace;
  }
  const WarpClock &from = core.warps[earlier.rank / kWarpLanes], &to = core.warps[touch.rank / kWarpLanes];
  if (earlier.rank == touch.rank || std::min(from.barrier_at, to.barrier_at) > earlier.moment) return {};
  if (is_signalled(from, to) || (&from == &to && to.met_at > earlier.moment)) return {};
  return &from == &to ? ThreadFault::kLaneRace : ThreadFault::kWarpRace;
}

void Watch::touch(Range range, Access access, Touch touch) {
  settle();
  const bool writes = access != Access::kRead;
  const CoreWatch& core = core_state<CoreWatch>();
  const Memory memory = memory_of((void*)range.begin);
  touch.moment = moment_;
  touch.core = current_core->index;
  touch.rank = Block::thread->rank;
  ThreadFaultRow row{{}, memory, writes, false, touch.stack, 0, touch.core, 0, uint16_t(touch.rank)};
  const auto as = [&](ThreadFault fault) -> ThreadFaultRow& { return row.fault = fault, row; };

  Page* page = ++access_count_ <= access_limit ? page_at(range.begin) : nullptr;
  const bool knows_extent = memory == Memory::kGm || (core.is_kernel && !core.variables.empty());
  if (page) {
    const Range extent = memory == Memory::kGm ? page->extent
                         : knows_extent        ? variable_at(core, range.begin)
                                               : Range{};
    row.offset = knows_extent ? range.begin - extent.begin : offset_of((void*)range.begin);
    row.extent_bytes = extent.size();
    if (knows_extent && !extent.holds(range))
      return report(as(memory == Memory::kGm ? ThreadFault::kPastAllocation : ThreadFault::kPastVariable));
  }
  for (uint64_t word = range.begin / kWordBytes * kWordBytes; page && word < range.end; word += kWordBytes) {
    if (word > range.begin && word % kPageBytes == 0 && !(page = page_at(word))) break;
    const Range part{std::max(word, range.begin), std::min(word + kWordBytes, range.end)};
    touch.bytes = ((1 << part.size()) - 1) << (part.begin - word);
    auto& [write, read] = page->words[word % kPageBytes / kWordBytes];
    if (memory != Memory::kGm) {  // An earlier block has had this UB.
      if (write.core != touch.core) write = {};
      if (read.core != touch.core) read = {};
      if (core.is_kernel && !write.moment && access != Access::kWrite) report(as(ThreadFault::kUnwritten));
    }
    for (const Touch* earlier : {&write, &read}) {
      const bool is_read_by_one = !writes || earlier == &read;
      if ((!writes && earlier == &read) ||
          (is_read_by_one && (earlier->tolerates_reads || touch.tolerates_reads)))
        continue;
      const auto race = race_with(*earlier, touch, core);
      if (!race) continue;
      ThreadFaultRow raced = as(*race);
      raced.earlier_writes = earlier == &write;
      raced.earlier_stack = earlier->stack;
      raced.earlier_core = earlier->core;
      raced.earlier_thread = earlier->rank;
      writes ? suspicions_.push_back({raced, part, bits_in(part)}) : report(raced);
    }
    // A read by another warp that nothing has ordered yet matters more than this one.
    if (writes)
      write = touch;
    else if (const auto race = race_with(read, touch, core); !race || race == ThreadFault::kLaneRace)
      read = touch;
  }
  if (page) return;
  is_on = false;
  row.extent_bytes = access_count_ - 1;
  report(as(ThreadFault::kUnwatched));
}

void Watch::settle() {
  for (const Suspicion& each : suspicions_)
    if (bits_in(each.range) != each.before) report(each.row);
  suspicions_.clear();
}

void Watch::report(const ThreadFaultRow& row) {
  auto table = side_table<ThreadFaultRow>("thread_faults");
  const auto [entry, is_new] = rows_.try_emplace({row.fault, row.stack, row.earlier_stack}, table.size());
  if (is_new) table.add(row);
  ++table[entry->second].count;
}

}  // namespace

void block_begins(bool is_kernel) {
  watch = &launch_state<Watch>();
  if (!is_on) return;
  core_state<CoreWatch>().is_kernel = is_kernel;
  barrier_opens(0, kMostThreads);
}

void declare_shared(const void* variable, size_t bytes) {
  if (is_on) core_state<CoreWatch>().variables.push_back({uint64_t(variable), uint64_t(variable) + bytes});
}

void note_dropped_poll() {
  ThreadFaultRow row{ThreadFault::kDroppedPoll};
  row.stack = current_stack();
  watch->report(row);
}

void access(const PlainAccess& access) {
  if (access.address % access.alignment_bytes)
    fault("misaligned",
          "%s %s %u bytes at an address that is %" PRIu64 " past a multiple of %u, which their type needs.",
          thread_name(), access.writes ? "writes" : "reads", access.bytes,
          access.address % access.alignment_bytes, access.alignment_bytes);
  Touch touch{};
  touch.stack = access.stack;
  touch.is_signal = access.is_fresh;
  touch.tolerates_reads = access.is_fresh && access.writes && memory_of((void*)access.address) == Memory::kGm;
  if (access.is_fresh) watch->signal(access.writes, !access.writes);
  watch->touch({access.address, access.address + access.bytes},
               access.writes ? Access::kWrite : Access::kRead, touch);
}

void atomic(uint64_t address, uint32_t bytes, Atomic operation, bool result_used) {
  Touch touch{};
  touch.stack = current_stack();
  touch.is_signal = true;
  touch.tolerates_reads = operation == Atomic::kCas || operation == Atomic::kMax || operation == Atomic::kMin;
  watch->signal(true, result_used);
  watch->touch({address, address + bytes}, operation == Atomic::kExch ? Access::kWrite : Access::kAtomic,
               touch);
}

void settle() { watch->settle(); }

void fence() { watch->signal(true, false); }

void lanes_meet(uint32_t warp) { core_state<CoreWatch>().warps[warp].met_at = watch->next_moment(); }

void barrier_opens(uint32_t first, uint32_t count) {
  WarpClock* const warps = core_state<CoreWatch>().warps + first / kWarpLanes;
  const uint32_t moment = watch->next_moment();
  for (WarpClock* warp = warps; warp != warps + ceil_div(count, kWarpLanes); ++warp)
    warp->barrier_at = moment;
}

}  // namespace npulens::simt::watch
