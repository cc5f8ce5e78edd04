// y = the first `count` values of tensor `which` of the list xs, plus the optional bias, plus the sum of
// `extra`.
#include "../op_kernel/pick_tiling.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
  PickTiling* tiling = context->GetTilingData<PickTiling>();
  tiling->which = *context->GetAttrs()->GetInt(0);
  const auto* extra = context->GetAttrs()->GetListInt(1);
  tiling->extra = std::accumulate(extra->GetData(), extra->GetData() + extra->GetSize(), 0);
  ASCENDC_TPL_SEL_PARAM(context, C_DT_INT32, context->GetOptionalInputShape(2) ? 7 : 3);
  return context->SetBlockDim(1);
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetDynamicInputShape(0, *context->GetAttrs()->GetInt(0));
  return ge::GRAPH_SUCCESS;
}

struct Pick : ops::OpDef {
  explicit Pick(const char* name) : OpDef(name) {
    Input("xs").ParamType(ops::DYNAMIC).DataType({ge::DT_INT32});
    Input("count").DataType({ge::DT_INT32});
    Input("bias").ParamType(ops::OPTIONAL).DataType({ge::DT_INT32});
    Output("y").DataType({ge::DT_INT32}).InitValue(0);
    Attr("which").Int();
    Attr("extra").AttrType(ops::OPTIONAL).ListInt({100});
  }
};

OP_ADD(Pick);
IMPL_OP_OPTILING(Pick).Tiling(Tile);
IMPL_OP_INFERSHAPE(Pick).InferShape(InferShape);
