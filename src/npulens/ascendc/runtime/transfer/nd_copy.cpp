#include "npulens/nd_copy.h"

#include <cstring>

#include "nest.h"

namespace npulens {

namespace {

constexpr uint64_t kSizeLimit = 1 << 20, kSourceStrideLimit = uint64_t(1) << 40;

uint32_t padded_size(const Dimension& dimension) {
  return dimension.left_padding + dimension.size + dimension.right_padding;
}

// The order in which elements move does not change which bytes are touched, so neighbours make one burst.
void add_elements(std::vector<Operand>& regions, Place place, Access access, uint32_t element_bytes,
                  std::vector<Repetition> loops) {
  std::sort(loops.begin(), loops.end(), [](Repetition a, Repetition b) {
    return uint64_t(a.stride - 1) < uint64_t(b.stride - 1);  // A broadcast comes last.
  });
  uint64_t burst_bytes = element_bytes;
  for (Repetition& loop : loops) {
    if (uint64_t(loop.stride) != burst_bytes || burst_bytes * loop.count > INT32_MAX) continue;
    burst_bytes *= loop.count;
    loop = {1, 0};
  }
  add_nest(regions, place, access, burst_bytes, loops);
}

// With no source, all is padding.
void move(uint8_t* target, const uint8_t* source, uint32_t element_bytes, const NdCopy& copy, int level) {
  const Dimension& dimension = copy.dimensions[level];
  for (int64_t index = 0; index < padded_size(dimension); ++index) {
    const int64_t inner = index - dimension.left_padding;
    const int64_t nearest = std::clamp<int64_t>(inner, 0, dimension.size - 1);
    const bool reads = source && (inner == nearest || copy.pads_with_nearest);
    uint8_t* const to = target + index * dimension.target_stride * element_bytes;
    const uint8_t* const from = reads ? source + nearest * dimension.source_stride * element_bytes : nullptr;
    if (level)
      move(to, from, element_bytes, copy, level - 1);
    else
      std::memcpy(to, from ? from : reinterpret_cast<const uint8_t*>(&copy.pad_bits), element_bytes);
  }
}

}  // namespace

void copy_dimensions(Place target, Place source, DType dtype, uint32_t element_bytes, const NdCopy& copy) {
  require_place("The copy's destination", target, Memory::kUb, element_bytes);
  require_place("The copy's source", source, Memory::kGm);
  std::vector<Repetition> written, read;
  for (const Dimension& dimension : copy.dimensions) {
    if (!dimension.size) return;
    if (std::max<uint64_t>(dimension.size, dimension.target_stride) >= kSizeLimit ||
        dimension.source_stride >= kSourceStrideLimit)
      fault("bad-argument",
            "An N-D copy's sizes and destination strides are below 2^20, and its source strides below 2^40.");
    written.push_back({padded_size(dimension), int64_t(dimension.target_stride * element_bytes)});
    read.push_back({dimension.size, int64_t(dimension.source_stride * element_bytes)});
  }
  std::vector<Operand> regions;
  add_elements(regions, target, Access::kWrite, element_bytes, written);
  add_elements(regions, source, Access::kRead, element_bytes, read);
  Instruction made = instruction(Opcode::kCopy, Pipe::kMte2, dtype);
  made.mode = Mode::kMultiDimensional | source.cache;
  if (issue_nests(made, regions)) move(target.data, source.data, element_bytes, copy, kMostDimensions - 1);
}

}  // namespace npulens
