#include "basic/system.h"
#include "tiling/platform/platform_ascendc.h"

namespace platform_ascendc {

using npulens::chip;
using npulens::Memory;

uint32_t PlatformAscendC::GetCoreNum() const { return GetCoreNumAiv(); }
uint32_t PlatformAscendC::GetCoreNumAic() const { return chip().cube_cores; }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return chip().vector_cores; }
SocVersion PlatformAscendC::GetSocVersion() const {
  if (npulens::is_dav_3510()) return SocVersion::ASCEND950;
  return chip().coupled ? SocVersion::ASCEND310P : SocVersion::ASCEND910B;
}
NpuArch PlatformAscendC::GetCurNpuArch() const { return NpuArch(chip().arch); }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return npulens::kSystemWorkspaceBytes; }

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum,
                                            uint32_t aivCoreNum) const {
  if (!aicCoreNum || aivCoreNum < aicCoreNum) return sliceNum;
  return npulens::ceil_div(sliceNum, aivCoreNum / aicCoreNum);
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const {
  constexpr Memory memories[] = {Memory::kL0A, Memory::kL0B, Memory::kL0C, Memory::kL1, Memory::kGm,
                                 Memory::kUb,  Memory::kGm,  Memory::kFb,  Memory::kBt};
  if (memType >= CoreMemType::RESERVED)
    npulens::fault("bad-argument", "GetCoreMemSize has no memory %d.", int(memType));
  size = memType == CoreMemType::L2 ? chip().l2_bytes : chip().capacity_bytes(memories[int(memType)]);
  if (memType == CoreMemType::UB) size -= reserved_ub_bytes_;
  if (!size) npulens::unsupported("GetCoreMemSize of a memory whose size the chip file does not give");
}

// The nominal rates of one dav-2201 core, from the vendor's platform files.
void PlatformAscendC::GetCoreMemBw(const CoreMemType& memType, uint64_t& bytesPerCycle) const {
  if (memType != CoreMemType::L2 && memType != CoreMemType::HBM)
    npulens::fault("bad-argument", "GetCoreMemBw takes only L2 or HBM.");
  bytesPerCycle = memType == CoreMemType::L2 ? 110 : 32;
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
  static PlatformAscendC platform(nullptr);
  return &platform;
}

}  // namespace platform_ascendc
