// How the register API reports what a vector function executes. One call of a function becomes one SIMD_VF
// instruction. Each operation reports itself first, and then computes:
//
//   if (execute({RegisterOp::kVadd, DType::kFp32}, {&z.tag}, {&x.tag, &y.tag, &mask.tag}))
//     add(z, x, y, mask);
#pragma once

#include <initializer_list>

#include "npulens/generated_registers.h"
#include "npulens/machine.h"

namespace npulens {

constexpr uint32_t kRegisterBytes = 256;

// Part of every register, of whatever kind, and copied with it. Only the recorder looks inside.
struct RegisterTag {
  uint64_t writer = 0;
};

struct RegisterStep {
  RegisterOp op;
  DType dtype;                        // Of the first source.
  DType result_dtype = DType::kNone;  // If it differs.
  uint8_t registers = 1;              // 2 for a register pair.
  uint8_t variant = 0;                // Of a MEM_BAR, a BarrierScope. Of arithmetic, 1 in a precise mode.
};

enum BarrierScope : uint8_t { kStoreThenLoad = 1, kLoadThenStore = 2, kStoreThenStore = 4 };

// The UB that a load or store touches: `count` pieces of `bytes`, each `stride` after the last; or, for a
// gather or scatter, at `offsets` in bytes. Lanes that a mask switches off are left out where that is easy.
struct UbAccess {
  const void* address;
  Access access;
  uint32_t bytes, count = 1;
  int32_t stride = 0;
  const uint32_t* offsets = nullptr;
};

// True if the caller is to compute the values. A fault outside a vector function, or outside UB.
bool execute(RegisterStep step, std::initializer_list<RegisterTag*> written,
             std::initializer_list<const RegisterTag*> read, const UbAccess* access = nullptr);

// Of a mask for the first lanes: how many of a register's bytes it leaves out. `counts_down` is for one that
// takes its lanes from a count.
void note_idle_bytes(uint32_t bytes, bool counts_down);

// Wraps the condition of a `for` loop in a vector function, so that turns which do the same are recorded
// once. `loop` tells it from the loops around it. The rewriter adds this to the user's loops.
constexpr int32_t kUnknownCounter = -1, kCounterOfOtherType = -2;
void note_loop_test(uint32_t loop, bool goes_on, int32_t counter = kUnknownCounter);
constexpr inline __attribute__((always_inline)) bool loop_test(uint32_t loop, bool goes_on) {
  if (!__builtin_is_constant_evaluated()) note_loop_test(loop, goes_on);
  return goes_on;
}
// For a loop that declares its counter. A hardware loop's is a uint16_t that holds the number of the turn.
template <class Counter>
constexpr inline __attribute__((always_inline)) bool loop_test(uint32_t loop, bool goes_on,
                                                               const Counter& counter) {
  int32_t value = kCounterOfOtherType;
  if constexpr (std::is_same_v<Counter, uint16_t>) value = counter;
  if (!__builtin_is_constant_evaluated()) note_loop_test(loop, goes_on, value);
  return goes_on;
}

// The first statement of each `__simd_vf__` function. Only the outermost one counts.
class VectorFunction {
 public:
  VectorFunction();
  ~VectorFunction();
  VectorFunction(const VectorFunction&) = delete;
};

}  // namespace npulens
