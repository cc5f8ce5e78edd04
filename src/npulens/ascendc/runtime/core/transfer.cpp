// The copy instruction.
#include "npulens/transfer.h"

#include <cstring>
#include <numeric>

#include "basic/data_copy.h"
#include "core.h"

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

// False if there is nothing to move, or the values are not wanted.
bool issue_copy(Place target, Place source, DType dtype, const Bursts& bursts, uint32_t target_bytes,
                Mode mode) {
  if (!bursts.count || !bursts.bytes) return false;
  require_place("The copy's destination", target, target.memory());
  require_place("The copy's source", source, source.memory());
  if (uint64_t(bursts.count) * target_bytes > UINT32_MAX)
    fault("out-of-bounds", "This copies %u bursts of %u bytes, more than any buffer holds.", bursts.count,
          bursts.bytes);
  Instruction copy = instruction(Opcode::kCopy, transfer_pipe(source.memory(), target.memory()), dtype);
  copy.mode = mode | target.cache | source.cache;
  return issue(copy, {region(target, store_access(target), target_bytes, bursts.count, bursts.target_stride),
                      region(source, Access::kRead, bursts.bytes, bursts.count, bursts.source_stride)});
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
  if (!issue_copy(target, source, dtype, bursts, bursts.bytes, mode)) return;
  for (int64_t i = 0; i < bursts.count; ++i)
    store(target.data + i * bursts.target_stride, source.data + i * bursts.source_stride, bursts.bytes);
}

void copy_padded(Place target, Place source, DType dtype, const Bursts& bursts, const Padding& padding) {
  if (std::max(padding.left_bytes, padding.right_bytes) > kMostPaddingBytes)
    fault("bad-argument",
          "DataCopyPad pads %u bytes on the left and %u on the right, but each is at most %u.",
          padding.left_bytes, padding.right_bytes, kMostPaddingBytes);
  const uint32_t end = padding.left_bytes + bursts.bytes,
                 row_bytes = round_up(end + padding.right_bytes, kBlockBytes);
  if (!issue_copy(target, source, dtype, bursts, row_bytes, Mode::kPadded)) return;
  const bool pads = padding.left_bytes || padding.right_bytes;
  uint64_t bits = padding.has_value ? padding.value_bits : core_state<TransferRegisters>().pad_bits;
  for (int64_t i = 0; i < bursts.count; ++i) {
    uint8_t* const row = target.data + i * bursts.target_stride;
    std::memcpy(row + padding.left_bytes, source.data + i * bursts.source_stride, bursts.bytes);
    // With no padding asked for, the block is filled up with the burst's first element.
    if (!pads) std::memcpy(&bits, row, std::min<size_t>(padding.element_bytes, sizeof bits));
    fill(row, padding.left_bytes, bits, padding.element_bytes);
    fill(row + end, row_bytes - end, bits, padding.element_bytes);
  }
}

void copy_blocks(Place target, Place source, DType dtype, const AscendC::DataCopyParams& params) {
  if (params.blockCount > kMostBursts)
    fault("bad-argument", "DataCopy's blockCount is %u, but the most is %u. Split the copy.",
          params.blockCount, kMostBursts);
  const uint32_t unit = target.memory() == Memory::kBt   ? 64
                        : target.memory() == Memory::kFb ? 128
                                                         : kBlockBytes;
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
