// What a SIMT kernel compiles against.
#pragma once

#include "simt/threads.h"
#include "simt_api/math_functions.h"
#include "simt_api/vector_functions.h"
