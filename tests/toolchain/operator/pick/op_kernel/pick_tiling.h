#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct PickTiling {
  int32_t which, extra;
};

ASCENDC_TPL_ARGS_DECL(Pick, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_INT32),
                      ASCENDC_TPL_UINT_DECL(MODE, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 3, 7));
