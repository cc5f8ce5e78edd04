// Mutexes, on dav-3510.
#pragma once

#include "npulens/mutex.h"

namespace AscendC {

using MutexID = uint8_t;

struct Mutex {
  template <pipe_t pipe>
  static void Lock(MutexID id) {
    npulens::lock_mutex(npulens::Pipe(pipe), id);
  }
  template <pipe_t pipe>
  static void Unlock(MutexID id) {
    npulens::unlock_mutex(npulens::Pipe(pipe), id);
  }
};

inline MutexID AllocMutexID() { return npulens::allocate_mutex(); }
inline void ReleaseMutexID(MutexID id) { npulens::release_mutex(id); }

}  // namespace AscendC

// The compiler's intrinsics. A `mode` other than 0 does not block.
inline void get_buf(pipe_t pipe, uint8_t id, uint8_t mode) {
  npulens::lock_mutex(npulens::Pipe(pipe), id, !mode);
}
inline void rls_buf(pipe_t pipe, uint8_t id, uint8_t mode) {
  npulens::unlock_mutex(npulens::Pipe(pipe), id, !mode);
}
