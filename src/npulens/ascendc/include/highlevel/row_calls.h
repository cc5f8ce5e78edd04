// SoftMax and the normalisations, without types. runtime/highlevel/ has their formulas.
#pragma once

#include "highlevel/operands.h"

namespace npulens::highlevel {

// One number for each row.
struct SoftmaxStatistics {
  Array sum = {}, max = {}, mean = {};
};

struct Softmax {
  enum class Kind : uint8_t { kPlain, kLog, kSimple, kFlash, kFlashV2, kFlashV3, kGrad, kGradFront };
  Kind kind;
  Grid grid;
  bool fractal;
  Array target, source;
  SoftmaxStatistics out = {};
  SoftmaxStatistics in = {};  // Absent in a flash call that does not update.
  Array rescale = {};         // expMax: what a flash call's earlier results are to be multiplied by.
  Array own_max = {};         // Of this call's columns alone.
  Array gradient = {};
  bool compact = false;  // Statistics lie side by side, not one in each block.
  uint32_t loop_count = 1;
  float alpha = 0;
};
void softmax(const Softmax& call, Workspace workspace);

// Fills each row whose maximum has the bits `from`. Gives whether there was one.
struct RowAdjustment {
  Array rows, maxima;
  Grid grid;
  bool fractal, compact;
  uint32_t from;
  float to;
};
bool adjust_rows(const RowAdjustment& call);

// (x - mean) / sqrt(variance + epsilon) * gamma + beta. What is absent is left out.
struct Normalisation {
  const char* api;
  Grid grid;
  Array target, source, gamma, beta;
  float epsilon;
  Array mean = {}, variance = {}, rstd = {};
  Array residual = {};  // With one, x is alpha * source + residual.
  float alpha = 1;
};
void layer_norm(const Normalisation& call, Workspace workspace);
// The mean and the variance are inputs.
void normalize(const Normalisation& call, Workspace workspace);
void rms_norm(const Normalisation& call, Workspace workspace);
// Down each column, with a gamma and a beta for each row.
void batch_norm(const Normalisation& call, Workspace workspace);
// The grid is one group, with a row for each channel.
void group_norm(const Normalisation& call, uint32_t images, uint32_t groups, Workspace workspace);

// The target takes the gradient of the source, and the mean and the variance are inputs.
void layer_norm_grad(const Normalisation& call, Array dy, Array normalised, Workspace workspace);
void layer_norm_grad_beta(Grid grid, Array d_gamma, Array d_beta, Array normalised, Array dy,
                          Workspace workspace);

// For each lane of Welford's method: the mean, and the sum of squared distances from it.
struct Moments {
  Array mean, squares;
};
struct WelfordStep {
  Moments out, in;
  Array source;
  uint32_t length, computed;
  float inverse_count;
  bool copies_rest;
};
void welford_update(const WelfordStep& call, Workspace workspace);

// Lanes have `counts` samples each. Without those, the first `head_length` have `head_count` and the others
// `tail_count`.
struct WelfordMerge {
  Moments out, in;
  Array counts;
  uint32_t length, head_length, head_count, tail_count;
  float inverse_length, inverse_total, variance_factor;
};
void welford_finalize(const WelfordMerge& call, Workspace workspace);

}  // namespace npulens::highlevel
