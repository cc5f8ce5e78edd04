// Inputs that are lists of tensors.
#pragma once

#include "basic/tensor_list.h"
