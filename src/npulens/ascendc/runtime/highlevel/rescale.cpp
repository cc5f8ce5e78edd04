// Quantisation and its inverses on dav-3510, where they differ only in their types and in when the offset is
// added.
#include "highlevel/register_calls.h"
#include "strips.h"

namespace npulens::highlevel {
namespace {

// A scale or an offset, as floats. It is fetched no more often than it changes.
class Factors {
 public:
  Factors(Strips& f, const Factor& factor, const Rescaling& how)
      : f_(f), array_(factor.array), how_(how), sharing_(factor.array ? how.sharing : Sharing::kTensor) {
    if (factor.is_given && !array_) held_ = f.constant(DType::kFp32, bits_of(factor.number));
    if (sharing_ == Sharing::kPartOfRow) held_ = f.constant(DType::kInt32, how.group);
  }

  void start_row(uint32_t row) {
    row_ = row;
    if (sharing_ == Sharing::kRow) held_ = widened(f_.load_one(array_ + row));
  }

  // From here on, only these columns are asked for.
  void start_columns(uint32_t first) {
    if (!array_) return;
    held_ = widened(f_.load(array_ + first));
    sharing_ = Sharing::kTensor;
  }

  Lanes at(uint32_t column) const {
    const uint32_t columns = how_.shape.columns;
    switch (sharing_) {
      case Sharing::kColumn:
        return widened(f_.load(array_ + column));
      case Sharing::kPartOfColumn:
        return widened(f_.load(array_ + (row_ / how_.group * columns + column)));
      case Sharing::kPartOfRow:
        return widened(
            f_.gather(array_ + row_ * ceil_div(columns, how_.group), f_.indices_from(column) / held_));
      default:
        return held_;
    }
  }

 private:
  // Of a uint64 scale, the low half is the float.
  static Lanes widened(const Lanes& given) {
    return given.dtype == DType::kUint64 ? given.viewed_as(DType::kFp32) : given.as(DType::kFp32);
  }

  Strips& f_;
  const Array array_;
  const Rescaling& how_;
  Sharing sharing_;
  Lanes held_;
  uint32_t row_ = 0;
};

// A mode that the target's type lacks gives way to its usual one.
Rounding rounding_to(DType dtype, Rounding asked) {
  if (dtype == DType::kHif8) return Rounding::kNearestAway;
  const bool has_modes = dtype == DType::kInt8 || bits_in(dtype) == 4;
  return has_modes && asked > Rounding::kNone && asked < Rounding::kOdd ? asked : Rounding::kNearestEven;
}

}  // namespace

void rescale(Array target, Array source, const Rescaling& how) {
  if (how.sharing >= Sharing::kPartOfRow && !how.group)
    fault("bad-argument", "%s by groups needs a groupSize above 0.", how.api);
  const uint32_t rows = how.sharing == Sharing::kTensor ? 1 : how.shape.rows;
  const uint32_t columns = how.shape.columns * (how.sharing == Sharing::kTensor ? how.shape.rows : 1);
  const Rounding rounding = rounding_to(target.dtype, how.rounding);
  const bool narrows = bits_in(target.dtype) <= 8;
  const bool has_offset = how.offset.is_given && bits_in(target.dtype) != 4 &&
                          (is_integer(source.dtype) || bits_in(source.dtype) != 4);
  Strips f(sizeof(float));
  Factors scales(f, how.scale, how), offsets(f, has_offset ? how.offset : Factor(), how);
  const auto convert = [&](uint32_t row, uint32_t column) {
    const uint32_t at = row * columns + column;
    Lanes x = f.load(source + at).as(DType::kFp32);
    if (has_offset && !narrows) x = x + offsets.at(column);
    x = x * scales.at(column);
    if (has_offset && narrows) x = x + offsets.at(column);
    f.store(target + at, how.hybrid && target.dtype == DType::kHif8 ? x.as(target.dtype, rounding, true) : x,
            rounding);
  };
  // Down the columns, their factors stay in registers. In place, that order would overwrite unread rows.
  if (how.sharing == Sharing::kColumn && rows > 1 && target.place.data != source.place.data)
    return f.over(columns, [&](uint32_t column) {
      scales.start_columns(column), offsets.start_columns(column);
      f.repeat(rows, [&](uint32_t row) { convert(row, column); });
    });
  f.repeat(rows, [&](uint32_t row) {
    scales.start_row(row), offsets.start_row(row);
    f.over(columns, [&](uint32_t column) { convert(row, column); });
  });
}

}  // namespace npulens::highlevel
