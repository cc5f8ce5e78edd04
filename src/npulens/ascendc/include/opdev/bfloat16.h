// The host's name for a bfloat16_t.
#pragma once

#include "npulens/numbers.h"

namespace op {
using bfloat16 = ::bfloat16_t;
}
