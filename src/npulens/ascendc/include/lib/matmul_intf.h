// The high-level Matmul object.
#pragma once

#include "highlevel/matmul/matmul.h"
