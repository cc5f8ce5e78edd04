// The vector unit's registers. Each core has its own.
#pragma once

#include "npulens/vector.h"

namespace npulens::vec {

// A bit for each lane of a repeat.
using Lanes = unsigned __int128;

constexpr Lanes kAllLanes = ~Lanes(0);
constexpr Lanes leading_lanes(uint64_t count) { return count >= 128 ? kAllLanes : (Lanes(1) << count) - 1; }
constexpr bool is_leading(Lanes mask) { return (mask & (mask + 1)) == 0; }

// A register that an instruction fills from its operands' values, unless --timing-only has skipped them.
template <class T>
class ResultRegister {
 public:
  void set(const T& value) { value_ = value, skipped_ = false; }
  // A mix kernel's cube core skips all vector work, and reads zeros.
  void skip() { skipped_ = has_vector_unit(); }
  const T& get() const {
    if (skipped_) refuse_skipped_values();
    return value_;
  }
  const T& await() const {
    await_result_register(Pipe::kV);
    return get();
  }

 private:
  T value_{};
  bool skipped_ = false;
};

struct Registers {
  bool counter_mode = false;
  Lanes mask = kAllLanes;
  uint64_t control = default_control() | uint64_t(1) << kKeepsInfinityBit;
  uint64_t dequant_scale = has_registers() ? half(1).bits : 0;
  ResultRegister<Lanes> compare;
  ResultRegister<uint64_t> accumulator, merge_counts;
  ResultRegister<Extreme> extreme;

  void reset_mask() { counter_mode = false, mask = kAllLanes; }
  void set_mask_length(int64_t length);
};

inline Registers& registers() { return core_state<Registers>(); }

}  // namespace npulens::vec
