// Conversions. They cover as many elements as the wider side has, so the narrower side is spread out:
//
//   float  | a     | b     | c     |
//   half   | a | 0 | b | 0 | c | 0 |    with `part` 0; with 1, each is one place to the right.
#include <cmath>
#include <iterator>

#include "lanes.h"

namespace npulens::reg {

namespace {

using Op = RegisterOp;

// Where one side's units lie. A unit is one element, or two if either side has four-bit ones.
struct Side {
  uint32_t unit_bytes, stride, offset;
};

struct Layout {
  uint32_t units, elements;
  Side from, to;

  Layout(Vector target, Vector source, uint32_t part) {
    const uint32_t per_unit = std::min(bits_in(target.dtype), bits_in(source.dtype)) == 4 ? 2 : 1;
    const auto unit_bytes = [=](Vector vector) { return bits_in(vector.dtype) * per_unit / 8; };
    units = std::min(target.bytes() / unit_bytes(target), source.bytes() / unit_bytes(source));
    elements = units * per_unit;
    const auto side = [&](Vector vector) {
      const uint32_t bytes = unit_bytes(vector), stride = vector.bytes() / units;
      return Side{bytes, stride, part * bytes % stride};
    };
    from = side(source), to = side(target);
  }

  const uint8_t* read(Vector source, uint8_t* spare) const {
    if (from.stride == from.unit_bytes) return elements_of(source, spare);
    copy_strided(spare, from.unit_bytes, source.parts->bytes + from.offset, from.stride, from.unit_bytes,
                 units);
    return spare;
  }

  // The mask is that of the source's elements.
  void write(Vector target, const void* results, const Mask& mask, bool merges = false) const {
    Mask aligned;
    for (size_t word = 0; word < std::size(mask.words); ++word)
      aligned.words[word] = mask.words[word] >> from.offset;
    const Active active(aligned, units);
    if (active.all() && to.stride == to.unit_bytes) return assign(target, results);
    Bytes spare, spread{};
    if (merges) std::memcpy(spread, elements_of(target, spare), target.bytes());
    with_width(to.unit_bytes, [&](auto type) {
      for (uint32_t unit = 0; unit < units; ++unit)
        if (active[unit]) put(spread + unit * to.stride + to.offset, ((const decltype(type)*)results)[unit]);
    });
    assign(target, spread);
  }
};

void write_small_floats(uint8_t* results, DType dtype, DType source, uint32_t count, const float* values,
                        Conversion conversion) {
  const bool is_scale = dtype == DType::kFp8E8M0;
  const bool keeps_nan =
      is_scale || (dtype != DType::kHif8 && vec::control_register() >> vec::kKeepsNanBit & 1);
  IntLanes codes;
  for (uint32_t i = 0; i < count; ++i) {
    const Rounding rounding = is_scale            ? Rounding::kTruncate
                              : conversion.hybrid ? hybrid_rounding(values[i], source)
                                                  : conversion.rounding;
    const bool saturates = (conversion.saturates || is_scale) && !(keeps_nan && std::isnan(values[i]));
    codes[i] = small_float_code(dtype, values[i], rounding, saturates);
  }
  write_integers(results, dtype, count, codes);
}

const float* read_as_floats(const uint8_t* elements, DType dtype, uint32_t count, Rounding rounding,
                            float* spare) {
  if (is_small_float(dtype)) {
    const float* const values = small_float_values(dtype);
    for (uint32_t i = 0; i < count; ++i)
      spare[i] = values[bits_in(dtype) == 4 ? elements[i / 2] >> i % 2 * 4 : elements[i]];
  } else if (is_integer(dtype)) {
    IntLanes values;
    read_integers(elements, dtype, count, values);
    for (uint32_t i = 0; i < count; ++i) spare[i] = round_to_float(values[i], rounding);
  } else {
    return vec::read_floats(elements, dtype, count, spare);
  }
  return spare;
}

void convert_to_integers(uint8_t* results, DType to, const uint8_t* elements, DType from, uint32_t count,
                         Conversion conversion) {
  IntLanes values;
  if (is_integer(from)) {
    read_integers(elements, from, count, values);
    if (conversion.saturates || bits_in(to) > bits_in(from))
      for (uint32_t i = 0; i < count; ++i) values[i] = saturated(values[i], to);
  } else {
    FloatLanes whole;
    vec::map_packs<float, Floats>(whole, read_as_floats(elements, from, count, Rounding::kNone, whole), count,
                                  [=](Floats x) { return vec::round_to_integer(x, conversion.rounding); });
    for (uint32_t i = 0; i < count; ++i) {
      const int64_t value = saturated_integer<int64_t>(whole[i]);
      values[i] = conversion.saturates || std::isinf(whole[i]) ? saturated(value, to) : value;
    }
  }
  write_integers(results, to, count, values);
}

bool saturates(DType to, bool as_written) {
  if (is_float(to)) return conversion_saturates(as_written);
  return vec::control_register() >> vec::kControlDecidesBit & 1 ? !vec::current_overflow().casts_wrap
                                                                : as_written;
}

}  // namespace

void convert(Vector target, Vector source, const Mask& mask, Conversion conversion) {
  const DType from = source.dtype, to = target.dtype;
  if (is_complex(from) || is_complex(to)) refuse_type(Op::kVcvt, is_complex(to) ? to : from);
  RegisterStep step = step_of(Op::kVcvt, source, to);
  step.registers = std::max(source.count, target.count);
  if (!execute(step, {tag_of(target)}, {tag_of(source), &mask.tag})) return;
  conversion.saturates = saturates(to, conversion.saturates);
  const Layout layout(target, source, conversion.part);
  Bytes spare, results;
  const uint8_t* const elements = layout.read(source, spare);
  if (is_integer(to)) {
    convert_to_integers(results, to, elements, from, layout.elements, conversion);
  } else {
    FloatLanes room;
    const float* const values = read_as_floats(elements, from, layout.elements, conversion.rounding, room);
    if (is_small_float(to))
      write_small_floats(results, to, from, layout.elements, values, conversion);
    else
      vec::write_floats(results, to, layout.elements, values, {conversion.saturates}, conversion.rounding);
  }
  layout.write(target, results, mask, conversion.merges);
}

void exponential_of_difference(Vector target, Vector a, Vector b, const Mask& mask, uint8_t part) {
  if (target.dtype != DType::kFp32) refuse_type(Op::kVexpdif, target.dtype);
  if (!execute(step_of(Op::kVexpdif, a, target.dtype), {tag_of(target)}, {tag_of(a), tag_of(b), &mask.tag}))
    return;
  const Layout layout(target, a, part);
  Bytes spare_a, spare_b;
  FloatLanes room_a, room_b, results;
  const float* const x = vec::read_floats(layout.read(a, spare_a), a.dtype, layout.elements, room_a);
  const float* const y = vec::read_floats(layout.read(b, spare_b), a.dtype, layout.elements, room_b);
  for (size_t i = 0; i < layout.elements; i += vec::kPackLanes)
    put(results + i, vec::flushed(vec::exponential(load_as<Floats>(x + i) - load_as<Floats>(y + i)),
                                  vec::smallest_normal(target.dtype)));
  layout.write(target, results, mask);
}

void multiply_and_convert(Vector target, Vector source, float factor, const Mask& mask, uint8_t part) {
  if (source.dtype != DType::kFp32) refuse_type(Op::kVmulscvt, source.dtype);
  if (target.dtype != DType::kFp16) refuse_type(Op::kVmulscvt, target.dtype);
  if (!execute(step_of(Op::kVmulscvt, source, target.dtype), {tag_of(target)}, {tag_of(source), &mask.tag}))
    return;
  FloatLanes products;
  Bytes results;
  vec::map_packs<float, Floats>(products, source.parts->bytes, source.lanes(),
                                [=](Floats x) { return x * factor; });
  vec::write_floats(results, target.dtype, source.lanes(), products, overflow_of(target.dtype),
                    Rounding::kNearestAway);
  Layout(target, source, part).write(target, results, mask);
}

}  // namespace npulens::reg
