#include "wide.h"

#include <cmath>
#include <complex>

#include "converter.h"

namespace npulens::vec {
namespace {

Wide shifted(const Operation& operation, Opcode opcode, Wide value, Wide asked) {
  const uint32_t bits = bits_in(operation.dtype);
  const bool beyond = asked < 0 || asked > bits;
  if (opcode == Opcode::kVshr) {
    if (beyond) return -(value < 0);
    const bool rounds = operation.refinements.rounds_shift && asked && !is_unsigned(operation.dtype);
    return (value >> int(asked)) + (rounds && value >> int(asked - 1) & 1);
  }
  if (beyond) return 0;
  const uint64_t moved = Lanes(value) << int(asked), sign = uint64_t(!is_unsigned(operation.dtype))
                                                            << (bits - 1);
  return (moved & ~sign) | (value & sign);
}

Wide apply(const Operation& operation, Opcode opcode, Wide a, Wide b) {
  const auto held = [&](Wide exact) {
    return operation.overflow.integers_saturate ? saturated(exact, operation.dtype)
                                                : integer_of(exact, operation.dtype);
  };
  switch (opcode) {
    case Opcode::kVadd:
    case Opcode::kVadds:
      return held(a + b);
    case Opcode::kVsub:
      return held(a - b);
    case Opcode::kVmul:
    case Opcode::kVmuls: {
      Wide product;
      const bool overflows = __builtin_mul_overflow(a, b, &product);
      return held(overflows ? Wide(1) << 64 | uint64_t(product) : product);
    }
    case Opcode::kVdiv:
      return b ? a / b : -1;
    case Opcode::kVrec:
      return a ? 1 / a : -1;
    case Opcode::kVmax:
    case Opcode::kVmaxs:
      return std::max(a, b);
    case Opcode::kVmin:
    case Opcode::kVmins:
      return std::min(a, b);
    case Opcode::kVabs:
      return held(a < 0 ? -a : a);
    case Opcode::kVrelu:
      return std::max<Wide>(a, 0);
    case Opcode::kVand:
      return a & b;
    case Opcode::kVor:
      return a | b;
    case Opcode::kVnot:
      return ~a;
    case Opcode::kVshl:
    case Opcode::kVshr:
      return shifted(operation, opcode, a, b);
    default:
      refuse(operation);
  }
}

void compute_integers(const Operation& operation, const Steps& steps, const Batch& batch) {
  const DType dtype = operation.dtype;
  const Converter convert(dtype, operation.result_dtype, Rounding::kNone);
  for (size_t lane = 0; lane < batch.lanes; ++lane) {
    Wide a = integer_at(batch.a, lane, dtype);
    Wide b = batch.b ? integer_at(batch.b, lane, dtype) : integer_of(operation.scalar, dtype);
    if (operation.scalar_first) std::swap(a, b);
    Wide addend = steps.addend == Addend::kNone ? 0 : integer_at(batch.target, lane, dtype);
    if (steps.addend == Addend::kSecondSource) std::swap(addend, b);
    Wide result = apply(operation, steps.first, a, b);
    if (addend) result = apply(operation, Opcode::kVadd, result, addend);
    if (steps.rectifies) result = std::max<Wide>(result, 0);
    put_bits(batch.target, lane, bits_in(operation.result_dtype),
             operation.result_dtype == dtype ? uint64_t(result) : convert(result));
  }
}

using Number = std::complex<double>;

Number apply(const Operation& operation, Number a, Number b) {
  switch (operation.opcode) {
    case Opcode::kVadd:
    case Opcode::kVadds:
      return a + b;
    case Opcode::kVsub:
      return a - b;
    case Opcode::kVmul:
    case Opcode::kVmuls:
      return a * b;
    case Opcode::kVdiv:
      return a / b;
    case Opcode::kVabs:
      return std::abs(a);
    default:
      refuse(operation);
  }
}

void compute_complex(const Operation& operation, const Batch& batch) {
  const DType part = part_type(operation.dtype);
  const uint32_t bits = bits_in(part);
  const auto number_at = [&](const uint8_t* data, size_t lane) {
    return Number(read_float(bits_at(data, 2 * lane, bits), part),
                  read_float(bits_at(data, 2 * lane + 1, bits), part));
  };
  const Number scalar = number_at(reinterpret_cast<const uint8_t*>(&operation.scalar), 0);
  const size_t parts = is_complex(operation.result_dtype) ? 2 : 1;
  for (size_t lane = 0; lane < batch.lanes; ++lane) {
    const Number a = number_at(batch.a, lane), b = batch.b ? number_at(batch.b, lane) : scalar;
    const Number result = operation.scalar_first ? apply(operation, b, a) : apply(operation, a, b);
    for (size_t each = 0; each < parts; ++each) {
      const double value = each ? result.imag() : result.real();
      put_bits(batch.target, parts * lane + each, bits,
               part == DType::kFp16 ? half(value).bits : bits_of(float(value)));
    }
  }
}

struct Fold {
  Opcode opcode;
  DType dtype;
  Wide value = 0;
  uint64_t index = 0;
  bool started = false;

  void add(const Sweep& sweep, const Track& source, uint32_t repeat, uint64_t first_index) {
    RepeatBuffer spare;
    const Lanes mask = sweep.mask_of(repeat);
    const uint8_t* const data = fetch(source, repeat, mask, spare);
    for (uint32_t lane = 0; lane < sweep.lanes; ++lane) {
      if (!(mask >> lane & 1)) continue;
      const Wide element = integer_at(data, lane, dtype);
      if (opcode == Opcode::kVcadd)
        value += element;
      else if (!started || (opcode == Opcode::kVcmax ? element > value : element < value))
        value = element, index = first_index + lane, started = true;
    }
  }
};

}  // namespace

void compute_elements(const Operation& operation, const Steps& steps, const Batch& batch) {
  is_complex(operation.dtype) ? compute_complex(operation, batch) : compute_integers(operation, steps, batch);
}

Extreme fold_integers(Opcode opcode, DType dtype, const Sweep& sweep, const Track& source) {
  Fold fold{opcode, dtype};
  for (uint32_t repeat = 0; repeat < sweep.repeats; ++repeat)
    fold.add(sweep, source, repeat, uint64_t(repeat) * sweep.lanes);
  return {uint64_t(fold.value), fold.index};
}

uint32_t reduce_integers(Opcode opcode, const Extent& extent, Place target, uint32_t target_stride,
                         const Stream& source, Report report) {
  const Sweep sweep = sweep_of(extent, lanes_of(source.dtype)), outputs = sweep.grouped(sweep.lanes);
  const Track from = track_of("The source", source, sweep.lanes);
  // A sum has 32 bits, whatever its terms have.
  const bool sums = opcode == Opcode::kVcadd;
  const uint32_t bits = sums ? 32 : bits_in(source.dtype),
                 result_bits = sums ? bits : report_bits(report, bits);
  Track results = packed_track("The destination", target, result_bits, 1, result_bits / 8);
  results.repeat_stride *= target_stride;
  if (!issue_vector(opcode, source.dtype, sweep.repeats, sweep.mode,
                    {region_of(results, Access::kWrite, outputs), region_of(from, Access::kRead, sweep)}))
    return sweep.repeats;
  for (uint32_t repeat = 0; repeat < sweep.repeats; ++repeat) {
    Fold fold{opcode, source.dtype};
    fold.add(sweep, from, repeat, 0);
    const uint64_t value = fold.value & leading_lanes(bits);
    put_bits(results.repeat(repeat), 0, result_bits,
             sums ? value : reported(report, {value, fold.index}, bits));
  }
  return sweep.repeats;
}

}  // namespace npulens::vec
