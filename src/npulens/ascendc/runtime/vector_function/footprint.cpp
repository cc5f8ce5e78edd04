#include "footprint.h"

#include "core/core.h"
#include "npulens/side_tables.h"

namespace npulens {

namespace {

// Beyond this many for one buffer, as after a scatter, one operand bounds them all.
constexpr size_t kMostOperands = 64;

// Calls `visit(word, bits)` for each word of a ByteSet that the range reaches.
template <class Visit>
inline void for_each_word(Range range, Visit visit) {
  if (range.begin >= range.end) return;
  const uint64_t first = range.begin / 64, last = (range.end - 1) / 64;
  for (uint64_t word = first; word <= last; ++word)
    visit(word, (word == first ? ~0ull << range.begin % 64 : ~0ull) &
                    (word == last ? ~0ull >> (63 - (range.end - 1) % 64) : ~0ull));
}

// Joins operands of one shape that are an equal step apart, through the `count` and `stride` that they lack.
void join(std::vector<Operand>& operands, uint32_t Operand::* count, int64_t Operand::* stride) {
  size_t kept = 0;
  for (size_t next = 1; next < operands.size(); ++next) {
    Operand &last = operands[kept], &operand = operands[next];
    const int64_t offset = operand.address - last.address;
    const bool alike = operand.burst_bytes == last.burst_bytes &&
                       (count == &Operand::burst_count || (operand.burst_count == last.burst_count &&
                                                           operand.burst_stride == last.burst_stride));
    if (alike && last.*count == 1) last.*stride = offset;
    if (alike && offset == last.*count * last.*stride) {
      ++(last.*count);
      last.size_bytes += operand.size_bytes;
    } else {
      operands[++kept] = operand;
    }
  }
  operands.resize(kept + 1);
}

std::vector<Operand> operands_of(const std::vector<Range>& runs, Place ub, Access access, Mode& mode) {
  std::vector<Operand> operands;
  for (const Range run : runs) operands.push_back(region(ub + run.begin, access, run.size()));
  join(operands, &Operand::burst_count, &Operand::burst_stride);
  join(operands, &Operand::repeat_count, &Operand::repeat_stride);
  if (operands.size() <= kMostOperands) return operands;
  mode |= Mode::kIndexed;
  return {region(ub + runs[0].begin, access, runs.back().end - runs[0].begin)};
}

struct UnorderedLoads {
  SideTable<UnorderedLoadRow> rows{"unordered_loads"};
};

}  // namespace

void ByteSet::add(Range range) {
  for_each_word(range, [&](uint64_t word, uint64_t bits) { words_[word] |= bits; });
}

bool ByteSet::add_unless_in(Range range, const ByteSet& other) {
  uint64_t common = 0;
  for_each_word(range, [&](uint64_t word, uint64_t bits) {
    words_[word] |= bits & ~other.words_[word];
    common |= bits & other.words_[word];
  });
  return common;
}

void ByteSet::take(Range range, std::vector<Range>& runs) {
  for_each_word(range, [&](uint64_t word, uint64_t bits) {
    bits &= words_[word];
    words_[word] &= ~bits;
    while (bits) {
      const uint64_t carried = bits + (bits & -bits);  // The lowest run is cleared, and the bit after it set.
      const uint64_t begin = word * 64 + __builtin_ctzll(bits);
      if (runs.empty() || runs.back().end != begin) runs.push_back({begin, begin});
      runs.back().end = word * 64 + (carried ? __builtin_ctzll(carried) : 64);
      bits &= carried;
    }
  });
}

void UbFootprint::begin(uint64_t operation) {
  const uint64_t base = uint64_t(on_chip(Memory::kUb, 0)), bytes = physical_bytes(Memory::kUb);
  ub_ = {base, base + bytes};
  loaded_.make_room(bytes);
  stored_.make_room(bytes);
  streamed_.make_room(bytes);
  tail_bytes_ = 0;
  last_stores_.resize(ceil_div(bytes, kBlockBytes));
  ordered_until_ = operation;
}

UbFootprint::Home& UbFootprint::home_of(uint64_t address) {
  for (Home& home : homes_)
    if (home.range.holds({address, address + 1})) return home;
  Range gap{0, ub_.size()}, widest{address, address};
  int32_t found = kNone;
  const auto& buffers = current_launch->buffers;
  for (size_t row = 0; row < buffers.size(); ++row) {
    if (buffers[row].memory != Memory::kUb) continue;
    const uint64_t begin = buffers[row].address, end = std::min(begin + buffers[row].size_bytes, ub_.size());
    if (begin > address) {
      gap.end = std::min(gap.end, begin);
    } else if (end <= address) {
      gap.begin = std::max(gap.begin, end);
    } else if (end > widest.end) {
      widest = {begin, end};
      found = row;
    }
  }
  return homes_.emplace_back(Home{found == kNone ? gap : widest, {address, address}, found});
}

template <class Visit>
inline void UbFootprint::for_each_piece(const UbAccess& access, Visit visit) {
  for (uint32_t piece = 0; piece < access.count && access.bytes; ++piece) {
    const int64_t offset = access.offsets ? int64_t(access.offsets[piece]) : int64_t(piece) * access.stride;
    const uint64_t address = uint64_t(access.address) + offset;
    const bool loads = access.access == Access::kRead;
    if (!ub_.holds({address, address + (loads ? 1 : access.bytes)})) {
      require_place("The address of a register's load or store", access.address, Memory::kUb, 1);
      permitted_range(Memory::kUb, {address, address + access.bytes}, access.access);
    }
    Range range{address - ub_.begin, std::min(address + access.bytes, ub_.end) - ub_.begin};
    Home& home = home_of(range.begin);
    if (loads && home.buffer != kNone) range.end = std::min(range.end, home.range.end);
    home.touched = {std::min(home.touched.begin, range.begin), std::max(home.touched.end, range.end)};
    visit(range, home);
  }
}

bool UbFootprint::load(const UbAccess& access, const Accessor& loader) {
  bool skipped = false;
  for_each_piece(access, [&](Range range, Home& home) {
    const bool streams = access.bytes > kBlockBytes;
    if (streams) {
      home.register_bytes = std::max<uint64_t>(home.register_bytes, access.bytes);
      home.reach = std::max(home.reach, range.begin + access.bytes);
    }
    if ((streams ? streamed_ : loaded_).add_unless_in(range, stored_)) {
      check_order(range, loader);
      skipped |= home.has_skipped_store;
    }
    if (timing_only && !skipped)
      skipped = skipped_in(Memory::kUb).overlaps({ub_.begin + range.begin, ub_.begin + range.end});
  });
  return skipped;
}

void UbFootprint::store(const UbAccess& access, const Accessor& storer) {
  for_each_piece(access, [&](Range range, Home& home) {
    stored_.add(range);
    for (uint64_t block = range.begin / kBlockBytes; block * kBlockBytes < range.end; ++block)
      last_stores_[block] = storer;
    home.has_skipped_store |= storer.skipped;
    if (access.bytes > kBlockBytes) follow_stream(range, home, storer.stack);
    if (timing_only && !storer.skipped)
      skipped_in(Memory::kUb).remove({ub_.begin + range.begin, ub_.begin + range.end});
  });
}

void UbFootprint::follow_stream(Range range, const Home& home, uint32_t stack) {
  const Stream started{stack, range.end, size_t(&home - homes_.data())};
  for (Stream& stream : streams_) {
    if (stream.stack != stack) continue;
    Home& first = homes_[stream.home];
    if (stream.end != range.begin || first.buffer == kNone) return void(stream = started);
    stream.end = range.end;
    first.run_end = std::max(first.run_end, range.end);
    first.has_skipped_store |= home.has_skipped_store;
    return;
  }
  streams_.push_back(started);
}

// Only the load's first block is looked at, since the rest may be lanes that nothing uses.
void UbFootprint::check_order(Range range, const Accessor& loader) {
  const Accessor& storer = last_stores_[range.begin / kBlockBytes];
  if (storer.operation <= ordered_until_ || storer.data == loader.data || !loader.data) return;
  const UnorderedLoadRow found{loader.stack, storer.stack, uint32_t(range.begin),
                               uint32_t(loader.operation - storer.operation)};
  auto& rows = launch_state<UnorderedLoads>().rows;
  for (uint32_t index = 0; index < rows.size(); ++index) {
    UnorderedLoadRow& row = rows[index];
    if (row.load_stack != found.load_stack || row.store_stack != found.store_stack) continue;
    if (found.distance < row.distance) row = found;
    return;
  }
  rows.add(found);
}

void UbFootprint::drop_tails(const Home& home) {
  std::vector<Range> runs;
  streamed_.take(home.touched, runs);
  const uint64_t unused = tail_bytes_ * home.register_bytes / kRegisterBytes;
  for (const Range run : runs) {
    const uint64_t end = run.end == home.touched.end ? std::max(run.end, home.reach) : run.end;
    loaded_.add({run.begin, std::min(run.end, end - std::min(end, unused))});
  }
}

// One line may fill neighbouring buffers in turn, so a run that ends just where one does is no overrun.
void UbFootprint::claim_overruns() {
  for (Home& home : homes_) {
    const auto ends_with_run = [&](const Home& other) {
      return other.buffer != kNone && other.range.end == home.run_end;
    };
    if (std::none_of(homes_.begin(), homes_.end(), ends_with_run))
      home.touched.end = std::max(home.touched.end, home.run_end);
  }
  // Those bytes go to the first home that has touched them.
  std::stable_partition(homes_.begin(), homes_.end(),
                        [](const Home& home) { return home.touched.end > home.range.end; });
}

void UbFootprint::issue_as(Instruction call) {
  for (const Home& home : homes_) drop_tails(home);
  claim_overruns();
  std::vector<Operand> operands;
  std::vector<Range> runs, skipped;
  for (const Access access : {Access::kWrite, Access::kRead}) {
    for (const Home& home : homes_) {
      runs.clear();
      (access == Access::kWrite ? stored_ : loaded_).take(home.touched, runs);
      if (runs.empty()) continue;
      for (const Operand& each : operands_of(runs, {(void*)ub_.begin, home.buffer}, access, call.mode)) {
        operands.push_back(each);
        if (access == Access::kWrite && home.has_skipped_store) skipped.push_back(extent_of(each));
      }
    }
  }
  homes_.clear();
  streams_.clear();
  if (!timing_only) return void(issue(call, operands.data(), operands.size()));
  // What was skipped is known store by store, which is finer than `issue` can tell.
  RangeSet known = skipped_in(Memory::kUb);
  for (const Range range : skipped) known.add(range);
  issue(call, operands.data(), operands.size());
  skipped_in(Memory::kUb) = std::move(known);
}

}  // namespace npulens
