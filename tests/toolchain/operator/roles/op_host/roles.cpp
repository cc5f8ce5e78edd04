// y = the vector cores of a block, the bytes of the tiling structure, and 0. The repository defines
// KIND and LABEL.
#include "../op_kernel/roles_key.h"
#include "register/op_config_registry.h"
#include "utils/log/asc_cpu_log.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
  if (!context->GetTilingData<Long>()) ASC_CPU_LOG_ERROR("%s has no room", KIND "Roles " LABEL);
  ASCENDC_TPL_SEL_PARAM(context, *context->GetAttrs()->GetInt(0));
  return context->SetBlockDim(1);
}

struct Roles : ops::OpDef {
  explicit Roles(const char* name) : OpDef(name) {
    Output("y").DataType({ge::DT_FLOAT});
    Attr("mode").Int();
    AICore().SetTiling(Tile);
  }
};

OP_ADD(Roles);
REGISTER_OP_AICORE_CONFIG(Roles, ascend910_93, [] {
  ops::OpAICoreConfig config;
  config.Output("y").DataType({ge::DT_INT32}).InitValue({ops::ScalarType::INT32, 0});
  return config;
});
