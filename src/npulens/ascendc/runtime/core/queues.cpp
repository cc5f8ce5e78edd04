// Buffers and queues, and the flags that their calls imply. With one buffer between MTE2 and V:
//
//   AllocTensor  wait V>MTE2, if the buffer was used before       DeQue       wait MTE2>V
//   EnQue        set MTE2>V                                       FreeTensor  set V>MTE2
#include "npulens/queues.h"

#include <cinttypes>

#include "core.h"

namespace npulens {

namespace {

struct Buffers {
  Buffers() {
    for (int memory = 0; memory < kMemoryCount; ++memory)
      arenas[memory].end = chip().capacity_bytes(Memory(memory));
  }
  Arena arenas[kMemoryCount];
  std::deque<std::vector<Slot>> slots;
  size_t first_live = 0;  // Slots before it belong to a TPipe that has been reset.
  std::map<const void*, void*> arrays;
  int32_t queue_count = 0;
  void* pipe = nullptr;
};

void issue_scalar(Opcode opcode, uint32_t count = 0) {
  Instruction call = instruction(opcode, Pipe::kS);
  call.count = count;
  issue(call);
}

// A queue of the other kind of core, in a mix kernel, costs this one nothing.
void note_queue_call(const Slot& slot) {
  if (!is_foreign(slot.place.memory())) issue_scalar(Opcode::kQueueCall);
}

void signal_slot(Slot& slot, Pipe source, Pipe target) {
  if (is_foreign(slot.place.memory())) return;
  slot.flag_source = source;
  slot.flag_target = target;
  slot.flag = allocate_event(source, target);
  if (source != target) set_flag(source, target, slot.flag, Origin::kQueue);
}

void await_slot(Slot& slot) {
  if (slot.flag == kNone) return;
  if (slot.flag_source == slot.flag_target)
    barrier(slot.flag_source, Origin::kQueue);
  else
    wait_flag(slot.flag_source, slot.flag_target, slot.flag, Origin::kQueue);
  release_event(slot.flag_source, slot.flag_target, slot.flag);
  slot.flag = kNone;
}

void take_out(Queue& queue, const Slot& slot) {
  for (Slot** link = &queue.head; *link;) {
    if (*link == &slot) {
      *link = slot.next_queued;
      --queue.queued_count;
    } else {
      queue.tail = *link;
      link = &queue.tail->next_queued;
    }
  }
}

Slot& held_slot(Slot* slot, const char* api) {
  if (!slot) fault("queue-misuse", "%s needs a tensor that AllocTensor or DeQue gave.", api);
  if (slot->state == Slot::State::kFree)
    fault("queue-misuse", "%s is given a tensor that has been freed.", api);
  return *slot;
}

}  // namespace

Arena& pipe_arena(Memory memory) {
  Arena* const lent = memory == Memory::kL1 ? core_state<ServingCube>().l1 : nullptr;
  return lent ? *lent : core_state<Buffers>().arenas[int(memory)];
}

uint32_t take(Arena& arena, Memory memory, uint64_t bytes, const char* api) {
  const uint32_t address = arena.next;
  if (is_foreign(memory) && bytes > arena.end - address) return arena.start;
  const bool whole = &arena == &pipe_arena(memory);
  if (bytes > arena.end - address && whole && address + bytes <= physical_bytes(memory))
    arena.end = address + bytes;
  if (bytes > arena.end - address) {
    fault("capacity",
          "%s needs %g KiB of %s in all, but %s has %g KiB. This call asks for %" PRIu64
          " bytes, and %u are left. Use smaller tiles or fewer buffers.",
          api, (address + bytes - (whole ? 0 : arena.start)) / 1024.0, name_of(memory),
          whole ? chip().name : "its pool", (arena.end - (whole ? 0 : arena.start)) / 1024.0, bytes,
          arena.end - address);
  }
  arena.next += bytes;
  return address;
}

void* place_array(Memory memory, size_t bytes, const void* site) {
  void*& array = core_state<Buffers>().arrays[site];
  if (!array) {
    Arena& arena = pipe_arena(memory);
    const uint32_t alignment = memory == Memory::kUb || memory == Memory::kL1 ? kBlockBytes : 512;
    array = on_chip(memory, take(arena, memory, round_up(bytes, alignment), "This array"));
    arena.start = arena.next;
    expose_buffer(declare_buffer(memory, offset_of(array), bytes));
  }
  return array;
}

Slot* make_slots(uint32_t count) { return core_state<Buffers>().slots.emplace_back(count).data(); }

void place_slot(Slot& slot, Memory memory, uint32_t address, uint32_t bytes, int32_t queue) {
  slot = {{on_chip(memory, address), declare_buffer(memory, address, bytes, queue)}, bytes};
}

int32_t next_queue_number() { return core_state<Buffers>().queue_count++; }

void note_buffer_setup(uint32_t count) { issue_scalar(Opcode::kBufferSetup, count); }

Slot* init_slots(Arena& arena, Memory memory, uint32_t count, uint32_t bytes, bool queued) {
  if (memory == Memory::kGm) unsupported("InitBuffer at a position in GM");
  const uint64_t each = round_up(bytes, kBlockBytes);
  const uint32_t address = take(arena, memory, count * each, "InitBuffer");
  const int32_t queue = queued ? next_queue_number() : kNone;
  Slot* const slots = make_slots(count);
  for (uint32_t i = 0; i < count; ++i) place_slot(slots[i], memory, address + i * each, each, queue);
  if (!is_foreign(memory)) note_buffer_setup(count);
  return slots;
}

Slot& allocate_slot(Queue& queue) {
  if (!queue.slot_count) fault("queue-misuse", "This queue has no buffers. Call InitBuffer on it first.");
  for (uint32_t tried = 0; tried < queue.slot_count; ++tried) {
    Slot& slot = queue.slots[queue.cursor];
    queue.cursor = (queue.cursor + 1) % queue.slot_count;
    if (slot.state != Slot::State::kFree) continue;
    note_queue_call(slot);
    await_slot(slot);
    slot.state = Slot::State::kHeld;
    return slot;
  }
  fault(
      "deadlock",
      "AllocTensor waits for ever: all %u of this queue's buffers are in use. Call FreeTensor first, or give "
      "InitBuffer more buffers.",
      queue.slot_count);
}

// The depth is not enforced: the device does not check it either.
void enqueue_slot(Queue& queue, Slot* given, Pipe producer, Pipe consumer) {
  Slot& slot = held_slot(given, "EnQue");
  if (slot.state == Slot::State::kQueued)
    fault("queue-misuse", "EnQue is given a tensor that is already queued.");
  note_queue_call(slot);
  signal_slot(slot, producer, consumer);
  slot.state = Slot::State::kQueued;
  slot.next_queued = nullptr;
  (queue.queued_count++ ? queue.tail->next_queued : queue.head) = &slot;
  queue.tail = &slot;
}

Slot& dequeue_slot(Queue& queue) {
  if (!queue.queued_count)
    fault("queue-misuse", "DeQue finds the queue empty. Each DeQue needs an EnQue before it.");
  Slot& slot = *queue.head;
  queue.head = slot.next_queued;
  --queue.queued_count;
  note_queue_call(slot);
  await_slot(slot);
  slot.state = Slot::State::kHeld;
  return slot;
}

void free_slot(Queue& queue, Slot* given) {
  if (!given) fault("queue-misuse", "FreeTensor needs a tensor that AllocTensor or DeQue gave.");
  Slot& slot = *given;
  // After a second FreeTensor or a skipped DeQue the device carries on, with a flag left set for the checker
  // to find.
  if (slot.flag != kNone) release_event(slot.flag_source, slot.flag_target, slot.flag);
  if (slot.state == Slot::State::kQueued) take_out(queue, slot);
  note_queue_call(slot);
  signal_slot(slot, queue.consumer, queue.producer);
  slot.state = Slot::State::kFree;
}

void drain_slots(Slot* slots, uint32_t count) {
  for (Slot* slot = slots; slot != slots + count; ++slot)
    if (slot->state == Slot::State::kFree) await_slot(*slot);
}

void drain_all_slots() {
  Buffers& buffers = core_state<Buffers>();
  for (size_t i = buffers.first_live; i < buffers.slots.size(); ++i)
    drain_slots(buffers.slots[i].data(), buffers.slots[i].size());
}

void open_pipe(void* pipe) {
  reset_pipe();
  core_state<Buffers>().pipe = pipe;
  issue_scalar(Opcode::kPipeSetup);
}

void reset_pipe() {
  drain_all_slots();
  Buffers& buffers = core_state<Buffers>();
  buffers.first_live = buffers.slots.size();
  for (Arena& arena : buffers.arenas) arena.next = arena.start;
}

void close_pipe(bool with_barrier) {
  reset_pipe();
  core_state<Buffers>().pipe = nullptr;
  if (with_barrier) barrier(Pipe::kAll, Origin::kQueue);
}

void* current_pipe() { return core_state<Buffers>().pipe; }

}  // namespace npulens
