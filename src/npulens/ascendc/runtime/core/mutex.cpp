// Mutexes are recorded as the flags that they amount to, with Mode::kMutex:
//
//   Lock<MTE2>(0)    nothing to wait for: SET_REGISTER, whose `peer_pipe` is MTE2
//   Unlock<MTE2>(0)  SET_FLAG on MTE2, towards MTE2 until another pipe asks for the mutex
//   Lock<V>(0)       WAIT_FLAG on V, which turns that set towards V
//
// `count` is a MutexRole of npulens/checker/mutexes.py, which finds the misuses.
#include "npulens/mutex.h"

#include "core.h"

namespace npulens {

namespace {

// The API keeps the last four for itself.
constexpr uint32_t kMutexes = 32, kUsersMutexes = 28;

enum class MutexRole : uint32_t { kBlocking, kNonBlocking, kLateWait };

struct MutexIds {
  uint32_t taken = 0;
};

bool applies(Pipe pipe, uint32_t id) {
  this_core();
  if (pipe == Pipe::kAll) fault("mutex-misuse", "A mutex is locked on one pipe, not on PIPE_ALL.");
  if (id >= kMutexes) fault("mutex-misuse", "%u is no mutex id: they run from 0 to %u.", id, kMutexes - 1);
  return !is_foreign(pipe);
}

void issue_mutex(Opcode opcode, const char* label, Pipe pipe, Pipe peer, uint32_t id, MutexRole role) {
  Instruction made = instruction(opcode, pipe);
  made.peer_pipe = peer;
  made.event = id;
  made.mode = Mode::kMutex;
  made.count = uint32_t(role);
  made.label = intern_label(label);
  issue(made);
}

// False if the mutex is new, or this pipe was the last to hold it. The record is searched, not remembered,
// since the turns of a waiting loop may be taken back.
bool await_last_unlock(Pipe pipe, uint32_t id, MutexRole role) {
  auto& issued = current_core->instructions;
  const auto unlock = std::find_if(issued.rbegin(), issued.rend(), [=](const Instruction& each) {
    return each.mode == Mode::kMutex && each.event == id && each.opcode != Opcode::kSetRegister;
  });
  if (unlock == issued.rend() || unlock->opcode != Opcode::kSetFlag || unlock->pipe == pipe) return false;
  unlock->peer_pipe = pipe;
  issue_mutex(Opcode::kWaitFlag, "MUTEX_LOCK", pipe, unlock->pipe, id, role);
  return true;
}

MutexRole role_of(bool blocks) { return blocks ? MutexRole::kBlocking : MutexRole::kNonBlocking; }

}  // namespace

void lock_mutex(Pipe pipe, uint32_t id, bool blocks) {
  if (applies(pipe, id) && !(blocks && await_last_unlock(pipe, id, MutexRole::kBlocking)))
    issue_mutex(Opcode::kSetRegister, "MUTEX_CLAIM", Pipe::kS, pipe, id, role_of(blocks));
}

void unlock_mutex(Pipe pipe, uint32_t id, bool blocks) {
  if (!applies(pipe, id)) return;
  if (!blocks) await_last_unlock(pipe, id, MutexRole::kLateWait);
  issue_mutex(Opcode::kSetFlag, "MUTEX_UNLOCK", pipe, pipe, id, role_of(blocks));
}

uint8_t allocate_mutex() {
  uint32_t& taken = core_state<MutexIds>().taken;
  const uint32_t id = __builtin_ctz(~taken);
  if (id == kUsersMutexes)
    fault("capacity", "All %u mutex ids are in use. Call ReleaseMutexID for those that are done with.", id);
  taken |= 1u << id;
  return id;
}

void release_mutex(uint32_t id) {
  uint32_t& taken = core_state<MutexIds>().taken;
  if (id >= kMutexes || !(taken >> id & 1))
    fault("mutex-misuse", "ReleaseMutexID is given %u, which is not in use from AllocMutexID.", id);
  taken &= ~(1u << id);
}

}  // namespace npulens
