// Element-wise arithmetic. Halves are computed as floats, which have enough bits for rounding the result to
// a half to give the same as rounding once. No multiply is fused with an add: the device rounds between them.
#include <algorithm>

#include "halves.h"
#include "wide.h"

namespace npulens::vec {
namespace {

Floats load_pack(const float* from) { return load_as<Floats>(from); }
Floats load_pack(const half* from) { return widen_halves(load_as<Halves>(from)); }
Words load_pack(const int32_t* from) { return load_as<Words>(from); }

// Two runs of lanes. A scalar is a run of one pack that is read again and again.
template <class Lane>
struct Pairs {
  const Lane *a, *b;
  size_t lanes;
  bool b_is_scalar = false;

  template <class Function>
  void map(Lane* results, Function function) const {
    const size_t b_step = !b_is_scalar;
    for (size_t lane = 0, end = lanes; lane < end; lane += kPackLanes) {
      const auto pack = function(load_pack(a + lane), load_pack(b + lane * b_step));
      if constexpr (std::is_same_v<Lane, half>)
        put(results + lane, narrow_to_halves(pack));
      else
        put(results + lane, pack);
    }
  }
};
using IntPairs = Pairs<int32_t>;

template <class Lane>
void apply(const Operation& operation, Opcode opcode, const Pairs<Lane> pairs, Lane* results) {
  switch (opcode) {
#define NPULENS_ELEMENTWISE(FORM, api, opcode, value, ...) \
  case Opcode::opcode:                                     \
    return pairs.map(results, [](Floats a, [[maybe_unused]] Floats b) { return value; });
#include "basic/elementwise_table.h"
#undef NPULENS_ELEMENTWISE
    default:
      refuse(operation);
  }
}

Steps steps_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::kVaddrelu:
    case Opcode::kVaddreluconv:
      return {Opcode::kVadd, Addend::kNone, true};
    case Opcode::kVsubrelu:
    case Opcode::kVsubreluconv:
      return {Opcode::kVsub, Addend::kNone, true};
    case Opcode::kVmulconv:
      return {Opcode::kVmul};
    case Opcode::kVaxpy:
    case Opcode::kVmla:
      return {Opcode::kVmul, Addend::kTarget};
    case Opcode::kVmadd:
      return {Opcode::kVmul, Addend::kSecondSource};
    case Opcode::kVmaddrelu:
      return {Opcode::kVmul, Addend::kSecondSource, true};
    default:
      return {opcode};
  }
}

// One step on halves needs no pass through runs of floats.
void compute_halves(const Operation& operation, const Steps&, const Batch& batch) {
  const Halves scalars = Halves{} + uint16_t(operation.scalar);
  const void* const b = batch.b ? static_cast<const void*>(batch.b) : &scalars;
  const Pairs<half> pairs{reinterpret_cast<const half*>(batch.a), static_cast<const half*>(b), batch.lanes,
                          !batch.b};
  apply(operation, operation.opcode, pairs, reinterpret_cast<half*>(batch.target));
}

bool flushes(const Operation& operation) {
  const Opcode opcode = operation.opcode;
  return operation.refinements.flushes_subnormals &&
         (opcode == Opcode::kVexp || opcode == Opcode::kVln || opcode == Opcode::kVsqrt ||
          opcode == Opcode::kVrsqrt || opcode == Opcode::kVrec || opcode == Opcode::kVdiv);
}

const float* without_subnormals(const float* values, DType dtype, size_t lanes, float* results) {
  map_packs<float, Floats>(results, values, lanes,
                           [=](Floats x) { return flushed(x, smallest_normal(dtype)); });
  return results;
}

void compute_floats(const Operation& operation, const Steps& steps, const Batch& batch) {
  const size_t lanes = batch.lanes;
  const bool converts = bits_in(operation.result_dtype) < bits_in(operation.dtype);
  Run<float> a, b, old, spare;
  Pairs<float> pairs{read_floats(batch.a, operation.dtype, lanes, a), b, lanes, !batch.b};
  if (batch.b)
    pairs.b = read_floats(batch.b, operation.dtype, lanes, b);
  else
    put(b, splat(read_float(operation.scalar, operation.dtype)));
  if (flushes(operation)) {
    pairs.a = without_subnormals(pairs.a, operation.dtype, lanes, a);
    pairs.b = without_subnormals(pairs.b, operation.dtype, batch.b ? lanes : kPackLanes, b);
  }
  if (operation.scalar_first) {
    std::fill_n(b.lanes + 1, lanes - 1, b.lanes[0]);
    pairs = {b, pairs.a, lanes};
  }
  float* const results =
      operation.result_dtype == DType::kFp32 ? reinterpret_cast<float*>(batch.target) : spare;

  if (steps.addend == Addend::kNone) {
    apply(operation, steps.first, pairs, results);
  } else {
    const float* addends = read_floats(batch.target, operation.result_dtype, lanes, old);
    if (steps.addend == Addend::kSecondSource) std::swap(addends, pairs.b);
    apply<float>(operation, steps.first, pairs, spare);
    settle(spare, operation.result_dtype, lanes, operation.overflow);
    apply<float>(operation, Opcode::kVadd, {spare, addends, lanes}, results);
  }
  if (const Opcode then = operation.refinements.then; then != Opcode{})
    apply<float>(operation, then, {results, results, lanes}, results);
  if (flushes(operation)) without_subnormals(results, operation.dtype, lanes, results);
  if (converts) settle(results, operation.dtype, lanes, operation.overflow);
  if (steps.rectifies)
    map_packs<float, Floats>(results, results, lanes, [=](Floats x) {
      // ReLU keeps a NaN, but not in the instructions that go on to convert.
      return converts ? (x > 0 ? x : Floats{}) : relu(x);
    });
  write_floats(batch.target, operation.result_dtype, lanes, results, operation.overflow,
               operation.refinements.rounding);
}

void apply_saturating(const Operation& operation, Opcode opcode, const IntPairs pairs, int32_t* results) {
  const int64_t limit = int64_t(1) << (bits_in(operation.dtype) - 1);
  const bool multiplies = opcode == Opcode::kVmul || opcode == Opcode::kVmuls;
  for (size_t lane = 0; lane < pairs.lanes; ++lane) {
    const int64_t a = pairs.a[lane], b = pairs.b[pairs.b_is_scalar ? 0 : lane];
    results[lane] = std::clamp(multiplies                ? a * b
                               : opcode == Opcode::kVsub ? a - b
                                                         : a + b,
                               -limit, limit - 1);
  }
}

void apply_shift(const Operation& operation, const IntPairs pairs, int32_t* results) {
  const uint32_t bits = bits_in(operation.dtype), distance = operation.scalar;
  const bool is_signed = operation.dtype == DType::kInt16 || operation.dtype == DType::kInt32;
  if (!distance) return pairs.map(results, [](Words a, Words) { return a; });
  // Each shifts in two steps, because C++ cannot shift by a type's whole width.
  if (operation.opcode == Opcode::kVshl) {
    const uint32_t sign = is_signed ? ~0u << (bits - 1) : 0;
    return pairs.map(results,
                     [=](Words a, Words) { return (a << (distance - 1) << 1 & ~sign) | (a & sign); });
  }
  if (!is_signed) return pairs.map(results, [=](Words a, Words) { return a >> (distance - 1) >> 1; });
  const int32_t rounding_bit = operation.refinements.rounds_shift;
  pairs.map(results, [=](Words a, Words) {
    const Ints nearly = Ints(a) >> int32_t(distance - 1);
    return (nearly >> 1) + (nearly & rounding_bit);
  });
}

void apply(const Operation& operation, Opcode opcode, const IntPairs pairs, int32_t* results) {
  const auto overflowing = [&](auto wrapping) {
    if (operation.overflow.integers_saturate) return apply_saturating(operation, opcode, pairs, results);
    pairs.map(results, wrapping);
  };
  switch (opcode) {
    case Opcode::kVadd:
    case Opcode::kVadds:
      return overflowing([](Words a, Words b) { return a + b; });
    case Opcode::kVsub:
      return overflowing([](Words a, Words b) { return a - b; });
    case Opcode::kVmul:
    case Opcode::kVmuls:
      return overflowing([](Words a, Words b) { return a * b; });
    case Opcode::kVmax:
    case Opcode::kVmaxs:
      return pairs.map(results, [](Words a, Words b) { return Ints(a) > Ints(b) ? a : b; });
    case Opcode::kVmin:
    case Opcode::kVmins:
      return pairs.map(results, [](Words a, Words b) { return Ints(a) < Ints(b) ? a : b; });
    case Opcode::kVrelu: {
      const uint32_t sign = 1u << (bits_in(operation.dtype) - 1);
      return pairs.map(results, [=](Words a, Words) { return (a & sign) ? Words{} : a; });
    }
    case Opcode::kVand:
      return pairs.map(results, [](Words a, Words b) { return a & b; });
    case Opcode::kVor:
      return pairs.map(results, [](Words a, Words b) { return a | b; });
    case Opcode::kVnot:
      return pairs.map(results, [](Words a, Words) { return ~a; });
    case Opcode::kVshl:
    case Opcode::kVshr:
      return apply_shift(operation, pairs, results);
    default:
      refuse(operation);
  }
}

void compute_ints(const Operation& operation, const Steps& steps, const Batch& batch) {
  if (steps.addend != Addend::kNone) refuse(operation);
  Run<int32_t> a, b, results;
  IntPairs pairs{read_ints(batch.a, operation.dtype, batch.lanes, a), b, batch.lanes, !batch.b};
  if (batch.b)
    pairs.b = read_ints(batch.b, operation.dtype, batch.lanes, b);
  else
    put(b, Ints{} + int32_t(integer_of(operation.scalar, operation.dtype)));
  apply(operation, steps.first, pairs, results);
  if (steps.rectifies) apply(operation, Opcode::kVrelu, {results, results, batch.lanes}, results);
  write_ints(batch.target, operation.dtype, batch.lanes, results);
}

// Whether `compute_ints` can do it.
bool fits_packs(const Operation& operation, const Steps& steps) {
  const DType dtype = operation.dtype;
  const Opcode opcode = steps.first;
  if (operation.scalar_first || bits_in(dtype) == 64) return false;
  if (opcode == Opcode::kVand || opcode == Opcode::kVor || opcode == Opcode::kVnot) return true;
  return (dtype == DType::kInt16 || dtype == DType::kInt32) && opcode != Opcode::kVabs &&
         opcode != Opcode::kVdiv && opcode != Opcode::kVshl && opcode != Opcode::kVshr;
}

auto method_for(const Operation& operation, const Steps& steps) {
  const DType dtype = operation.dtype;
  if (is_complex(dtype)) return compute_elements;
  if (!is_float(dtype)) {
    // Sums of int16 on their way to int8 are exact as floats.
    if (dtype != operation.result_dtype && bits_in(dtype) < 64) return compute_floats;
    return has_registers() && !fits_packs(operation, steps) ? compute_elements : compute_ints;
  }
  const bool is_one_step = steps.first == operation.opcode && operation.refinements.then == Opcode{} &&
                           !operation.scalar_first && !flushes(operation);
  return dtype == DType::kFp16 && is_one_step && !operation.overflow.floats_saturate ? compute_halves
                                                                                     : compute_floats;
}

void run(Lanewise work, const Refinements& refinements, const Scalar& scalar = {}) {
  Operation operation{work.opcode,        work.dtype,  work.result_dtype, scalar.bits,
                      scalar.comes_first, refinements, current_overflow()};
  operation.overflow.floats_saturate &= work.dtype != DType::kBf16;
  const Steps steps = steps_of(work.opcode);
  const auto compute = method_for(operation, steps);
  work.reads_target = steps.addend != Addend::kNone;
  work.scalar_source = region_of(scalar, work.dtype);
  work.name = refinements.name;
  execute(work, [&](const Batch& batch) {
    if (!batch.first) operation.scalar = value_of(scalar, work.dtype);
    compute(operation, steps, batch);
  });
}

}  // namespace

void unary(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source,
           const Refinements& refinements) {
  Lanewise work = lanewise(opcode, extent, target, source);
  if (opcode == Opcode::kVnot && is_float(work.dtype))
    work.dtype = work.result_dtype = unsigned_like(work.dtype);
  run(work, refinements);
}

void binary(Opcode opcode, const Extent& extent, const Stream& target, const Stream& a, const Stream& b,
            const Refinements& refinements) {
  run(lanewise(opcode, extent, target, a, b), refinements);
}

void with_scalar(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source,
                 const Scalar& scalar, const Refinements& refinements) {
  const uint32_t bits = bits_in(source.dtype);
  if ((opcode == Opcode::kVshl || opcode == Opcode::kVshr) && scalar.bits > bits && !has_registers())
    fault("bad-argument", "A shift of %s must be by 0 to %u bits, not %d.", name_of(source.dtype), bits,
          bits == 16 ? int16_t(scalar.bits) : int32_t(scalar.bits));
  run(lanewise(opcode, extent, target, source), refinements, scalar);
}

void duplicate(const Extent& extent, const Stream& target, const Scalar& scalar) {
  Lanewise work = lanewise(Opcode::kVectordup, extent, target);
  work.scalar_source = region_of(scalar, target.dtype);
  uint64_t pattern = 0;
  execute(work, [&](const Batch& batch) {
    if (!batch.first) pattern = repeated(value_of(scalar, target.dtype), target.dtype);
    std::fill_n(reinterpret_cast<uint64_t*>(batch.target), ceil_div(batch.lanes * bits_in(target.dtype), 64),
                pattern);
  });
}

}  // namespace npulens::vec
