#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct Short {
  int32_t word;
};
struct Long {
  int32_t words[3];
};

// clang-format off
ASCENDC_TPL_ARGS_DECL(Roles, ASCENDC_TPL_UINT_DECL(MODE, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_RANGE, 1, 0, 3));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                         ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 0)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_2),
                         ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_RANGE, 1, 1, 2),
                         ASCENDC_TPL_TILING_STRUCT_SEL(Long)),
);
// clang-format on
