// The high-level element-wise functions, without types. runtime/highlevel/ has their formulas.
#pragma once

#include "highlevel/function_names.h"
#include "highlevel/operands.h"

namespace npulens::highlevel {

struct Value;
struct Arguments;
using Function = Value(const Arguments&);

namespace formulas {
#define NPULENS_DECLARE(name) Function name;
NPULENS_FUNCTIONS_OF_ONE(NPULENS_DECLARE)
NPULENS_FUNCTIONS_OF_TWO(NPULENS_DECLARE)
#undef NPULENS_DECLARE
Function Axpy, ClampMax, ClampMin, Exp, FasterGelu, FasterGeluV2, Gelu, Hypot, Power, Sign, Silu, SwiGLU,
    Swish;
}  // namespace formulas

struct FunctionCall {
  const char* api;
  Function* function;
  Array target, x, y = {};
  double scalar = 0;
  bool high_precision = false, high_performance = false;
};
void evaluate(const FunctionCall& call, uint32_t count, Workspace workspace = {});

void sine_and_cosine(Array sines, Array cosines, Array source, uint32_t count);

// Running sums along each row, or else down each column.
struct RunningSums {
  Array target, last_row, source;
  Grid grid;
  bool along_rows;
};
void running_sums(const RunningSums& call, Workspace workspace);

}  // namespace npulens::highlevel
