// The synchronisation that the vendor's compiler inserts on a vector core: a barrier between dependent vector
// instructions, which dav-3510 orders by itself, and flags between the scalar unit and V, MTE2 or MTE3. The
// compiler works from the source; here dependence is taken from the addresses.
#include "core.h"

namespace npulens {

namespace {

constexpr uint32_t kCompilerEvent = 7;
constexpr Pipe kOrderedPipes[] = {Pipe::kV, Pipe::kMte2, Pipe::kMte3};

bool enabled() { return current_launch->config.auto_sync && has_vector_unit(); }

bool conflicts(const Unordered& earlier, Range range, bool writes) {
  return earlier.writes.overlaps(range) || (writes && earlier.reads.overlaps(range));
}

void add(Unordered& unordered, Range range, bool writes) {
  (writes ? unordered.writes : unordered.reads).add(range);
}

void clear(Unordered& unordered) {
  unordered.reads.clear();
  unordered.writes.clear();
}

// Straight into the record: an open run of scalar accesses stays open, and so follows the flag.
void insert_flag(Pipe source, Pipe target) {
  const uint32_t stack = current_stack();
  Instruction flag = instruction(Opcode::kSetFlag, source);
  flag.peer_pipe = target;
  flag.event = kCompilerEvent;
  flag.origin = Origin::kCompiler;
  append(flag, nullptr, 0, stack);
  flag.opcode = Opcode::kWaitFlag;
  std::swap(flag.pipe, flag.peer_pipe);
  append(flag, nullptr, 0, stack);
}

void make_scalar_wait(Pipe pipe) {
  finish_open_waits(pipe);
  close_scalar_run();
  insert_flag(pipe, Pipe::kS);
  clear(current_core->fiber->before_scalar[int(pipe)]);
}

}  // namespace

void order_before(Pipe pipe, const Operand* operands, size_t count) {
  if (!enabled()) return;
  Fiber& fiber = *current_core->fiber;
  const bool needs_barriers = pipe == Pipe::kV && !is_dav_3510();
  bool after_scalar = false, after_vector = false;
  for (const Operand* operand = operands; operand != operands + count; ++operand) {
    const Range range = extent_of(*operand);
    const bool writes = operand->access != Access::kRead;
    after_scalar |= conflicts(fiber.after_scalar[int(pipe)], range, writes);
    after_vector |= needs_barriers && conflicts(fiber.vector, range, writes);
  }
  if (after_scalar) {
    insert_flag(Pipe::kS, pipe);
    clear(fiber.after_scalar[int(pipe)]);
  }
  if (after_vector) barrier(Pipe::kV, Origin::kCompiler);
  for (const Operand* operand = operands; operand != operands + count; ++operand) {
    const Range range = extent_of(*operand);
    const bool writes = operand->access != Access::kRead;
    add(fiber.before_scalar[int(pipe)], range, writes);
    if (needs_barriers) add(fiber.vector, range, writes);
  }
}

void order_before_scalar(Range range, bool writes, Range& window) {
  if (!enabled()) return;
  for (const Pipe pipe : kOrderedPipes) {
    const Unordered& earlier = current_core->fiber->before_scalar[int(pipe)];
    if (conflicts(earlier, range, writes)) make_scalar_wait(pipe);
    earlier.writes.exclude_from(window, range);
    if (writes) earlier.reads.exclude_from(window, range);
  }
}

void note_scalar_run(Range range, bool writes) {
  if (!enabled()) return;
  for (const Pipe pipe : kOrderedPipes) add(current_core->fiber->after_scalar[int(pipe)], range, writes);
}

void note_barrier(Pipe pipe) {
  Fiber& fiber = *current_core->fiber;
  if (pipe == Pipe::kV || pipe == Pipe::kAll) clear(fiber.vector);
  if (pipe != Pipe::kAll) return;
  for (const Pipe each : kOrderedPipes) {
    clear(fiber.before_scalar[int(each)]);
    clear(fiber.after_scalar[int(each)]);
  }
}

void await_result_register(Pipe pipe) {
  this_core();
  if (enabled()) make_scalar_wait(pipe);
}

}  // namespace npulens
