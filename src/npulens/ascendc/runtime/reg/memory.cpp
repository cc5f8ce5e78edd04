// Between registers and UB.
#include "lanes.h"

namespace npulens::reg {

namespace {

using Op = RegisterOp;

void require_ub(const void* address, Access access, uint32_t alignment_bytes) {
  if (memory_of(address) != Memory::kUb || offset_of(address) & (alignment_bytes - 1))
    require_place(access == Access::kRead ? "This load's source" : "This store's destination", address,
                  Memory::kUb, alignment_bytes);
}

uint32_t bytes_in_ub(Distribution distribution, Vector vector) {
  switch (distribution.kind) {
    case Distribution::kOne:
      return distribution.element_bytes;
    case Distribution::kBlock:
      return kBlockBytes;
    case Distribution::kToBlocks:
      return kRegisterBlocks * distribution.element_bytes;
    case Distribution::kEverySecond:
      return 2 * kRegisterBytes;
    case Distribution::kTwice:
    case Distribution::kHalves:
      return kRegisterBytes / 2;
    case Distribution::kQuarters:
      return kRegisterBytes / 4;
    default:
      return vector.bytes();
  }
}

// The pieces of a gather, a scatter or a strided move that take part.
struct Pieces {
  uint32_t bytes, count = 0;
  uint32_t lanes[kRegisterBytes], offsets[kRegisterBytes];

  explicit Pieces(uint32_t bytes) : bytes(bytes) {}
  void add(uint32_t lane, uint32_t offset, bool active) {
    lanes[count] = lane, offsets[count] = offset;
    count += active;
  }
  UbAccess access(const void* base, Access kind) const { return {base, kind, bytes, count, 0, offsets}; }
};

const UbAccess* unless_empty(const UbAccess& access) {
  return access.bytes && access.count ? &access : nullptr;
}

// Blocks that have an active lane.
Pieces active_blocks(const Mask& mask, Vector vector, uint32_t block_stride) {
  Pieces blocks(kBlockBytes);
  for (uint32_t block = 0; block < kRegisterBlocks; ++block)
    blocks.add(block, block * block_stride * kBlockBytes,
               uint32_t(mask.words[block / 2] >> block % 2 * 32 & Active::lane_bits(vector.lanes())));
  return blocks;
}

// The first blocks alone are a plain pattern, which is cheaper to record than a list.
UbAccess block_access(const Pieces& blocks, const void* address, Access kind, uint32_t block_stride) {
  if (blocks.count && blocks.lanes[blocks.count - 1] >= blocks.count) return blocks.access(address, kind);
  return {address, kind, kBlockBytes, blocks.count, int32_t(block_stride * kBlockBytes)};
}

void read_blocks(Vector target, const void* base, const Pieces& blocks) {
  Bytes elements{};
  for (uint32_t i = 0; i < blocks.count; ++i)
    std::memcpy(elements + blocks.lanes[i] * kBlockBytes, (const uint8_t*)base + blocks.offsets[i],
                kBlockBytes);
  assign(target, elements);
}

Pieces indexed(Vector indices, uint32_t lanes, uint32_t element_bytes, const Mask& mask) {
  Bytes spare;
  IntLanes values;
  read_integers(elements_of(indices, spare), indices.dtype, lanes, values);
  const Active active(mask, lanes);
  Pieces pieces(element_bytes);
  for (uint32_t lane = 0; lane < lanes; ++lane)
    pieces.add(lane, uint32_t(values[lane]) * element_bytes, active[lane]);
  return pieces;
}

// Whole blocks reach UB, after what the last store held back. The rest is held in its turn.
void append(RegisterStep step, void* address, const void* data, uint32_t bytes, const RegisterTag* source,
            Unaligned& state) {
  require_ub(address, Access::kWrite, 1);
  auto* const start = static_cast<uint8_t*>(address);
  const uint32_t held = state.held_bytes;
  const bool continues = held && state.address + held == start;
  uint8_t joined[kBlockBytes + 2 * kRegisterBytes];
  const uint32_t kept = continues ? held : 0, total = kept + bytes;
  const uint32_t left = std::min(total, offset_of(start + bytes) % kBlockBytes);
  const UbAccess access{start - kept, Access::kWrite, total - left};
  if (!execute(step, {&state.tag}, {source, &state.tag}, unless_empty(access))) return;
  std::memcpy(joined, state.bytes, kept);
  std::memcpy(joined + kept, data, bytes);
  std::memcpy(start - kept, joined, total - left);
  std::memcpy(state.bytes, joined + total - left, left);
  state.address = start + bytes - left;
  state.held_bytes = left;
}

}  // namespace

void load(Vector target, const void* address, Distribution distribution, uint32_t used_bytes) {
  const uint32_t bytes = bytes_in_ub(distribution, target), size = distribution.element_bytes;
  require_ub(address, Access::kRead, std::min(bytes, kBlockBytes));
  const UbAccess access{address, Access::kRead, std::min(bytes, used_bytes)};
  const Op op = distribution.kind == Distribution::kEverySecond ? Op::kVldPair : Op::kVld;
  if (!execute(step_of(op, target), {tag_of(target)}, {}, &access)) return;
  if (distribution.kind == Distribution::kWhole) return assign(target, address);
  uint8_t* const lanes = target.parts->bytes;
  const auto* const from = static_cast<const uint8_t*>(address);
  uint64_t first = 0;
  switch (distribution.kind) {
    case Distribution::kOne:
      std::memcpy(&first, from, size);
      return fill(lanes, {nullptr, unsigned_type(size)}, first);
    case Distribution::kBlock:
      for (uint32_t block = 0; block < kRegisterBlocks; ++block)
        std::memcpy(lanes + block * kBlockBytes, from, kBlockBytes);
      return;
    case Distribution::kToBlocks:
      for (uint32_t block = 0; block < kRegisterBlocks; ++block)
        copy_strided(lanes + block * kBlockBytes, size, from + block * size, 0, size, kBlockBytes / size);
      return;
    case Distribution::kTwice:
      for (const uint32_t copy : {0, 1})
        copy_strided(lanes + copy * size, 2 * size, from, size, size, bytes / size);
      return;
    case Distribution::kEverySecond:
      return copy_strided(lanes, size, from, 2 * size, size, kRegisterBytes / size);
    default:
      std::memset(lanes, 0, kRegisterBytes);
      return copy_strided(lanes, size * kRegisterBytes / bytes, from, size, size, bytes / size);
  }
}

void store(void* address, Vector source, const Mask* given, Distribution distribution) {
  const Mask& mask = given && distribution.kind != Distribution::kOne ? *given : kAllLanes;
  const uint32_t bytes = bytes_in_ub(distribution, source), size = distribution.element_bytes;
  require_ub(address, Access::kWrite, std::min(bytes, kBlockBytes));
  const uint32_t count = bytes >> __builtin_ctz(size);
  const uint32_t lanes = distribution.kind == Distribution::kOne ? source.lanes() : count;
  const Active active(mask, lanes);
  const bool all = active.all();
  uint32_t first = 0, end = count;
  while (!all && end && !active[end - 1]) --end;
  while (!all && first < end && !active[first]) ++first;
  auto* const to = static_cast<uint8_t*>(address);
  const UbAccess access{to + first * size, Access::kWrite, (end - first) * size};
  if (!execute(step_of(Op::kVst, source), {}, {tag_of(source), &mask.tag}, unless_empty(access))) return;
  Bytes spare;
  const uint8_t* const from = elements_of(source, spare);
  if (all && distribution.kind == Distribution::kWhole) return void(std::memcpy(to, from, bytes));
  const uint32_t stride = source.bytes() / lanes;
  if (all) return copy_strided(to, size, from, stride, size, count);
  with_width(size, [&](auto type) {
    for (uint32_t lane = first; lane < end; ++lane)
      if (active[lane]) put(to + lane * size, load_as<decltype(type)>(from + lane * stride));
  });
}

void load_two(Vector evens, Vector odds, const void* address, uint32_t size) {
  require_ub(address, Access::kRead, kBlockBytes);
  const UbAccess access{address, Access::kRead, 2 * kRegisterBytes};
  if (!execute(step_of(Op::kVldPair, evens), {tag_of(evens), tag_of(odds)}, {}, &access)) return;
  for (const uint32_t odd : {0, 1})
    copy_strided((odd ? odds : evens).parts->bytes, size, (const uint8_t*)address + odd * size, 2 * size,
                 size, kRegisterBytes / size);
}

void store_two(void* address, Vector evens, Vector odds, uint32_t size) {
  require_ub(address, Access::kWrite, kBlockBytes);
  const UbAccess access{address, Access::kWrite, 2 * kRegisterBytes};
  if (!execute(step_of(Op::kVstPair, evens), {}, {tag_of(evens), tag_of(odds)}, &access)) return;
  for (const uint32_t odd : {0, 1})
    copy_strided((uint8_t*)address + odd * size, 2 * size, (odd ? odds : evens).parts->bytes, size, size,
                 kRegisterBytes / size);
}

void load_blocks(Vector target, const void* address, uint32_t block_stride, const Mask& mask) {
  require_ub(address, Access::kRead, kBlockBytes);
  const Pieces blocks = active_blocks(mask, target, block_stride);
  const UbAccess access = block_access(blocks, address, Access::kRead, block_stride);
  if (execute(step_of(Op::kVsldb, target), {tag_of(target)}, {&mask.tag}, unless_empty(access)))
    read_blocks(target, address, blocks);
}

void store_blocks(void* address, Vector source, uint32_t block_stride, const Mask& mask) {
  require_ub(address, Access::kWrite, kBlockBytes);
  const Pieces blocks = active_blocks(mask, source, block_stride);
  const UbAccess access = block_access(blocks, address, Access::kWrite, block_stride);
  if (!execute(step_of(Op::kVsstb, source), {}, {tag_of(source), &mask.tag}, unless_empty(access))) return;
  for (uint32_t i = 0; i < blocks.count; ++i)
    std::memcpy((uint8_t*)address + blocks.offsets[i], source.parts->bytes + blocks.lanes[i] * kBlockBytes,
                kBlockBytes);
}

void start_unaligned(Unaligned& state, const void* address, uint32_t used_bytes) {
  require_ub(address, Access::kRead, 1);
  const UbAccess access{address, Access::kRead,
                        std::min(kBlockBytes - offset_of(address) % kBlockBytes, used_bytes)};
  execute({Op::kVlda, DType::kUint8}, {&state.tag}, {}, &access);
}

void load_unaligned(Vector target, Unaligned& state, const void* address, uint32_t used_bytes) {
  require_ub(address, Access::kRead, 1);
  const UbAccess access{address, Access::kRead, std::min(target.bytes(), used_bytes)};
  const bool is_primed = state.tag.writer || offset_of(address) % kBlockBytes == 0;
  if (!execute(step_of(Op::kVldu, target), {tag_of(target), &state.tag}, {&state.tag}, &access)) return;
  if (!is_primed)
    fault("uninitialized",
          "This load starts inside a block, whose bytes its UnalignReg does not hold. Call LoadUnAlignPre "
          "first.");
  assign(target, address);
}

void store_unaligned(void* address, Vector source, Unaligned& state, uint32_t bytes) {
  if (bytes > source.bytes())
    fault("bad-argument", "This stores %u bytes from a register, which holds %u.", bytes, source.bytes());
  Bytes spare;
  append(step_of(Op::kVstu, source), address, elements_of(source, spare), bytes, tag_of(source), state);
}

void store_mask_unaligned(void* address, const Mask& source, Unaligned& state, uint32_t lane_bytes) {
  const uint32_t bytes = sizeof source.words / lane_bytes;
  require_ub(address, Access::kWrite, bytes);
  append({Op::kPstu, DType::kUint8}, address, lane_bits_of(source, lane_bytes).words, bytes, &source.tag,
         state);
}

void store_squeezed(void* base, Vector source, Unaligned& state, bool advances) {
  Squeezed& squeezed = core_state<Squeezed>();
  store_unaligned((uint8_t*)base + squeezed.total_bytes - squeezed.last_bytes, source, state,
                  squeezed.last_bytes);
  if (!advances) squeezed.total_bytes -= squeezed.last_bytes;
  squeezed.last_bytes = 0;
}

void finish_unaligned(Unaligned& state) {
  const UbAccess access{state.address, Access::kWrite, state.held_bytes};
  if (execute({Op::kVsta, DType::kUint8}, {}, {&state.tag}, unless_empty(access)))
    std::copy_n(state.bytes, state.held_bytes, state.address);
  state.held_bytes = 0;
}

void gather(Vector target, const void* base, uint32_t element_bytes, Vector indices, const Mask& mask) {
  require_ub(base, Access::kRead, element_bytes);
  const uint32_t lanes = std::min(target.lanes(), indices.lanes()), stride = target.bytes() / lanes;
  const Pieces pieces = indexed(indices, lanes, element_bytes, mask);
  const UbAccess access = pieces.access(base, Access::kRead);
  if (!execute(step_of(Op::kVgather2, target), {tag_of(target)}, {tag_of(indices), &mask.tag},
               unless_empty(access)))
    return;
  Bytes elements{};
  with_width(element_bytes, [&](auto type) {
    for (uint32_t i = 0; i < pieces.count; ++i)
      put(elements + pieces.lanes[i] * stride,
          load_as<decltype(type)>((const uint8_t*)base + pieces.offsets[i]));
  });
  assign(target, elements);
}

void scatter(void* base, Vector source, Vector indices, const Mask& mask) {
  require_ub(base, Access::kWrite, source.lane_bytes());
  const uint32_t lanes = std::min(source.lanes(), indices.lanes()), stride = source.bytes() / lanes;
  const Pieces pieces = indexed(indices, lanes, source.lane_bytes(), mask);
  const UbAccess access = pieces.access(base, Access::kWrite);
  if (!execute(step_of(Op::kVscatter, source), {}, {tag_of(source), tag_of(indices), &mask.tag},
               unless_empty(access)))
    return;
  Bytes spare;
  const uint8_t* const from = elements_of(source, spare);
  with_width(pieces.bytes, [&](auto type) {
    for (uint32_t i = 0; i < pieces.count; ++i)
      put((uint8_t*)base + pieces.offsets[i], load_as<decltype(type)>(from + pieces.lanes[i] * stride));
  });
}

void gather_blocks(Vector target, const void* base, Vector byte_offsets, const Mask* given) {
  const Mask& mask = given ? *given : kAllLanes;
  const Active active(mask, byte_offsets.lanes());
  Pieces blocks(kBlockBytes);
  for (uint32_t block = 0; block < kRegisterBlocks; ++block)
    blocks.add(block, load_as<uint32_t>(byte_offsets.parts->bytes + 4 * block), active[block]);
  const UbAccess access = blocks.access(base, Access::kRead);
  require_ub(base, Access::kRead, kBlockBytes);
  if (!execute(step_of(Op::kVgatherb, target), {tag_of(target)}, {tag_of(byte_offsets), &mask.tag},
               unless_empty(access)))
    return;
  for (uint32_t i = 0; i < blocks.count; ++i)
    require_ub((const uint8_t*)base + blocks.offsets[i], Access::kRead, kBlockBytes);
  read_blocks(target, base, blocks);
}

void memory_barrier(uint8_t scopes) { execute({Op::kMemBar, DType::kNone, DType::kNone, 1, scopes}, {}, {}); }

}  // namespace npulens::reg
