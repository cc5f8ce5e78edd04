// Answers a tiler's Request in three steps: share the matrices among cores, pick the base block that one
// Mmad computes, and decide how much of A and B stays in L1.
//
// 512 x 128 times 128 x 512 halves on two cores gives each core 256 x 512, in base blocks of
// 128 x 256 x 64. Both inputs fit L1 whole, so each is read once: stepM = stepN = stepKa = stepKb = 2.

#include <algorithm>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "tiling/matmul_request.h"

namespace npulens::tiling {
namespace {

using matmul_tiling::DataType;
using matmul_tiling::MatrixTraverse;
using matmul_tiling::TPosition;
using std::to_string;

constexpr int64_t kFractalRows = 16;
constexpr int64_t kBlockBits = 256;
constexpr int64_t kAccumulatorBytes = 4;
constexpr int64_t kQuantScaleBytes = 8;
constexpr int64_t kScaledRun = 64, kValuesPerScale = 32;  // Along K, in an MX product.
constexpr int32_t kNoScaleCache = 0x01010101;             // An mxTypePara.
constexpr int64_t kShortSide = 128, kLongSide = 256;  // The base block that the vendor's guide recommends.
constexpr int64_t kEfficientRowBytes = 256;           // A shorter row costs GM as much as one of this size.

// Rough rates, which only rank one split against another.
constexpr double kGmBytesPerCycle = 64;
constexpr double kCubeBitsPerCycle = 4096 * 16;
constexpr double kCyclesPerExtraCore = 10;
constexpr double kRaggedPenalty = 1.15;  // Many kernels have no code for a last, smaller share.
constexpr double kUnpairedPenalty = 3;   // Mix kernels launch usedCoreNum / 2 blocks, and would lose a share.
constexpr double kStallPenalty = 4;

struct Unmet : std::runtime_error {
  using runtime_error::runtime_error;
};

int64_t ceil_div(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
int64_t round_up(int64_t value, int64_t unit) { return ceil_div(value, unit) * unit; }
bool is_set(int32_t value) { return value > 0; }
int32_t or_else(int32_t value, int64_t fallback) { return is_set(value) ? value : fallback; }

int64_t bits_of(const MatrixType& matrix) {
  switch (matrix.dtype) {
    case DataType::DT_INT4:
    case DataType::DT_FLOAT4_E2M1:
    case DataType::DT_FLOAT4_E1M2:
      return 4;
    case DataType::DT_INT8:
    case DataType::DT_UINT8:
    case DataType::DT_HIFLOAT8:
    case DataType::DT_FLOAT8_E5M2:
    case DataType::DT_FLOAT8_E4M3FN:
      return 8;
    case DataType::DT_FLOAT16:
    case DataType::DT_BF16:
    case DataType::DT_BFLOAT16:
      return 16;
    case DataType::DT_FLOAT:
    case DataType::DT_INT32:
      return 32;
    default:
      throw Unmet("data type " + to_string(static_cast<int>(matrix.dtype)) +
                  " is not one that the cube takes. Use half, bfloat16, float, int8 or int4, or on dav-3510 "
                  "a float of 8 or 4 bits");
  }
}

// One axis of the product, with everything that the request says about it.
struct Axis {
  const char* name;
  int64_t length;
  int64_t unit;  // Base blocks are multiples of this.
  bool divisible;
  int32_t Shape::* field;
};

// How much of A or B is in L1 at once, in base blocks.
struct Residency {
  int64_t step, step_k, buffers;
  int64_t depth() const { return step * step_k * buffers; }
};

struct Side {
  int64_t tiles;  // Along M for A, along N for B.
  int64_t block_bytes;
};

class Search {
 public:
  explicit Search(const Request& request)
      : request_(request),
        bits_(bits_of(request.a)),
        m_(make_axis("M", &Shape::m, request.given.M, request.a.transposed,
                     !on_chip(request.a) && !on_chip(request.a_scales))),
        n_(make_axis("N", &Shape::n, request.given.N, !request.b.transposed,
                     !on_chip(request.a) && !on_chip(request.b) && !on_chip(request.b_scales))),
        k_(make_axis("K", &Shape::k, request.given.Ka, true, request.splits_k)) {
    if (bits_of(request.b) != bits_) throw Unmet("A and B must have the same data type");
    if (request.core_count < 1) throw Unmet("SetDim needs at least one core");
  }

  ::TCubeTiling run() const {
    const Shape single = best_split();
    const Shape base = base_for(single);
    check_capacity(base);
    ::TCubeTiling t = request_.given;
    t.usedCoreNum = std::min<int64_t>(cores_for(single), request_.core_count);
    t.M = or_else(t.M, m_.length), t.N = or_else(t.N, n_.length);
    t.Ka = or_else(t.Ka, k_.length), t.Kb = or_else(t.Kb, k_.length);
    t.singleCoreM = single.m, t.singleCoreN = single.n, t.singleCoreK = single.k;
    t.baseM = base.m, t.baseN = base.n, t.baseK = base.k;
    t.dbL0A = buffers_in(request_.space.l0ASize, bytes(base.m, base.k));
    t.dbL0B = buffers_in(request_.space.l0BSize, bytes(base.n, base.k));
    t.dbL0C = buffers_in(request_.space.l0CSize, accumulator_bytes(base));
    t.shareL0CSize = t.dbL0C * accumulator_bytes(base);
    t.batchM = t.batchN = t.singleBatchM = t.singleBatchN = 1;
    if (request_.scaled) t.mxTypePara = kNoScaleCache;
    fill_l1(t);
    // One member of a batch loads while the last is multiplied.
    if (t.BatchNum > 1 && 2 * t.shareL1Size <= int64_t(request_.space.l1Size))
      t.depthA1 *= 2, t.depthB1 *= 2, t.shareL1Size *= 2;
    return t;
  }

 private:
  static bool on_chip(const MatrixType& matrix) { return matrix.position == TPosition::TSCM; }
  static int32_t buffers_in(int64_t capacity, int64_t bytes) { return 2 * bytes <= capacity ? 2 : 1; }
  static int64_t accumulator_bytes(Shape base) { return int64_t{base.m} * base.n * kAccumulatorBytes; }
  int64_t bytes(int64_t rows, int64_t columns) const { return rows * columns * bits_ / 8; }
  int64_t l1_bytes(int64_t rows, int64_t k) const {
    return bytes(rows, k) + (request_.scaled ? rows * k / kValuesPerScale : 0);
  }
  bool c_goes_to_ub() const {
    return request_.c.position != TPosition::GM && request_.c.position != TPosition::CO1;
  }

  Axis make_axis(const char* name, int32_t Shape::* field, int32_t original, bool innermost,
                 bool divisible) const {
    const int32_t given = request_.shape.*field;
    const int64_t length = given == kUnset ? or_else(original, request_.single.*field) : given;
    if (length <= 0) throw Unmet(std::string(name) + " is not positive. Give it to SetShape or SetOrgShape");
    int64_t unit = innermost ? std::max(kFractalRows, kBlockBits / bits_) : kFractalRows;
    if (field == &Shape::k && request_.sparse) unit *= 2;
    if (field == &Shape::k && request_.scaled) unit = kScaledRun;
    return {name, length, unit, divisible, field};
  }

  int64_t cores_for(Shape single) const {
    return ceil_div(m_.length, single.m) * ceil_div(n_.length, single.n) * ceil_div(k_.length, single.k);
  }

  // Scales that are stored with K outermost have two bytes for each row or column, and are read in whole
  // rows.
  int64_t share_unit(const Axis& axis) const {
    const bool is_innermost = axis.field == &Shape::m
                                  ? request_.a_scales.transposed
                                  : axis.field == &Shape::n && !request_.b_scales.transposed;
    return request_.scaled && is_innermost ? kEfficientRowBytes / 2 : axis.unit;
  }

  // The lengths that one core's share of an axis may have, longest first.
  std::vector<int32_t> shares(const Axis& axis) const {
    if (const int32_t fixed = request_.single.*axis.field; is_set(fixed))
      return {int32_t(std::min<int64_t>(fixed, axis.length))};
    const int64_t unit =
        or_else(request_.single_alignment.*axis.field, or_else(request_.base.*axis.field, share_unit(axis)));
    const int64_t least = std::min<int64_t>(request_.single_min.*axis.field, axis.length);
    const int64_t most = or_else(request_.single_max.*axis.field, axis.length);
    std::vector<int32_t> result;
    for (int64_t cuts = 1; cuts <= (axis.divisible ? request_.core_count : 1); ++cuts) {
      for (const int64_t coarse : {kLongSide, kShortSide, unit}) {
        const int64_t share =
            std::min(axis.length, round_up(round_up(ceil_div(axis.length, cuts), coarse), unit));
        if (share >= least && share <= most) result.push_back(share);
      }
    }
    if (result.empty())
      throw Unmet(std::string("no share of ") + axis.name + " lies within SetSingleRange on this many cores");
    std::sort(result.rbegin(), result.rend());
    result.erase(std::unique(result.begin(), result.end()), result.end());
    return result;
  }

  double estimate_cycles(Shape single) const {
    const Shape base = base_for(single);
    const auto read = [&](int64_t length, bool innermost) {
      return innermost ? round_up(length, kEfficientRowBytes * 8 / bits_) : length;
    };
    const bool fixed_base = is_set(request_.base.m) && is_set(request_.base.n);
    const int64_t a_rows = read(single.m, request_.a.transposed && !fixed_base) * ceil_div(single.n, base.n);
    const int64_t b_rows = read(single.n, !request_.b.transposed && !fixed_base) * ceil_div(single.m, base.m);
    const double area = 1.0 * round_up(single.m, kFractalRows) * round_up(single.n, kFractalRows);
    const double load = bytes(a_rows + b_rows, single.k) / kGmBytesPerCycle;
    const double compute = area * single.k * bits_ / kCubeBitsPerCycle;
    const double store = area * bits_of(request_.c) / 8 / kGmBytesPerCycle;
    const bool ragged = m_.length % single.m || n_.length % single.n || k_.length % single.k;
    const int64_t cores = cores_for(single);
    const bool unpaired = request_.core_count > request_.cube_cores && cores % 2;
    const double penalty = (ragged ? kRaggedPenalty : 1) * (unpaired ? kUnpairedPenalty : 1);
    return (std::max(load, compute) + store) * penalty + kCyclesPerExtraCore * cores;
  }

  // Equal estimates cut M, which keeps rows long; with a fixed base block rows are fixed too, and they cut N.
  Shape best_split() const {
    const bool ties_cut_m = !is_set(request_.base.n);
    const bool pinned = is_set(request_.single.m) || is_set(request_.single.n);
    const auto along_m = shares(m_), along_n = shares(n_), along_k = shares(k_);
    const int64_t fewest = cores_for({along_m[0], along_n[0], along_k[0]});
    if (fewest > request_.core_count && !pinned) {
      throw Unmet("SetSingleRange needs " + to_string(fewest) + " cores, but SetDim allows " +
                  to_string(request_.core_count));
    }
    Shape best;
    double best_cycles = std::numeric_limits<double>::infinity();
    for (const int32_t m : along_m) {
      for (const int32_t n : along_n) {
        for (const int32_t k : along_k) {
          if (cores_for({m, n, k}) > std::max<int64_t>(fewest, request_.core_count)) break;
          const double cycles = estimate_cycles({m, n, k});
          if (cycles < best_cycles || (cycles == best_cycles && ties_cut_m))
            best = {m, n, k}, best_cycles = cycles;
        }
      }
    }
    return best;
  }

  int32_t base_side(const Axis& axis, int64_t share, int64_t wanted) const {
    if (is_set(request_.base.*axis.field)) return request_.base.*axis.field;
    wanted = std::min<int64_t>(wanted, or_else(request_.base_max.*axis.field, wanted));
    wanted = std::max(wanted / axis.unit * axis.unit,
                      round_up(or_else(request_.base_min.*axis.field, 1), axis.unit));
    return std::min(wanted, round_up(share, axis.unit));
  }

  Shape base_for(Shape single) const {
    const auto& space = request_.space;
    int64_t area = space.l0CSize / kAccumulatorBytes;
    // Half of UB, since a kernel needs room for its own result beside the tile.
    if (c_goes_to_ub()) area = std::min<int64_t>(area, space.ubSize / 2 * 8 / bits_of(request_.c));
    const auto side_beside = [&](int64_t other) {
      return std::min(kLongSide, power_of_two_below(area / other));
    };
    Shape base;
    base.m = base_side(m_, single.m, kShortSide);
    base.n = base_side(n_, single.n, side_beside(base.m));
    base.m = base_side(m_, single.m, side_beside(base.n));
    int64_t k_limit = std::min(space.l0ASize / base.m, space.l0BSize / base.n) / 2 * 8 / bits_;
    k_limit = std::min<int64_t>(
        k_limit, l1_for_inputs(base) / (base.m + base.n) * kScaledRun / l1_bytes(1, kScaledRun));
    base.k = base_side(k_, single.k, single.k <= k_limit ? k_limit : power_of_two_below(k_limit));
    return base;
  }

  static int64_t power_of_two_below(int64_t limit) {
    int64_t power = 1;
    while (2 * power <= limit) power *= 2;
    return power;
  }

  int64_t l1_beside_inputs(Shape base) const {
    return base.n * ((request_.given.isBias ? bits_of(request_.bias) / 8 : 0) +
                     (request_.has_quant_vector ? kQuantScaleBytes : 0));
  }
  int64_t l1_for_inputs(Shape base) const {
    return static_cast<int64_t>(request_.space.l1Size) - l1_beside_inputs(base);
  }

  void check_capacity(Shape base) const {
    const std::string block =
        "a base block of " + to_string(base.m) + " x " + to_string(base.n) + " x " + to_string(base.k);
    if (base.m % kFractalRows || base.n % kFractalRows)
      throw Unmet(block + " is not whole fractals. Give SetFixSplit multiples of 16");
    const auto require = [&](const char* memory, int64_t needed, int64_t capacity) {
      if (needed > capacity) {
        throw Unmet(block + " needs " + to_string(needed) + " bytes of " + memory + ", but there are " +
                    to_string(capacity) + ". Use a smaller SetFixSplit or a larger SetBufferSpace");
      }
    };
    require("L0C", accumulator_bytes(base), request_.space.l0CSize);
    require("L0A", bytes(base.m, base.k), request_.space.l0ASize);
    require("L0B", bytes(base.n, base.k), request_.space.l0BSize);
    require("L1", l1_bytes(base.m + base.n, base.k) + l1_beside_inputs(base), request_.space.l1Size);
    if (request_.given.isBias)
      require("the bias table", base.n * kAccumulatorBytes, request_.bias_table_bytes);
    if (c_goes_to_ub())
      require("UB", int64_t{base.m} * base.n * bits_of(request_.c) / 8, request_.space.ubSize);
  }

  // From most resident to least: the whole share, all of K for one tile, then ever shorter runs of K.
  static std::vector<Residency> residencies(Side side, int64_t k_steps, int64_t longest_run) {
    std::vector<Residency> result{{side.tiles, k_steps, 1}, {1, k_steps, 2}, {1, k_steps, 1}};
    for (int64_t run = power_of_two_below(std::min(longest_run, k_steps)); run >= 1; run /= 2)
      result.push_back({1, run, 2});
    result.push_back({1, 1, 1});
    return result;
  }

  // Bytes of one side read from GM. `moves_first` says that consecutive tiles differ along this side.
  static double traffic(Side side, Residency held, int64_t k_steps, int64_t other_tiles, bool moves_first) {
    const bool whole_k = held.step_k == k_steps;
    const bool read_once = whole_k && (held.step == side.tiles || !moves_first);
    const bool stalls = held.buffers == 1 && !read_once;  // Its loads cannot overlap the cube's work.
    return 1.0 * side.block_bytes * k_steps * side.tiles * (read_once ? 1 : other_tiles) *
           (stalls ? kStallPenalty : 1);
  }

  void fill_l1(::TCubeTiling& t) const {
    const Shape base{t.baseM, t.baseN, t.baseK};
    const int64_t capacity = l1_for_inputs(base), k_steps = ceil_div(t.singleCoreK, t.baseK);
    const Side a{ceil_div(t.singleCoreM, t.baseM), l1_bytes(t.baseM, t.baseK)};
    const Side b{ceil_div(t.singleCoreN, t.baseN), l1_bytes(t.baseN, t.baseK)};
    // When both stream, A comes two base blocks at a time, or more if their rows are short, and B gets
    // half of L1. That is what the vendor publishes of its own tiler's answer.
    const auto a_options =
        residencies(a, k_steps, std::max<int64_t>(2, kEfficientRowBytes / bytes(1, t.baseK)));
    const auto b_options =
        residencies(b, k_steps, std::max<int64_t>(1, request_.space.l1Size / 4 / b.block_bytes));
    double least = std::numeric_limits<double>::infinity();
    for (const bool m_first : orders()) {
      for (const Residency& in_a : a_options) {
        for (const Residency& in_b : b_options) {
          const int64_t used = in_a.depth() * a.block_bytes + in_b.depth() * b.block_bytes;
          // A step across the traversal interleaves tiles, and kernels that fetch tiles expect the plain
          // order.
          const bool reorders = (m_first ? in_b.step : in_a.step) > 1;
          if (used > capacity || (reorders && request_.c.position != TPosition::GM)) continue;
          const double cost =
              traffic(a, in_a, k_steps, b.tiles, m_first) + traffic(b, in_b, k_steps, a.tiles, !m_first);
          if (cost >= least) continue;
          least = cost;
          t.stepM = in_a.step, t.stepKa = in_a.step_k, t.depthA1 = in_a.depth();
          t.stepN = in_b.step, t.stepKb = in_b.step_k, t.depthB1 = in_b.depth();
          t.iterateOrder = m_first ? 0 : 1;
          t.shareL1Size = used + l1_beside_inputs(base);
        }
      }
    }
  }

  // Whether M moves first, for each order that may be chosen.
  std::vector<bool> orders() const {
    if (request_.traverse != MatrixTraverse::NOSET) return {request_.traverse == MatrixTraverse::FIRSTM};
    if (request_.c.position != TPosition::GM) return {true};
    return {true, false};
  }

  const Request& request_;
  const int64_t bits_;
  const Axis m_, n_, k_;
};

}  // namespace

std::optional<::TCubeTiling> solve(const Request& request, const char* file, int line) {
  try {
    return Search(request).run();
  } catch (const Unmet& reason) {
    std::fprintf(stderr, "%s:%d: GetTiling returns -1: %s.\n", file, line, reason.what());
    return std::nullopt;
  }
}

}  // namespace npulens::tiling
