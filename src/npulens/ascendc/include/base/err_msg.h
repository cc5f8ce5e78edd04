#pragma once

#include "operator/errors.h"

#define REPORT_INNER_ERR_MSG(code, ...) ::npulens::op::log_error(__FILE__, __LINE__, __VA_ARGS__)
