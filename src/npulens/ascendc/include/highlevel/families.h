// The high-level vector calls, which kernel_operator.h brings in. Each is written over the basic API.
#pragma once

#include "highlevel/maths.h"
#include "highlevel/normalisation.h"
#include "highlevel/quantization.h"
#include "highlevel/softmax.h"
#include "highlevel/transform.h"
