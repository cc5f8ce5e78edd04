// The copy instruction, between any two memories, and the registers that it obeys.
#pragma once

#include "npulens/machine.h"

namespace npulens {

enum class AtomicOp : uint8_t { kNone, kAdd, kMax, kMin };

// Strides run from start to start, in bytes.
struct CopyLoop {
  uint32_t count = 1;
  int64_t source_stride = 0, target_stride = 0;
};
// dav-3510's loop mode: two loops around the bursts of every copy between GM and UB, or from GM to L1.
struct CopyLoops {
  CopyLoop inner, outer;
};

struct TransferRegisters {
  AtomicOp atomic_op = AtomicOp::kNone;
  DType atomic_dtype = DType::kFp32;
  uint8_t scalar_atomic_type = 0;  // An AscendC::AtomicDtype. No copy obeys it.
  uint64_t pad_bits = 0;
  CopyLoops loads, stores, l1_loads;
};

inline CopyLoops& set_copy_loops(bool into_ub) {
  set_register();
  return into_ub ? core_state<TransferRegisters>().loads : core_state<TransferRegisters>().stores;
}

inline void set_scalar_atomic_type(uint8_t type) {
  set_register();
  core_state<TransferRegisters>().scalar_atomic_type = type;
}

// How an instruction that stores to `target` accesses it: atomically while an atomic mode is on.
Access store_access(Place target);
// Stores bytes that an issued instruction has produced, obeying the atomic mode.
void store(uint8_t* target, const uint8_t* source, size_t bytes);

// The pipe that moves data between two memories. A fault if there is no such path.
Pipe transfer_pipe(Memory from, Memory to);

// Strides run from start to start, in bytes.
struct Bursts {
  uint32_t count, bytes;
  int64_t source_stride, target_stride;
};
void copy(Place target, Place source, DType dtype, const Bursts& bursts, Mode mode = Mode::kNone);

// DataCopyPad pads with its value if it is asked for any padding, and else with a burst's first element.
enum class Filler : uint8_t { kAsAsked, kValue, kFirstElement };

// Around each burst on its way into UB, where it is also filled up to a whole block.
struct Padding {
  uint32_t left_bytes, right_bytes, element_bytes;
  bool has_value;
  uint64_t value_bits;
  Filler filler = Filler::kAsAsked;
  bool compact = false;  // The bursts follow each other with no padding, and only the last is filled up.
};
void copy_padded(Place target, Place source, DType dtype, const Bursts& bursts, const Padding& padding);

// One dimension of a sliced copy, innermost first, in elements.
struct Slice {
  uint32_t first, last, gap, burst_blocks, extent;
};
void copy_slices(Place target, Place source, DType dtype, uint32_t element_bytes, const Slice* target_slices,
                 const Slice* source_slices, uint32_t dimensions);

}  // namespace npulens
