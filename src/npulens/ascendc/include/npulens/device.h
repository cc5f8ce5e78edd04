// The device as the host program sees it: the chip, its memory, and launching a kernel.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "npulens/generated.h"

namespace npulens {

// From NPULENS_CHIP: `name=Ascend910B1 clock_mhz=1850 cube_cores=24 ub_bytes=196608 ...`.
struct Chip {
  char name[64];
  uint64_t clock_mhz, cube_cores, vector_cores, l2_bytes;
  uint64_t coupled;  // 1 if each core has both a cube and a vector unit.
  uint64_t memory_bytes[kMemoryCount];
  uint64_t arch;  // 2201 for dav-2201.
  uint64_t ub_reserved_bytes;
  uint64_t capacity_bytes(Memory memory) const { return memory_bytes[int(memory)]; }
};
const Chip& chip();
inline bool is_dav_3510() { return chip().arch == 3510; }
// Then calls on tensors are built from operations on registers.
inline bool has_registers() { return is_dav_3510(); }
// The chip for a program that is started on its own, in the form of NPULENS_CHIP.
bool note_built_for(const char* description);

// Device addresses are host pointers too, and the same in every run. Null if memory has run out.
void* device_allocate(size_t bytes);
// False if `pointer` is not the start of a live allocation.
bool device_free(void* pointer);
// Whether all of the range lies in one live allocation.
bool is_device_range(const void* pointer, size_t bytes);
// The host has copied to, or filled, this range. One outside device memory is ignored.
void note_host_write(const void* pointer, size_t bytes);

struct LaunchConfig {
  const char* name;
  KernelKind kind;
  uint32_t vectors_per_block;  // Of a mix kernel: 1 or 2.
  uint32_t block_dim;
  bool auto_sync;
};
using KernelEntry = void (*)(void* arguments);
// Runs every block to its end. An entry that the kernel's kind has no use for may be null.
void launch(const LaunchConfig& config, KernelEntry cube_entry, KernelEntry vector_entry, void* arguments);

// Who is running. All zero outside a kernel.
struct Identity {
  bool in_kernel;
  CoreKind kind;
  KernelKind kernel_kind;
  uint32_t block, block_dim, sub_block, vectors_per_block;
};
extern Identity running;
inline bool in_kernel() { return running.in_kernel; }
inline bool is_coupled() { return running.kernel_kind == KernelKind::kCoupled; }
inline bool has_vector_unit() { return running.kind == CoreKind::kVector || is_coupled(); }
// The pipe that takes results out of L0C.
inline Pipe result_pipe() { return is_coupled() ? Pipe::kV : Pipe::kFix; }

// GetSysWorkSpacePtr(). It is set by the launch or the kernel, and cleared when the launch ends.
extern uint8_t* system_workspace;

// Storage for `__ubuf__ float x[N]` and its like. A declaration, told by `site`, keeps its place on a core.
void* place_array(Memory memory, size_t bytes, const void* site);

// Called on each turn of a loop in the user's kernel, so that the runtime can count scalar work, let other
// cores run past a spinning one, and stop a loop that never ends.
extern int64_t turns_until_pause;
void pause_loop();
constexpr inline __attribute__((always_inline)) bool loop_turn() {
  if (!__builtin_is_constant_evaluated() && __builtin_expect(--turns_until_pause <= 0, 0)) pause_loop();
  return true;
}

// Called as well before each turn of a loop that has no count, which may be waiting for another core.
void watch_turn();
constexpr inline __attribute__((always_inline)) void open_turn() {
  if (!__builtin_is_constant_evaluated()) watch_turn();
}

}  // namespace npulens
