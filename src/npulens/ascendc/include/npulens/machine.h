// What a machine instruction is written with. Each one describes its operands, issues itself, and computes:
//
//   Instruction add = instruction(Opcode::kVadd, Pipe::kV, DType::kFp32);
//   add.count = repeats;
//   if (!issue(add, {region(z, Access::kWrite, 32, 8, 32, repeats, 256), ...})) return;
//   for (...) z.as<float>()[i] = ...;
//
// Values are computed at once, in program order. The rows are described in npulens/program/layout.py.
#pragma once

#include <initializer_list>

#include "npulens/device.h"
#include "npulens/keywords.h"
#include "npulens/numbers.h"

namespace npulens {

constexpr Mode operator|(Mode a, Mode b) { return Mode(uint32_t(a) | uint32_t(b)); }
constexpr Mode& operator|=(Mode& a, Mode b) { return a = a | b; }
constexpr bool has(Mode mode, Mode bit) { return uint32_t(mode) & uint32_t(bit); }

constexpr uint64_t ceil_div(uint64_t value, uint64_t step) { return (value + step - 1) / step; }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return ceil_div(value, step) * step; }

constexpr uint32_t kBlockBytes = 32;

// ---- Addresses ----

// Every on-chip memory starts at a 4 GiB boundary of the host's address space, so the low 32 bits of a
// pointer into it are the device's own address, and the next four name the Memory.
constexpr uint64_t kOnChipBase = 0x2000'0000'0000, kOnChipSpan = 0x2000'0000'0000, kMemorySlots = 16;

inline Memory memory_of(const void* pointer) {
  const uint64_t offset = uint64_t(pointer) - kOnChipBase;
  return offset < kOnChipSpan ? Memory((offset >> 32) % kMemorySlots) : Memory::kGm;
}
inline uint32_t offset_of(const void* pointer) { return uint32_t(uint64_t(pointer)); }

// A pointer into the running core's memory. Only the low 32 bits of `address` count. For a vector core of a
// mix kernel, the cube's memories are those of its block.
uint8_t* on_chip(Memory memory, uint64_t address);
// The same, into the UB of one of the block's vector cores, which the cube core of dav-3510 can write.
uint8_t* in_vector_ub(uint32_t sub_block, uint64_t address);

// Where an operand starts: a tensor without its type. A bare pointer is one too.
struct Place {
  uint8_t* data = nullptr;
  int32_t buffer = kNone;
  Mode cache = Mode::kNone;  // kL2Bypass after SetL2CacheHint. An instruction adds it to its own mode.

  Place() = default;
  Place(const void* pointer, int32_t buffer = kNone, Mode cache = Mode::kNone)
      : data((uint8_t*)pointer), buffer(buffer), cache(cache) {}
  Place operator+(int64_t bytes) const { return {data + bytes, buffer, cache}; }
  Memory memory() const { return memory_of(data); }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

// The row of the buffer table for this range, made if need be. A fault if the range does not fit.
int32_t declare_buffer(Memory memory, uint64_t address, uint64_t bytes, int32_t queue = kNone);
// The kernel has a plain pointer into the buffer, so it may touch it unseen.
void expose_buffer(int32_t buffer);

// ---- Issuing ----

constexpr Instruction instruction(Opcode opcode, Pipe pipe, DType dtype = DType::kNone,
                                  DType result_dtype = DType::kNone) {
  Instruction made{};
  made.opcode = opcode;
  made.pipe = pipe;
  made.dtype = dtype;
  made.result_dtype = result_dtype == DType::kNone ? dtype : result_dtype;
  made.link = kNone;
  return made;
}

// Lower `size_bytes` afterwards to cut the pattern short, or set `mask` and `size_bytes` together.
inline Operand region(Place place, Access access, uint32_t burst_bytes, uint32_t burst_count = 1,
                      int64_t burst_stride = 0, uint32_t repeat_count = 1, int64_t repeat_stride = 0) {
  const uint32_t size_bytes = burst_bytes * burst_count * repeat_count;
  return {uint64_t(place.data), burst_stride, repeat_stride, burst_bytes,    burst_count, repeat_count,
          size_bytes,           kNone,        place.buffer,  place.memory(), access,      0};
}

int32_t intern_mask(const MaskRow& mask);
uint16_t intern_label(const char* text);

// Records the instruction with the user's call stack, after any synchronisation that the vendor's compiler
// would insert. An operand outside its memory is a fault. An operand that is read and written is given twice.
// True if the caller is to compute the values. False under --timing-only for bulk work, and for an
// instruction of the other kind of core in a mix kernel, which the device skips too.
bool issue(const Instruction& instruction, const Operand* operands, size_t count);
inline bool issue(const Instruction& instruction, std::initializer_list<Operand> operands = {}) {
  return issue(instruction, operands.begin(), operands.size());
}

// A fault unless the place is in `memory` and, on chip, at a multiple of `alignment_bytes`.
void require_place(const char* what, Place place, Memory memory, uint32_t alignment_bytes = kBlockBytes);

// Call before these values steer an address or reach the user's code: it refuses to go on if --timing-only
// has skipped them.
void require_values(const Operand& operand);
[[noreturn]] void refuse_skipped_values();

// One element read or written by the scalar unit. A run of these becomes one instruction per source line.
void scalar_access(const void* pointer, uint32_t bytes, int32_t buffer, Access access,
                   Mode mode = Mode::kNone);

// The scalar unit is about to read a register that `pipe` writes, so the compiler makes it wait.
void await_result_register(Pipe pipe);

inline void set_register() { issue(instruction(Opcode::kSetRegister, Pipe::kS)); }

// The scalar work of a high-level API, in small calls of its own.
inline void library_call(uint32_t calls) {
  Instruction call = instruction(Opcode::kLibraryCall, Pipe::kS);
  call.count = calls;
  issue(call);
}

// ---- Faults: each ends the process, and reaches the user with their own line ----

// The kernel is wrong. `rule` is one of the checker's: out-of-bounds, misaligned, capacity, bad-argument...
[[noreturn]] void fault(const char* rule, const char* format, ...) __attribute__((format(printf, 2, 3)));
// The kernel may be right, but npulens cannot run `what`.
[[noreturn]] void unsupported(const char* what);

// ---- Synchronisation ----

void set_flag(Pipe source, Pipe target, uint32_t event, Origin origin = Origin::kUser);
void wait_flag(Pipe source, Pipe target, uint32_t event, Origin origin = Origin::kUser);
void barrier(Pipe pipe, Origin origin = Origin::kUser);

// Event ids of one pair of pipes: the lowest that no queue holds.
uint32_t fetch_event(Pipe source, Pipe target);
uint32_t allocate_event(Pipe source, Pipe target);
void release_event(Pipe source, Pipe target, uint32_t event);

// A set and its wait, on a free id.
inline void order(Pipe source, Pipe target) {
  const uint32_t event = fetch_event(source, target);
  set_flag(source, target, event);
  wait_flag(source, target, event);
}

// A fault if the launch has more blocks than the chip has cores, so that a wait for all of them would hang.
void require_all_blocks_running();
void set_cross_core(CrossCoreScope scope, Pipe pipe, uint32_t event);
// Only dav-3510 obeys `pipe`, and of the scopes tells only kOneVector from the rest.
void wait_cross_core(uint32_t event, Pipe pipe = Pipe::kS, CrossCoreScope scope = CrossCoreScope::kBlock);

// Lets other cores run until `ready(context)`. If none can, that is a deadlock while waiting for `what`.
void block_until(const char* what, bool (*ready)(void*), void* context);
template <class Ready>
void block_until(const char* what, Ready ready) {
  block_until(what, [](void* context) -> bool { return (*static_cast<Ready*>(context))(); }, &ready);
}

// An instruction of any core of this launch.
struct Link {
  int32_t core = kNone;
  uint32_t index = 0;
};
Link last_issued();
// Records that `pipe` waits until the instruction, which must not be a wait, has finished.
void wait_for(Pipe pipe, Link link);

// The user's call stack now; and, until called with kNone, the stack to give this core's instructions in
// place of their own, for work done on another core's behalf.
int32_t current_stack();
void attribute_to(int32_t stack);

// ---- Registers ----

void* core_state(int& slot, void* (*make)(), void (*destroy)(void*));
// The running core's own T, made on first use in each launch.
template <class T>
T& core_state() {
  static int slot = kNone;
  return *static_cast<T*>(core_state(
      slot, []() -> void* { return new T(); }, [](void* state) { delete static_cast<T*>(state); }));
}

}  // namespace npulens
