#include "registers.h"

#include <algorithm>

#include "formats.h"
#include "npulens/transfer.h"

namespace npulens::vec {
namespace {

Registers& mask_registers() {
  issue(instruction(Opcode::kSetMask, Pipe::kS));
  return registers();
}

// On dav-3510, three bits of the control register hold the type of atomic stores, and two their operation.
constexpr int kAtomicTypeBit = 6, kAtomicOpBit = 9, kLastAtomicBit = 10;
constexpr DType kAtomicTypes[] = {DType::kNone,  DType::kFp32, DType::kFp16, DType::kInt16,
                                  DType::kInt32, DType::kInt8, DType::kBf16, DType::kNone};

uint64_t with_atomic_mode(uint64_t control) {
  const TransferRegisters& stores = core_state<TransferRegisters>();
  control &= ~(uint64_t(7) << kAtomicTypeBit);
  if (stores.atomic_op == AtomicOp::kNone) return control;
  const uint64_t type = std::find(kAtomicTypes, kAtomicTypes + 7, stores.atomic_dtype) - kAtomicTypes;
  return (control & ~(uint64_t(3) << kAtomicOpBit)) | type << kAtomicTypeBit |
         (uint64_t(stores.atomic_op) - 1) << kAtomicOpBit;
}

void take_atomic_mode(uint64_t control) {
  TransferRegisters& stores = core_state<TransferRegisters>();
  const DType dtype = kAtomicTypes[control >> kAtomicTypeBit & 7];
  stores.atomic_op =
      dtype == DType::kNone ? AtomicOp::kNone : AtomicOp((control >> kAtomicOpBit & 3) % 3 + 1);
  if (dtype != DType::kNone) stores.atomic_dtype = dtype;
}

}  // namespace

void set_counter_mode(bool on) { mask_registers().counter_mode = on; }

bool in_counter_mode() { return registers().counter_mode; }

void set_mask(uint64_t high, uint64_t low) { mask_registers().mask = Lanes(high) << 64 | low; }

void Registers::set_mask_length(int64_t length) {
  if (length < 0) fault("bad-argument", "The mask is %lld, but it cannot be negative.", (long long)length);
  mask = counter_mode ? Lanes(length) : leading_lanes(length);
}

void set_mask_length(int64_t length) { mask_registers().set_mask_length(length); }

uint64_t control_register() {
  return has_registers() ? with_atomic_mode(registers().control) : registers().control;
}

void set_control_bits(int first_bit, int last_bit, uint64_t value) {
  set_register();
  const uint64_t field = uint64_t(leading_lanes(last_bit - first_bit + 1)) << first_bit;
  uint64_t& control = registers().control;
  control = (control_register() & ~field) | (value << first_bit & field);
  if (has_registers() && first_bit <= kLastAtomicBit && last_bit >= kAtomicTypeBit) take_atomic_mode(control);
}

Overflow current_overflow() {
  const uint64_t control = registers().control;
  const auto bit = [=](int number) -> bool { return control >> number & 1; };
  const bool decides = bit(kControlDecidesBit) || !has_registers();
  return {decides && !bit(kKeepsInfinityBit), bit(kIntegersSaturateBit), decides && bit(kCastsWrapBit)};
}

void set_dequant_scale(uint64_t bits) {
  set_register();
  registers().dequant_scale = bits;
}

uint64_t read_accumulator() { return registers().accumulator.await(); }
Extreme read_extreme() { return registers().extreme.await(); }
uint64_t read_merge_counts() { return registers().merge_counts.await(); }

}  // namespace npulens::vec
