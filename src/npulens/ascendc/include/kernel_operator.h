// What an Ascend C kernel compiles against.
#pragma once

#include "basic/atomics.h"
#include "basic/buffer_pool.h"
#include "basic/cache.h"
#include "basic/coupled_core.h"
#include "basic/cross_core.h"
#include "basic/cube_fixpipe.h"
#include "basic/cube_load.h"
#include "basic/cube_mmad.h"
#include "basic/data_copy.h"
#include "basic/debug.h"
#include "basic/init_output.h"
#include "basic/layout.h"
#include "basic/pipe.h"
#include "basic/queue.h"
#include "basic/scalar_bits.h"
#include "basic/sync.h"
#include "basic/system.h"
#include "basic/tensor.h"
#include "basic/tiling_data.h"
#include "basic/undocumented.h"
#include "basic/vector_arithmetic.h"
#include "basic/vector_cast.h"
#include "basic/vector_compare.h"
#include "basic/vector_move.h"
#include "basic/vector_reduce.h"
#include "basic/vector_sort.h"
#include "basic/vector_transpose.h"
#include "highlevel/families.h"
#include "intrinsics/cube.h"
#include "intrinsics/system.h"
#include "intrinsics/transfer.h"
#include "intrinsics/vector.h"

#if __NPU_ARCH__ == 3510
#include "basic/looped_copy.h"
#include "reg/call.h"
#include "reg/older_names.h"
#endif

#ifdef NPULENS_SIMT
#include "simt_api/asc_simt.h"
#include "simt_api/older_maths.h"
#endif
