// The copy instruction.
#include "npulens/transfer.h"

#include <cstring>
#include <numeric>

#include "basic/data_copy.h"
#include "core/core.h"
#include "nest.h"

namespace npulens {

namespace {

constexpr uint32_t kMostBursts = 4095, kMostPaddingBytes = 32;

template <class T>
void combine(T* target, const T* source, size_t count, AtomicOp op) {
  for (size_t i = 0; i < count; ++i) {
    const T old = target[i], value = source[i];
    target[i] = op == AtomicOp::kAdd ? T(old + value) : (value > old) == (op == AtomicOp::kMax) ? value : old;
  }
}

CopyLoops loops_around(Place target, Place source) {
  const Memory from = source.memory(), to = target.memory();
  if (from == Memory::kGm && to == Memory::kUb) return core_state<TransferRegisters>().loads;
  if (from == Memory::kGm && to == Memory::kL1) return core_state<TransferRegisters>().l1_loads;
  return from == Memory::kUb && to == Memory::kGm ? core_state<TransferRegisters>().stores : CopyLoops{};
}

bool issue_looped(const Instruction& copy, const Operand& written, const Operand& read, Place target,
                  Place source, const CopyLoops& loops) {
  for (const CopyLoop& loop : {loops.inner, loops.outer}) {
    const bool is_load = source.memory() == Memory::kGm;
    const int64_t on_chip_bytes = is_load ? loop.target_stride : loop.source_stride;
    if (loop.count > 1 && on_chip_bytes % kBlockBytes)
      fault("misaligned", "A loop of this copy steps %lld bytes through %s, which is not a multiple of %u.",
            (long long)on_chip_bytes, name_of((is_load ? target : source).memory()), kBlockBytes);
  }
  std::vector<Operand> regions;
  const auto add = [&](Place place, const Operand& bursts, int64_t CopyLoop::* stride) {
    add_nest(regions, place, bursts.access, bursts.burst_bytes,
             {{bursts.burst_count, bursts.burst_stride},
              {loops.inner.count, loops.inner.*stride},
              {loops.outer.count, loops.outer.*stride}});
  };
  add(target, written, &CopyLoop::target_stride);
  add(source, read, &CopyLoop::source_stride);
  return issue_nests(copy, regions);
}

// In a compact copy, bursts that touch move as one.
Operand side_of(Place place, Access access, uint32_t bytes, uint32_t count, int64_t stride, Mode mode) {
  return has(mode, Mode::kCompact) && stride == bytes ? region(place, access, bytes * count)
                                                      : region(place, access, bytes, count, stride);
}

// Issues a copy that writes `rows` and, if the values are wanted, calls `move` on each turn of its loops.
template <class Move>
void run_copy(Place target, Place source, DType dtype, const Bursts& bursts, const Bursts& rows, Mode mode,
              Move move) {
  if (!bursts.count || !bursts.bytes) return;
  require_place("The copy's destination", target, target.memory());
  require_place("The copy's source", source, source.memory());
  if (uint64_t(bursts.count) * round_up(bursts.bytes, kBlockBytes) > INT32_MAX)
    fault("out-of-bounds", "This copies %u bursts of %u bytes, more than any buffer holds.", bursts.count,
          bursts.bytes);
  Instruction copy = instruction(Opcode::kCopy, transfer_pipe(source.memory(), target.memory()), dtype);
  copy.mode = mode | target.cache | source.cache;
  const Operand written =
      side_of(target, store_access(target), rows.bytes, rows.count, rows.target_stride, mode);
  const Operand read = side_of(source, Access::kRead, bursts.bytes, bursts.count, bursts.source_stride, mode);
  const CopyLoops loops = loops_around(target, source);
  const uint64_t turns = uint64_t(loops.inner.count) * loops.outer.count;
  if (!turns) return;
  if (turns == 1 ? !issue(copy, {written, read}) : !issue_looped(copy, written, read, target, source, loops))
    return;
  for (int64_t outer = 0; outer < loops.outer.count; ++outer)
    for (int64_t inner = 0; inner < loops.inner.count; ++inner)
      move(target.data + outer * loops.outer.target_stride + inner * loops.inner.target_stride,
           source.data + outer * loops.outer.source_stride + inner * loops.inner.source_stride);
}

bool changes_stored(const uint8_t* target, const uint8_t* source, size_t bytes) {
  const uint64_t first = uint64_t(target), last = first + bytes;
  const auto& stored = current_launch->stored.ends_by_begin();
  for (auto each = std::make_reverse_iterator(stored.lower_bound(last));
       each != stored.rend() && each->second > first; ++each) {
    const uint64_t begin = std::max(each->first, first) - first, end = std::min(each->second, last) - first;
    if (std::memcmp(target + begin, source + begin, end - begin)) return true;
  }
  return false;
}

void fill(uint8_t* target, uint32_t bytes, uint64_t bits, uint32_t element_bytes) {
  for (uint32_t i = 0; i < bytes; ++i) target[i] = bits >> i % element_bytes % 8 * 8;
}

// The first element of each burst of a sliced tensor, in order.
std::vector<uint64_t> burst_starts(const Slice* slices, uint32_t dimensions, uint32_t element_bytes) {
  std::vector<uint64_t> starts{0};
  uint64_t pitch = 1;
  for (const Slice* slice = slices; slice != slices + dimensions; pitch *= slice++->extent) {
    const uint64_t length = slice == slices ? slice->burst_blocks * kBlockBytes / element_bytes : 1;
    if (!length) fault("bad-argument", "A SliceInfo's burstLen must be at least 1.");
    std::vector<uint64_t> outer;
    for (uint64_t index = slice->first; index + length <= slice->last + uint64_t(1);
         index += length + slice->gap)
      for (const uint64_t start : starts) outer.push_back(start + index * pitch);
    starts = std::move(outer);
  }
  return starts;
}

}  // namespace

Access store_access(Place target) {
  const bool atomic =
      target.memory() == Memory::kGm && core_state<TransferRegisters>().atomic_op != AtomicOp::kNone;
  return atomic ? Access::kAtomic : Access::kWrite;
}

void store(uint8_t* target, const uint8_t* source, size_t bytes) {
  if (store_access(target) == Access::kWrite) {
    if (memory_of(target) == Memory::kGm && changes_stored(target, source, bytes))
      current_core->instructions.back().mode |= Mode::kOverwrites;
    return void(std::memmove(target, source, bytes));
  }
  const TransferRegisters& registers = core_state<TransferRegisters>();
  with_type<int8_t, int16_t, int32_t, half, bfloat16_t, float>(registers.atomic_dtype, [&](auto type) {
    using T = decltype(type);
    combine((T*)target, (const T*)source, bytes / sizeof(T), registers.atomic_op);
  });
}

Pipe transfer_pipe(Memory from, Memory to) {
  using M = Memory;
  if (is_dav_3510()) {
    if ((from == M::kGm && (to == M::kL0A || to == M::kL0B)) || (from == M::kL1 && to == M::kGm))
      fault("bad-argument", "%s has no path from %s to %s. Go by way of %s.", chip().name, name_of(from),
            name_of(to), from == M::kGm ? "L1" : "UB, or of L0C");
    if (from == M::kL1 && to == M::kUb) return Pipe::kMte1;
  }
  if (from == M::kGm && (to == M::kUb || to == M::kL1 || to == M::kL0A || to == M::kL0B)) return Pipe::kMte2;
  if ((from == M::kUb && (to == M::kGm || to == M::kL1)) || (from == M::kL1 && to == M::kGm))
    return Pipe::kMte3;
  if (from == M::kUb && to == M::kUb) return Pipe::kV;
  if (from == M::kL1 && (to == M::kL0A || to == M::kL0B || to == M::kBt)) return Pipe::kMte1;
  if ((from == M::kL1 && to == M::kFb) || (from == M::kL0C && (to == M::kGm || to == M::kL1)))
    return result_pipe();
  if (is_coupled() && from == M::kL1 && to == M::kUb) return Pipe::kMte1;
  if (is_coupled() && ((from == M::kL0C && to == M::kUb) || (from == M::kUb && to == M::kL0C)))
    return Pipe::kV;
  fault("bad-argument", "%s has no path from %s to %s.", chip().name, name_of(from), name_of(to));
}

void copy(Place target, Place source, DType dtype, const Bursts& bursts, Mode mode) {
  run_copy(target, source, dtype, bursts, bursts, mode, [&](uint8_t* to, const uint8_t* from) {
    for (int64_t i = 0; i < bursts.count; ++i)
      store(to + i * bursts.target_stride, from + i * bursts.source_stride, bursts.bytes);
  });
}

void copy_padded(Place target, Place source, DType dtype, const Bursts& bursts, const Padding& padding) {
  if (std::max(padding.left_bytes, padding.right_bytes) > kMostPaddingBytes)
    fault("bad-argument",
          "DataCopyPad pads %u bytes on the left and %u on the right, but each is at most %u.",
          padding.left_bytes, padding.right_bytes, kMostPaddingBytes);
  // A row of the destination holds one burst or, if it is compact, all of them.
  const uint32_t per_row = padding.compact ? bursts.count : 1;
  const uint32_t start = padding.compact ? 0 : padding.left_bytes, end = start + per_row * bursts.bytes;
  const uint32_t row_bytes = round_up(end + (padding.compact ? 0 : padding.right_bytes), kBlockBytes);
  const Bursts rows{padding.compact ? 1 : bursts.count, row_bytes, 0, bursts.target_stride};
  const bool is_asked = padding.left_bytes || padding.right_bytes || (padding.has_value && is_dav_3510());
  const bool repeats_first =
      padding.filler == Filler::kAsAsked ? !is_asked : padding.filler == Filler::kFirstElement;
  const Mode mode = Mode::kPadded | (padding.compact ? Mode::kCompact : Mode::kNone);
  run_copy(target, source, dtype, bursts, rows, mode, [&](uint8_t* row, const uint8_t* from) {
    uint64_t bits = padding.has_value ? padding.value_bits : core_state<TransferRegisters>().pad_bits;
    for (uint32_t i = 0; i < rows.count; ++i, row += rows.target_stride) {
      for (uint32_t burst = 0; burst < per_row; ++burst, from += bursts.source_stride)
        std::memcpy(row + start + burst * bursts.bytes, from, bursts.bytes);
      if (repeats_first)
        std::memcpy(&bits, row + start, std::min<size_t>(padding.element_bytes, sizeof bits));
      fill(row, start, bits, padding.element_bytes);
      fill(row + end, row_bytes - end, bits, padding.element_bytes);
    }
  });
}

uint32_t burst_unit_bytes(Memory target) {
  if (target == Memory::kFb) return 4 * kBlockBytes;
  return target == Memory::kBt && !is_dav_3510() ? 2 * kBlockBytes : kBlockBytes;
}

void copy_blocks(Place target, Place source, DType dtype, const AscendC::DataCopyParams& params) {
  if (params.blockCount > kMostBursts)
    fault("bad-argument", "DataCopy's blockCount is %u, but the most is %u. Split the copy.",
          params.blockCount, kMostBursts);
  const uint32_t unit = burst_unit_bytes(target.memory());
  const uint32_t bytes = params.blockLen * unit;
  copy(target, source, dtype,
       {params.blockCount, bytes, bytes + params.srcStride * kBlockBytes, bytes + params.dstStride * unit});
}

void copy_count(Place target, Place source, DType dtype, uint64_t bytes) {
  const uint32_t whole = std::min<uint64_t>(bytes, UINT32_MAX) / kBlockBytes * kBlockBytes;
  const uint64_t issued = current_launch ? current_launch->instruction_count : 0;
  copy(target, source, dtype, {1, whole, whole, whole});
  auto& instructions = this_core().instructions;
  if (current_launch->instruction_count > issued && !instructions.empty() &&
      instructions.back().opcode == Opcode::kCopy)
    instructions.back().k = bytes - whole;
}

void copy_slices(Place target, Place source, DType dtype, uint32_t element_bytes, const Slice* target_slices,
                 const Slice* source_slices, uint32_t dimensions) {
  const auto to = burst_starts(target_slices, dimensions, element_bytes);
  const auto from = burst_starts(source_slices, dimensions, element_bytes);
  if (to.size() != from.size() || target_slices->burst_blocks != source_slices->burst_blocks)
    fault("bad-argument", "The slices differ: %zu bursts of %u blocks are copied into %zu of %u.",
          from.size(), source_slices->burst_blocks, to.size(), target_slices->burst_blocks);
  // One copy for each row of the innermost dimension.
  const uint32_t bytes = source_slices->burst_blocks * kBlockBytes;
  const uint32_t per_row = std::gcd(burst_starts(source_slices, 1, element_bytes).size(),
                                    burst_starts(target_slices, 1, element_bytes).size());
  for (size_t i = 0; i < from.size(); i += per_row)
    copy(target + to[i] * element_bytes, source + from[i] * element_bytes, dtype,
         {per_row, bytes, bytes + source_slices->gap * element_bytes,
          bytes + target_slices->gap * element_bytes},
         Mode::kPadded);
}

}  // namespace npulens
