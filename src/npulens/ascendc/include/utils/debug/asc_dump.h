// DumpTensor for bare pointers. A pointer tells which memory it is in, so one function serves them all.
#pragma once

#include "basic/debug.h"

template <class T>
void asc_dump(T* input, uint32_t tag, uint32_t elements) {
  npulens::dump_tensor(input, npulens::dtype_of<T>(), tag, elements);
}

#if __NPU_ARCH__ == 3510
#include "reg/types.h"

template <class T = void, class U, npulens::reg::IfVector<U> = 0>
void asc_dump(const U& input, uint32_t tag, uint32_t elements) {
  npulens::reg::dump(input, tag, elements);
}
#define asc_dump_reg asc_dump
#endif

#define asc_dump_gm asc_dump
#define asc_dump_ubuf asc_dump
#define asc_dump_l1buf asc_dump
#define asc_dump_cbuf asc_dump
