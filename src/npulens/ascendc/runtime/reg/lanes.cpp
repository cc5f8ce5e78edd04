#include "lanes.h"

#include "basic/debug.h"

namespace npulens::reg {

const Mask kAllLanes{{~0ull, ~0ull, ~0ull, ~0ull}, {}};

void copy_strided(void* to, uint32_t to_stride, const void* from, uint32_t from_stride, uint32_t bytes,
                  uint32_t count) {
  with_width(bytes, [=](auto piece) {
    for (size_t i = 0; i < count; ++i)
      put((uint8_t*)to + i * to_stride, load_as<decltype(piece)>((const uint8_t*)from + i * from_stride));
  });
}

const uint8_t* join_pair(Vector pair, uint8_t* spare) {
  const uint32_t half = pair.lane_bytes() / 2;
  for (const int part : {0, 1})
    copy_strided(spare + part * half, 2 * half, pair.parts[part].bytes, half, half, pair.lanes());
  return spare;
}

void fill(uint8_t* elements, Vector like, uint64_t scalar) {
  std::fill_n(reinterpret_cast<uint64_t*>(elements), like.bytes() / sizeof scalar,
              vec::repeated(scalar, like.dtype));
}

void assign(Vector target, const void* elements) {
  if (target.count == 1) return void(std::memmove(target.parts->bytes, elements, kRegisterBytes));
  const uint32_t half = target.lane_bytes() / 2;
  for (const int part : {0, 1})
    copy_strided(target.parts[part].bytes, half, (const uint8_t*)elements + part * half, 2 * half, half,
                 target.lanes());
  target.parts[1].tag = target.parts[0].tag;
}

void assign_where(Vector target, const void* elements, const Mask& mask, const void* others) {
  static const Bytes zeros{};
  const uint32_t lanes = target.lanes();
  const Active active(mask, lanes);
  if (active.all()) return assign(target, elements);
  Bytes chosen;
  with_width(target.lane_bytes(), [&](auto type) {
    using Lane = decltype(type);
    const Lane* const sources[] = {(const Lane*)(others ? others : zeros.values), (const Lane*)elements};
    for (uint32_t lane = 0; lane < lanes; ++lane) ((Lane*)chosen.values)[lane] = sources[active[lane]][lane];
  });
  assign(target, chosen);
}

void assign(Vector target, const void* elements, const Mask& mask, bool merges) {
  Bytes spare;
  assign_where(target, elements, mask, merges ? elements_of(target, spare) : nullptr);
}

void read_integers(const void* elements, DType dtype, uint32_t count, int64_t* __restrict values) {
  if (dtype == DType::kInt4)
    for (uint32_t i = 0; i < count; ++i)
      values[i] = int8_t(static_cast<const uint8_t*>(elements)[i / 2] << (i % 2 ? 0 : 4)) >> 4;
  with_type<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
      dtype, [&](auto type) { std::copy_n(static_cast<const decltype(type)*>(elements), count, values); });
}

void write_integers(void* elements, DType dtype, uint32_t count, const int64_t* __restrict values) {
  if (bits_in(dtype) == 4) {
    for (uint32_t i = 0; i < count; i += 2)
      static_cast<uint8_t*>(elements)[i / 2] = (values[i] & 15) | uint8_t(values[i + 1]) << 4;
    return;
  }
  with_width(bits_in(dtype) / 8,
             [&](auto type) { std::copy_n(values, count, static_cast<decltype(type)*>(elements)); });
}

void dump(Vector source, uint32_t tag, uint32_t elements) {
  Bytes spare;
  dump_register(elements_of(source, spare), source.dtype, tag, std::min(elements, source.lanes()));
}

void refuse_type(RegisterOp op, DType dtype) {
  fault("bad-argument", "The register operation %s does not take %s elements.", name_of(op), name_of(dtype));
}

}  // namespace npulens::reg
