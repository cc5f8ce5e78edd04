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

// Another name for a function that is neither a template nor overloaded.
#define NPULENS_ALIAS(name, function) inline constexpr auto& name = function;
