#include "steps.h"

#include <cmath>
#include <cstring>
#include <string>
#include <unordered_map>

#include "npulens/machine.h"
#include "npulens/side_tables.h"

namespace npulens {

namespace {

// A loop whose turns keep changing is sampled after this many stretches: one turn then stands for those that
// follow it, up to this share of all so far. So its rows grow only with the logarithm of its trip count.
constexpr uint64_t kExactStretches = 64, kSampledShare = 16;
// Means are rounded, so that gathers of different data can still share rows.
constexpr float kPassSteps = 8;

struct KnownFunctions {
  std::unordered_map<std::string, uint32_t> rows;
};

StepRow loop_row(bool enters, uint32_t trips) {
  StepRow row{};
  row.variant = enters;
  row.trips = trips;
  return row;
}

bool do_the_same(const StepRow& a, const StepRow& b) {
  return !std::memcmp(&a, &b, offsetof(StepRow, bank_passes));
}

}  // namespace

void FoldedSteps::test_loop(uint32_t id, bool goes_on) {
  size_t depth = loops_.size();
  while (depth && loops_[depth - 1].id != id) --depth;
  if (!depth) {
    const uint32_t row = rows_.size();
    add(loop_row(true, goes_on));
    if (goes_on) loops_.push_back({id, row, row, 0, 0});
    return;
  }
  for (; loops_.size() > depth; loops_.pop_back()) close_turn();  // These were left by a jump.
  close_turn();
  if (!goes_on) return loops_.pop_back();
  loops_.back().turn = rows_.size();
  add(loop_row(false, 1));
}

void FoldedSteps::close_turn() {
  OpenLoop& loop = loops_.back();
  rows_[loop.turn].length = rows_.size() - loop.turn - 1;
  if (loop.turns++ && fold(loop)) {
    rows_.resize(loop.turn);
  } else {
    loop.stretch = loop.turn;
    ++loop.stretches;
  }
}

// Counts the turn in hand as one more of the stretch before it, if it may.
bool FoldedSteps::fold(const OpenLoop& loop) {
  StepRow *stretch = &rows_[loop.stretch], *turn = &rows_[loop.turn];
  bool same = stretch->length == turn->length;
  for (uint32_t i = 1; same && i <= turn->length; ++i) same = do_the_same(stretch[i], turn[i]);
  if (!same && (loop.stretches < kExactStretches || stretch->trips >= loop.turns / kSampledShare))
    return false;
  const float weight = 1.0f / ++stretch->trips;
  for (uint32_t i = 1; same && i <= turn->length; ++i)
    stretch[i].bank_passes += (turn[i].bank_passes - stretch[i].bank_passes) * weight;
  return true;
}

uint32_t FoldedSteps::finish() {
  for (; !loops_.empty(); loops_.pop_back()) close_turn();
  for (StepRow& row : rows_) row.bank_passes = std::round(row.bank_passes * kPassSteps) / kPassSteps;
  auto& known = launch_state<KnownFunctions>().rows;
  const auto [entry, fresh] =
      known.try_emplace(std::string((const char*)rows_.data(), rows_.size() * sizeof(StepRow)), known.size());
  if (fresh) {
    auto steps = side_table<StepRow>("register_steps");
    side_table<VectorFunctionRow>("vector_functions").add({steps.size(), uint32_t(rows_.size())});
    for (const StepRow& row : rows_) steps.add(row);
  }
  rows_.clear();
  return entry->second;
}

void FoldedSteps::refuse_length() {
  fault("limit",
        "This vector function has run over %zu operations outside `for` loops. Write its loops with `for`.",
        kMostRows);
}

}  // namespace npulens
