// Device and on-chip memory, mapped at fixed addresses, and what may be touched of each.
#include <sys/mman.h>

#include <cinttypes>
#include <cstring>
#include <set>

#include "core.h"

namespace npulens {

RangeSet written_gm, skipped_gm;

namespace {

// As on a board, device memory comes in 2 MiB pages and each allocation is padded, so a kernel that reads a
// little past its end keeps running. The checker reports such a read.
constexpr uint64_t kGmBase = 0x1240'0000'0000, kPageBytes = 2 << 20, kPaddingBytes = 512;
constexpr uint64_t kFirstPage = kGmBase + kPageBytes;

std::map<uint64_t, uint64_t> allocation_bytes;
uint64_t next_page = kFirstPage;

bool map_at(uint64_t address, uint64_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  return mmap((void*)address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0) == (void*)address;
}

uint64_t mapped_bytes(uint64_t bytes) { return round_up(bytes + 2 * kPaddingBytes, kPageBytes); }

const std::pair<const uint64_t, uint64_t>* allocation_from(uint64_t address) {
  const auto next = allocation_bytes.upper_bound(address);
  return next == allocation_bytes.begin() ? nullptr : &*std::prev(next);
}

// Each of a block's cores has a UB, since in one compiler pass the cube core may run vector-side scalar code.
uint64_t base_of(const Core& core, Memory memory) {
  const uint64_t place =
      memory == Memory::kUb && core.row.kind == CoreKind::kVector ? 1 + core.row.sub_block : 0;
  return kOnChipBase + (((core.slot * uint64_t(4) + place) * kMemorySlots + int(memory)) << 32);
}

const char* verb_for(Access access) { return access == Access::kRead ? "reads" : "writes"; }

Range permitted_in_gm(Range range, Access access) {
  const auto* allocation = allocation_from(range.begin);
  if (!allocation || range.begin >= allocation->first + mapped_bytes(allocation->second) + kPageBytes / 2)
    fault("out-of-bounds",
          "This %s address %#" PRIx64
          ", which is outside device memory. Kernel pointers must come from aclrtMalloc, and a GlobalTensor "
          "needs "
          "SetGlobalBuffer.",
          verb_for(access), range.begin);
  const auto [start, bytes] = *allocation;
  const uint64_t limit =
      access == Access::kRead ? mapped_bytes(bytes) : round_up(bytes + kBlockBytes, kPaddingBytes);
  if (!Range{start, start + limit}.holds(range))
    fault("out-of-bounds",
          "This %s bytes %" PRIu64 " to %" PRIu64 " of a device allocation of %" PRIu64
          " bytes. Check the offset and the length of the last tile.",
          verb_for(access), range.begin - start, range.end - start, bytes);
  return {start, start + limit};
}

}  // namespace

void* device_allocate(size_t bytes) {
  const uint64_t address = next_page;
  if (bytes > kOnChipBase - address - 4 * kPageBytes || !map_at(address, mapped_bytes(bytes))) return nullptr;
  if (bytes >= kPageBytes) madvise((void*)address, mapped_bytes(bytes), MADV_HUGEPAGE);
  next_page += mapped_bytes(bytes) + kPageBytes;
  allocation_bytes[address] = bytes;
  return (void*)address;
}

bool device_free(void* pointer) {
  const auto found = allocation_bytes.find(uint64_t(pointer));
  if (found == allocation_bytes.end()) return false;
  const Range range{found->first, found->first + mapped_bytes(found->second)};
  munmap(pointer, range.size());
  written_gm.remove(range);
  skipped_gm.remove(range);
  allocation_bytes.erase(found);
  return true;
}

bool is_device_range(const void* pointer, size_t bytes) {
  const auto* allocation = allocation_from(uint64_t(pointer));
  return allocation && bytes <= allocation->second &&
         uint64_t(pointer) - allocation->first <= allocation->second - bytes;
}

void note_host_write(const void* pointer, size_t bytes) {
  if (!bytes || !is_device_range(pointer, bytes)) return;
  const Range range{uint64_t(pointer), uint64_t(pointer) + bytes};
  written_gm.add(range);
  skipped_gm.remove(range);
}

std::vector<AllocationRow> live_allocations() {
  std::vector<AllocationRow> rows;
  for (const auto [address, bytes] : allocation_bytes) rows.push_back({address, bytes});
  return rows;
}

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
  const Core& vector = current_launch->cores[running.block * current_launch->cores_per_block + 1 + sub_block];
  return (uint8_t*)(base_of(vector, Memory::kUb) + uint32_t(address));
}

Core& owner_of(Memory memory, uint64_t address) {
  Core& core = this_core();
  if (memory != Memory::kUb || core.row.kind != CoreKind::kCube) return core;
  const uint64_t place = ((address - kOnChipBase) >> 32) / kMemorySlots % 4;
  return place < current_launch->cores_per_block ? (&core)[place] : core;
}

uint64_t reserved_bytes(Memory memory) { return memory == Memory::kUb ? chip().ub_reserved_bytes : 0; }

void prepare_on_chip_memory(const Core& core) {
  static std::set<uint64_t> mapped;
  for (Memory memory = Memory::kUb; int(memory) < kMemoryCount; memory = Memory(int(memory) + 1)) {
    const uint64_t base = base_of(core, memory),
                   bytes = chip().capacity_bytes(memory) + reserved_bytes(memory);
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
  const Range whole{base, base + bytes + reserved_bytes(memory)};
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
