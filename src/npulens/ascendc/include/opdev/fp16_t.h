// The host's name for a half.
#pragma once

#include "npulens/numbers.h"

namespace op {
using fp16_t = ::half;
}
