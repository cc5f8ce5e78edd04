// The cube core's machine instructions, and the registers that they obey.
//
// A fractal is 16 rows of 32 bytes. A matrix of halves, 32 by 48, lies in the memories like this, where the
// numbers give the order of its fractals:
//
//   NZ, in L1        Zz, in L0A       Zn, in L0B: each fractal      NZ, in L0C: fractals of
//                                     holds its transpose           16 by 16 accumulators
//     0 2 4            0 1 2            0 1 2                         0 2 4
//     1 3 5            3 4 5            3 4 5                         1 3 5
//
// On dav-3510, L0A is NZ too.
#pragma once

#include "basic/cube_params.h"
#include "basic/data_copy.h"

namespace npulens {

struct CubeRegisters {
  FeatureMap feature_maps[2];  // By FmatrixMode.
  uint32_t pad_word = 0;
  uint32_t l1_boundary_bytes = 0;  // A 3D load wraps around here, unless it is 0.
  AscendC::LoadDataRepeatParam load_repeat;

  bool hf32 = false, hf32_ties_away = false;

  uint64_t quant_word = 0;
  Place quant_words;  // In FB, one for each column.
  uint16_t nd_count = 1, nd_source_stride = 0;
  uint32_t nd_target_stride = 0;
  uint16_t dn_row_stride = 1;

  // The UB through which a coupled core sends results to GM. With none, it uses all that is free.
  Place relay;
  uint32_t relay_bytes = 0;
};

// Records a register write, and gives the registers to make it in.
inline CubeRegisters& write_cube_registers() {
  set_register();
  return core_state<CubeRegisters>();
}

// Four bytes filled with copies of `value`.
template <class T>
uint32_t word_of(T value) {
  const uint32_t bits = scalar_bits(value);
  if (std::is_same_v<T, int4b_t>) return (bits & 15) * 0x11111111;
  return bits * (sizeof(T) == 1 ? 0x01010101 : sizeof(T) == 2 ? 0x00010001 : 1);
}

// Four bytes of padding. Elements narrower than that take it from the register's low half.
inline uint32_t padding_word(DType dtype) {
  const uint32_t word = core_state<CubeRegisters>().pad_word;
  return bits_in(dtype) < 32 ? word_of(uint16_t(word)) : word;
}

// Row-major matrices on their way to NZ, in bytes. Four-bit elements are counted in pairs.
struct NdToNz {
  template <class Params>
  NdToNz(const Params& params, DType dtype)
      : element_bytes(ceil_div(bits_in(dtype), 8)),
        matrices(params.ndNum),
        rows(params.nValue),
        row_bytes(params.dValue * element_bytes),
        source_pitch(params.srcDValue * element_bytes),
        source_matrix_stride(params.srcNdMatrixStride * element_bytes),
        row_stride(params.dstNzNStride * kBlockBytes),
        column_stride(params.dstNzC0Stride * kBlockBytes),
        matrix_stride(params.dstNzMatrixStride * element_bytes) {}

  uint32_t column_blocks() const { return ceil_div(row_bytes, kBlockBytes); }

  uint32_t element_bytes, matrices, rows, row_bytes;
  int64_t source_pitch, source_matrix_stride, row_stride, column_stride, matrix_stride;
  bool is_column_major = false;  // DN: the source's pitch is from one column to the next.
  bool has_small_rows = false;   // Rows are padded to four elements, and follow each other.
};
using WideNd2NzParams = AscendC::Nd2NzFields<uint32_t, uint64_t>;

void copy_nd_to_nz(Place target, Place source, DType dtype, const NdToNz& shape);
void copy_padded_nd_to_nz(Place target, Place source, DType dtype, const AscendC::DataCopyExtParams& rows,
                          NdToNz shape);
void copy_nz_to_nd(Place target, Place source, DType dtype, const AscendC::Nz2NdParamsFull& params);
// From L1 into the bias table, where 16-bit floats are widened.
void copy_bias(Place target, DType target_dtype, Place source, DType dtype,
               const AscendC::DataCopyParams& params);
// A block is 32 bytes in L1 and a fractal in L0.
void fill(Place target, DType dtype, uint32_t repeats, uint32_t blocks, uint32_t gap_blocks, uint32_t word);

void load_2d(Place target, Place source, DType dtype, const AscendC::LoadData2DParams& params);
void load_transposed(Place target, Place source, DType dtype,
                     const AscendC::LoadData2dTransposeParams& params);
void load_transposed(Place target, Place source, DType dtype,
                     const AscendC::LoadData2dTransposeParamsV2& params);
// A block of an NZ matrix, or its transpose, into another NZ matrix.
void load_block(Place target, Place source, DType dtype, const AscendC::LoadData2DParamsV2& params);
// Where the scales of an MX operand in L0A or L0B lie.
inline Place scales_of(Place operand) {
  return on_chip(operand.memory() == Memory::kL0A ? Memory::kL0AMx : Memory::kL0BMx,
                 offset_of(operand.data) / 16);
}
void load_scales(Place target, Place source, const AscendC::LoadData2DMxParams& params);
void load_sparse(Place target, Place source, Place indices, const AscendC::LoadData2DParams& params);
// Image to column, from the feature map and with the padding that the registers describe.
void load_3d(Place target, Place source, DType dtype, const Filter& filter, const ColumnWindow& window,
             const Load3dOptions& options);
void load_3d(Place target, Place source, DType dtype, const Filter& filter, const FractalWalk& walk);

struct TypedPlace {
  Place place;
  DType dtype;
};

// With a `bias`, in the bias table or in L0C, the sums start from it whatever `params` say.
void mmad(TypedPlace c, TypedPlace a, TypedPlace b, const AscendC::MmadParams& params,
          const TypedPlace* bias = nullptr, Mode mode = Mode::kNone);

// Half of the rows, or of the columns, go to the same address in each vector core's UB.
enum class Split : uint8_t { kNone, kRows, kColumns };

// What a Fixpipe does. The source's strides are in rows of 16 accumulators, and the target's in elements.
struct ResultMove {
  AscendC::CO2Layout layout;
  uint32_t rows, columns;
  uint32_t source_stride, target_stride;
  QuantMode_t quant_mode = NoQuant;
  uint64_t quant_word = 0;
  bool relu = false;
  uint8_t unit_flag = 0;
  bool splits_channels = false;
  uint32_t matrices = 1, source_matrix_stride = 0, target_matrix_stride = 0;
  uint32_t source_row_stride = 1;  // Of a column-major move.
  Split split = Split::kNone;
  uint8_t sub_block = 0;  // Whose UB, unless it is split.
};
ResultMove result_move(AscendC::CO2Layout layout, const AscendC::FixpipeParamsV220& params, DType target);
// With the scalar word and the batch taken from the registers.
ResultMove result_move(const AscendC::DataCopyCO12DstParams& params, DType target);

enum class Scaling { kNone, kScalar, kPerColumn };
// A fault if no mode turns `source` into `target` like that. Only HiFloat8 has hybrid rounding.
QuantMode_t quant_mode_for(DType target, DType source, Scaling scaling, bool is_hybrid = false);

// Per-column quantisation takes its words from FB, where the registers point.
void fixpipe(TypedPlace target, TypedPlace source, const ResultMove& move);
// The same, after bringing the words from L1 into FB.
void fixpipe(TypedPlace target, TypedPlace source, Place quant_words, const ResultMove& move);

// The place of a tensor in UB, as one of the block's vector cores has it.
inline Place in_vector_ub(uint32_t sub_block, Place place) {
  require_place("The destination of this copy", place, Memory::kUb);
  return {in_vector_ub(sub_block, offset_of(place.data)), place.buffer};
}

// ---- Between L0C and UB, on a coupled core's vector pipe ----

// Lengths and the source's gaps are in fractals, and the target's gaps in blocks.
void copy_results(TypedPlace target, TypedPlace source, const AscendC::DataCopyParams& params, bool relu);
// Each 16 elements fill the rows of a fractal. The source's gaps are in blocks, and the target's in fractals.
void broadcast_rows(Place target, Place source, DType dtype, const AscendC::DataCopyParams& params);

template <class Tensor>
TypedPlace typed_place(const Tensor& tensor) {
  return {tensor.place(), dtype_of<typename Tensor::PrimType>()};
}

}  // namespace npulens
