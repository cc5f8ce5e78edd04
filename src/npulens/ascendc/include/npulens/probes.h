// What the rewriter wraps the expressions of SIMT code in. See toolchain/probes.
//
// Most passes through a probe only count down its quota and, for an access, check that the address carries on
// a steady stride. The runtime is called when either fails, and for every pass while it samples a thread.
#pragma once

#include <type_traits>
#include <utility>

#include "npulens/generated_threads.h"
#include "npulens/machine.h"

namespace npulens::probe {

struct Tally;

struct Site {
  ThreadOp op;
  CacheHint hint;
  uint16_t instructions, operations;
  uint32_t round;
  bool has_fixed_divisor, has_plain_address;
  uint8_t unrolled_turns;
  int64_t quota = 0;
  uint64_t next_address = 0;
  int64_t stride = 0;
  Tally* tally = nullptr;
};

// Of an object in memory.
struct Shape {
  uint32_t size_bytes;
  uint8_t width_bytes;  // Of the widest access that its alignment allows.
  bool is_volatile;
};

// Threads may branch on any value, so a kernel that starts them skips none under --timing-only.
void need_all_values();

void note_step(Site& site, ThreadOp op, uint64_t address = 0);
void note_access(Site& site, uint64_t address, Shape shape);

// From the start of GM to the end of the on-chip memories. A thread's own variables lie outside.
constexpr uint64_t kDeviceBegin = 0x1240'0000'0000, kDeviceEnd = kOnChipBase + kOnChipSpan;
constexpr size_t kWidestAccessBytes = 8;
// Beyond it, subtracting multiples of pi in a few parts no longer leaves a float's digits.
constexpr float kLargeAngle = 65536;

constexpr NPULENS_INLINE void count(Site& site, ThreadOp op) {
  if (!__builtin_is_constant_evaluated() && __builtin_expect(--site.quota < 0, 0)) note_step(site, op);
}

template <class T>
constexpr NPULENS_INLINE void touch(Site& site, T* object) {
  if constexpr (std::is_object_v<T> && !std::is_array_v<T>) {
    if (__builtin_is_constant_evaluated()) return;
    const uint64_t address = uint64_t(object);
    if (address - kDeviceBegin >= kDeviceEnd - kDeviceBegin) return;
    if (__builtin_expect(--site.quota >= 0 && address == site.next_address, 1)) {
      site.next_address += site.stride;
    } else {
      constexpr uint8_t width = alignof(T) < kWidestAccessBytes ? alignof(T) : kWidestAccessBytes;
      note_access(site, address, {sizeof(T), width, std::is_volatile_v<T>});
    }
  }
}

template <class Result>
constexpr ThreadOp choose(ThreadOp integer, ThreadOp wide, ThreadOp floating) {
  using T = std::decay_t<Result>;
  if (std::is_integral_v<T> || std::is_enum_v<T>) return sizeof(T) > 4 ? wide : integer;
  return std::is_pointer_v<T> ? integer : floating;
}

constexpr NPULENS_INLINE void step(Site& site) {
  if (!__builtin_is_constant_evaluated()) count(site, site.op);
}

// Each of these gives back a reference for an object, and a value for a value.

template <class T>
constexpr NPULENS_INLINE T computed(Site& site, T&& result) {
  count(site, choose<T>(ThreadOp::kInteger, ThreadOp::kWideInteger, ThreadOp::kFloat));
  return static_cast<T&&>(result);
}

template <class T>
constexpr NPULENS_INLINE T divided(Site& site, T&& result) {
  count(site, choose<T>(ThreadOp::kIntegerDivide, ThreadOp::kWideDivide, ThreadOp::kFloatDivide));
  return static_cast<T&&>(result);
}

template <class T>
constexpr NPULENS_INLINE T access(Site& site, T&& object) {
  if constexpr (std::is_reference_v<T>) touch(site, __builtin_addressof(object));
  return static_cast<T&&>(object);
}

// What is about to be indexed. Only a pointer has to be loaded for that.
template <class T>
constexpr NPULENS_INLINE T base(Site& site, T&& object) {
  if constexpr (std::is_reference_v<T> && std::is_pointer_v<std::remove_reference_t<T>>) touch(site, &object);
  return static_cast<T&&>(object);
}

// A pointer through which a call of the API reads or writes.
template <class T>
constexpr NPULENS_INLINE T* through(Site& site, T* pointer) {
  touch(site, pointer);
  return pointer;
}

template <class T>
constexpr NPULENS_INLINE T angle(Site& site, T&& radians) {
  if constexpr (std::is_arithmetic_v<std::decay_t<T>>)
    if (__builtin_fabsf(radians) > kLargeAngle) step(site);
  return static_cast<T&&>(radians);
}

template <class T>
NPULENS_INLINE T* flushed(Site& site, T* pointer) {
  if (--site.quota < 0) note_step(site, site.op, uint64_t(pointer));
  return pointer;
}

}  // namespace npulens::probe
