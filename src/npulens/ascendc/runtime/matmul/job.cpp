#include "matmul/job.h"

#include <algorithm>

#include "npulens/transfer.h"

namespace npulens::matmul {
namespace {

void require_positive(const char* field, int32_t value) {
  if (value > 0) return;
  fault("bad-argument",
        "Matmul needs a positive %s, but it is %d. Check that GetTiling returned 0, and what SetTail, "
        "SetSingleShape and SetOrgShape were given.",
        field, value);
}

void require_multiple(const char* field, int32_t value, uint32_t unit, DType dtype) {
  if (value % unit == 0) return;
  fault("bad-argument", "Matmul's %s is %d, but for these %s matrices it must be a multiple of %u.", field,
        value, name_of(dtype), unit);
}

void validate(const Kind& kind, const Problem& problem) {
  const TCubeTiling& t = problem.tiling;
#define POSITIVE(field) require_positive(#field, t.field)
  POSITIVE(baseM), POSITIVE(baseN), POSITIVE(baseK), POSITIVE(singleCoreM), POSITIVE(singleCoreN),
      POSITIVE(singleCoreK);
  POSITIVE(M), POSITIVE(N), POSITIVE(Ka), POSITIVE(Kb);
  POSITIVE(stepM), POSITIVE(stepN), POSITIVE(stepKa), POSITIVE(stepKb), POSITIVE(depthA1), POSITIVE(depthB1);
#undef POSITIVE
  if (!problem.a.place.data) fault("bad-argument", "Matmul has no A. Call SetTensorA first.");
  if (!problem.b.place.data) fault("bad-argument", "Matmul has no B. Call SetTensorB first.");
  if (kind.is_scaled() && !(problem.a_scales.place.data && problem.b_scales.place.data))
    fault("bad-argument", "This Matmul has scales. Call SetTensorScaleA and SetTensorScaleB first.");
  if (kind.sparse && (!problem.sparse_index.data || !problem.b.transposed))
    fault("bad-argument", "A sparse Matmul needs SetSparseIndex, and B transposed.");

  for (const MatrixKind* matrix : {&kind.a, &kind.b, &kind.c}) {
    const CubeFormat extra = matrix == &kind.a ? CubeFormat::VECTOR : CubeFormat::ND_ALIGN;
    if (matrix->format == CubeFormat::COLUMN_MAJOR && is_dav_3510()) {
      if (matrix->memory != Memory::kGm || kind.is_scaled())
        fault("bad-argument",
              "A Matmul matrix in the format COLUMN_MAJOR must be in GM, and have no scales.");
    } else if (matrix->format != CubeFormat::ND && matrix->format != CubeFormat::NZ &&
               matrix->format != extra)
      unsupported(
          "a Matmul matrix in a CubeFormat other than ND, NZ, VECTOR for A, ND_ALIGN for C or, on dav-3510, "
          "COLUMN_MAJOR");
  }
  if (kind.a.format == CubeFormat::VECTOR && (t.singleCoreM != 1 || problem.a.transposed))
    fault("bad-argument", "An A in the format VECTOR is one row, not transposed, but singleCoreM is %d.",
          t.singleCoreM);
  const MatmulConfig& config = kind.fixed.cfg;
  if (config.intraBlockPartSum || config.isCO1Shared)
    unsupported("intraBlockPartSum or isCO1Shared in a MatmulConfig");
  if (config.enableRelu && !is_dav_3510()) unsupported("enableRelu in a MatmulConfig before dav-3510");

  const DType dtype = kind.a.dtype;
  if (dtype == DType::kInt4 && problem.a.transposed)
    fault("bad-argument", "Matmul cannot transpose an A of int4b_t.");
  const uint32_t wide = std::max(kFractalRows, elements_per_block(dtype));
  const bool k_is_inner = !problem.a.transposed && problem.b.transposed;
  // A base block that covers its whole axis has no neighbour to misalign.
  const auto unit = [&](const MatrixKind& matrix, bool is_inner) {
    return is_inner && matrix.format == CubeFormat::NZ ? wide : kFractalRows;
  };
  const uint32_t k_unit =
      kind.is_scaled() ? kScaledRun : (k_is_inner ? elements_per_block(dtype) : wide) * (kind.sparse ? 2 : 1);
  if (t.baseM < t.singleCoreM) require_multiple("baseM", t.baseM, unit(kind.a, problem.a.transposed), dtype);
  if (t.baseN < t.singleCoreN) require_multiple("baseN", t.baseN, unit(kind.b, !problem.b.transposed), dtype);
  if (t.baseK < t.singleCoreK) require_multiple("baseK", t.baseK, k_unit, dtype);
}

uint32_t pitch_of(const MatrixKind& matrix, uint32_t rows, uint32_t columns) {
  if (matrix.format == CubeFormat::NZ) return round_up(rows, kFractalRows);
  if (matrix.format == CubeFormat::COLUMN_MAJOR) return rows;
  if (matrix.format == CubeFormat::ND_ALIGN) return round_up(columns, elements_per_block(matrix.dtype));
  return columns;
}

// On dav-3510, UB holds just this core's share of an input, in rows of whole blocks.
uint32_t pitch_in_ub(const MatrixKind& matrix, uint32_t rows, uint32_t columns, bool transposed) {
  if (transposed) std::swap(rows, columns);
  return pitch_of(matrix, rows, round_up(columns, elements_per_block(matrix.dtype)));
}

// The axes of a batched matrix: B, S, N, G and D of the tiler's Set*Layout.
struct Axes {
  uint32_t batch, sequence, heads, width;
};

// Moves to member `index`, and sets the pitch where other members lie between the rows.
uint64_t locate(const MatrixKind& matrix, const Axes& axes, uint64_t member_elements, uint32_t index,
                uint32_t& pitch) {
  if (matrix.layout != LayoutMode::BSNGD && matrix.layout != LayoutMode::SBNGD)
    return index * member_elements;
  if (!axes.heads || !axes.width)
    fault("bad-argument", "This layout needs SetALayout, SetBLayout and SetCLayout in the tiling.");
  if (matrix.layout == LayoutMode::SBNGD) {
    pitch = axes.batch * axes.heads * axes.width;
    return uint64_t{index} * axes.width;
  }
  pitch = axes.heads * axes.width;
  return uint64_t{index / axes.heads} * axes.sequence * pitch + index % axes.heads * axes.width;
}

uint64_t elements_of(const MatrixKind& matrix, uint32_t rows, uint32_t columns) {
  if (matrix.format == CubeFormat::COLUMN_MAJOR) return uint64_t{rows} * columns;
  if (matrix.format != CubeFormat::NZ) return uint64_t{rows} * pitch_of(matrix, rows, columns);
  return round_up(rows, kFractalRows) * round_up(columns, elements_per_block(matrix.dtype));
}

}  // namespace

Job::Job(const Kind& kind, const Problem& problem) : Problem(problem), kind(&kind) {
  validate(kind, problem);
  const TCubeTiling& t = tiling;
  const uint32_t stored_kb = kind.sparse ? t.Kb / 2 : t.Kb;
  a_pitch = a.transposed ? pitch_of(kind.a, t.Ka, t.M) : pitch_of(kind.a, t.M, t.Ka);
  b_pitch = b.transposed ? pitch_of(kind.b, t.N, stored_kb) : pitch_of(kind.b, t.Kb, t.N);
  c_pitch = pitch_of(kind.c, t.M, c_columns ? c_columns : t.N);
  if (!is_dav_3510()) return;
  if (kind.a.memory == Memory::kUb) a_pitch = pitch_in_ub(kind.a, t.singleCoreM, t.singleCoreK, a.transposed);
  if (kind.b.memory == Memory::kUb) b_pitch = pitch_in_ub(kind.b, t.singleCoreK, t.singleCoreN, b.transposed);
}

uint32_t Job::packed_pitch(uint32_t rows, uint32_t columns) const {
  return kind->c.format == CubeFormat::NZ ? rows : pitch_of(kind->c, rows, columns);
}

uint64_t Job::packed_bytes(uint32_t rows, uint32_t columns) const {
  const uint64_t across = kind->c.format == CubeFormat::NZ ? round_up(columns, kFractalRows) : rows;
  return bytes_of(kind->c.dtype, across * packed_pitch(rows, columns));
}

// With M first, each band of stepN columns is finished from top to bottom, a row at a time; N first mirrors
// it.
std::vector<Tile> Job::tiles() const {
  const bool m_first = tiling.iterateOrder != 1;
  const uint32_t rows = ceil_div(tiling.singleCoreM, tiling.baseM),
                 columns = ceil_div(tiling.singleCoreN, tiling.baseN);
  const uint32_t along = m_first ? rows : columns, across = m_first ? columns : rows;
  const uint32_t band = m_first ? tiling.stepN : tiling.stepM;
  const uint32_t k_steps = k_step_count(), k_run = config().isPartialOutput ? 1 : k_steps;
  std::vector<Tile> result;
  for (uint32_t start = 0; start < across; start += band) {
    for (uint32_t i = 0; i < along; ++i) {
      for (uint32_t j = start; j < std::min(start + band, across); ++j) {
        const uint32_t row = m_first ? i : j, column = m_first ? j : i;
        if (kind->triangle == (row > column ? Triangle::kUpper : Triangle::kLower) && row != column) continue;
        for (uint32_t k = 0; k < k_steps; k += k_run) result.push_back({row, column, {k, k_run}});
      }
    }
  }
  return result;
}

// A C with no G axis is the sum over that axis.
uint32_t Job::summed_members(uint32_t count) const {
  if (tiling.CLayoutInfoG != 1) return 1;
  return std::clamp<uint32_t>(std::max(tiling.ALayoutInfoG, tiling.BLayoutInfoG), 1, count);
}

Job Job::batch_member(const Batches& batches, uint32_t index, Output& output) const {
  const TCubeTiling& t = tiling;
  if (kind->is_scaled()) unsupported("a batch of Matmul products with scales");
  const uint32_t count = std::max(batches.a_count, batches.b_count);
  const uint32_t m = t.singleCoreM, n = t.singleCoreN, k = t.singleCoreK;
  const auto axes = [](int32_t b, int32_t s, int32_t heads, int32_t groups, int32_t d) {
    return Axes{uint32_t(b), uint32_t(s), uint32_t(heads * groups), uint32_t(d)};
  };
  Job member = *this;
  const auto move_input = [&](const MatrixKind& matrix, const Axes& layout, Input& input, uint32_t& pitch,
                              uint32_t rows, uint32_t columns, uint32_t members, uint64_t stride) {
    if (input.transposed) std::swap(rows, columns);
    const uint32_t own = index / (count / members);
    const uint64_t offset = locate(matrix, layout, elements_of(matrix, rows, columns), own, pitch);
    input.place = input.place + bytes_of(matrix.dtype, stride ? own * stride : offset);
  };
  move_input(kind->a, axes(t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD),
             member.a, member.a_pitch, m, k, batches.a_count, batches.a_stride);
  move_input(kind->b, axes(t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD),
             member.b, member.b_pitch, k, n, batches.b_count, batches.b_stride);

  const uint32_t summed = summed_members(count), own = index / summed;
  member.c_pitch = pitch_of(kind->c, m, n);
  const Axes c_axes = axes(t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2);
  output.place = output.place + bytes_of(kind->c.dtype, locate(kind->c, c_axes, elements_of(kind->c, m, n),
                                                               own, member.c_pitch));
  if (bias.place.data && config().isBiasBatch)
    member.bias.place = bias.place + bytes_of(kind->bias.dtype, uint64_t{own} * n);
  if (index % summed) output.atomic = uint8_t(AtomicOp::kAdd), member.bias = {};
  return member;
}

}  // namespace npulens::matmul
