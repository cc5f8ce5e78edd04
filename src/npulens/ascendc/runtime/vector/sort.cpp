// Sorting and merging pairs of a score and an index, or region proposals. Equal scores keep their order.
#include <algorithm>

#include "sweep.h"

namespace npulens::vec {
namespace {

constexpr uint32_t kMostListPairs = 4095;

// A number that grows with the score, and is the same for both zeros.
int32_t rank_of(uint64_t pair, DType dtype) {
  const uint32_t bits = dtype == DType::kFp16 ? uint32_t(pair) << 16 : uint32_t(pair);
  return bits & kSignBit ? -int32_t(bits & ~kSignBit) : int32_t(bits);
}

// A pair, which starts with its score, or a proposal, whose score starts its second half.
template <uint32_t bytes>
struct Record {
  uint64_t words[bytes / 8];
  int32_t rank(DType dtype) const { return rank_of(words[bytes / 16], dtype); }
};

constexpr uint32_t proposal_bytes(DType dtype) { return kProposalFields * bits_in(dtype) / 8; }

template <class Proposal>
void sort_run(Proposal* target, const Proposal* source, DType dtype) {
  Proposal run[kRunProposals];
  for (uint32_t i = 0; i < kRunProposals; ++i) {
    uint32_t place = i;
    for (; place && run[place - 1].rank(dtype) < source[i].rank(dtype); --place) run[place] = run[place - 1];
    run[place] = source[i];
  }
  std::copy_n(run, kRunProposals, target);
}

using Counts = uint32_t[kMergeWays];

// Merges lists that start `offset` records in. With no target, it only counts what it would take.
template <class Item>
void merge_once(Place result, const Merge& merge, uint64_t offset, DType dtype, Counts& taken) {
  constexpr int64_t kEnded = INT64_MIN;
  Item* target = result.as<Item>();
  const auto head = [&](uint32_t way) { return merge.lists[way].template as<Item>()[offset + taken[way]]; };
  const auto rank = [&](uint32_t way) {
    return taken[way] < merge.lengths[way] ? head(way).rank(dtype) : kEnded;
  };
  int64_t ranks[kMergeWays];
  for (uint32_t way = 0; way < kMergeWays; ++way)
    taken[way] = 0, ranks[way] = way < merge.ways ? rank(way) : kEnded;
  for (;;) {
    const uint32_t way = std::max_element(ranks, ranks + kMergeWays) - ranks;
    if (ranks[way] == kEnded) return;
    if (target) *target++ = head(way);
    ++taken[way];
    ranks[way] = rank(way);
    if (ranks[way] == kEnded && merge.stops_when_one_ends) return;
  }
}

}  // namespace

void sort_runs(Place target, Place scores, Place indices, DType dtype, uint32_t repeats) {
  const Sweep sweep = Sweep::whole(kRunPairs, repeats);
  const Track sorted = packed_track("The destination", target, 8 * kPairBytes, kRunPairs);
  const Track keys = packed_track("The scores", scores, bits_in(dtype), kRunPairs);
  const Track labels = packed_track("The indices", indices, 32, kRunPairs);
  if (!issue_vector(Opcode::kVbitsort, dtype, repeats, Mode::kNone,
                    {region_of(sorted, Access::kWrite, sweep), region_of(keys, Access::kRead, sweep),
                     region_of(labels, Access::kRead, sweep)}))
    return;
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    uint64_t pairs[kRunPairs];
    int32_t ranks[kRunPairs];
    for (uint32_t lane = 0; lane < kRunPairs; ++lane) {
      const uint8_t* const key = keys.repeat(repeat) + lane * keys.lane_bits / 8;
      const uint64_t index = load_as<uint32_t>(labels.repeat(repeat) + 4 * lane);
      pairs[lane] = index << 32 | (dtype == DType::kFp16 ? load_as<uint16_t>(key) : load_as<uint32_t>(key));
      ranks[lane] = rank_of(pairs[lane], dtype);
    }
    // A pair's place is the number of pairs ahead of it. Counting them needs no branches.
    for (uint32_t lane = 0; lane < kRunPairs; ++lane) {
      uint32_t ahead = 0;
      for (uint32_t other = 0; other < kRunPairs; ++other)
        ahead += (ranks[other] > ranks[lane]) | ((ranks[other] == ranks[lane]) & (other < lane));
      put(sorted.repeat(repeat) + ahead * kPairBytes, pairs[lane]);
    }
  }
}

void merge(Place target, DType dtype, const Merge& merge) {
  if (on_cube_core()) return;
  require_place("The destination", target, Memory::kUb);
  const uint32_t bytes = merge.of_proposals ? proposal_bytes(dtype) : kPairBytes;
  const auto run = bytes == 8    ? merge_once<Record<8>>
                   : bytes == 16 ? merge_once<Record<16>>
                                 : merge_once<Record<32>>;
  Counts taken = {};
  for (uint32_t way = 0; way < merge.ways; ++way) {
    taken[way] = merge.lengths[way];
    if (taken[way] > kMostListPairs)
      fault("bad-argument", "MrgSort takes lists of at most %u pairs, but list %u has %u.", kMostListPairs,
            way + 1, taken[way]);
    if (taken[way]) require_place("A list", merge.lists[way], Memory::kUb, bytes);
    if (taken[way] && merge.stops_when_one_ends)
      require_readable("a list", merge.lists[way], taken[way] * bytes);
  }
  if (merge.stops_when_one_ends) run({}, merge, 0, dtype, taken);

  const uint32_t pairs = taken[0] + taken[1] + taken[2] + taken[3];
  const uint32_t repeats = merge.stops_when_one_ends ? std::min(merge.repeats, 1u) : merge.repeats;
  Operand operands[1 + kMergeWays] = {
      packed_region(target, Access::kWrite, uint64_t(pairs) * repeats * bytes)};
  size_t count = 1;
  uint64_t counts = 0;
  for (uint32_t way = 0; way < merge.ways; ++way) {
    counts |= uint64_t(taken[way]) << 16 * way;
    if (taken[way])
      operands[count++] =
          region(merge.lists[way], Access::kRead, taken[way] * bytes, 1, 0, repeats, pairs * bytes);
  }
  registers().merge_counts.set(counts);
  if (!issue_vector(Opcode::kVmrgsort, dtype, dtype, pairs * repeats, Mode::kNone, operands, count)) return;
  for (uint64_t repeat = 0; repeat < repeats; ++repeat)
    run(target + repeat * pairs * bytes, merge, repeat * pairs, dtype, taken);
}

void sort_proposals(Place target, Place source, DType dtype, uint32_t repeats) {
  require_place("The destination", target, Memory::kUb);
  require_place("The source", source, Memory::kUb);
  const uint32_t run_bytes = kRunProposals * proposal_bytes(dtype), bytes = repeats * run_bytes;
  if (!issue_vector(
          Opcode::kVbitsort, dtype, repeats, Mode::kNone,
          {packed_region(target, Access::kWrite, bytes), packed_region(source, Access::kRead, bytes)}))
    return;
  for (uint32_t done = 0; done < bytes; done += run_bytes)
    dtype == DType::kFp16
        ? sort_run((target + done).as<Record<16>>(), (source + done).as<Record<16>>(), dtype)
        : sort_run((target + done).as<Record<32>>(), (source + done).as<Record<32>>(), dtype);
}

void move_proposal_field(Place proposals, Place elements, DType dtype, uint32_t field, uint32_t repeats,
                         bool extracts) {
  constexpr uint32_t kLabelField = 5;
  if (field > kLabelField) fault("bad-argument", "modeNumber is %d, but it must be from 0 to 5.", int(field));
  require_place("The proposals", proposals, Memory::kUb);
  require_place("The elements", elements, Memory::kUb);
  const uint32_t size = bits_in(dtype) / 8, stride = proposal_bytes(dtype), count = repeats * kRunProposals;
  // The other fields are kept, and no kernel need fill them: so whole proposals count as written.
  const Operand whole = packed_region(proposals, extracts ? Access::kRead : Access::kWrite, count * stride);
  const Operand packed = packed_region(elements, extracts ? Access::kWrite : Access::kRead, count * size);
  if (!issue_vector(Opcode::kVcopy, dtype, repeats, Mode::kNone,
                    {extracts ? packed : whole, extracts ? whole : packed}))
    return;
  for (uint32_t i = 0; i < count; ++i) {
    uint8_t *const slot = proposals.data + i * stride + field * size, *const element =
                                                                          elements.data + i * size;
    std::copy_n(extracts ? slot : element, size, extracts ? element : slot);
  }
}

}  // namespace npulens::vec
