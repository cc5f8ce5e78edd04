// Reducing, broadcasting and permuting whole axes on dav-3510.
#include "basic/vector_transpose.h"
#include "highlevel/register_calls.h"
#include "strips.h"

namespace npulens::highlevel {
namespace {

// The target's axes, each with the elements between its steps in the source.
class Walk {
 public:
  // Outermost first. An axis that carries on from the last is merged with it.
  void add(uint32_t length, uint32_t stride) {
    if (length == 1) return;
    if (count_ && axes_[count_ - 1].stride == length * stride) length *= axes_[--count_].length;
    axes_[count_++] = {length, stride};
  }

  void copy(Array target, Array source) {
    if (!count_) axes_[count_++] = {1, 1};
    const Axis last = axes_[--count_];
    uint32_t rows = 1;
    for (uint32_t axis = 0; axis < count_; ++axis) rows *= axes_[axis].length;
    Strips f(last.stride > 1 ? sizeof(uint32_t) : source.element_bytes());
    const Lanes offsets = last.stride > 1 ? compute(Op::kVmuls, f.indices_from(0), last.stride) : Lanes();
    f.repeat(rows, [&](uint32_t row) {
      const Array from = source + start_of(row), to = target + row * last.length;
      const Lanes same = last.stride ? Lanes() : f.load_one(from);
      f.over(last.length, [&](uint32_t at) {
        f.store(to + at, !last.stride       ? same
                         : last.stride == 1 ? f.load(from + at)
                                            : f.gather(from + at * last.stride, offsets));
      });
    });
  }

 private:
  struct Axis {
    uint32_t length, stride;
  };

  uint32_t start_of(uint32_t row) const {
    uint32_t start = 0;
    for (uint32_t axis = count_; axis--; row /= axes_[axis].length)
      start += row % axes_[axis].length * axes_[axis].stride;
    return start;
  }

  Axis axes_[kMostAxes];
  uint32_t count_ = 0;
};

// No reduction across lanes takes bytes or bfloat16.
DType reduced_as(DType dtype) {
  if (dtype == DType::kBf16) return DType::kFp32;
  return dtype == DType::kInt8 || dtype == DType::kUint8 ? DType::kFp16 : dtype;
}

}  // namespace

void reduce_in_registers(const AxisReduction& how, Array target, Array source, Extents shape) {
  const Op op = how.kind == Reduction::kMax   ? Op::kVcmax
                : how.kind == Reduction::kMin ? Op::kVcmin
                                              : Op::kVcadd;
  const DType wide = how.of_each_row ? reduced_as(source.dtype) : source.dtype;
  const uint32_t pitch =
      how.rows_padded ? round_up(shape.columns, kBlockBytes / source.element_bytes()) : shape.columns;
  const auto strip = [&](Strips& f, uint32_t row, uint32_t column) {
    return f.load(source + (row * pitch + column)).as(wide);
  };

  Strips f(bits_in(wide) / 8);
  if (how.of_each_row)
    return f.repeat(shape.rows, [&](uint32_t row) {
      f.store_one(target + row,
                  f.reduce(op, shape.columns, [&](uint32_t column) { return strip(f, row, column); }));
    });
  f.over(shape.columns, [&](uint32_t column) {
    Lanes total = strip(f, 0, column);
    f.repeat(shape.rows - 1,
             [&](uint32_t row) { f.accumulate(op, total, strip(f, row + 1, column), false); });
    f.store(target + column, total);
  });
}

void broadcast_axes(Array target, Array source, const uint32_t* to, const uint32_t* from, uint32_t rank) {
  if (rank - 1 >= kMostAxes)
    fault("bad-argument", "Broadcast takes 1 to %u dimensions, not %u.", kMostAxes, rank);
  Walk walk;
  for (uint32_t axis = 0; axis < rank; ++axis) {
    if (from[axis] != to[axis] && from[axis] != 1)
      fault("bad-argument", "Broadcast cannot stretch axis %u from %u to %u: it must be 1, or stay as it is.",
            axis, from[axis], to[axis]);
    uint32_t stride = from[axis] != 1;
    for (uint32_t inner = axis + 1; inner < rank; ++inner) stride *= from[inner];
    walk.add(to[axis], stride);
  }
  walk.copy(target, source);
}

void permute_axes(Array target, Array source, AscendC::TransposeType type,
                  const ConfusionTransposeTiling& shape) {
  using AscendC::TransposeType;
  uint32_t lengths[] = {shape.heads, shape.rows, shape.columns};
  if (type == TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV) {  // Pairs of bytes, transposed.
    if (source.element_bytes() != 1 || shape.columns % 2)
      fault("bad-argument", "Transpose by interleaving takes rows of an even number of single bytes.");
    target.dtype = source.dtype = DType::kUint16, lengths[2] /= 2;
  }
  const uint32_t strides[] = {lengths[1] * lengths[2], lengths[2], 1};
  const char* const order = type == TransposeType::TRANSPOSE_ND2ND_102   ? "102"
                            : type == TransposeType::TRANSPOSE_ND2ND_210 ? "210"
                                                                         : "021";
  Walk walk;
  for (const char* axis = order; *axis; ++axis) walk.add(lengths[*axis - '0'], strides[*axis - '0']);
  walk.copy(target, source);
}

}  // namespace npulens::highlevel
