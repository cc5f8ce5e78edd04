// Filling registers, and moving lanes within and between them.
#include "lanes.h"

namespace npulens::reg {

using Op = RegisterOp;

void select(Vector target, Vector a, Vector b, const Mask& mask) {
  if (!execute(step_of(Op::kVsel, a), {tag_of(target)}, {tag_of(a), tag_of(b), &mask.tag})) return;
  Bytes spare_a, spare_b;
  assign_where(target, elements_of(a, spare_a), mask, elements_of(b, spare_b));
}

void move(Vector target, Vector source, const Mask* mask) {
  const RegisterStep step = step_of(Op::kVmov, source);
  Bytes spare;
  if (mask ? execute(step, {tag_of(target)}, {tag_of(source), tag_of(target), &mask->tag})
           : execute(step, {tag_of(target)}, {tag_of(source)}))
    assign(target, elements_of(source, spare), mask ? *mask : kAllLanes, true);
}

void duplicate(Vector target, uint64_t scalar, const Mask* given, bool merges) {
  const Mask& mask = given ? *given : kAllLanes;
  const RegisterStep step = step_of(given ? Op::kVdup : Op::kVbr, target);
  if (!execute(step, {tag_of(target)}, {&mask.tag, merges ? tag_of(target) : &mask.tag})) return;
  Bytes elements;
  fill(elements, target, scalar);
  assign(target, elements, mask, merges);
}

void duplicate_lane(Vector target, Vector source, bool last, const Mask& mask, bool merges) {
  if (!execute(step_of(Op::kVdup, source), {tag_of(target)},
               {tag_of(source), &mask.tag, tag_of(merges ? target : source)}))
    return;
  Bytes elements;
  const uint32_t size = source.lane_bytes();
  uint64_t scalar = 0;
  std::memcpy(&scalar, elements_of(source, elements) + (last ? source.bytes() - size : 0), size);
  fill(elements, target, scalar);
  assign(target, elements, mask, merges);
}

void count_from(Vector target, uint64_t lowest, bool descending) {
  if (is_complex(target.dtype) || is_small_float(target.dtype)) refuse_type(Op::kVci, target.dtype);
  if (!execute(step_of(Op::kVci, target), {tag_of(target)}, {})) return;
  const uint32_t lanes = target.lanes();
  const auto rank = [=](uint32_t lane) { return descending ? lanes - 1 - lane : lane; };
  Bytes elements;
  if (is_integer(target.dtype)) {
    IntLanes values;
    for (uint32_t lane = 0; lane < lanes; ++lane) values[lane] = lowest + rank(lane);
    write_integers(elements, target.dtype, lanes, values);
  } else {
    FloatLanes values;
    const float first = vec::read_float(lowest, target.dtype);
    for (uint32_t lane = 0; lane < lanes; ++lane) values[lane] = first + rank(lane);
    vec::write_floats(elements, target.dtype, lanes, values, overflow_of(target.dtype));
  }
  assign(target, elements);
}

void interleave(Op op, Vector low, Vector high, Vector a, Vector b) {
  if (!execute(step_of(op, a), {tag_of(low), tag_of(high)}, {tag_of(a), tag_of(b)})) return;
  const uint32_t bytes = a.bytes(), size = a.lane_bytes();
  Room<uint8_t, 4 * kRegisterBytes> before, after;
  Bytes spare;
  std::memcpy(before, elements_of(a, spare), bytes);
  std::memcpy(before + bytes, elements_of(b, spare), bytes);
  for (const uint32_t half : {0, 1}) {
    if (op == Op::kVintlv)
      copy_strided(after + half * size, 2 * size, before + half * bytes, size, size, a.lanes());
    else
      copy_strided(after + half * bytes, size, before + half * size, 2 * size, size, a.lanes());
  }
  assign(low, after);
  assign(high, after + bytes);
}

void pack(Vector target, Vector source, bool upper) {
  if (source.lane_bytes() == 1) refuse_type(Op::kVpack, source.dtype);
  if (!execute(step_of(Op::kVpack, source, target.dtype), {tag_of(target)}, {tag_of(source)})) return;
  Bytes spare, elements{};
  const uint32_t size = source.lane_bytes() / 2;
  copy_strided(elements + upper * kRegisterBytes / 2, size, elements_of(source, spare), 2 * size, size,
               source.lanes());
  assign(target, elements);
}

void unpack(Vector target, Vector source, bool upper) {
  if (!is_integer(source.dtype) || target.lane_bytes() != 2 * source.lane_bytes())
    refuse_type(Op::kVunpack, source.dtype);
  RegisterStep step = step_of(Op::kVunpack, source, target.dtype);
  step.registers = target.count;
  if (!execute(step, {tag_of(target)}, {tag_of(source)})) return;
  IntLanes values;
  Bytes elements;
  const uint32_t offset = upper && target.count == 1 ? kRegisterBytes / 2 : 0;
  read_integers(source.parts->bytes + offset, source.dtype, target.lanes(), values);
  write_integers(elements, target.dtype, target.lanes(), values);
  assign(target, elements);
}

void permute(Vector target, Vector source, Vector indices) {
  if (indices.lanes() != source.lanes()) refuse_type(Op::kVselr, indices.dtype);
  if (!execute(step_of(Op::kVselr, source), {tag_of(target)}, {tag_of(source), tag_of(indices)})) return;
  const uint32_t lanes = source.lanes();
  Bytes spare, elements;
  IntLanes from;
  read_integers(elements_of(indices, spare), indices.dtype, lanes, from);
  with_width(source.lane_bytes(), [&](auto type) {
    const auto* const values = (const decltype(type)*)elements_of(source, spare);
    for (uint32_t lane = 0; lane < lanes; ++lane)
      put(elements + lane * sizeof type, values[from[lane] & (lanes - 1)]);
  });
  assign(target, elements);
}

void count_active(Vector target, const Mask& mask) {
  if (!is_integer(target.dtype)) refuse_type(Op::kVusqz, target.dtype);
  if (!execute(step_of(Op::kVusqz, target), {tag_of(target)}, {&mask.tag})) return;
  const Active active(mask, target.lanes());
  IntLanes counts;
  Bytes elements;
  for (uint32_t lane = 0, count = 0; lane < target.lanes(); count += active[lane++]) counts[lane] = count;
  write_integers(elements, target.dtype, target.lanes(), counts);
  assign(target, elements);
}

void squeeze(Vector target, Vector source, const Mask& mask, bool counted) {
  if (!execute(step_of(Op::kVsqz, source), {tag_of(target)}, {tag_of(source), &mask.tag})) return;
  const Active active(mask, source.lanes());
  Bytes spare, elements{};
  uint32_t kept = 0;
  with_width(source.lane_bytes(), [&](auto type) {
    const auto* const values = (const decltype(type)*)elements_of(source, spare);
    for (uint32_t lane = 0; lane < source.lanes(); ++lane)
      if (active[lane]) put(elements + kept++ * sizeof type, values[lane]);
  });
  assign(target, elements);
  if (!counted) return;
  Squeezed& squeezed = core_state<Squeezed>();
  squeezed.total_bytes += squeezed.last_bytes = kept * source.lane_bytes();
}

void clear_squeezed_bytes(bool in_vector_function) {
  in_vector_function ? void(execute({Op::kSprClear, DType::kNone}, {}, {})) : set_register();
  core_state<Squeezed>() = {};
}

int64_t squeezed_bytes() {
  await_result_register(Pipe::kV);
  return core_state<Squeezed>().total_bytes;
}

}  // namespace npulens::reg
