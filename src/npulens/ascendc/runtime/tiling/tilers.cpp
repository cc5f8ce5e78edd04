#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "tiling/matmul_tilers.h"

void npulens::tiling::save(const void* fields, size_t size_bytes, void* buffer, size_t capacity_bytes,
                           const char* file, int line) {
  if (capacity_bytes < size_bytes) {
    std::fprintf(stderr,
                 "%s:%d: SaveToBuffer needs %zu bytes, but the buffer has %zu. Size it with GetDataSize().\n",
                 file, line, size_bytes, capacity_bytes);
    std::exit(EXIT_FAILURE);
  }
  std::memcpy(buffer, fields, size_bytes);
}

namespace matmul_tiling {
namespace {

using platform_ascendc::CoreMemType;
using platform_ascendc::PlatformAscendC;
using platform_ascendc::PlatformAscendCManager;

uint64_t size_of(const PlatformAscendC& platform, CoreMemType memory) {
  uint64_t bytes = 0;
  platform.GetCoreMemSize(memory, bytes);
  return bytes;
}

}  // namespace

MatmulApiTilingBase::MatmulApiTilingBase() : MatmulApiTilingBase(*PlatformAscendCManager::GetInstance()) {}

MatmulApiTilingBase::MatmulApiTilingBase(const PlatformAscendC& platform)
    : MatmulApiTilingBase(
          PlatformInfo{platform.GetSocVersion(), size_of(platform, CoreMemType::L1),
                       size_of(platform, CoreMemType::L0_C), size_of(platform, CoreMemType::UB),
                       size_of(platform, CoreMemType::L0_A), size_of(platform, CoreMemType::L0_B)}) {}

MatmulApiTilingBase::MatmulApiTilingBase(const PlatformInfo& platform) {
  request_.space = platform;
  request_.cube_cores = PlatformAscendCManager::GetInstance()->GetCoreNumAic();
  request_.bias_table_bytes = size_of(*PlatformAscendCManager::GetInstance(), CoreMemType::BT);
}

int32_t MatmulApiTilingBase::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
  auto& given = request_.given;
  std::tie(given.M, given.N, given.Ka, given.Kb) = std::tie(m, n, ka, kb);
  return 0;
}

int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1Size, int32_t l0CSize, int32_t ubSize, int32_t btSize) {
  if (std::min({l1Size, l0CSize, ubSize, btSize}) < npulens::tiling::kUnset) return -1;
  const auto limit = [](uint64_t& bytes, int32_t given) {
    if (given != npulens::tiling::kUnset) bytes = given;
  };
  limit(request_.space.l1Size, l1Size);
  limit(request_.space.l0CSize, l0CSize);
  limit(request_.space.ubSize, ubSize);
  limit(request_.bias_table_bytes, btSize);
  return 0;
}

int32_t MatmulApiTilingBase::SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
  auto& t = request_.given;
  std::tie(t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD) =
      std::tie(b, s, n, g, d);
  return 0;
}

int32_t MatmulApiTilingBase::SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
  auto& t = request_.given;
  std::tie(t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD) =
      std::tie(b, s, n, g, d);
  return 0;
}

int32_t MatmulApiTilingBase::SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
  auto& t = request_.given;
  std::tie(t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2) =
      std::tie(b, s, n, g, d);
  return 0;
}

int32_t MatmulApiTilingBase::SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n,
                                                   int32_t k) {
  SetALayout(batchA, m, 1, 1, k);
  SetBLayout(batchB, n, 1, 1, k);
  SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
  return SetBatchNum(std::max(batchA, batchB));
}

int64_t MatmulApiTilingBase::GetTiling(::TCubeTiling& tiling, const char* file, int line) {
  result_ = npulens::tiling::solve(request_, file, line);
  if (!result_) return -1;
  tiling = *result_;
  return 0;
}

int64_t MatmulApiTilingBase::GetTiling(optiling::TCubeTiling& tiling, const char* file, int line) {
  ::TCubeTiling plain;
  if (GetTiling(plain, file, line) != 0) return -1;
#define NPULENS_FIELD(name) tiling.name = plain.name;
  NPULENS_CUBE_TILING_FIELDS(NPULENS_FIELD)
#undef NPULENS_FIELD
  return 0;
}

int32_t MatmulApiTilingBase::get_single_shape(int32_t& m, int32_t& n, int32_t& k) const {
  if (!result_) return -1;
  std::tie(m, n, k) = std::tie(result_->singleCoreM, result_->singleCoreN, result_->singleCoreK);
  return 0;
}

int32_t MatmulApiTilingBase::get_core_counts(int32_t& all, int32_t& along_m, int32_t& along_n) const {
  if (!result_) return -1;
  const auto& shape = request_.shape;
  all = result_->usedCoreNum;
  along_m = ((shape.m > 0 ? shape.m : result_->M) - 1) / result_->singleCoreM + 1;
  along_n = ((shape.n > 0 ? shape.n : result_->N) - 1) / result_->singleCoreN + 1;
  return 0;
}

}  // namespace matmul_tiling
