#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
  const uint32_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  *context->GetTilingData<uint32_t>() = length;
  context->SetBlockDim(1);
  return context->SetDynUBufSize(length);
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

namespace ops {

struct Reverse : OpDef {
  explicit Reverse(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT8_E4M3FN}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT8_E4M3FN}).Format({ge::FORMAT_ND});
    SetInferShape(InferShape);
    AICore().SetTiling(Tile).AddConfig("ascend950");
  }
};

OP_ADD(Reverse);

}  // namespace ops
