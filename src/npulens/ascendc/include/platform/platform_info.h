// The older way for a tiling function to ask about the chip.
#pragma once

#include <string>

#include "tiling/platform/platform_ascendc.h"

namespace fe {

using LocalMemType = platform_ascendc::CoreMemType;

class PlatFormInfos {
 public:
  uint32_t GetCoreNum() const { return chip_.GetCoreNum(); }
  uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? chip_.GetCoreNumAiv() : chip_.GetCoreNumAic();
  }
  void GetLocalMemSize(LocalMemType memory, uint64_t& size) const { chip_.GetCoreMemSize(memory, size); }

 private:
  platform_ascendc::PlatformAscendC chip_{nullptr};
};

}  // namespace fe

namespace npulens::op {
inline fe::PlatFormInfos platform;
}
