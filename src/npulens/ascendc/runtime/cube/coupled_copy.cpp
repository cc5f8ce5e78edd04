// Between L0C and UB, on the vector pipe of a coupled core.
#include <cstring>

#include "cube/fractal.h"

namespace npulens {
namespace {

constexpr uint32_t kFractalElements = kFractalRows * kFractalRows;

template <class To, class From>
void convert(uint8_t* target, const uint8_t* source, uint32_t elements, bool relu) {
  for (uint32_t i = 0; i < elements; ++i) {
    const From value = reinterpret_cast<const From*>(source)[i];
    reinterpret_cast<To*>(target)[i] = relu && value < From(0) ? To(0) : To(value);
  }
}

}  // namespace

void copy_results(TypedPlace target, TypedPlace source, const AscendC::DataCopyParams& params, bool relu) {
  const bool into_ub = source.place.memory() == Memory::kL0C;
  require_place("The copy's source", source.place, into_ub ? Memory::kL0C : Memory::kUb);
  require_place("The copy's destination", target.place, into_ub ? Memory::kUb : Memory::kL0C);
  const uint32_t elements = params.blockLen * kFractalElements;
  const auto bursts = [&](TypedPlace side, Access access, uint32_t gap) {
    const uint32_t unit =
        side.place.memory() == Memory::kUb ? kBlockBytes : bytes_of(side.dtype, kFractalElements);
    const uint32_t bytes = bytes_of(side.dtype, elements);
    return region(side.place, access, bytes, params.blockCount, bytes + gap * unit);
  };
  const Operand to = bursts(target, Access::kWrite, params.dstStride),
                from = bursts(source, Access::kRead, params.srcStride);
  if (!to.size_bytes || !issue(instruction(Opcode::kCopy, Pipe::kV, source.dtype, target.dtype), {to, from}))
    return;
  const auto run = source.dtype == DType::kFp32
                       ? target.dtype == DType::kFp16 ? convert<half, float> : convert<float, float>
                   : source.dtype == DType::kFp16 ? convert<half, half>
                                                  : convert<int32_t, int32_t>;
  for (int64_t i = 0; i < params.blockCount; ++i)
    run(target.place.data + i * to.burst_stride, source.place.data + i * from.burst_stride, elements, relu);
}

void broadcast_rows(Place target, Place source, DType dtype, const AscendC::DataCopyParams& params) {
  const uint32_t row_bytes = bytes_of(dtype, kFractalRows), fractal_bytes = kFractalRows * row_bytes;
  require_place("BroadCastVecToMM's destination", target, Memory::kL0C, fractal_bytes);
  require_place("BroadCastVecToMM's source", source, Memory::kUb);
  const Operand to = region(target, Access::kWrite, params.blockLen * fractal_bytes, params.blockCount,
                            (params.blockLen + params.dstStride) * fractal_bytes);
  const Operand from = region(source, Access::kRead, params.blockLen * row_bytes, params.blockCount,
                              params.blockLen * row_bytes + params.srcStride * kBlockBytes);
  if (!to.size_bytes || !issue(instruction(Opcode::kCopy, Pipe::kV, dtype), {to, from})) return;
  for (int64_t burst = 0; burst < params.blockCount; ++burst)
    for (uint32_t row = 0; row < params.blockLen * kFractalRows; ++row)
      std::memcpy(target.data + burst * to.burst_stride + row * row_bytes,
                  source.data + burst * from.burst_stride + row / kFractalRows * row_bytes, row_bytes);
}

}  // namespace npulens
