// What an Ascend C kernel compiles against.
#pragma once

#include "basic/atomics.h"
#include "basic/buffer_pool.h"
#include "basic/cache.h"
#include "basic/cross_core.h"
#include "basic/cube_fixpipe.h"
#include "basic/cube_load.h"
#include "basic/cube_mmad.h"
#include "basic/data_copy.h"
#include "basic/debug.h"
#include "basic/pipe.h"
#include "basic/queue.h"
#include "basic/sync.h"
#include "basic/system.h"
#include "basic/tensor.h"
