// The logging and check macros of host code. Only errors are kept.
#pragma once

#include "operator/errors.h"
#include "register/op_def_registry.h"

#define OP_LOGE(source, ...) ::npulens::op::log_error(__FILE__, __LINE__, __VA_ARGS__)
#define OP_LOGW(...) ((void)0)
#define OP_LOGI(...) ((void)0)
#define OP_LOGD(...) ((void)0)
#define OP_CHECK_IF(condition, report, action) \
  do {                                         \
    if (condition) {                           \
      report;                                  \
      action;                                  \
    }                                          \
  } while (0)
#define OP_LOGE_IF(condition, status, ...) OP_CHECK_IF(condition, OP_LOGE(__VA_ARGS__), return status)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_LOGE_IF((pointer) == nullptr, ge::GRAPH_FAILED, context, "%s is null", #pointer)

// Other spellings of the same.
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OPS_LOG_E OP_LOGE
#define OPS_LOG_W OP_LOGW
#define OPS_LOG_I OP_LOGI
#define OPS_LOG_D OP_LOGD
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define OPS_REPORT_CUBE_INNER_ERR OP_LOGE
#define CUBE_INNER_ERR_REPORT OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define VECTOR_INFER_SHAPE_INNER_ERR_REPORT OP_LOGE
#define OP_TILING_CHECK OP_CHECK_IF
#define OPS_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define OPS_LOG_E_IF_NULL(context, pointer, action) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), action)
