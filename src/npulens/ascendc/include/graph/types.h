// The data types, formats and status codes of host code.
#pragma once

#include <cstdint>

// Each type's enumerator, number, bits, and name in npulens's options and messages.
// clang-format off
#define NPULENS_HOST_TYPES(TYPE)                                                                             \
  TYPE(DT_FLOAT, 0, 32, "fp32") TYPE(DT_FLOAT16, 1, 16, "fp16") TYPE(DT_INT8, 2, 8, "int8")                  \
  TYPE(DT_INT32, 3, 32, "int32") TYPE(DT_UINT8, 4, 8, "uint8") TYPE(DT_INT16, 6, 16, "int16")                \
  TYPE(DT_UINT16, 7, 16, "uint16") TYPE(DT_UINT32, 8, 32, "uint32") TYPE(DT_INT64, 9, 64, "int64")           \
  TYPE(DT_UINT64, 10, 64, "uint64") TYPE(DT_DOUBLE, 11, 64, "fp64") TYPE(DT_BOOL, 12, 8, "bool")             \
  TYPE(DT_STRING, 13, 0, "string") TYPE(DT_COMPLEX64, 16, 64, "complex64")                                   \
  TYPE(DT_COMPLEX128, 17, 128, "complex128") TYPE(DT_QINT8, 18, 8, "qint8") TYPE(DT_QINT16, 19, 16, "qint16")\
  TYPE(DT_QINT32, 20, 32, "qint32") TYPE(DT_QUINT8, 21, 8, "quint8") TYPE(DT_QUINT16, 22, 16, "quint16")     \
  TYPE(DT_BF16, 27, 16, "bf16") TYPE(DT_UNDEFINED, 28, 0, "undefined") TYPE(DT_INT4, 29, 4, "int4")          \
  TYPE(DT_UINT1, 30, 1, "uint1") TYPE(DT_INT2, 31, 2, "int2") TYPE(DT_UINT2, 32, 2, "uint2")                 \
  TYPE(DT_COMPLEX32, 33, 32, "complex32") TYPE(DT_HIFLOAT8, 34, 8, "hifloat8")                               \
  TYPE(DT_FLOAT8_E5M2, 35, 8, "fp8_e5m2") TYPE(DT_FLOAT8_E4M3FN, 36, 8, "fp8_e4m3fn")                        \
  TYPE(DT_FLOAT8_E8M0, 37, 8, "fp8_e8m0") TYPE(DT_FLOAT4_E2M1, 40, 4, "fp4_e2m1")                            \
  TYPE(DT_FLOAT4_E1M2, 41, 4, "fp4_e1m2")

#define NPULENS_FORMATS(FORMAT)                                                                              \
  FORMAT(NCHW, 0) FORMAT(NHWC, 1) FORMAT(ND, 2) FORMAT(NC1HWC0, 3) FORMAT(FRACTAL_Z, 4)                      \
  FORMAT(NC1HWC0_C04, 12) FORMAT(FRACTAL_Z_C04, 13) FORMAT(CHWN, 14) FORMAT(HWCN, 16) FORMAT(NDHWC, 27)      \
  FORMAT(FRACTAL_NZ, 29) FORMAT(NCDHW, 30) FORMAT(DHWCN, 31) FORMAT(NDC1HWC0, 32) FORMAT(FRACTAL_Z_3D, 33)   \
  FORMAT(NC, 35) FORMAT(DHWNC, 36) FORMAT(RESERVED, 40) FORMAT(ALL, 41) FORMAT(NULL, 42) FORMAT(NCL, 47)
// clang-format on

namespace ge {

#define NPULENS_ENUMERATOR(name, number, ...) name = number,
enum DataType { NPULENS_HOST_TYPES(NPULENS_ENUMERATOR) DT_MAX };
#undef NPULENS_ENUMERATOR

#define NPULENS_ENUMERATOR(name, number) FORMAT_##name = number,
enum Format { NPULENS_FORMATS(NPULENS_ENUMERATOR) FORMAT_MAX = 255 };
#undef NPULENS_ENUMERATOR

using char_t = char;
using float32_t = float;
using graphStatus = uint32_t;
using Status = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
constexpr int kDataTypeSizeBitOffset = 1000;

// In bytes. A type smaller than a byte gives kDataTypeSizeBitOffset plus its bits, and one with no size -1.
int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t elements, DataType type);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

}  // namespace ge

namespace AscendC {
using TensorDataType = ge::DataType;
}
