// Measures a call's formula on arrays that have a type but no place.
#include <cstring>

#include "highlevel/functions.h"
#include "highlevel/row_calls.h"
#include "views.h"

namespace npulens::highlevel {
namespace {

const Array kHalves{{}, DType::kFp16}, kFloats{{}, DType::kFp32}, kIntegers{{}, DType::kInt32};

// Where the host's arguments leave the form of the call open, the answer does for every form.
class Measurement {
 public:
  explicit Measurement(const tiling::Query& query)
      : grid{query.rows, query.columns}, given(query.type_bytes == 2 ? kHalves : kFloats) {
    workspace_.bytes = query.offered_bytes, workspace_.measured = &latest_;
  }
  template <class Call>
  void take(void (*run)(const Call&, Workspace), const Call& call) {
    run(call, workspace_), keep();
  }
  Workspace workspace() const { return workspace_; }
  void keep() {
    worst = {larger(worst.least_bytes, latest_.least_bytes), larger(worst.most_bytes, latest_.most_bytes),
             smaller(worst.tile_rows, latest_.tile_rows)};
  }

  const Grid grid;
  const Array given;
  Footprint worst{0, 0, UINT32_MAX};

 private:
  Footprint latest_;
  Workspace workspace_;
};

// The precise algorithms of dav-3510 run in registers, so only Gelu's needs measuring.
void of_function(Measurement& m, Function* function, Array x, Array y, bool high_precision = false) {
  constexpr double kTaylorTerms = 10;
  evaluate({"", function, x ? x : y, x, y, kTaylorTerms, high_precision}, m.grid.rows * m.grid.columns,
           m.workspace());
  m.keep();
}

void of_power(Measurement& m, Array type) {
  of_function(m, formulas::Power, type, type);
  of_function(m, formulas::Power, type, {});
  of_function(m, formulas::Power, {}, type);
}

void of_softmax(Measurement& m, Softmax::Kind kind, bool updates) {
  for (const Array rows : {m.given, kHalves}) {
    for (const Array each : {rows, kFloats}) {
      for (const bool compact : {false, kind == Softmax::Kind::kFlashV2}) {
        const SoftmaxStatistics statistics{each, each, each};
        m.take(softmax,
               Softmax{kind, m.grid, true, rows, rows, statistics, updates ? statistics : SoftmaxStatistics{},
                       rows, compact ? rows : Array(), rows, compact});
      }
    }
  }
}

Normalisation norm(const Measurement& m, Array weights, Array statistics) {
  return {"", m.grid, m.given, m.given, weights, weights, 0, statistics, statistics};
}

void of_layer_norm(Measurement& m) {
  for (const Array weights : {m.given, kFloats}) {
    Normalisation call = norm(m, weights, weights);
    m.take(layer_norm, call);
    call.mean = call.rstd = kFloats, call.variance = {};
    m.take(layer_norm, call);
  }
}

void of_deep_norm(Measurement& m) {
  Normalisation call = norm(m, m.given, m.given);
  call.residual = m.given;
  m.take(layer_norm, call);
}

void of_normalize(Measurement& m) {
  Normalisation call = norm(m, kHalves, kFloats);
  call.rstd = kFloats;
  m.take(normalize, call);
}

void of_rms_norm(Measurement& m) {
  m.take(rms_norm, Normalisation{"", m.grid, m.given, m.given, m.given, {}, 0});
}

void of_welford_finalize(Measurement& m) {
  for (const Array counts : {kIntegers, Array()})
    m.take(welford_finalize,
           WelfordMerge{{kFloats, kFloats}, {kFloats, kFloats}, counts, m.grid.columns, 0, 1, 1, 1, 1, 1});
}

struct Entry {
  const char* api;
  void (*measure)(Measurement& m);
};

#define NPULENS_ENTRY(name, ...) {#name, [](Measurement& m) { __VA_ARGS__; }},
#define NPULENS_FUNCTION(name) NPULENS_ENTRY(name, of_function(m, formulas::name, m.given, m.given))
// clang-format off
const Entry kEntries[] = {
    NPULENS_FUNCTIONS_OF_ONE(NPULENS_FUNCTION)
    NPULENS_FUNCTIONS_OF_TWO(NPULENS_FUNCTION)
    NPULENS_FUNCTION(Axpy) NPULENS_FUNCTION(Exp) NPULENS_FUNCTION(Sign) NPULENS_FUNCTION(SwiGLU)
    NPULENS_ENTRY(Clamp, of_function(m, formulas::ClampMax, m.given, {}))
    NPULENS_ENTRY(Gelu, for (Function* each : {formulas::Gelu, formulas::FasterGelu, formulas::FasterGeluV2})
                          of_function(m, each, m.given, {}, true))
    NPULENS_ENTRY(Power, of_power(m, m.given))
    NPULENS_ENTRY(IntegerPower, of_power(m, kIntegers))
    // The vendor's example swaps the two flags of its size function, so the size does for either axis.
    NPULENS_ENTRY(CumSum, for (const bool along_rows : {false, true})
                            m.take(running_sums, RunningSums{m.given, {}, m.given, m.grid, along_rows}))
    NPULENS_ENTRY(SoftMax, of_softmax(m, Softmax::Kind::kPlain, false), of_softmax(m, Softmax::Kind::kSimple, true))
    NPULENS_ENTRY(SoftmaxFlash, of_softmax(m, Softmax::Kind::kFlash, true))
    NPULENS_ENTRY(SoftmaxFlashV2, of_softmax(m, Softmax::Kind::kFlashV2, true))
    NPULENS_ENTRY(SoftmaxFlashV3, of_softmax(m, Softmax::Kind::kFlashV3, true))
    NPULENS_ENTRY(SoftmaxGrad, of_softmax(m, Softmax::Kind::kGrad, false))
    {"LayerNorm", of_layer_norm}, {"DeepNorm", of_deep_norm}, {"Normalize", of_normalize},
    {"RmsNorm", of_rms_norm}, {"WelfordFinalize", of_welford_finalize},
    NPULENS_ENTRY(BatchNorm, m.take(batch_norm, norm(m, m.given, m.given)))
    NPULENS_ENTRY(GroupNorm, group_norm(norm(m, m.given, m.given), 1, 1, m.workspace()), m.keep())
    NPULENS_ENTRY(LayerNormGrad, layer_norm_grad(norm(m, m.given, m.given), m.given, m.given, m.workspace()), m.keep())
    NPULENS_ENTRY(LayerNormGradBeta,
                  layer_norm_grad_beta(m.grid, m.given, m.given, m.given, m.given, m.workspace()), m.keep())
    NPULENS_ENTRY(WelfordUpdate, m.take(welford_update, WelfordStep{{kFloats, kFloats}, {kFloats, kFloats}, m.given,
                                                                    m.grid.columns, m.grid.columns, 1, false}))
};
// clang-format on

}  // namespace
}  // namespace npulens::highlevel

npulens::tiling::Footprint npulens::tiling::footprint(const char* api, const Query& query) {
  for (const highlevel::Entry& entry : highlevel::kEntries) {
    if (std::strcmp(entry.api, api)) continue;
    highlevel::Measurement measurement(query);
    entry.measure(measurement);
    return measurement.worst;
  }
  unsupported(api);
}
