// What dav-3510 adds to the scalar unit: atomics on GM, and some calls about the core itself.
#pragma once

#include "basic/cache.h"
#include "basic/debug.h"
#include "basic/system.h"
#include "basic/vector_forms.h"
#include "npulens/threads.h"

namespace npulens {

// Gives the old value.
template <class T, class Update>
T scalar_atomic(T* address, Update update) {
  require_place("The address of a scalar atomic", address, Memory::kGm);
  begin_scalar_atomic(address, sizeof(T));
  const T old = *address, updated = update(old);
  record_scalar_atomic(address, sizeof(T), updated != old);
  *address = updated;
  return old;
}

}  // namespace npulens

namespace AscendC {

#define NPULENS_SCALAR_ATOMIC(api, result, ...)                                             \
  template <class T>                                                                        \
  T api(T* address, std::remove_cv_t<T> value) {                                            \
    NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__);                                              \
    return npulens::scalar_atomic(address, [=]([[maybe_unused]] T old) { return result; }); \
  }
NPULENS_SCALAR_ATOMIC(AtomicAdd, old + value, int32_t, uint32_t, float, int64_t, uint64_t)
NPULENS_SCALAR_ATOMIC(AtomicMax, value > old ? value : old, int32_t, uint32_t, float, int64_t, uint64_t)
NPULENS_SCALAR_ATOMIC(AtomicMin, value < old ? value : old, int32_t, uint32_t, float, int64_t, uint64_t)
NPULENS_SCALAR_ATOMIC(AtomicExch, value, uint32_t, uint64_t)
#undef NPULENS_SCALAR_ATOMIC

template <class T>
T AtomicCas(T* address, std::remove_cv_t<T> expected, std::remove_cv_t<T> value) {
  NPULENS_REQUIRE_TYPE(AtomicCas, T, uint32_t, uint64_t);
  return npulens::scalar_atomic(address, [=](T old) { return old == expected ? value : old; });
}

constexpr uint32_t GetUBSizeInBytes() { return ASC_UB_SIZE; }

// In a file that uses threads, their data cache takes its part.
static inline uint32_t GetRuntimeUBSize() {
  uint32_t bytes = npulens::chip().capacity_bytes(npulens::Memory::kUb);
#ifdef NPULENS_SIMT
  bytes -= npulens::simt::kLeastDataCacheBytes;
#endif
  return bytes;
}

template <int count = 1>
void Nop() {
  npulens::Instruction idle = npulens::instruction(npulens::Opcode::kCustom, npulens::Pipe::kS);
  idle.count = count;
  idle.label = npulens::intern_label("NOP");
  npulens::issue(idle);
}

template <pipe_t pipe>
void MarkStamp(uint16_t index) {
  npulens::mark_stamp(npulens::Pipe(pipe), index);
}
template <pipe_t pipe, uint16_t index>
void MarkStamp() {
  MarkStamp<pipe>(index);
}

enum class EngineType { AIC, AIV };

template <EngineType engine, auto function, class... Arguments>
void Async(Arguments... arguments) {
  if ((engine == EngineType::AIV) == npulens::has_vector_unit()) function(arguments...);
}

}  // namespace AscendC
