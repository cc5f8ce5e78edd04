// The steps of one call of a vector function, folded as they come. See npulens/program/registers.py.
#pragma once

#include <cstddef>
#include <vector>

#include "npulens/generated_registers.h"

namespace npulens {

class FoldedSteps {
 public:
  void add(const StepRow& step) {
    if (rows_.size() == kMostRows) refuse_length();
    rows_.push_back(step);
  }
  void test_loop(uint32_t id, bool goes_on);
  // Marks the innermost loop, unless `counter` is the number of the turn that has just begun.
  void check_counter(int64_t counter) {
    if (uint64_t(counter) != loops_.back().turns) rows_[loops_.back().stretch].results = 1;
  }
  // The call's row of "vector_functions", which is that of any equal call before it. Starts afresh.
  uint32_t finish();

 private:
  static constexpr std::size_t kMostRows = 1 << 20;

  struct OpenLoop {
    uint32_t id;
    uint32_t turn;     // The LOOP row of the turn in hand.
    uint32_t stretch;  // That of the stretch before it; `turn` itself in the first.
    uint64_t turns, stretches;
  };

  void close_turn();
  bool fold(const OpenLoop& loop);
  [[noreturn]] static void refuse_length();

  std::vector<StepRow> rows_;
  std::vector<OpenLoop> loops_;
};

}  // namespace npulens
