// What AddressSanitizer must be told about our own stacks. In an ordinary build all this is empty.
#pragma once

#include "ranges.h"

#if defined(__SANITIZE_ADDRESS__)
#define NPULENS_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define NPULENS_SANITIZED
#endif
#endif

#ifdef NPULENS_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

namespace npulens::sanitizer {

// Code now runs on `stack`. Gives the one that it ran on before.
inline Range moves_to([[maybe_unused]] Range stack) {
  const void* bottom = nullptr;
  size_t bytes = 0;
#ifdef NPULENS_SANITIZED
  void* fake_frames;
  __sanitizer_start_switch_fiber(&fake_frames, (void*)stack.begin, stack.size());
  __sanitizer_finish_switch_fiber(fake_frames, &bottom, &bytes);
#endif
  return {uint64_t(bottom), uint64_t(bottom) + bytes};
}

// The frames that were left on `stack` will never return.
inline void forget_frames([[maybe_unused]] Range stack) {
#ifdef NPULENS_SANITIZED
  __asan_unpoison_memory_region((void*)stack.begin, stack.size());
#endif
}

}  // namespace npulens::sanitizer
