// The documented log of host code. Only errors are kept.
#pragma once

#include "operator/errors.h"

#define ASC_CPU_LOG_ERROR(...) ::npulens::op::log_error(__FILE__, __LINE__, __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) ((void)0)
#define ASC_CPU_LOG_INFO(...) ((void)0)
#define ASC_CPU_LOG_DEBUG(...) ((void)0)
