// TensorTrait, which kernel_operator.h has too.
#pragma once

#include "basic/layout.h"
