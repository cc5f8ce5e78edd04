// Device memory, mapped at fixed addresses, and what a kernel may touch of it.
#include <sys/mman.h>

#include <cinttypes>

#include "core.h"

namespace npulens {

RangeSet written_gm, skipped_gm;

namespace {

// As on a board, device memory comes in 2 MiB pages and each allocation is padded, so a kernel that reads a
// little past its end keeps running. The checker reports such a read.
constexpr uint64_t kGmBase = 0x1240'0000'0000, kPageBytes = 2 << 20;
constexpr uint64_t kFirstPage = kGmBase + kPageBytes;

std::map<uint64_t, uint64_t> allocation_bytes;
uint64_t next_page = kFirstPage;

uint64_t mapped_bytes(uint64_t bytes) { return round_up(bytes + 2 * kPaddingBytes, kPageBytes); }

const std::pair<const uint64_t, uint64_t>* allocation_from(uint64_t address) {
  const auto next = allocation_bytes.upper_bound(address);
  return next == allocation_bytes.begin() ? nullptr : &*std::prev(next);
}

}  // namespace

bool map_at(uint64_t address, uint64_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  return mmap((void*)address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0) == (void*)address;
}

Range permitted_in_gm(Range range, Access access) {
  const auto* allocation = allocation_from(range.begin);
  if (!allocation || range.begin >= allocation->first + mapped_bytes(allocation->second) + kPageBytes / 2)
    fault("out-of-bounds",
          "This %s address %#" PRIx64
          ", which is outside device memory. Kernel pointers must come from aclrtMalloc, and a GlobalTensor "
          "needs SetGlobalBuffer.",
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

}  // namespace npulens
