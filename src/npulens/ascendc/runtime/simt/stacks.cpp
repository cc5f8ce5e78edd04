// A context is a stack pointer, with the callee-saved registers just above it. The C library's swapcontext
// also makes a system call, and takes fifty times as long.
#include "stacks.h"

#include <sys/mman.h>

#include <vector>

#include "hooks.h"
#include "npulens/machine.h"

// Where the start function and the return address lie in a saved context, in words.
#if defined(__x86_64__)
constexpr size_t kContextWords = 7, kStartWord = 4, kReturnWord = 6;
asm(R"(
  .pushsection .text
  .globl npulens_switch, npulens_first_call
  .hidden npulens_switch, npulens_first_call
  .p2align 4
npulens_switch:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
npulens_first_call:
  .cfi_startproc
  .cfi_undefined rip
  call *%rbx
  ud2
  .cfi_endproc
  .popsection
)");
#elif defined(__aarch64__)
constexpr size_t kContextWords = 20, kStartWord = 0, kReturnWord = 11;
asm(R"(
  .macro npulens_each_pair move
  \move x19, x20, [sp, 0]
  \move x21, x22, [sp, 16]
  \move x23, x24, [sp, 32]
  \move x25, x26, [sp, 48]
  \move x27, x28, [sp, 64]
  \move x29, x30, [sp, 80]
  \move d8, d9, [sp, 96]
  \move d10, d11, [sp, 112]
  \move d12, d13, [sp, 128]
  \move d14, d15, [sp, 144]
  .endm
  .pushsection .text
  .globl npulens_switch, npulens_first_call
  .hidden npulens_switch, npulens_first_call
  .p2align 4
npulens_switch:
  sub sp, sp, 160
  npulens_each_pair stp
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  npulens_each_pair ldp
  add sp, sp, 160
  ret
npulens_first_call:
  .cfi_startproc
  .cfi_undefined x30
  blr x19
  brk 0
  .cfi_endproc
  .popsection
)");
#else
#error "npulens runs on x86-64 and aarch64."
#endif

extern "C" __attribute__((visibility("hidden"))) void npulens_first_call();

namespace npulens::simt {

namespace {

constexpr size_t kStackBytes = 192 << 10, kGuardBytes = 64 << 10;
// A guard costs two of the process's 65,530 mappings, so the stacks past this many have none.
constexpr size_t kMostGuards = 16384;
// Tops that were a power of two apart would share a few sets of the host's cache.
constexpr size_t kStaggerBytes = 64, kStaggers = 48;

std::vector<Range> free_stacks, guards;
size_t stack_count;

}  // namespace

Range take_stack() {
  if (!free_stacks.empty()) {
    const Range stack = free_stacks.back();
    free_stacks.pop_back();
    return stack;
  }
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
  void* const base = mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (base == MAP_FAILED) fault("limit", "There is no memory left for the stacks of waiting threads.");
  const uint64_t bottom = uint64_t(base) + kGuardBytes;
  if (guards.size() < kMostGuards && !mprotect(base, kGuardBytes, PROT_NONE))
    guards.push_back({uint64_t(base), bottom});
  return {bottom, bottom + kStackBytes - stack_count++ % kStaggers * kStaggerBytes};
}

void give_back(Range stack) { free_stacks.push_back(stack); }

void* context_on(Range stack, void (*start)()) {
  uint64_t* const context = reinterpret_cast<uint64_t*>(stack.end) - kContextWords;
  std::fill_n(context, kContextWords, 0);
  context[kStartWord] = uint64_t(start);
  context[kReturnWord] = uint64_t(npulens_first_call);
  return context;
}

bool is_past_stack(const void* address) {
  const Range byte{uint64_t(address), uint64_t(address) + 1};
  return std::any_of(guards.begin(), guards.end(), [&](Range guard) { return guard.holds(byte); });
}

}  // namespace npulens::simt
