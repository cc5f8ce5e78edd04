// Logical positions, and the memory behind each.
#pragma once

#include "npulens/machine.h"

namespace npulens {
// What result_pipe() will be, and where a kernel keeps those results.
#if __NPU_ARCH__ == 2002
constexpr Pipe kResultPipe = Pipe::kV;
constexpr Memory kResultMemory = Memory::kUb;
#else
constexpr Pipe kResultPipe = Pipe::kFix;
constexpr Memory kResultMemory = Memory::kGm;
#endif
}  // namespace npulens

namespace AscendC {

// clang-format off
enum class TPosition : uint8_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM,
  C2PIPE2GM, C2PIPE2LOCAL, MAX
};
// clang-format on
using QuePosition = TPosition;

// In the order of npulens::Memory.
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position) {
  using H = Hardware;
  constexpr H memories[] = {
      H::GM, H::L1, H::L0A, H::L1, H::L0B, H::L1,     H::BIAS,   H::L0C, H(npulens::kResultMemory),
      H::UB, H::UB, H::UB,  H::L1, H::L1,  H::FIXBUF, H::FIXBUF, H::MAX};
  return memories[int(position)];
}

}  // namespace AscendC

namespace npulens {

constexpr Memory memory_at(AscendC::TPosition position) { return Memory(AscendC::GetPhyType(position)); }

constexpr AscendC::TPosition position_in(Memory memory) {
  using P = AscendC::TPosition;
  constexpr P positions[] = {P::GM, P::VECCALC, P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM};
  return positions[int(memory)];
}

}  // namespace npulens
