// Stacks for threads, and switching between them.
#pragma once

#include "core/ranges.h"

namespace npulens::simt {

// From a pool, the last one given back first.
Range take_stack();
void give_back(Range stack);

// Something to switch to, which calls `start` on the stack. That must never return.
void* context_on(Range stack, void (*start)());

// Saves the running context in `from`, and goes on in `to`.
extern "C" __attribute__((visibility("hidden"))) void npulens_switch(void** from, void* to);

}  // namespace npulens::simt
