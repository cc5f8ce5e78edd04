// Buffers and queues without their types: what TPipe, TQue and TBuf are made of.
#pragma once

#include "npulens/machine.h"

namespace npulens {

// One buffer of a queue, and the flag that it is waiting on.
struct Slot {
  enum class State : uint8_t { kFree, kHeld, kQueued };
  Place place;
  uint32_t bytes = 0;
  State state = State::kFree;
  Pipe flag_source = Pipe::kS, flag_target = Pipe::kS;
  int32_t flag = kNone;
  int32_t user_tag = 0;
  Slot* next_queued = nullptr;
};

struct Queue {
  Pipe producer, consumer;
  Slot* slots = nullptr;
  uint32_t slot_count = 0, cursor = 0, queued_count = 0;
  Slot* head = nullptr;
  Slot* tail = nullptr;
};

// Hands out a stretch of one memory from the bottom up.
struct Arena {
  uint32_t start = 0, next = 0, end = 0;
};
// All of `memory` that no TPipe buffer, and no on-chip array, has taken.
Arena& pipe_arena(Memory memory);
// The address of `bytes` more. A fault, naming `api`, if they are not there.
uint32_t take(Arena& arena, Memory memory, uint64_t bytes, const char* api);

// On a vector core, while its cube core serves Matmul calls: that core's L1, and a way to issue there.
struct ServingCube {
  Arena* l1 = nullptr;
  bool (*issue)(const Instruction& instruction, const Operand* operands, size_t count) = nullptr;
};

// They live until the core ends.
Slot* make_slots(uint32_t count);
void place_slot(Slot& slot, Memory memory, uint32_t address, uint32_t bytes, int32_t queue);
int32_t next_queue_number();
void note_buffer_setup(uint32_t count);
// InitBuffer: `count` buffers of `bytes` each, for a queue or, with `queued` false, a TBuf.
Slot* init_slots(Arena& arena, Memory memory, uint32_t count, uint32_t bytes, bool queued);

Slot& allocate_slot(Queue& queue);
void enqueue_slot(Queue& queue, Slot* slot, Pipe producer, Pipe consumer);
Slot& dequeue_slot(Queue& queue);
void free_slot(Queue& queue, Slot* slot);

// Waits for the flags that freed buffers have left set.
void drain_slots(Slot* slots, uint32_t count);
void drain_all_slots();

void open_pipe(void* pipe);
void reset_pipe();
void close_pipe(bool with_barrier);
void* current_pipe();

}  // namespace npulens
