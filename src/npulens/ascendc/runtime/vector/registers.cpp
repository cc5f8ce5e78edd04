#include "registers.h"

#include "formats.h"

namespace npulens::vec {
namespace {

Registers& mask_registers() {
  issue(instruction(Opcode::kSetMask, Pipe::kS));
  return registers();
}

}  // namespace

void set_counter_mode(bool on) { mask_registers().counter_mode = on; }

bool in_counter_mode() { return registers().counter_mode; }

void set_mask(uint64_t high, uint64_t low) { mask_registers().mask = Lanes(high) << 64 | low; }

void set_mask_length(int64_t length) {
  if (length < 0) fault("bad-argument", "The mask is %lld, but it cannot be negative.", (long long)length);
  Registers& state = mask_registers();
  state.mask = state.counter_mode ? Lanes(length) : leading_lanes(length);
}

uint64_t control_register() { return registers().control; }

void set_control_bits(int first_bit, int last_bit, uint64_t value) {
  set_register();
  const uint64_t field = uint64_t(leading_lanes(last_bit - first_bit + 1)) << first_bit;
  uint64_t& control = registers().control;
  control = (control & ~field) | (value << first_bit & field);
}

Overflow current_overflow() {
  const uint64_t control = control_register();
  const auto bit = [=](int number) -> bool { return control >> number & 1; };
  return {!bit(kKeepsInfinityBit), bit(kIntegersSaturateBit), bit(kCastsWrapBit)};
}

void set_dequant_scale(uint64_t bits) {
  set_register();
  registers().dequant_scale = bits;
}

uint64_t read_accumulator() { return registers().accumulator.await(); }
Extreme read_extreme() { return registers().extreme.await(); }
uint64_t read_merge_counts() { return registers().merge_counts.await(); }

}  // namespace npulens::vec
