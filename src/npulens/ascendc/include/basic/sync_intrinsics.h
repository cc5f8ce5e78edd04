// The vendor compiler's own spellings of flags and barriers, which libraries mix with the API's.
#pragma once

#include "npulens/machine.h"

inline void set_flag(pipe_t source, pipe_t target, uint32_t event) {
  npulens::set_flag(npulens::Pipe(source), npulens::Pipe(target), event);
}
inline void wait_flag(pipe_t source, pipe_t target, uint32_t event) {
  npulens::wait_flag(npulens::Pipe(source), npulens::Pipe(target), event);
}
inline void pipe_barrier(pipe_t pipe) { npulens::barrier(npulens::Pipe(pipe)); }
