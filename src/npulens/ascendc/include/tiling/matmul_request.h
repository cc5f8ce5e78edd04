// What a program tells a Matmul tiler, and the search that answers it.
#pragma once

#include <cstdint>
#include <optional>

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  MAX
};
enum class CubeFormat : int32_t {
  ND,
  NZ,
  ZN,
  ZZ,
  NN,
  ND_ALIGN,
  SCALAR,
  VECTOR,
  ROW_MAJOR = ND,
  COLUMN_MAJOR = 8
};
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

// Numbered as ge::DataType, which programs cast from.
enum class DataType : int32_t {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_BFLOAT16 = 33,
  DT_HIFLOAT8 = 34,
  DT_FLOAT8_E5M2 = 35,
  DT_FLOAT8_E4M3FN = 36,
  DT_FLOAT8_E8M0 = 37,
  DT_FLOAT4_E2M1 = 40,
  DT_FLOAT4_E1M2 = 41,
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0;
  uint64_t l0CSize = 0;
  uint64_t ubSize = 0;
  uint64_t l0ASize = 0;
  uint64_t l0BSize = 0;
};

}  // namespace matmul_tiling

namespace npulens::tiling {

constexpr int32_t kUnset = -1;

struct Shape {
  int32_t m = kUnset, n = kUnset, k = kUnset;
};

struct MatrixType {
  matmul_tiling::TPosition position = matmul_tiling::TPosition::GM;
  matmul_tiling::CubeFormat format = matmul_tiling::CubeFormat::ND;
  matmul_tiling::DataType dtype = matmul_tiling::DataType::DT_FLOAT16;
  bool transposed = false;
};

struct Request {
  matmul_tiling::PlatformInfo space;
  uint64_t bias_table_bytes = 0;
  MatrixType a, b, c, bias, a_scales, b_scales;
  Shape shape;
  Shape single, single_min, single_max, single_alignment;
  Shape base, base_min, base_max;
  int32_t core_count = 1, cube_cores = 0;
  bool splits_k = false;
  bool has_quant_vector = false;
  bool sparse = false, scaled = false;
  matmul_tiling::MatrixTraverse traverse = matmul_tiling::MatrixTraverse::NOSET;
  ::TCubeTiling given;  // Fields that pass through: the original shape, isBias and the batch layouts.
};

// Prints why, against the caller's line, when no tiling meets the request.
std::optional<::TCubeTiling> solve(const Request& request, const char* file, int line);

}  // namespace npulens::tiling
