// The toolkit's logger, on which a repository may build logging macros of its own. Only errors are kept.
#pragma once

#include "operator/errors.h"

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_NULL, DLOG_EVENT = 16 };
enum { DLOG_TYPE_DEBUG };
enum { OP = 63 };

inline int AlogCheckDebugLevel(int, int level) { return level == DLOG_ERROR; }
#define AlogRecord(module, type, level, ...) ::npulens::op::log_error(__FILE__, __LINE__, __VA_ARGS__)
