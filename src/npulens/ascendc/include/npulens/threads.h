// What the SIMT API, and the source rewriter, ask of the threads' engine in runtime/simt.
#pragma once

#include "npulens/machine.h"

struct dim3 {
  unsigned int x, y, z;
  template <class X = int, class Y = int, class Z = int,
            class = std::enable_if_t<std::is_convertible_v<X, unsigned int>>>
  constexpr dim3(X x = 1, Y y = 1, Z z = 1) : x(x), y(y), z(z) {}
};

namespace npulens::simt {

constexpr uint64_t kLeastDataCacheBytes = 32 << 10;  // Of UB.

constexpr uint32_t kWarpLanes = 32, kMostThreads = 2048, kDefaultLaunchBound = 1024;

constexpr uint64_t volume_of(dim3 shape) { return uint64_t(shape.x) * shape.y * shape.z; }

// No thread sees them change.
namespace built_in {
extern const dim3 threadIdx asm("npulens_thread_index");
extern const dim3 blockIdx asm("npulens_block_index");
extern const dim3 blockDim asm("npulens_block_shape");
extern const dim3 gridDim asm("npulens_grid_shape");
constexpr int32_t warpSize = kWarpLanes;
}  // namespace built_in

// ---- Starting threads ----

// A closure, with the function that runs a copy of it.
struct Body {
  void (*enter)(void*);
  const void* closure;
  size_t bytes;
};

template <class Closure>
Body body_of(const Closure& closure) {
  const auto enter = [](void* shared) {
    Closure own = *static_cast<Closure*>(shared);
    own();
  };
  return {enter, &closure, sizeof closure};
}

// One block of a SIMT kernel; one call of a `__simt_vf__` function.
void run_block(Body body);
void call_function(dim3 shape, Body body);

template <class Closure>
void run_kernel(Closure closure) {
  run_block(body_of(closure));
}

// The first statement of both is `if (declare_bound(N)) return;`. The engine calls once just to learn N.
bool declare_bound(uint32_t threads);
constexpr uint32_t launch_bound(uint32_t threads, uint32_t /* blocks */ = 1) { return threads; }
constexpr uint32_t threads_with_registers(uint32_t each) {
  return each <= 16 ? 2048 : each <= 32 ? 1024 : each <= 64 ? 512 : 256;
}

// ---- Shared memory ----

// A variable in UB keeps its place on a core. `site` tells declarations apart.
void* place_shared(size_t bytes, size_t alignment, const void* site);
void* dynamic_shared();

template <class Variable>
Variable& shared(size_t alignment, const void* site) {
  if constexpr (std::is_array_v<Variable> && !std::extent_v<Variable>)
    return *static_cast<Variable*>(dynamic_shared());
  else
    return *static_cast<Variable*>(place_shared(sizeof(Variable), alignment, site));
}

// ---- Where a thread is, so that the lanes of a warp meet as they would in lockstep ----
// See toolchain/lockstep.py. Positions grow along the source. Outside a thread these do nothing.

void reach(uint32_t position);
// Reaches the position, and waits for the lanes that are behind.
void converge(uint32_t position);
void next_turn();
// Of a loop that may be waiting for someone else's write.
void next_poll();
// A loop that polls through a plain pointer has no effects, so the vendor's compiler removes it. Here it is
// kept until the launch would hang.
bool drops_plain_poll();

// One call of a function, or one run of a loop.
class Scope {
 public:
  Scope();
  explicit Scope(uint32_t position);
  Scope(const Scope&) = delete;
  ~Scope();
};

// ---- Working together ----

bool in_thread();
uint32_t thread_rank();
// Waits for the `count` threads from rank `first` on.
void synchronise(uint32_t first, uint32_t count);
void fence();

enum class WarpOp : uint8_t { kConverge, kVote, kShuffle, kReduce };

// Among the active lanes of the warp. A lane that is not active gives zero bits.
uint32_t vote(bool predicate);
uint64_t shuffle_bits(uint64_t bits, uint32_t source_lane);
uint64_t reduce_bits(uint64_t bits, uint64_t (*combine)(uint64_t, uint64_t));

// Among all of the `count` threads from rank `first` on.
uint64_t broadcast_bits(uint64_t bits, uint32_t first, uint32_t count, uint32_t source_rank);
uint32_t count_votes(bool predicate, uint32_t first, uint32_t count);

template <class T>
uint64_t to_word(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_word(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// ---- Memory ----

enum class Atomic : uint8_t { kAdd, kSub, kExch, kMax, kMin, kInc, kDec, kCas, kAnd, kOr, kXor };

// The two halves of an atomic operation, between which no other thread runs. The scalar unit may use them
// too.
uint64_t begin_atomic(const volatile void* address, uint32_t bytes, Atomic operation);
void end_atomic(volatile void* address, uint32_t bytes, uint64_t bits);
// Nothing looks at the result of this thread's next atomic operation.
void discard_result();

bool is_on_thread_stack(const void* address);
uint8_t* thread_stack();

// It only ever grows, and is alike in every run. Times are predicted after the run, so it is none of them.
uint64_t clock();

}  // namespace npulens::simt
