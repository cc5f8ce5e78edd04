// A call that moves or computes data has a twin, NAME_sync, which then waits for every pipe.
#pragma once

#include "kernel_operator.h"

#define NPULENS_SYNCED(name)                 \
  template <class... Arguments>              \
  void name##_sync(Arguments... arguments) { \
    name(arguments...);                      \
    pipe_barrier(PIPE_ALL);                  \
  }

// Both twins, for a form in npulens::raw.
#define NPULENS_C_CALL(name, ...) NPULENS_INTRINSIC(name, __VA_ARGS__) NPULENS_SYNCED(name)

// Both twins, for a call that takes the arguments of an intrinsic.
#define NPULENS_C_NAME(name, intrinsic)                                      \
  template <class... Arguments>                                              \
  auto name(Arguments... arguments) -> decltype(::intrinsic(arguments...)) { \
    ::intrinsic(arguments...);                                               \
  }                                                                          \
  NPULENS_SYNCED(name)

// The same, without the stream id that follows the intrinsic's pointers.
#define NPULENS_C_STREAMLESS(name, intrinsic)                                                      \
  template <class Target, class Source, class... Rest>                                             \
  auto name(Target dst, Source src, Rest... rest) -> decltype(::intrinsic(dst, src, 0, rest...)) { \
    ::intrinsic(dst, src, 0, rest...);                                                             \
  }                                                                                                \
  NPULENS_SYNCED(name)

// Another name for a function that is neither a template nor overloaded.
#define NPULENS_ALIAS(name, function) inline constexpr auto& name = function;
