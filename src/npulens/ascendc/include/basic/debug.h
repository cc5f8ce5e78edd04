// Printing, assertions and marks. They cost no predicted time.
#pragma once

#include <assert.h>
#include <stdio.h>

#include "basic/tensor.h"

namespace npulens {

template <class T>
constexpr auto printable(T value) {
  if constexpr (is_one_of<T, half, bfloat16_t>)
    return float(value);
  else if constexpr (std::is_class_v<T>)
    return int64_t(value);
  else
    return value;
}

// Ends the launch, as an exception on the device does: the host goes on, and its next synchronising call
// fails. `npulens run` and `check` report the line.
[[noreturn]] void fail_launch(const char* format, ...) __attribute__((format(printf, 1, 2)));

void dump_tensor(Place place, DType dtype, uint32_t tag, uint32_t elements,
                 const AscendC::ShapeInfo& shape = {});
void dump_register(const void* contents, DType dtype, uint32_t tag, uint32_t elements);
void print_time_stamp(uint32_t tag);
// A point on the timeline, when the pipe gets to it.
void mark_stamp(Pipe pipe, uint32_t tag);

inline void mark(Opcode opcode, const char* name, Pipe pipe = Pipe::kS) {
  Instruction mark = instruction(opcode, pipe);
  mark.label = intern_label(name);
  issue(mark);
}

template <class... Arguments>
[[noreturn]] void fail_assertion(const char* condition, const char* format = "", Arguments... arguments) {
  fprintf(stderr, format, printable(arguments)..., 0);
  fail_launch("Assertion `%s` failed.", condition);
}

}  // namespace npulens

// The C library's printf, for arguments that it cannot take as they are.
template <class... Arguments, class = std::enable_if_t<(std::is_class_v<Arguments> || ...)>>
int printf(const char* format, Arguments... arguments) {
  return printf(format, npulens::printable(arguments)...);
}

namespace AscendC {

using ::printf;

template <class... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  printf(format, arguments..., 0);
}

template <class T, template <class> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t tag, uint32_t elements, const ShapeInfo& shape = {}) {
  npulens::dump_tensor(tensor.place(), npulens::dtype_of<PrimT<T>>(), tag, elements, shape);
}

template <class T, template <class> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t tag, uint32_t offset, uint32_t elements) {
  DumpTensor(tensor[offset], tag, elements);
}

inline void PrintTimeStamp(uint32_t tag) { npulens::print_time_stamp(tag); }

[[noreturn]] inline void Trap() { npulens::fail_launch("The kernel called Trap()."); }

inline void MetricsProfStart() { npulens::mark(npulens::Opcode::kMarkStart, "MetricsProf"); }
inline void MetricsProfStop() { npulens::mark(npulens::Opcode::kMarkStop, "MetricsProf"); }

}  // namespace AscendC

inline void asc_time_stamp(uint32_t tag) { AscendC::PrintTimeStamp(tag); }
inline void asc_prof_start() { AscendC::MetricsProfStart(); }
inline void asc_prof_stop() { AscendC::MetricsProfStop(); }

#define ascendc_assert(condition, ...) \
  ((condition) ? void() : npulens::fail_assertion(#condition, ##__VA_ARGS__))

// These are empty in a build for the device. Kernels count on it: many such lines would not compile.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT ASCENDC_ASSERT
#define ASSERT_MSG ASCENDC_ASSERT

// The switch is read where the macro is used, so that this header can be precompiled.
#define NPULENS_TEXT(...) #__VA_ARGS__
#define NPULENS_EXPANDED(name) NPULENS_TEXT(name)
#define NPULENS_IS_DEFINED(name) (__builtin_strcmp(#name, NPULENS_EXPANDED(name)) != 0)
#define NPULENS_TRACE(opcode, id) \
  (NPULENS_IS_DEFINED(ASCENDC_TRACE_ON) ? npulens::mark(npulens::Opcode::opcode, id) : void())
#define TRACE_START(id) NPULENS_TRACE(kMarkStart, #id)
#define TRACE_STOP(id) NPULENS_TRACE(kMarkStop, #id)
