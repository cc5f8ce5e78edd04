// The formulas of the normalisations and their gradients. All work in floats.
#include "formula.h"
#include "highlevel/row_calls.h"

namespace npulens::highlevel {
namespace {

Value scale_and_shift(Value x, const Normalisation& call, Shape shape) {
  Formula& f = *x.formula;
  if (call.gamma) x = x * widen(f.load(call.gamma, shape));
  return call.beta ? x + widen(f.load(call.beta, shape)) : x;
}

// Terms are divided before they are summed, so that the sum cannot overflow.
void standardise(Formula& f, const Normalisation& call, Value (*sum)(Value), double count,
                 Shape of_statistics, Shape of_weights) {
  Value x = widen(f.load(call.source));
  if (call.residual) x = x * call.alpha + widen(f.load(call.residual));
  const Value mean = sum(x * (1 / count)), centred = x - mean;
  const Value variance = sum(square(centred) * (1 / count)), rstd = 1 / sqrt(variance + call.epsilon);
  f.store(call.mean, mean, of_statistics);
  f.store(call.variance, variance, of_statistics);
  f.store(call.rstd, rstd, of_statistics);
  f.store(call.target, scale_and_shift(centred * rstd, call, of_weights));
}

// The samples in each lane of a merge that has a head and a tail.
void emit_counts(const Step& step, const View* views) {
  const auto& call = *static_cast<const WelfordMerge*>(step.context);
  sweep({Opcode::kVectordup, true, bits_of(call.tail_count)}, views[0]);
  barrier(Pipe::kV);
  sweep({Opcode::kVectordup, true, bits_of(call.head_count)}, views[0].part(0, call.head_length));
}

}  // namespace

void layer_norm(const Normalisation& call, Workspace workspace) {
  Formula f(call.api, call.grid);
  standardise(f, call, row_sum, call.grid.counted, Shape::kCompact, Shape::kColumns);
  f.run(workspace);
}

void batch_norm(const Normalisation& call, Workspace workspace) {
  Formula f(call.api, call.grid, Tiles::kOfColumns);
  standardise(f, call, column_sum, call.grid.rows, Shape::kColumns, Shape::kCompact);
  f.run(workspace);
}

void group_norm(const Normalisation& call, uint32_t images, uint32_t groups, Workspace workspace) {
  const Grid& grid = call.grid;
  for (uint32_t index = 0; index < images * groups; ++index) {
    const uint32_t start = index * grid.rows * grid.columns, channel = index % groups * grid.rows;
    const Normalisation group{call.api,
                              grid,
                              call.target + start,
                              call.source + start,
                              call.gamma + channel,
                              call.beta + channel,
                              call.epsilon,
                              call.mean + index,
                              call.variance + index};
    Formula f(call.api, grid, Tiles::kWhole);
    standardise(f, group, tile_sum, grid.rows * grid.counted, Shape::kCompact, Shape::kCompact);
    f.run(workspace);
  }
}

void normalize(const Normalisation& call, Workspace workspace) {
  Formula f(call.api, call.grid);
  const Value centred = widen(f.load(call.source)) - f.load(call.mean, Shape::kCompact);
  const Value rstd = 1 / sqrt(f.load(call.variance, Shape::kCompact) + call.epsilon);
  f.store(call.target, scale_and_shift(centred * rstd, call, Shape::kColumns));
  f.store(call.rstd, rstd, Shape::kCompact);
  f.run(workspace);
}

void rms_norm(const Normalisation& call, Workspace workspace) {
  Formula f(call.api, call.grid);
  const Value x = widen(f.load(call.source));
  const Value rms = sqrt(row_sum(square(x)) * (1. / call.grid.counted) + call.epsilon);
  f.store(call.target, scale_and_shift(x / rms, call, Shape::kColumns));
  f.run(workspace);
}

void layer_norm_grad(const Normalisation& call, Array dy, Array normalised, Workspace workspace) {
  Formula f(call.api, call.grid);
  const double share = 1. / call.grid.counted;
  const Value weighted = widen(f.load(dy)) * widen(f.load(call.gamma, Shape::kColumns));
  const Value centred = widen(f.load(call.source)) - f.load(call.mean, Shape::kCompact);
  const Value rstd = 1 / sqrt(f.load(call.variance, Shape::kCompact) + call.epsilon),
              direct = weighted * rstd;
  const Value d_variance = row_sum(weighted * centred * (square(rstd) * rstd * -0.5));
  const Value d_mean = d_variance * row_sum(centred) * (-2 * share) - row_sum(direct);
  f.store(call.target, direct + centred * (d_variance * (2 * share)) + d_mean * share);
  f.store(normalised, centred * rstd);
  f.run(workspace);
}

void layer_norm_grad_beta(Grid grid, Array d_gamma, Array d_beta, Array normalised, Array dy,
                          Workspace workspace) {
  Formula f("LayerNormGradBeta", grid, Tiles::kOfColumns);
  const Value gradient = widen(f.load(dy));
  f.store(d_gamma, column_sum(gradient * widen(f.load(normalised))), Shape::kColumns);
  f.store(d_beta, column_sum(gradient), Shape::kColumns);
  f.run(workspace);
}

void welford_update(const WelfordStep& call, Workspace workspace) {
  if (call.copies_rest && call.computed < call.length) {
    Formula rest("WelfordUpdate", call.length);
    if (call.out.mean.place.data != call.in.mean.place.data)
      rest.store(call.out.mean, rest.load(call.in.mean));
    if (call.out.squares.place.data != call.in.squares.place.data)
      rest.store(call.out.squares, rest.load(call.in.squares));
    rest.run(workspace);
  }
  Formula f("WelfordUpdate", call.computed);
  const Value x = widen(f.load(call.source)), old_mean = f.load(call.in.mean), distance = x - old_mean;
  const Value mean = distance * call.inverse_count + old_mean;
  f.store(call.out.squares, distance * (x - mean) + f.load(call.in.squares));
  f.store(call.out.mean, mean);
  f.run(workspace);
}

void welford_finalize(const WelfordMerge& call, Workspace workspace) {
  Formula f("WelfordFinalize", {1, call.length});
  const Value means = f.load(call.in.mean);
  Value counts = widen(f.load(call.counts));
  if (!counts && call.head_length < call.length)
    counts = f.add({emit_counts, Shape::kFull, DType::kFp32, false, {}, &call});
  const Value mean = row_sum(counts ? means * counts * call.inverse_total : means * call.inverse_length);
  const Value spread = square(means - mean), between = counts ? spread * counts : spread * call.head_count;
  f.store(call.out.mean, mean, Shape::kCompact);
  f.store(call.out.squares, row_sum((between + f.load(call.in.squares)) * call.variance_factor),
          Shape::kCompact);
  f.run(workspace);
}

}  // namespace npulens::highlevel
