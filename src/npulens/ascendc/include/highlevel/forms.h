// Most high-level calls come in two forms: with a sharedTmpBuffer among their parameters, and without.
#pragma once

#include "basic/tensor.h"
#include "basic/vector_forms.h"
#include "highlevel/operands.h"

// Expands FORM(leading..., workspace, parameter) for each. The leading arguments end in a comma, and so does
// the parameter where there is one:
//
//   #define FORM(workspace, ...) void Halve(Tensor x, __VA_ARGS__ int count) { halve(x, count, workspace); }
//   NPULENS_BOTH_FORMS(FORM, )
#define NPULENS_BOTH_FORMS(FORM, ...)                                                                      \
  NPULENS_APPLY(FORM, __VA_ARGS__ sharedTmpBuffer, const AscendC::LocalTensor<uint8_t>& sharedTmpBuffer, ) \
  NPULENS_APPLY(FORM, __VA_ARGS__ npulens::highlevel::Workspace(), )
#define NPULENS_APPLY(FORM, ...) FORM(__VA_ARGS__)

#if __NPU_ARCH__ == 3510
#include "highlevel/register_calls.h"
#endif

// For a call whose config may be a local constant. Inlined, it would have no name that addr2line can find.
#define NPULENS_NAMED __attribute__((noinline))
