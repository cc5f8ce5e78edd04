// What an element-wise instruction computes.
#pragma once

#include "sweep.h"

namespace npulens::vec {

struct Operation {
  Opcode opcode;
  DType dtype, result_dtype;
  uint64_t scalar;
  bool scalar_first;
  Refinements refinements;
  Overflow overflow;
};

// A compound instruction as its steps: one operation, then perhaps an add, then perhaps ReLU.
enum class Addend { kNone, kTarget, kSecondSource };
struct Steps {
  Opcode first;
  Addend addend = Addend::kNone;
  bool rectifies = false;
};

[[noreturn]] inline void refuse(const Operation& operation) {
  fault("bad-argument", "%s has no form for %s.", name_of(operation.opcode), name_of(operation.dtype));
}

}  // namespace npulens::vec
