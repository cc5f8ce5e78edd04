// The caller's side of a Matmul object. It keeps the place in the walk over C, and hands work to the Engine:
// at once on a cube core, or as a request from a vector core.
#include <algorithm>
#include <memory>
#include <utility>

#include "matmul/engine.h"
#include "matmul/service.h"
#include "matmul/ub_exchange.h"

namespace npulens::matmul {
namespace {

enum class Role {
  kDirect,  // A cube core that drives itself.
  kClient,  // A vector core whose cube core serves it.
  kIdle,    // The kind of core that skips these calls.
};

// What the cube core keeps for an object. Requests may outlive the object that made them.
struct Remote {
  Engine engine;
  std::deque<Link> replies;
};

// With a split policy both vector cores make each call, and the first one's does the work.
Turn turn_for(const Kind& kind, Turn otherwise) {
  return kind.split == Split::kNone ? otherwise : Turn::kPaired;
}
bool only_follows(const Kind& kind) { return kind.split != Split::kNone && running.sub_block; }

struct ObjectCount {
  uint32_t value = 0;
};

}  // namespace

struct State {
  Role role = running.kind == CoreKind::kCube ? Role::kDirect : Role::kIdle;
  bool follows_cube =
      false;  // With enableMixDualMaster, both kinds of core run the calls and meet in IterateAll.
  const uint32_t number = core_state<ObjectCount>().value++;  // Also its cross-core flag.
  std::shared_ptr<Remote> remote = std::make_shared<Remote>();
  UbInputs ub_inputs{number};
  uint32_t replies_due = 0;
  uint32_t waits_promised = 0;  // Calls that a WaitIterateAll or its like has yet to follow.
  bool has_unawaited_work = false;
  Turn last_turn = Turn::kAny;

  // The walk over C.
  bool restarts = true;  // At the next Iterate. Until then, the last tile can still be fetched.
  std::shared_ptr<const Job> job;
  std::vector<Tile> tiles;
  size_t iterated = 0, fetched = 0;
  bool buffered = false;  // All tiles have been sent to the workspace.
  Place buffered_next;
  uint32_t rounds_fetched = 0;

  // `work` takes the Remote, and runs on the cube core.
  template <class Work>
  void on_cube(Work work, Turn turn = Turn::kAny) {
    if (role == Role::kClient) {
      has_unawaited_work = true;
      last_turn = turn;
      return post([work, kept = remote] { work(*kept); }, turn);
    }
    attribute_to(current_stack());
    work(*remote);
    attribute_to(kNone);
  }

  // The same, followed by a reply if `reply` asks for one.
  template <class Work>
  void on_cube(Reply reply, Work work, Turn turn = Turn::kAny) {
    const bool replies = role == Role::kClient && reply != Reply::kNone;
    replies_due += replies;
    waits_promised += replies && reply == Reply::kLater;
    on_cube(
        [=](Remote& cube) {
          work(cube);
          if (replies) cube.replies.push_back(mark_results());
        },
        turn);
    if (replies && reply == Reply::kAwaited) await_all();
  }

  // The same for work that writes straight into UB, which the vector core must have finished with.
  template <class Work>
  void fill_ub(Reply reply, Work work, Turn turn) {
    if (role == Role::kClient) order(Pipe::kV, Pipe::kMte3), order(Pipe::kMte2, Pipe::kMte3);
    on_cube(reply, work, turn);
    if (is_coupled()) order(Pipe::kV, Pipe::kMte3);
  }

  void await_one() {
    block_until("the cube core to finish a Matmul call", [this] { return !remote->replies.empty(); });
    wait_for(Pipe::kS, remote->replies.front());
    remote->replies.pop_front();
    --replies_due;
  }
  void await_all() {
    while (replies_due) await_one();
    has_unawaited_work = false;
  }

  // Fixpipe gives the reply, and need not have followed the loads of an earlier Iterate.
  void await_inputs_read() {
    if (!has_unawaited_work) return;
    on_cube(
        Reply::kAwaited, [](Remote&) { order(Pipe::kMte1, Pipe::kFix); },
        last_turn == Turn::kKeepsCube ? Turn::kKeepsCube : Turn::kAny);
  }

  void require_client(const char* what) const {
    if (role != Role::kClient && !is_coupled())
      fault("wrong-core",
            "%s needs a Matmul that a vector core drives: a mix kernel without ASCENDC_CUBE_ONLY.", what);
  }
};

State& Object::state() {
  if (!state_) fault("bad-argument", "This Matmul has no tiling. Call REGIST_MATMUL_OBJ or Init first.");
  return *state_;
}

Object::~Object() {
  if (state_ && state_->role == Role::kDirect) core_state<OnChip>().drain();
  delete state_;
}

void Object::become_served() {
  if (!state_) state_ = new State;
  state_->follows_cube = has_two_masters();
  if (!has_two_masters()) state_->role = running.kind == CoreKind::kVector ? Role::kClient : Role::kIdle;
}

void Object::Init(const TCubeTiling* tiling, const void*) {
  if (!state_) state_ = new State;
  if (state_->role == Role::kIdle && running.kernel_kind == KernelKind::kVector)
    fault("wrong-core",
          "Matmul needs a cube core, but the kernel runs on vector cores only. Declare it __mix__(1, 2).");
  TCubeTiling& t = problem_.tiling;
  t = tiling ? *tiling : TCubeTiling{};
#define NPULENS_FIELD(name) \
  if (kind_.fixed.name != -1) t.name = kind_.fixed.name;
  NPULENS_CUBE_TILING_FIELDS(NPULENS_FIELD)
#undef NPULENS_FIELD
  if (!t.M) t.M = t.singleCoreM, t.N = t.singleCoreN, t.Ka = t.Kb = t.singleCoreK;
  if (kind_.fixed.cfg.iterateOrder != IterateOrder::UNDEF) t.iterateOrder = int(kind_.fixed.cfg.iterateOrder);
  problem_.c_columns = 0;
  // A serving cube core sets up a copy of the object for each of its vector cores.
  const uint32_t copies = state_->role == Role::kIdle ? running.vectors_per_block : 1;
  if (running.kind == CoreKind::kCube) library_call(copies * bookkeeping(kind_).init);
  restart();
}

void Object::End() {
  if (!state_) return;
  restart();
  if (state_->role == Role::kDirect) core_state<OnChip>().drain();
  if (state_->role == Role::kClient) post([] { core_state<OnChip>().drain(); });
}

// Kernels may set shapes and tensors before they register the object.
void Object::restart() {
  if (!state_ || state_->role == Role::kIdle) return;
  library_call(kSetterCalls);
  state_->restarts = true;
}

void Object::SetOrgShape(int m, int n, int ka, int kb, int kc) {
  TCubeTiling& t = problem_.tiling;
  t.M = m, t.N = n, t.Ka = ka, t.Kb = kb, problem_.c_columns = kc;
  restart();
}

void Object::SetTail(int m, int n, int k) {
  TCubeTiling& t = problem_.tiling;
  if (m != -1) t.singleCoreM = m;
  if (n != -1) t.singleCoreN = n;
  if (k != -1) t.singleCoreK = k;
  restart();
}

void Object::set_input(Side side, Place place, uint64_t bytes, bool transposed) {
  if (place.memory() == Memory::kUb && state().role != Role::kIdle) {
    State& s = state();
    s.require_client("An input in UB");
    if (kind_.uses_ssbuffer) {
      s.ub_inputs.note(side, bytes);
    } else {
      s.await_inputs_read();
      place = s.ub_inputs.send_through_gm(side, place, bytes);
    }
  }
  problem_.input(side) = {place, transposed};
  restart();
}

Job Object::start_job(bool is_batch) {
  Job job(kind_, problem_);
  State& s = state();
  if (kind_.uses_ssbuffer) s.ub_inputs.send(job, is_batch, [&] { s.await_inputs_read(); });
  return job;
}

uint8_t Object::receiver() { return state().role == Role::kClient ? running.sub_block : sub_block_; }

void Object::await_reply(const char* call) {
  State& s = state();
  if (s.follows_cube && s.role == Role::kIdle) return wait_cross_core(s.number);
  if (s.role != Role::kClient) return;
  if (!s.waits_promised)
    fault("deadlock",
          "%s waits for ever: no call has asked for a reply. Set that call's wait argument to true.", call);
  if (s.replies_due > --s.waits_promised) s.await_one();
}

void Object::WaitGetTensorC() {
  state().await_all();
  state().waits_promised = 0;
}

bool Object::iterate(bool sync, bool accumulates, Place accumulator) {
  State& s = state();
  if (s.role == Role::kIdle) return false;
  if (kind_.fixed.cfg.scheduleType == ScheduleType::OUTER_PRODUCT)
    unsupported("Iterate with ScheduleType::OUTER_PRODUCT");
  const bool starts = std::exchange(s.restarts, false);
  if (starts) {
    s.job = std::make_shared<Job>(start_job());
    s.tiles = s.job->tiles();
    s.iterated = s.fetched = 0;
    s.buffered = !sync && s.role == Role::kClient && workspace_.data && kind_.c.memory == Memory::kUb &&
                 kind_.split == Split::kNone;
  }
  if (s.iterated == s.tiles.size()) return false;
  const Tile tile = s.tiles[s.iterated++];
  if (!s.buffered) {
    // A lone tile may be added to by the next Iterate, so it cannot be promised to Fixpipe.
    const bool fetch_follows = s.tiles.size() > 1;
    s.on_cube(
        [=, job = s.job, idle = only_follows(kind_)](Remote& cube) {
          if (idle) return;
          if (starts) cube.engine.begin(*job);
          cube.engine.compute(*job, tile, accumulates, fetch_follows, accumulator);
        },
        turn_for(kind_, Turn::kKeepsCube));
  } else if (starts) {
    s.await_all();
    s.replies_due = s.tiles.size();
    s.on_cube([=, job = s.job, tiles = s.tiles, workspace = workspace_](Remote& cube) {
      cube.engine.begin(*job);
      Place next = workspace;
      for (const Tile& each : tiles) {
        cube.engine.compute(*job, each, accumulates, true);
        cube.engine.fetch(*job, each, {next, 0, true});
        cube.replies.push_back(mark_results());
        next = next + job->packed_bytes(each);
      }
    });
    s.buffered_next = workspace_;
  }
  return true;
}

Place Object::next_buffered_tile() {
  State& s = state();
  if (s.role == Role::kIdle) return {};
  if (!s.job || !s.buffered)
    fault("bad-argument",
          "This GetTensorC needs SetWorkspace and Iterate<false> before it, with C at VECIN.");
  if (s.fetched == s.tiles.size())
    fault("deadlock", "GetTensorC waits for ever: all %zu tiles have been fetched.", s.tiles.size());
  const Tile& tile = s.tiles[s.fetched++];
  s.await_one();
  return std::exchange(s.buffered_next, s.buffered_next + s.job->packed_bytes(tile));
}

void Object::fetch_tile(Reply reply, const Output& output, Place also_to_ub) {
  State& s = state();
  if (s.role == Role::kIdle) return;
  if (!s.job || !s.iterated) fault("bad-argument", "GetTensorC has no tile to fetch. Call Iterate first.");
  const DType dtype = kind_.c.dtype;
  const bool to_ub = output.place.memory() == Memory::kUb;
  if ((to_ub || also_to_ub.data) && !fixpipe_reaches_ub()) s.require_client("An output in UB");
  if (s.buffered) {
    if (!to_ub) unsupported("GetTensorC into GM after Iterate<false> with a workspace");
    const Place tile = next_buffered_tile();
    return copy_to_ub(output.place, tile, dtype, s.job->packed_bytes(s.tiles[s.fetched - 1]));
  }
  // After one Iterate<false>, each GetTensorC<false> asks for the next tile.
  if (reply != Reply::kAwaited && s.fetched == s.iterated && !iterate(false, false))
    fault("deadlock", "GetTensorC waits for ever: all %zu tiles have been fetched.", s.tiles.size());
  s.fetched = s.iterated;
  const Tile tile = s.tiles[s.iterated - 1];
  const Place ub = to_ub ? output.place : also_to_ub;
  if (ub.data && fixpipe_reaches_ub()) {
    Job in_ub = *s.job;
    in_ub.c_pitch = in_ub.share_pitch();
    const Output part{ub, 0, output.sequential || !to_ub || reply != Reply::kAwaited, receiver()};
    return s.fill_ub(
        Reply::kAwaited,
        [=, job = s.job, idle = only_follows(kind_)](Remote& cube) {
          if (!to_ub) cube.engine.fetch(*job, tile, output);
          if (!idle) cube.engine.fetch(in_ub, tile, part);
        },
        turn_for(kind_, Turn::kAny));
  }
  const Place staged = ub.data ? staged_results(s.number) : Place{};
  s.on_cube(ub.data ? Reply::kAwaited : reply, [=, job = s.job](Remote& cube) {
    if (!to_ub) cube.engine.fetch(*job, tile, output);
    if (staged.data) cube.engine.fetch(*job, tile, {staged, 0, true});
  });
  if (!ub.data) return;
  if (output.sequential || !to_ub || reply != Reply::kAwaited)
    return copy_to_ub(ub, staged, dtype, s.job->packed_bytes(tile));
  scatter_to_ub(*s.job, tile, ub, staged);
}

void Object::iterate_all(Reply reply, const Output& output, bool computes) {
  State& s = state();
  if (s.follows_cube) {
    if (s.role == Role::kIdle) set_cross_core(CrossCoreScope::kBlock, Pipe::kMte3, s.number);
    if (s.role == Role::kDirect || reply == Reply::kAwaited) wait_cross_core(s.number);
  }
  if (s.role == Role::kIdle) return;
  s.restarts = true;
  const bool paired = kind_.a.shared && kind_.b.shared;
  const Turn turn = paired ? Turn::kPaired : Turn::kAny;
  const bool straight_to_ub = output.place.memory() == Memory::kUb && fixpipe_reaches_ub();
  if (!computes || (paired && running.sub_block))
    return straight_to_ub ? s.fill_ub(reply, [](Remote&) {}, turn) : s.on_cube(reply, [](Remote&) {}, turn);

  Job job = start_job();
  if (output.place.memory() == Memory::kL1) {
    if (kind_.c.format != CubeFormat::NZ)
      fault("bad-argument", "A Matmul's C in TSCM must have the format NZ.");
    job.c_pitch = round_up(job.tiling.singleCoreM, kFractalRows);
    return s.on_cube(reply, [=](Remote& cube) {
      order(Pipe::kMte1, Pipe::kFix);
      cube.engine.run(job, output);
      order(Pipe::kFix, Pipe::kMte1);
    });
  }
  if (output.place.memory() == Memory::kUb) job.c_pitch = job.share_pitch();
  if (straight_to_ub) {
    if (kind_.split != Split::kNone && job.tiles().size() > 1)
      unsupported("IterateAll of several base blocks with the SplitM or SplitN policy");
    const Output share{output.place, 0, false, receiver()};
    s.fill_ub(reply, [=](Remote& cube) { cube.engine.run(job, share); }, turn);
  } else if (output.place.memory() == Memory::kUb) {
    s.require_client("An output in UB");
    const Place staged = staged_results(s.number);
    s.on_cube(Reply::kAwaited, [=](Remote& cube) { cube.engine.run(job, {staged}); });
    return copy_to_ub(output.place, staged, kind_.c.dtype, job.share_bytes());
  } else {
    s.on_cube(reply, [=](Remote& cube) { cube.engine.run(job, output); }, turn);
  }
  if (s.follows_cube && reply != Reply::kNone) set_cross_core(CrossCoreScope::kBlock, Pipe::kFix, s.number);
}

void Object::iterate_batches(Reply reply, const Output& output, const Batches& batches, uint32_t rounds,
                             bool accumulates) {
  State& s = state();
  if (s.role == Role::kIdle) return;
  const uint32_t count = std::max(batches.a_count, batches.b_count);
  if (!batches.a_count || !batches.b_count || count % batches.a_count || count % batches.b_count)
    fault("bad-argument", "A batch of %u matrices A and %u matrices B needs one count to divide the other.",
          batches.a_count, batches.b_count);
  if (!output.place.data)
    fault("bad-argument", "IterateNBatch writes to the workspace. Call SetWorkspace first.");
  const Job job = start_job(true);
  const bool to_ub = output.place.memory() == Memory::kUb;
  // Members that are summed need atomic stores, which only GM takes.
  const bool is_staged = to_ub && !is_coupled() && (!is_dav_3510() || job.summed_members(count) > 1);
  if (is_staged) s.require_client("An output in UB");
  const Output target{is_staged ? staged_results(s.number) : output.place, output.atomic, false, receiver()};
  const Batches all{batches.a_count * rounds, batches.b_count * rounds, batches.a_stride, batches.b_stride};
  // GetBatchTensorC collects the rounds one by one.
  const bool reply_each_round = kind_.fixed.cfg.isNBatch && reply == Reply::kNone && s.role == Role::kClient;
  if (reply_each_round) s.replies_due += rounds;
  s.restarts = true;
  s.rounds_fetched = 0;
  const auto work = [=](Remote& cube) {
    for (uint32_t index = 0; index < count * rounds; ++index) {
      Output part = target;
      const Job member = job.batch_member(all, index, part);
      if (part.atomic != target.atomic) barrier(Pipe::kFix);
      cube.engine.run(member, part, accumulates);
      if (reply_each_round && (index + 1) % count == 0) cube.replies.push_back(mark_results());
    }
  };
  if (!to_ub) return s.on_cube(reply, work);
  if (!is_staged) return s.fill_ub(Reply::kAwaited, work, Turn::kAny);
  s.on_cube(Reply::kAwaited, work);
  copy_to_ub(output.place, target.place, kind_.c.dtype, count * job.share_bytes());
}

Place Object::next_batch_round(const Batches& batches, Place also_to_ub) {
  State& s = state();
  if (s.role == Role::kIdle) return {};
  s.require_client("GetBatchTensorC");
  if (!s.replies_due)
    fault("deadlock", "GetBatchTensorC waits for ever: IterateNBatch<false> has no round left.");
  s.await_one();
  const Job job(kind_, problem_);
  const uint64_t bytes = std::max(batches.a_count, batches.b_count) * job.share_bytes();
  const Place round = workspace_ + s.rounds_fetched++ * bytes;
  if (also_to_ub.data) copy_to_ub(also_to_ub, round, kind_.c.dtype, bytes);
  return round;
}

}  // namespace npulens::matmul
