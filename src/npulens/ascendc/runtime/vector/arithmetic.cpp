// Element-wise arithmetic. Halves are computed as floats, which have enough bits for rounding the result to
// a half to give the same as rounding once. No multiply is fused with an add: the device rounds between them.
#include <algorithm>

#include "halves.h"
#include "sweep.h"

namespace npulens::vec {
namespace {

struct Operation {
  Opcode opcode;
  DType dtype, result_dtype;
  uint64_t scalar;
  bool rounds;
  Overflow overflow;
};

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

[[noreturn]] void refuse(const Operation& operation) {
  fault("bad-argument", "%s has no form for %s.", name_of(operation.opcode), name_of(operation.dtype));
}

template <class Lane>
void apply(const Operation& operation, Opcode opcode, const Pairs<Lane> pairs, Lane* results) {
  switch (opcode) {
    case Opcode::kVadd:
    case Opcode::kVadds:
      return pairs.map(results, [](Floats a, Floats b) { return a + b; });
    case Opcode::kVsub:
      return pairs.map(results, [](Floats a, Floats b) { return a - b; });
    case Opcode::kVmul:
    case Opcode::kVmuls:
      return pairs.map(results, [](Floats a, Floats b) { return a * b; });
    case Opcode::kVdiv:
      return pairs.map(results, [](Floats a, Floats b) { return a / b; });
    case Opcode::kVmax:
    case Opcode::kVmaxs:
      return pairs.map(results, [](Floats a, Floats b) { return maximum(a, b); });
    case Opcode::kVmin:
    case Opcode::kVmins:
      return pairs.map(results, [](Floats a, Floats b) { return minimum(a, b); });
    case Opcode::kVlrelu:
      return pairs.map(results, [](Floats a, Floats slope) { return Ints(a) < 0 ? a * slope : a; });
    case Opcode::kVabs:
      return pairs.map(results, [](Floats a, Floats) { return magnitude(a); });
    case Opcode::kVrelu:
      return pairs.map(results, [](Floats a, Floats) { return relu(a); });
    case Opcode::kVexp:
      return pairs.map(results, [](Floats a, Floats) { return exponential(a); });
    case Opcode::kVln:
      return pairs.map(results, [](Floats a, Floats) { return logarithm(a); });
    case Opcode::kVsqrt:
      return pairs.map(results, [](Floats a, Floats) { return square_root(a); });
    case Opcode::kVrsqrt:
      return pairs.map(results, [](Floats a, Floats) { return 1 / square_root(a); });
    case Opcode::kVrec:
      return pairs.map(results, [](Floats a, Floats) { return 1 / a; });
    default:
      refuse(operation);
  }
}

// A compound instruction as its steps: one operation, then perhaps an add, then perhaps ReLU.
enum class Addend { kNone, kTarget, kSecondSource };
struct Steps {
  Opcode first;
  Addend addend = Addend::kNone;
  bool rectifies = false;
};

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

void compute_floats(const Operation& operation, const Steps& steps, const Batch& batch) {
  const size_t lanes = batch.lanes;
  const bool converts = bits_in(operation.result_dtype) < bits_in(operation.dtype);
  Run<float> a, b, old, spare;
  Pairs<float> pairs{read_floats(batch.a, operation.dtype, lanes, a), b, lanes, !batch.b};
  if (batch.b)
    pairs.b = read_floats(batch.b, operation.dtype, lanes, b);
  else
    put(b, splat(read_float(operation.scalar, operation.dtype)));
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
  if (converts) settle(results, operation.dtype, lanes, operation.overflow);
  if (steps.rectifies)
    map_packs<float, Floats>(results, results, lanes, [=](Floats x) {
      // ReLU keeps a NaN, but not in the instructions that go on to convert.
      return converts ? (x > 0 ? x : Floats{}) : relu(x);
    });
  write_floats(batch.target, operation.result_dtype, lanes, results, operation.overflow);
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
  const int32_t rounding_bit = operation.rounds;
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
    put(b,
        Ints{} + (operation.dtype == DType::kInt16 ? int16_t(operation.scalar) : int32_t(operation.scalar)));
  apply(operation, steps.first, pairs, results);
  if (steps.rectifies) apply(operation, Opcode::kVrelu, {results, results, batch.lanes}, results);
  write_ints(batch.target, operation.dtype, batch.lanes, results);
}

void run(Lanewise work, uint64_t scalar = 0, bool rounds = false) {
  const Operation operation{work.opcode, work.dtype, work.result_dtype, scalar, rounds, current_overflow()};
  const Steps steps = steps_of(work.opcode);
  auto compute = compute_floats;
  // Sums of int16 on their way to int8 are exact as floats.
  if (!is_float(work.dtype) && work.dtype == work.result_dtype) compute = compute_ints;
  if (work.dtype == DType::kFp16 && steps.first == work.opcode && !operation.overflow.floats_saturate)
    compute = compute_halves;
  work.reads_target = steps.addend != Addend::kNone;
  execute(work, [&](const Batch& batch) { compute(operation, steps, batch); });
}

}  // namespace

void unary(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source) {
  run(lanewise(opcode, extent, target, source));
}

void binary(Opcode opcode, const Extent& extent, const Stream& target, const Stream& a, const Stream& b) {
  run(lanewise(opcode, extent, target, a, b));
}

void with_scalar(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source,
                 uint64_t scalar, bool rounds) {
  const uint32_t bits = bits_in(source.dtype);
  if ((opcode == Opcode::kVshl || opcode == Opcode::kVshr) && scalar > bits)
    fault("bad-argument", "A shift of %s must be by 0 to %u bits, not %d.", name_of(source.dtype), bits,
          bits == 16 ? int16_t(scalar) : int32_t(scalar));
  run(lanewise(opcode, extent, target, source), scalar, rounds);
}

void duplicate(const Extent& extent, const Stream& target, uint64_t scalar) {
  const uint32_t bits = bits_in(target.dtype), word = repeated_in_word(scalar, target.dtype);
  execute(lanewise(Opcode::kVectordup, extent, target), [=](const Batch& batch) {
    std::fill_n(reinterpret_cast<uint32_t*>(batch.target), batch.lanes * bits / 32, word);
  });
}

}  // namespace npulens::vec
