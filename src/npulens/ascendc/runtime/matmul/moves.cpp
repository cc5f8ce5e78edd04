#include "matmul/moves.h"

#include <algorithm>
#include <utility>

namespace npulens::matmul {
namespace {

// A sparse B keeps half its values, with a two-bit index for each: 8 bytes for 64 values of K.
constexpr uint32_t kSparseGroupK = 64, kSparseGroupBytes = 8;

void copy_rows(Place l1, Place gm, DType dtype, uint32_t rows, uint32_t columns, uint32_t gm_pitch,
               uint32_t l1_pitch, bool is_column_major = false) {
  const uint32_t packing = bits_in(dtype) == 4 ? 2 : 1;
  NdToNz shape(WideNd2NzParams(1, rows, ceil_div(columns, packing), 0, gm_pitch / packing, l1_pitch, 1, 0),
               dtype);
  shape.is_column_major = is_column_major;
  copy_nd_to_nz(l1, gm, dtype, shape);
}

// The path from UB changes no layout, so it takes a copy for each column of blocks, or for each row if fewer.
void copy_blocks_as_nz(Place l1, Place ub, DType dtype, uint32_t rows, uint32_t columns, uint32_t ub_pitch,
                       uint32_t l1_pitch) {
  CopyLoop bursts{rows, int64_t(bytes_of(dtype, ub_pitch)), kBlockBytes};
  CopyLoop copies{uint32_t(ceil_div(columns, elements_per_block(dtype))), kBlockBytes,
                  l1_pitch * kBlockBytes};
  if (bursts.count < copies.count) std::swap(bursts, copies);
  for (uint32_t i = 0; i < copies.count; ++i)
    copy(l1 + i * copies.target_stride, ub + i * copies.source_stride, dtype,
         {bursts.count, kBlockBytes, bursts.source_stride, bursts.target_stride});
}

// An MX product runs on to a multiple of 64 along K, so what the copy leaves of that must be zeros.
void clear_k_tail(const InputView& input, const Chunk& chunk) {
  if (chunk.k.count % kScaledRun == 0) return;
  const DType dtype = input.kind.dtype;
  const uint32_t width = elements_per_block(dtype), padded = input.padded_k(chunk.k.count);
  if (input.k_is_inner) {
    const uint32_t copied = ceil_div(chunk.k.count, width);
    fill(chunk.place + copied * chunk.pitch * kBlockBytes, dtype, 1, (padded / width - copied) * chunk.pitch,
         0, 0);
  } else {
    fill(chunk.place + chunk.k.count * kBlockBytes, dtype, ceil_div(chunk.outer.count, width),
         padded - chunk.k.count, chunk.k.count, 0);
  }
}

Place sparse_indices_of(const Chunk& chunk) {
  return chunk.place + chunk.pitch * round_up(chunk.k.count, kSparseGroupK) / 2;
}

// An NZ matrix read as a feature map one pixel high gives its fractals in L0's order, in one instruction.
void load_as_image(Place l0, Place column, DType dtype, uint32_t pitch, Span rows, uint32_t columns,
                   bool transposes) {
  constexpr uint8_t kNoPadding[AscendC::PAD_SIZE] = {};
  core_state<CubeRegisters>().feature_maps[0] = FeatureMap(kNoPadding, 1, pitch);
  const ColumnWindow window{uint16_t(columns), uint16_t(rows.count), 0, uint16_t(rows.first)};
  load_3d(l0, column, dtype, Filter{}, window, Load3dOptions{uint16_t(columns), transposes});
}

// B stored as N by K already has L0B's fractals, a column of them for each step along K.
void load_fractals(Place l0, Place corner, DType dtype, uint32_t pitch, uint32_t down, uint32_t across) {
  const uint32_t source_stride = pitch / kFractalRows;
  if (source_stride == down)
    return load_2d(l0, corner, dtype, AscendC::LoadData2DParams(0, down * across, 1, 0, 0, false, 0));
  for (uint32_t i = 0; i < across; ++i)
    load_2d(l0 + i * down * kFractalBytes, corner + i * source_stride * kFractalBytes, dtype,
            AscendC::LoadData2DParams(0, down, 1, 0, 0, false, 0));
}

// Elements of a byte or less are transposed a square at a time.
void load_squares(const InputView& input, Place l0, Place corner, uint32_t pitch, uint32_t outer,
                  uint32_t k) {
  const uint32_t fractals = input.square / kFractalRows, square_bytes = fractals * kFractalBytes;
  const uint32_t down = ceil_div(k, input.square), across = ceil_div(outer, input.square);
  const DType dtype = input.kind.dtype;
  if (input.l0 == Memory::kL0A) {
    for (uint32_t i = 0; i < across; ++i)
      load_transposed(l0 + i * down * square_bytes, corner + i * pitch * kBlockBytes, dtype,
                      AscendC::LoadData2dTransposeParams(0, down, 1, 0, down - 1));
  } else {
    for (uint32_t i = 0; i < down; ++i)
      load_transposed(l0 + i * across * square_bytes, corner + i * square_bytes, dtype,
                      AscendC::LoadData2dTransposeParams(0, across, pitch / input.square, fractals - 1, 0));
  }
}

const MatrixKind& kind_of(const Kind& kind, Side side) {
  const MatrixKind* const kinds[] = {&kind.a, &kind.b, &kind.a_scales, &kind.b_scales};
  return *kinds[int(side)];
}

}  // namespace

InputView::InputView(const Job& job, Side side) : Input(job.input(side)), kind(kind_of(*job.kind, side)) {
  const TCubeTiling& t = job.tiling;
  const bool is_a = side == Side::kA || side == Side::kScalesA;
  l0 = is_a ? Memory::kL0A : Memory::kL0B;
  k_is_inner = is_a != transposed;
  sparse = !is_a && job.kind->sparse;
  pitch = is_a ? job.a_pitch : job.b_pitch;
  square = std::max(kFractalRows, elements_per_block(kind.dtype));
  length = is_a ? t.singleCoreM : t.singleCoreN, k_length = t.singleCoreK;
  base = is_a ? t.baseM : t.baseN, base_k = t.baseK;
  step = is_a ? t.stepM : t.stepN, step_k = is_a ? t.stepKa : t.stepKb;
  depth = is_a ? t.depthA1 : t.depthB1;
  l0_buffers = is_a ? t.dbL0A : t.dbL0B;
  holds_scales = side >= Side::kScalesA;
  own_copy = holds_scales ? nullptr : is_a ? job.kind->copy_a : job.kind->copy_b;
  is_column_major = kind.format == CubeFormat::COLUMN_MAJOR;
  loads_runs = job.loads_runs() && !sparse;
  k_unit = job.kind->is_scaled() ? kScaledRun : k_is_inner ? elements_per_block(kind.dtype) : square;
  if (holds_scales) count_in_scales(job);
}

void InputView::count_in_scales(const Job& job) {
  const TCubeTiling& t = job.tiling;
  const bool is_a = l0 == Memory::kL0A, is_vector = kind.format == CubeFormat::VECTOR;
  is_column_major = k_is_inner && kind.format == CubeFormat::ND;
  const bool is_by_k = kind.format == CubeFormat::ND && !k_is_inner;
  const bool in_ub = kind.memory == Memory::kUb;
  if (is_by_k)
    pitch = in_ub ? round_up(length, kBlockBytes) : is_a ? t.M : t.N;
  else
    pitch = round_up(ceil_div(in_ub  ? k_length
                              : is_a ? t.Ka
                                     : t.Kb,
                              kScaledRun),
                     in_ub && is_column_major ? kFractalRows : 1);
  k_is_inner = is_vector;
  k_unit = is_vector ? kFractalRows : 1;
  k_length = ceil_div(k_length, kScaledRun), base_k = ceil_div(base_k, kScaledRun);
  loads_runs &= !is_vector;
  if (!loads_runs) return;
  // Each byte of mxTypePara says for how many chunks L1 holds scales: along K for A and B, then along M and
  // N.
  const auto factor = [&](int byte) { return std::max(t.mxTypePara >> 8 * (byte + !is_a) & 0x7f, 1); };
  step_k *= factor(0), step *= factor(2), depth *= factor(0) * factor(2);
}

uint32_t rows_in_l0c(const Job& job, uint32_t rows) {
  return is_dav_3510() ? InputView(job, Side::kA).padded(rows) : round_up(rows, kFractalRows);
}

Chunk InputView::chunk_of(Place l1, Span outer, Span k) const {
  if (kind.format == CubeFormat::VECTOR) return {l1, outer, k, 1};
  return {l1, outer, k, k_is_inner ? padded(outer.count) : padded_k(k.count)};
}

Chunk InputView::chunk(Place l1, uint32_t index, uint32_t tiles, uint32_t k_index, uint32_t k_steps) const {
  return chunk_of(l1, Job::part(index, tiles * base, length), Job::part(k_index, k_steps * base_k, k_length));
}

void copy_to_l1(const Job& job, const InputView& input, const Chunk& chunk) {
  const bool is_a = input.l0 == Memory::kL0A;
  if (input.own_copy) {
    const AscendC::LocalTensor<int8_t> l1(chunk.place, input.padded_bytes(chunk.outer.count, chunk.k.count),
                                          is_a ? AscendC::TPosition::A1 : AscendC::TPosition::B1);
    Span rows{chunk.outer.first / input.base, chunk.outer.count},
        columns{chunk.k.first / input.base_k, chunk.k.count};
    if (!is_a) std::swap(rows, columns);
    return call_back([&] {
      input.own_copy(l1, input.place.data, rows.first, columns.first, rows.count, columns.count,
                     job.user_info, job.user_data);
    });
  }
  const DType dtype = input.kind.dtype;
  const Span k = input.sparse ? Span{chunk.k.first / 2, chunk.k.count / 2} : chunk.k;
  const Span rows = input.k_is_inner ? chunk.outer : k, columns = input.k_is_inner ? k : chunk.outer;
  if (job.kind->is_scaled() && !input.holds_scales) clear_k_tail(input, chunk);
  if (input.is_column_major) {
    copy_rows(chunk.place, input.place + bytes_of(dtype, uint64_t{columns.first} * input.pitch + rows.first),
              dtype, rows.count, columns.count, input.pitch, chunk.pitch, true);
  } else if (input.kind.format == CubeFormat::NZ) {
    const uint32_t width = elements_per_block(dtype);
    const Place corner =
        input.place + (uint64_t{columns.first / width} * input.pitch + rows.first) * kBlockBytes;
    copy(chunk.place, corner, dtype,
         {uint32_t(ceil_div(columns.count, width)), rows.count * kBlockBytes,
          int64_t{input.pitch} * kBlockBytes, chunk.pitch * kBlockBytes});
  } else if (input.place.memory() == Memory::kUb) {
    copy_blocks_as_nz(chunk.place, input.place, dtype, rows.count, columns.count, input.pitch, chunk.pitch);
  } else {
    const auto row_start = [&](uint64_t row) {
      return input.place + bytes_of(dtype, (rows.first + row) * input.pitch + columns.first);
    };
    // Before dav-3510, the instruction's row pitch has 16 bits.
    const uint32_t together = input.pitch <= UINT16_MAX || is_dav_3510() ? rows.count : 1;
    if (together < rows.count && !job.config().intrinsicsCheck)
      fault("bad-argument",
            "The rows of Matmul's %s are %u elements apart, but the most is 65535. Set intrinsicsCheck in "
            "its MatmulConfig.",
            is_a ? "A" : "B", input.pitch);
    for (uint32_t row = 0; row < rows.count; row += together)
      copy_rows(chunk.place + row * kBlockBytes, row_start(row), dtype, together, columns.count, input.pitch,
                chunk.pitch);
  }
  if (input.sparse) {
    const uint64_t all_rows = round_up(job.tiling.N, kFractalRows);
    const uint32_t bytes = chunk.pitch * kSparseGroupBytes;
    const Place corner =
        job.sparse_index + (chunk.k.first / kSparseGroupK * all_rows + rows.first) * kSparseGroupBytes;
    copy(sparse_indices_of(chunk), corner, DType::kUint8,
         {uint32_t(ceil_div(chunk.k.count, kSparseGroupK)), bytes, int64_t(all_rows * kSparseGroupBytes),
          bytes});
  }
}

void copy_row_to_l1(Place l1, Place gm, DType dtype, uint32_t elements) {
  copy_rows(l1, gm, dtype, 1, elements, elements, 1);
}

void load_to_l0(const InputView& input, Place l0, const Chunk& chunk, Span outer, Span k) {
  const DType dtype = input.kind.dtype;
  const uint32_t width = elements_per_block(dtype);
  outer.first -= chunk.outer.first, k.first -= chunk.k.first;
  const Span rows = input.k_is_inner ? outer : k, columns = input.k_is_inner ? k : outer;
  const Place column = chunk.place + columns.first / width * chunk.pitch * kBlockBytes;
  const Place corner = column + rows.first * kBlockBytes;
  const uint32_t outer_count = input.padded(outer.count), k_count = input.padded_k(k.count);
  if (input.holds_scales) {
    const uint32_t blocks = k_count / input.k_unit;
    load_scales(scales_of(l0), corner,
                AscendC::LoadData2DMxParams(0, 0, outer_count / kFractalRows, blocks, chunk.pitch, blocks));
  } else if (input.kind.format == CubeFormat::VECTOR) {
    load_fractals(l0, corner, dtype, kFractalRows, 1, ceil_div(bytes_of(dtype, k.count), kFractalBytes));
  } else if (is_dav_3510() && !input.sparse) {
    const uint32_t down = (input.k_is_inner ? outer_count : k_count) / kFractalRows;
    const uint32_t across = (input.k_is_inner ? k_count : outer_count) / width;
    load_block(l0, corner, dtype,
               AscendC::LoadData2DParamsV2(0, 0, down, across, chunk.pitch / kFractalRows,
                                           outer_count / kFractalRows, !input.k_is_inner));
  } else if (input.sparse) {
    const uint32_t fractals = outer_count / kFractalRows * ceil_div(k.count, kSparseGroupK);
    load_sparse(l0, chunk.place, sparse_indices_of(chunk),
                AscendC::LoadData2DParams(0, fractals, 1, 0, 0, false, 0));
  } else if (input.k_is_inner && input.l0 == Memory::kL0A) {
    load_as_image(l0, column, dtype, chunk.pitch, {rows.first, outer_count}, k_count, false);
  } else if (input.k_is_inner) {
    load_fractals(l0, corner, dtype, chunk.pitch, outer_count / kFractalRows, k_count / width);
  } else if (bits_in(dtype) >= 16) {
    load_as_image(l0, column, dtype, chunk.pitch, {rows.first, k_count}, outer_count, true);
  } else {
    load_squares(input, l0, corner, chunk.pitch, outer.count, k.count);
  }
}

void load_bias_table(Place l1, DType dtype, DType accumulator, uint32_t elements) {
  copy_bias(on_chip(Memory::kBt, 0), accumulator, l1, dtype,
            {1, round_up(bytes_of(dtype, elements), kBiasBurstBytes) / burst_unit_bytes(Memory::kBt), 0, 0});
}

void set_hf32(bool on, bool rounds_away) {
  CubeRegisters& registers = write_cube_registers();
  registers.hf32 = on, registers.hf32_ties_away = rounds_away;
}

void multiply(const Job& job, Place c, Place a, Place b, uint32_t m, uint32_t n, uint32_t k, Start start,
              UnitFlag unit_flag) {
  const DType dtype = job.kind->a.dtype;
  // One row would have Mmad read A as a plain vector, and B's padding decides where its fractals lie.
  if (m == 1 && job.kind->a.format != CubeFormat::VECTOR) m = kFractalRows;
  if (const uint32_t padded = rows_in_l0c(job, m); padded >= m + kFractalRows) m = padded;
  if (job.kind->is_scaled()) k = round_up(k, kScaledRun);
  if (const uint32_t padded = InputView(job, Side::kB).padded(n); padded >= n + kFractalRows) n = padded;
  AscendC::MmadParams params(m, n, k, uint8_t(unit_flag), start == Start::kBias, start == Start::kZero);
  params.kDirectionAlign = job.a.transposed;
  mmad({c, accumulator_of(dtype)}, {a, dtype}, {b, job.kind->b.dtype}, params, nullptr,
       job.kind->sparse        ? Mode::kSparse
       : job.kind->is_scaled() ? Mode::kMx
                               : Mode::kNone);
}

}  // namespace npulens::matmul
