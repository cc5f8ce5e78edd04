// The memories of each core, mapped at fixed addresses; what may be touched of them, and their buffers.
#include <cinttypes>
#include <cstring>
#include <set>

#include "core.h"

namespace npulens {

namespace {

// Each of a block's cores has a UB, since in one compiler pass the cube core may run vector-side scalar code.
uint64_t base_of(const Core& core, Memory memory) {
  const uint64_t place =
      memory == Memory::kUb && core.row.kind == CoreKind::kVector ? 1 + core.row.sub_block : 0;
  return kOnChipBase + (((core.slot * uint64_t(4) + place) * kMemorySlots + int(memory)) << 32);
}

}  // namespace

uint8_t* on_chip(Memory memory, uint64_t address) {
  return (uint8_t*)(base_of(this_core(), memory) + uint32_t(address));
}

uint8_t* in_vector_ub(uint32_t sub_block, uint64_t address) {
  if (running.kernel_kind != KernelKind::kMix)
    fault("wrong-core",
          "This moves data to a vector core, but the kernel has none. Declare it __mix__(1, 2).");
  if (sub_block >= running.vectors_per_block)
    fault("bad-argument", "This moves data to vector core %u of the block, which has %u.", sub_block,
          running.vectors_per_block);
  return (uint8_t*)(base_of(current_launch->cores_of(running.block)[1 + sub_block], Memory::kUb) +
                    uint32_t(address));
}

Core& owner_of(Memory memory, uint64_t address) {
  Core& core = this_core();
  if (memory != Memory::kUb || core.row.kind != CoreKind::kCube) return core;
  const uint64_t place = ((address - kOnChipBase) >> 32) / kMemorySlots % 4;
  return place < current_launch->cores_per_block ? (&core)[place] : core;
}

uint64_t physical_bytes(Memory memory) {
  return chip().capacity_bytes(memory) + (memory == Memory::kUb ? chip().ub_reserved_bytes : 0);
}

void prepare_on_chip_memory(const Core& core) {
  static std::set<uint64_t> mapped;
  for (Memory memory = Memory::kUb; int(memory) < kMemoryCount; memory = Memory(int(memory) + 1)) {
    const uint64_t base = base_of(core, memory), bytes = physical_bytes(memory);
    if (mapped.insert(base).second) {
      if (bytes && !map_at(base, bytes + kPaddingBytes))
        unsupported("a host that cannot map memory at fixed 48-bit addresses");
    } else if (chip().coupled || (memory == Memory::kUb) == (core.row.kind == CoreKind::kVector)) {
      std::memset((void*)base, 0, bytes);  // So that no block's result depends on which ran before it.
    }
  }
}

Range permitted_range(Memory memory, Range range, Access access) {
  if (memory == Memory::kGm) return permitted_in_gm(range, access);
  const uint64_t base = base_of(owner_of(memory, range.begin), memory), bytes = chip().capacity_bytes(memory);
  const Range whole{base, base + physical_bytes(memory)};
  if (!whole.holds(range))
    fault("out-of-bounds",
          "This %s bytes %" PRId64 " to %" PRId64 " of %s, but %s has %" PRIu64 " (%" PRIu64 " KiB).",
          verb_for(access), int64_t(range.begin - base), int64_t(range.end - base), name_of(memory),
          chip().name, bytes, bytes >> 10);
  return whole;
}

void require_place(const char* what, Place place, Memory memory, uint32_t alignment_bytes) {
  if (!place.data) fault("bad-argument", "%s is a tensor that has no buffer yet.", what);
  if (place.memory() != memory)
    fault("bad-argument", "%s must be in %s, but is in %s.", what, name_of(memory), name_of(place.memory()));
  if (memory != Memory::kGm && offset_of(place.data) % alignment_bytes && !is_foreign(memory))
    fault("misaligned", "%s starts at byte %u of %s, which is not a multiple of %u.", what,
          offset_of(place.data), name_of(memory), alignment_bytes);
}

int32_t declare_buffer(Memory memory, uint64_t address, uint64_t bytes, int32_t queue) {
  this_core();
  if (memory == Memory::kGm || is_foreign(memory)) return kNone;
  const uint64_t capacity = chip().capacity_bytes(memory);
  // Kernels declare static tensors larger than they use, so only the start must fit; each access is checked.
  if (address > capacity)
    fault("capacity", "This tensor starts at byte %" PRIu64 " of %s, but %s has %" PRIu64 " KiB.", address,
          name_of(memory), chip().name, capacity >> 10);
  Launch& launch = *current_launch;
  const auto [row, fresh] =
      launch.buffer_rows.try_emplace({address, bytes, queue, memory}, launch.buffers.size());
  if (fresh)
    launch.buffers.push_back(
        {uint32_t(address), uint32_t(bytes), queue, uint32_t(current_stack()), memory, false});
  return row->second;
}

void expose_buffer(int32_t buffer) {
  if (buffer != kNone) current_launch->buffers[buffer].exposed = true;
}

}  // namespace npulens
