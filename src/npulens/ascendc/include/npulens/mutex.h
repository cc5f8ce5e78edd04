// The mutexes of dav-3510, which order the pipes of one core.
#pragma once

#include "npulens/machine.h"

namespace npulens {

// A lock holds its pipe until the last unlock before it in the program is done. One that does not block lets
// its pipe go on, and its unlock waits instead.
void lock_mutex(Pipe pipe, uint32_t id, bool blocks = true);
void unlock_mutex(Pipe pipe, uint32_t id, bool blocks = true);

uint8_t allocate_mutex();
void release_mutex(uint32_t id);

}  // namespace npulens
