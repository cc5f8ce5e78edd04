// What differs between the passes over one file. It follows the precompiled headers, which all passes share.
// See toolchain/translate.py.
#pragma once

#define __CCE__ 1
#define __ASC__ 1

#ifdef NPULENS_BUILT_FOR
static const bool npulens_chip_noted = npulens::note_built_for(NPULENS_BUILT_FOR);
#endif

// The one core of dav-2002 is neither a cube core nor a vector core.
#if __NPU_ARCH__ == 2002
#define NPULENS_COUPLED
#undef ASCEND_IS_NOT_AIC
#undef ASCEND_IS_NOT_AIV
#define ASCEND_IS_NOT_AIC constexpr(true)
#define ASCEND_IS_NOT_AIV constexpr(true)
#endif

#if !defined(NPULENS_WHOLE_PASS) || defined(NPULENS_COUPLED)
#undef ASCEND_IS_AIC
#undef ASCEND_IS_AIV
#define ASCEND_IS_AIC constexpr(::g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV constexpr(::g_coreType == ::AscendC::AIV)
#endif

#if defined(NPULENS_COUPLED) && !defined(NPULENS_HOST_PASS)
#define __DAV_M200__ 1
constexpr int32_t g_coreType = AscendC::MIX;
#elif defined(NPULENS_CUBE_PASS)
#define __DAV_CUBE__ 1
#if __NPU_ARCH__ == 3510
#define __DAV_C310_CUBE__ 1
#else
#define __DAV_C220_CUBE__ 1
#endif
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(NPULENS_VECTOR_PASS)
#define __DAV_VEC__ 1
#if __NPU_ARCH__ == 3510
#define __DAV_C310_VEC__ 1
#else
#define __DAV_C220_VEC__ 1
#endif
constexpr int32_t g_coreType = AscendC::AIV;
#elif defined(NPULENS_HOST_PASS)
#undef __NPU_ARCH__
#undef __CCE_AICORE__
#define __NPU_HOST__ 1
constexpr int32_t g_coreType = AscendC::MIX;
#endif

#ifndef NPULENS_HOST_PASS
#define __NPU_DEVICE__ 1
#if __NPU_ARCH__ == 3510
#define __DAV_C310__ 1
#endif
#endif

#if !defined(NPULENS_WHOLE_PASS) || defined(NPULENS_COUPLED)
namespace AscendC {
using ::g_coreType;
}
#endif
