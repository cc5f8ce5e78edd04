// How an instruction passes over its operands: which lanes of which repeats (a Sweep), and where each
// operand keeps them (a Track).
//
// Cast(halves, floats, mode, /*mask*/ 20, /*repeats*/ 2, {1, 2, 4, 16}) sweeps 20 of 64 lanes twice:
//
//   floats  [########|        |########|        |####    | ...    bursts 64 bytes apart, repeats 512
//   halves  [################|####            | ...               bursts 32 bytes apart, repeats 128
#pragma once

#include "formats.h"
#include "registers.h"

namespace npulens::vec {

struct Sweep {
  uint32_t lanes;  // In a repeat.
  uint32_t repeats;
  Lanes mask, last_mask;  // They differ only where a count ends inside the last repeat.
  Mode mode = Mode::kNone;

  static Sweep whole(uint32_t lanes, uint32_t repeats) {
    return {lanes, repeats, leading_lanes(lanes), leading_lanes(lanes)};
  }
  Lanes mask_of(uint32_t repeat) const { return repeat + 1 == repeats ? last_mask : mask; }
  // With one lane for each `size` of these, which takes part if any of them does.
  Sweep grouped(uint32_t size) const;
};

constexpr uint32_t lanes_of(DType dtype) { return kRepeatBytes * 8 / bits_in(dtype); }
// A mask has 128 bits, so narrower elements are swept in parts of a repeat.
constexpr uint32_t swept_lanes_of(DType dtype) { return bits_in(dtype) < 16 ? 128 : lanes_of(dtype); }
inline uint32_t repeats_in(const Sweep& sweep, DType widest) {
  return ceil_div(sweep.repeats, lanes_of(widest) / sweep.lanes);
}

// Reads and writes the mask register as the call does. With no lane to compute, it has no repeats.
Sweep sweep_of(const Extent& extent, uint32_t lanes);

// One past the highest lane that takes part.
uint32_t reach_of(Lanes mask);

struct Track {
  Place place;
  uint32_t lane_bits = 0, burst_bytes = kBlockBytes;
  int64_t burst_stride = kBlockBytes, repeat_stride = 0;

  explicit operator bool() const { return lane_bits; }
  uint8_t* repeat(uint32_t index) const { return place.data + index * repeat_stride; }
};

// Each is a fault unless the operand is in UB and aligned. `what` names it in the message.
Track track_of(const char* what, const Stream& stream, uint32_t lanes);
Track packed_track(const char* what, Place place, uint32_t lane_bits, uint32_t lanes,
                   uint32_t alignment_bytes = kBlockBytes);

Operand region_of(const Track& track, Access access, const Sweep& sweep);
// Contiguous bytes, in the form of repeats of eight blocks.
Operand packed_region(Place place, Access access, uint64_t bytes);
// For an operand whose values decide what an instruction touches, and so are read before it is issued.
void require_readable(const char* what, Place place, uint64_t bytes);

// For a call that looks at values before it issues anything. A mix kernel's cube core is to skip it; in a
// cube kernel it is a fault.
bool on_cube_core();

// True if the caller is to compute. With no repeats, only the call itself costs anything.
bool issue_vector(Opcode opcode, DType dtype, DType result_dtype, uint32_t repeats, Mode mode,
                  const Operand* operands, size_t count, const char* name = nullptr);
inline bool issue_vector(Opcode opcode, DType dtype, uint32_t repeats, Mode mode,
                         std::initializer_list<Operand> operands) {
  return issue_vector(opcode, dtype, dtype, repeats, mode, operands.begin(), operands.size());
}

// What an instruction reads of a scalar that is in UB; empty for any other.
Operand region_of(const Scalar& scalar, DType dtype);
// Call it once the instruction has been issued.
uint64_t value_of(const Scalar& scalar, DType dtype);

constexpr uint32_t report_bits(Report report, uint32_t value_bits) {
  return report == Report::kValue ? value_bits : report == Report::kIndex ? 32 : 2 * value_bits;
}
constexpr uint64_t reported(Report report, Extreme extreme, uint32_t value_bits) {
  if (report == Report::kIndex) return extreme.index;
  return report == Report::kIndexValue ? extreme.index | extreme.value << value_bits
                                       : extreme.value | extreme.index << value_bits;
}

struct alignas(64) RepeatBuffer {
  uint8_t bytes[kRepeatBytes] = {};
};

// One repeat's lanes side by side, in place or in `spare`. Lanes that take no part hold anything.
const uint8_t* fetch(const Track& track, uint32_t repeat, Lanes mask, RepeatBuffer& spare);
void deposit(const Track& track, uint32_t repeat, Lanes mask, const uint8_t* values);

// An instruction in which lane i of the target depends on lane i of each source alone.
struct Lanewise {
  Opcode opcode;
  DType dtype, result_dtype;
  Sweep sweep;
  Track target, a, b;  // A source may be absent.
  bool reads_target = false;
  const Operand* extra_source = nullptr;
  Operand scalar_source{};
  const char* name = nullptr;
};
Lanewise lanewise(Opcode opcode, const Extent& extent, const Stream& target, const Stream& a = {},
                  const Stream& b = {});

// Contiguous lanes to compute: a run that starts at lane `first` of the sweep.
struct Batch {
  uint8_t* target;
  const uint8_t *a, *b;
  size_t lanes, first;
};

// Issues the instruction and, unless its values are skipped, calls `compute` on all of its lanes.
void execute(const Lanewise& work, void (*compute)(const void* context, const Batch&), const void* context);
template <class Compute>
void execute(const Lanewise& work, const Compute& compute) {
  const auto call = [](const void* self, const Batch& batch) { (*static_cast<const Compute*>(self))(batch); };
  execute(work, call, &compute);
}

}  // namespace npulens::vec
