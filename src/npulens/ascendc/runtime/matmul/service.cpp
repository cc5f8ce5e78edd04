// In a mix kernel the vector cores make the Matmul calls, and the cube core only serves them:
//
//   vector   MTE3 barrier (the request)                           WAIT_FOR the reply
//   cube              WAIT_FOR the request; copies, Mmads, Fixpipes; FIX barrier (the reply)
//
// The two vector cores are served in turn. That order is fixed here, before any time is known.
#include "matmul/service.h"

#include <deque>
#include <map>
#include <optional>

#include "matmul/engine.h"
#include "npulens/queues.h"

namespace npulens::matmul {
namespace {

struct Request {
  std::function<void()> work;  // Empty when the vector core leaves.
  Turn turn;
  Link posted;
  int32_t stack;
};

struct Mailbox {
  std::deque<Request> from[2];
  bool has_asked[2] = {};
  Arena* l1 = nullptr;  // The cube core's, while it serves.
  struct Loan {
    uint32_t address = 0, bytes_each = 0;
  };
  std::map<uint32_t, Loan> loans;  // Of that L1, by object.
};

Mailbox& mailbox() {
  static std::map<uint32_t, Mailbox> by_block;
  return by_block[running.block];
}

class Server {
 public:
  explicit Server(uint32_t receive_calls) : receive_calls_(receive_calls) {}

  void run() {
    library_call(kServerStartCalls);
    box_.l1 = &pipe_arena(Memory::kL1);
    for (uint32_t client = 0; client < client_count_; ++client) present_[client] = true;
    while (present_[0] || present_[1]) {
      block_until("a Matmul call from a vector core, or for each to reach and then leave REGIST_MATMUL_OBJ",
                  [this] { return next_client().has_value(); });
      const uint32_t client = *next_client();
      if (box_.from[client].front().turn == Turn::kPaired && present_[0] && present_[1]) {
        wait_for(Pipe::kS, box_.from[1].front().posted);
        serve(0), serve(1);
      } else {
        serve(client);
      }
    }
    core_state<OnChip>().drain();
    box_ = {};
  }

 private:
  bool is_ready(uint32_t client) const {
    const auto &own = box_.from[client], &other = box_.from[client ^ 1];
    if (!present_[client] || own.empty()) return false;
    return own.front().turn != Turn::kPaired || !present_[client ^ 1] ||
           (!other.empty() && other.front().turn == Turn::kPaired);
  }

  std::optional<uint32_t> next_client() const {
    if (!kept_ && is_ready(last_ ^ 1)) return last_ ^ 1;
    return is_ready(last_) ? std::optional(last_) : std::nullopt;
  }

  void serve(uint32_t client) {
    const Request request = std::move(box_.from[client].front());
    box_.from[client].pop_front();
    last_ = client;
    kept_ = request.turn == Turn::kKeepsCube;
    present_[client] = bool(request.work);
    if (!request.work) return;
    attribute_to(request.stack);
    wait_for(Pipe::kS, request.posted);
    library_call(receive_calls_);
    request.work();
    attribute_to(kNone);
  }

  const uint32_t receive_calls_;
  Mailbox& box_ = mailbox();
  const uint32_t client_count_ = running.vectors_per_block;
  bool present_[2] = {};
  uint32_t last_ = 1;
  bool kept_ = false;
};

// A vector core's copy into a TSCM tensor, which the cube core's MTE2 makes.
bool issue_on_cube(const Instruction& instruction, const Operand* operands, size_t count) {
  std::optional<bool> computes;
  post([&] {
    order(Pipe::kMte1, Pipe::kMte2);
    computes = issue(instruction, operands, count);
    order(Pipe::kMte2, Pipe::kMte1);
  });
  block_until("the cube core to copy into L1", [&] { return computes.has_value(); });
  return *computes;
}

}  // namespace

void post(std::function<void()> work, Turn turn) {
  library_call(kPostCalls);
  barrier(Pipe::kMte3);
  mailbox().has_asked[running.sub_block] = true;
  mailbox().from[running.sub_block].push_back({std::move(work), turn, last_issued(), current_stack()});
}

Place borrow_l1(uint32_t object, uint64_t bytes, uint64_t bytes_to_leave) {
  Arena& arena = *mailbox().l1;
  Mailbox::Loan& loan = mailbox().loans[object];
  if (bytes > loan.bytes_each) {
    const uint64_t all_bytes = bytes * running.vectors_per_block;
    // The other vector core may have yet to take the same TSCM buffers as this one.
    if (running.vectors_per_block > 1 && !mailbox().has_asked[running.sub_block ^ 1])
      bytes_to_leave += arena.next - arena.start;
    if (all_bytes + bytes_to_leave > arena.end - arena.next) return {};
    loan = {take(arena, Memory::kL1, all_bytes, "Matmul"), uint32_t(bytes)};
  }
  return on_chip(Memory::kL1, loan.address + running.sub_block * loan.bytes_each);
}

Link mark_results() {
  barrier(Pipe::kFix);
  return last_issued();
}

bool Service::enrol() {
  if (!open_) return false;
  if (running.kind == CoreKind::kCube) {
    Server(uses_ssbuffer_ ? kReceiveFromSsbufferCalls : kReceiveFromGmCalls).run();
    return true;
  }
  const Mailbox& box = mailbox();
  block_until("the cube core to reach REGIST_MATMUL_OBJ", [&] { return box.l1 != nullptr; });
  core_state<ServingCube>() = {box.l1, issue_on_cube};
  return false;
}

Service::~Service() {
  if (!open_ || running.kind == CoreKind::kCube) return;
  core_state<ServingCube>() = {};
  mailbox().from[running.sub_block].push_back({});
}

}  // namespace npulens::matmul
