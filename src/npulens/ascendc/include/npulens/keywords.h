// The vendor compiler's keywords and built-in names. Address spaces are erased: at run time an address tells
// which memory it is in.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define __aicore__
#define __host__
#define __host_aicore__
#define __forceinline__ inline
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif

// For API calls that are told apart by the address that they return to.
#define NPULENS_INLINE inline __attribute__((always_inline))

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

// A structure from its saved bytes, at compile time.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct Raw {
    uint8_t bytes[sizeof(T)];
  } raw{};
  for (size_t i = 0; i < sizeof(T); ++i) raw.bytes[i] = bytes[i];
  return __builtin_bit_cast(T, raw);
}
