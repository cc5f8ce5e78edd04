// A Matmul object without its template arguments. The work is in runtime/matmul/, so that a kernel which
// uses it compiles quickly.
#pragma once

#include "highlevel/matmul/callbacks.h"
#include "highlevel/matmul/config.h"
#include "npulens/cube.h"

namespace npulens::matmul {

struct MatrixKind {
  Memory memory;
  CubeFormat format;
  DType dtype;
  LayoutMode layout;
  bool shared;  // By the two vector cores of a block.
};

enum class Triangle { kNone, kUpper, kLower };

// What the template arguments say.
struct Kind {
  MatrixKind a, b, c, bias;
  MatrixKind a_scales, b_scales;  // Of an MX product. An element is the two scales of 64 values along K.
  MatmulApiStaticTiling fixed;
  bool sparse;
  Triangle triangle;
  Split split;
  CopyOut copy_out;
  CopyIn copy_a, copy_b;
  bool uses_ssbuffer;  // The cores of a block talk through it, and UB is copied straight to L1.

  bool is_scaled() const { return a_scales.dtype != DType::kNone; }
};

struct Input {
  Place place;
  bool transposed = false;
};

enum class Side { kA, kB, kScalesA, kScalesB, kBias, kQuantVector };
constexpr int kSideCount = 6;

// What the setters say.
struct Problem {
  TCubeTiling tiling;
  int32_t c_columns = 0;  // Where C's rows are not N long.
  Input a, b, a_scales, b_scales, bias, quant_vector;
  Place sparse_index;
  uint64_t quant_scalar = 0;
  bool has_quant_scalar = false;
  bool hf32 = false, hf32_rounds_away = false;
  uint64_t user_info = 0, user_data = 0;

  const Input& input(Side side) const {
    const Input* const inputs[kSideCount] = {&a, &b, &a_scales, &b_scales, &bias, &quant_vector};
    return *inputs[int(side)];
  }
  Input& input(Side side) { return const_cast<Input&>(static_cast<const Problem&>(*this).input(side)); }
};

struct Output {
  Place place;
  uint8_t atomic = 0;  // An AtomicOp.
  bool sequential = false;
  uint8_t sub_block = 0;  // Whose UB, if it is there.
};

struct Batches {
  uint32_t a_count, b_count;
  uint32_t a_stride = 0, b_stride = 0;  // In elements; 0 follows the layout.
};

// How the vector core learns that a call has finished.
enum class Reply { kAwaited, kLater, kNone };

struct Job;
struct State;

class Object {
 public:
  explicit Object(const Kind& kind) : kind_(kind) {}
  Object(const Object&) = delete;
  ~Object();

  // From here on the vector cores make this object's calls, and the cube core runs them.
  void become_served();
  bool has_two_masters() const { return kind_.fixed.cfg.enableMixDualMaster; }
  bool uses_ssbuffer() const { return kind_.uses_ssbuffer; }

  void Init(const TCubeTiling* tiling, const void* pipe = nullptr);
  void End();

  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0);
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1);
  void SetBatchNum(int32_t a_count, int32_t b_count) { batches_ = {uint32_t(a_count), uint32_t(b_count)}; }
  void DisableBias() { problem_.bias = {}; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t scale) {
    problem_.quant_scalar = scale, problem_.has_quant_scalar = true, problem_.quant_vector = {};
  }
  void SetHF32(bool enable = false, int32_t rounding = 0) {
    problem_.hf32 = enable, problem_.hf32_rounds_away = rounding;
  }
  void SetUserDefInfo(uint64_t info) { problem_.user_info = info; }
  void SetSelfDefineData(uint64_t data) { problem_.user_data = data; }
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_; }

  void WaitIterateAll() { await_reply("WaitIterateAll"); }
  void WaitIterateBatch() { await_reply("WaitIterateBatch"); }
  void WaitGetTensorC();

 protected:
  void set_input(Side side, Place place, uint64_t bytes, bool transposed = false);

  // `accumulator` is the caller's own L0C tensor, or empty.
  bool iterate(bool sync, bool accumulates, Place accumulator = {});
  void fetch_tile(Reply reply, const Output& output, Place also_to_ub = {});
  Place next_buffered_tile();
  void iterate_all(Reply reply, const Output& output, bool computes = true);
  void iterate_batches(Reply reply, const Output& output, const Batches& batches, uint32_t rounds,
                       bool accumulates);
  Place next_batch_round(const Batches& batches, Place also_to_ub = {});

  Problem problem_;
  Place workspace_;
  Batches batches_{1, 1};

 private:
  State& state();
  void restart();
  // The product that the setters describe, with its inputs where the cube core can read them.
  Job start_job(bool is_batch = false);
  // The vector core in whose UB results land.
  uint8_t receiver();
  void await_reply(const char* call);

  const Kind& kind_;
  State* state_ = nullptr;
  uint8_t sub_block_ = running.sub_block;
};

// The span of REGIST_MATMUL_OBJ in a mix kernel: the cube core serves its vector cores until both leave it.
class Service {
 public:
  explicit Service(bool wanted) : wanted_(wanted && running.kernel_kind == KernelKind::kMix) {}
  Service(const Service&) = delete;
  ~Service();

  // Takes objects, each followed by its tiling. True if this core has now done all its work.
  template <class... Rest>
  bool enrol(Object& object, const TCubeTiling* tiling, Rest&&... rest) {
    admit(object);
    object.Init(tiling);
    return enrol(rest...);
  }
  bool enrol(Object& object) {
    admit(object);
    return enrol();
  }
  bool enrol();

 private:
  void admit(Object& object) {
    if (!wanted_) return;
    object.become_served();
    open_ = !object.has_two_masters();
    uses_ssbuffer_ = object.uses_ssbuffer();
  }

  const bool wanted_;
  bool open_ = false, uses_ssbuffer_ = false;
};

}  // namespace npulens::matmul
