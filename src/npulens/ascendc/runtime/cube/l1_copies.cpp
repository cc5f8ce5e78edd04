#include "npulens/l1_copies.h"

#include <algorithm>
#include <cstring>

#include "cube/fractal.h"

namespace npulens {
namespace {

constexpr uint32_t kChannelBytes[] = {1, 2, 4, 8, 16, 4, 8, 16}, kLastPaddingMode = 5;

void pad_channels(Place target, Place source, DType dtype, uint32_t bytes, uint32_t bursts, uint64_t stride) {
  const Padding padding{0, 0, sizeof(uint32_t), true, padding_word(dtype), Filler::kValue};
  copy_padded(target, source, dtype, {bursts, bytes, bytes, int64_t(stride * kBlockBytes)}, padding);
}

void trim_channels(Place target, Place source, DType dtype, uint32_t bytes, uint32_t bursts, uint32_t length,
                   uint64_t stride) {
  if (!issue(instruction(Opcode::kCopy, Pipe::kMte2, dtype),
             {region(target, Access::kWrite, bursts * length * bytes),
              region(source, Access::kRead, length * kBlockBytes, bursts, stride * kBlockBytes)}))
    return;
  for (uint64_t burst = 0; burst < bursts; ++burst)
    for (uint32_t block = 0; block < length; ++block, target = target + bytes)
      std::memcpy(target.data, source.data + (burst * stride + block) * kBlockBytes, bytes);
}

}  // namespace

void copy_channels(Place target, Place source, DType dtype, uint32_t mode, uint32_t bursts, uint32_t length,
                   uint64_t source_stride, uint64_t target_stride) {
  require_range("The padding mode", mode, 1, std::size(kChannelBytes));
  require_place("The destination of a copy with a padding mode", target, Memory::kL1);
  require_place("The source of a copy with a padding mode", source, Memory::kGm);
  if (!bursts || !length) return;
  if (uint64_t(bursts) * length > INT32_MAX / kBlockBytes)
    fault("out-of-bounds", "This copies %u bursts of %u blocks, more than any buffer holds.", bursts, length);
  const uint32_t bytes = kChannelBytes[mode - 1];
  if (mode > kLastPaddingMode)
    return trim_channels(target, source, dtype, bytes, bursts, length, source_stride);
  if (length != 1)
    fault("bad-argument", "A copy that pads channels has bursts of 1 block, not %u. Use more bursts.",
          length);
  pad_channels(target, source, dtype, bytes, bursts, target_stride);
}

void copy_to_accumulators(TypedPlace target, TypedPlace source, const AscendC::DataCopyParams& params) {
  const bool narrows =
      source.dtype == DType::kFp32 && (target.dtype == DType::kFp16 || target.dtype == DType::kBf16);
  if (target.dtype != source.dtype && !narrows)
    fault("bad-argument", "A copy from L1 to L0C cannot turn %s into %s. It only narrows floats.",
          name_of(source.dtype), name_of(target.dtype));
  require_place("The copy's destination", target.place, Memory::kL0C);
  require_place("The copy's source", source.place, Memory::kL1);
  require_range("n_burst", params.blockCount, 1, 4095);
  require_range("len_burst", params.blockLen, 1, UINT16_MAX);
  const uint32_t read_bytes = params.blockLen * kBlockBytes,
                 written_bytes = narrows ? read_bytes / 2 : read_bytes;
  const int64_t source_stride = read_bytes + params.srcGap * kBlockBytes;
  const int64_t target_stride = written_bytes + params.dstGap * kBlockBytes;
  if (!issue(instruction(Opcode::kCopy, Pipe::kMte1, source.dtype, target.dtype),
             {region(target.place, Access::kWrite, written_bytes, params.blockCount, target_stride),
              region(source.place, Access::kRead, read_bytes, params.blockCount, source_stride)}))
    return;
  for (int64_t burst = 0; burst < params.blockCount; ++burst) {
    const Place to = target.place + burst * target_stride, from = source.place + burst * source_stride;
    if (!narrows)
      std::memcpy(to.data, from.data, read_bytes);
    else
      with_type<half, bfloat16_t>(target.dtype, [&](auto element) {
        std::copy_n(from.as<float>(), read_bytes / sizeof(float), to.as<decltype(element)>());
      });
  }
}

}  // namespace npulens
