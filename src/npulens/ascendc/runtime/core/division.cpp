// An integer division by zero traps on x86-64, but neither on the device nor on an Arm host, and real kernels
// make ones whose result they never use. So the program goes on, with Arm's result: a quotient of 0.
#include <ucontext.h>
#include <unistd.h>

#include <utility>

#include "core.h"

namespace npulens {

#if defined(__x86_64__)

namespace {

// The ModRM byte, and the scaled index and displacement that it calls for.
size_t operand_bytes(const uint8_t* operand) {
  const uint8_t mode = operand[0] >> 6;
  if (mode == 3) return 1;
  const bool is_indexed = (operand[0] & 7) == 4, has_no_base = mode == 0 && (operand[is_indexed] & 7) == 5;
  return 1 + is_indexed + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

}  // namespace

bool step_over_division(void* context) {
  constexpr uint8_t kSixteenBits = 0x66, kRex = 0x40, kDivideByte = 0xf6, kDivide = 0xf7;
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const uint8_t* code = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
  while (*code == kSixteenBits || (*code & 0xf0) == kRex) ++code;
  if (*code == kDivide)
    registers[REG_RDX] = std::exchange(registers[REG_RAX], 0);
  else if (*code == kDivideByte)
    registers[REG_RAX] = (registers[REG_RAX] & 0xff) << 8;
  else
    return false;
  registers[REG_RIP] = reinterpret_cast<greg_t>(code + 1 + operand_bytes(code + 1));

  static bool warned = false;
  constexpr char kWarning[] =
      "npulens: warning: the program divides an integer by zero. It goes on, as on the device, but the "
      "result may differ there.\n";
  if (!std::exchange(warned, true)) (void)!write(STDERR_FILENO, kWarning, sizeof kWarning - 1);
  return true;
}

#else

bool step_over_division(void*) { return false; }

#endif

}  // namespace npulens
