// The high-level vector calls, which kernel_operator.h brings in. Each is written over the basic API.
#pragma once

#include "highlevel/fill.h"
#include "highlevel/filter.h"
#include "highlevel/maths.h"
#include "highlevel/normalisation.h"
#include "highlevel/quantization.h"
#include "highlevel/reduction.h"
#include "highlevel/softmax.h"
#include "highlevel/sort.h"
#include "highlevel/transpose.h"

#if __NPU_ARCH__ == 3510
#include "highlevel/elementwise.h"
#include "highlevel/quantization_policies.h"
#endif
