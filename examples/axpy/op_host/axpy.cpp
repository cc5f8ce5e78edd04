// z = alpha * x + y, for two tensors of one shape.
#include "axpy_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint32_t kTileLength = 4096;

static ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  OP_CHECK_IF(shape != context->GetInputShape(1)->GetStorageShape(),
              OP_LOGE(context, "x and y must have the same shape."), return ge::GRAPH_FAILED);
  const uint32_t length = shape.GetShapeSize();
  const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  const uint32_t tiles = std::max((length + kTileLength - 1) / kTileLength, 1u);
  const uint32_t tilesPerBlock = (tiles + cores - 1) / cores;
  const float alpha = *context->GetAttrs()->GetFloat(0);

  AxpyTiling tiling;
  tiling.set_length(length);
  tiling.set_blockLength(tilesPerBlock * kTileLength);
  tiling.set_tileLength(kTileLength);
  tiling.set_alpha(alpha);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim((tiles + tilesPerBlock - 1) / tilesPerBlock);
  context->SetTilingKey(alpha == 1 ? 1 : 2);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

class Axpy : public OpDef {
 public:
  explicit Axpy(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> types{ge::DT_FLOAT16, ge::DT_FLOAT};
    const std::vector<ge::Format> formats{ge::FORMAT_ND, ge::FORMAT_ND};
    Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
    Input("y").ParamType(REQUIRED).DataType(types).Format(formats);
    Output("z").ParamType(REQUIRED).DataType(types).Format(formats);
    Attr("alpha").AttrType(OPTIONAL).Float(1);
    SetInferShape(InferShape);
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};

OP_ADD(Axpy);

}  // namespace ops
