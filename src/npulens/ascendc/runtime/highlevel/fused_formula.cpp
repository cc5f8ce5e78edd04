// A formula as one vector function. Its values stay in registers, so it needs no temporary space.
//
// Each row is taken in passes: one for each reduction, and a last one that stores. A pass works out afresh
// whatever it needs of the row, so SoftMax loads x three times, and takes exp(x - max) twice.
#include <algorithm>
#include <vector>

#include "formula.h"
#include "strips.h"

namespace npulens::highlevel {
namespace {

Op register_op(Opcode opcode) {
#define NPULENS_SAME(name) \
  if (opcode == Opcode::name) return Op::name;
  // clang-format off
  NPULENS_SAME(kVadd) NPULENS_SAME(kVsub) NPULENS_SAME(kVmul) NPULENS_SAME(kVdiv) NPULENS_SAME(kVmin)
  NPULENS_SAME(kVmax) NPULENS_SAME(kVadds) NPULENS_SAME(kVmuls) NPULENS_SAME(kVmins) NPULENS_SAME(kVmaxs)
  NPULENS_SAME(kVabs) NPULENS_SAME(kVexp) NPULENS_SAME(kVln) NPULENS_SAME(kVsqrt) NPULENS_SAME(kVand)
  NPULENS_SAME(kVor) NPULENS_SAME(kVnot) NPULENS_SAME(kVcadd) NPULENS_SAME(kVcmax)
  if (opcode == Opcode::kVshr) return Op::kVshrs;
  // clang-format on
#undef NPULENS_SAME
  unsupported(name_of(opcode));
}

Lanes perform(const Step& step, const Lanes& a, const Lanes* b) {
  const Operation& operation = step.operation;
  if (operation.opcode == Opcode::kVconv)
    return step.dtype == a.dtype ? compute(Op::kVtrc, a, operation.rounding) : a.as(step.dtype);
  const Op op = register_op(operation.opcode);
  return b ? compute(op, a, *b) : operation.has_scalar ? compute(op, a, operation.scalar) : compute(op, a);
}

bool varies_along_row(Shape shape) {
  return shape == Shape::kFull || shape == Shape::kColumns || shape == Shape::kFolded;
}

}  // namespace

class Formula::Fusion {
 public:
  Fusion(const Formula& formula, Strips& function)
      : formula_(formula), f_(function), known_(formula.node_count_) {}

  void run() {
    each_node([&](const Node& node) {
      if (node.step.shape == Shape::kSingle) value_of(node);
    });
    f_.repeat(formula_.grid_.rows, [&](uint32_t row) { row_ = row, take_row(); });
  }

 private:
  struct Known {
    Lanes value;
    uint64_t strip = 0;  // The last in which it was worked out.
  };

  template <class Visit>
  void each_node(Visit visit) const {
    for (int position = 0; position < formula_.step_count_; ++position)
      visit(formula_.nodes_[formula_.order_[position]]);
  }
  const Lanes& input(const Node& node, int number) { return value_of(formula_.nodes_[node.inputs[number]]); }
  void move_to(uint32_t column) { column_ = column, ++strip_; }

  Array place_of(const Node& node) const {
    const Array array{node.place, node.step.dtype};
    if (node.step.shape == Shape::kFull) return array + (row_ * formula_.grid_.columns + column_);
    if (node.step.shape == Shape::kColumns) return array + column_;
    return array + row_ * (node.step.shape == Shape::kBlocks ? kBlockBytes / array.element_bytes() : 1);
  }

  const Lanes& value_of(const Node& node) {
    Known& known = known_[&node - formula_.nodes_];
    const Shape shape = node.step.shape;
    if (known.strip < (varies_along_row(shape) ? strip_ : shape == Shape::kSingle ? 1 : first_strip_of_row_))
      known.value = work_out(node), known.strip = strip_;
    return known.value;
  }

  Lanes work_out(const Node& node) {
    const Step& step = node.step;
    if (step.role == Role::kReduction)
      return f_.reduce(register_op(step.operation.opcode), formula_.grid_.counted,
                       [&](uint32_t column) { return move_to(column), input(node, 0); });
    const Lanes* in[Step::kMostInputs] = {};
    for (int number = 0; number < node.input_count; ++number)
      if (formula_.nodes_[node.inputs[number]].step.role != Role::kTensorsOnly)
        in[number] = &input(node, number);
    switch (step.role) {
      case Role::kOperand:
        return varies_along_row(step.shape) ? f_.load(place_of(node)) : f_.load_one(place_of(node));
      case Role::kConstant:
        return f_.constant(step.dtype, step.operation.scalar);
      case Role::kChoice:
        return select(compare(Relation(step.operation.scalar), *in[0], *in[1]), *in[2], *in[3]);
      case Role::kMultiplyAdd:
        return multiply_add(*in[0], *in[1], *in[2]);
      case Role::kMove:
        return in[0]->as(step.dtype);
      case Role::kSameBits:
        return in[0]->viewed_as(step.dtype);
      default:
        return perform(step, *in[0], in[1]);
    }
  }

  // Everything is loaded before anything is stored in its place, so targets may be sources.
  void take_row() {
    first_strip_of_row_ = ++strip_;
    each_node([&](const Node& node) {
      const Shape shape = node.step.shape;
      if (!node.is_store && (shape == Shape::kBlocks || shape == Shape::kCompact)) value_of(node);
    });
    const auto stores_rows = [](const Node& node) {
      return node.is_store && varies_along_row(node.step.shape);
    };
    if (std::any_of(formula_.nodes_, formula_.nodes_ + formula_.node_count_, stores_rows))
      f_.over(formula_.grid_.columns, [&](uint32_t column) {
        move_to(column);
        each_node([&](const Node& node) {
          if (stores_rows(node)) input(node, 0);
        });
        each_node([&](const Node& node) {
          if (stores_rows(node)) f_.store(place_of(node), input(node, 0));
        });
      });
    each_node([&](const Node& node) {
      if (node.is_store && !stores_rows(node))
        store_statistic(place_of(node), input(node, 0), node.step.shape);
    });
  }

  void store_statistic(Array to, const Lanes& value, Shape shape) {
    if (shape == Shape::kCompact) return f_.store_one(to, value);
    f_.under_first(kBlockBytes / to.element_bytes(), [&] { f_.store(to, value); });
  }

  const Formula& formula_;
  Strips& f_;
  std::vector<Known> known_;
  uint32_t row_ = 0, column_ = 0;
  uint64_t strip_ = 1, first_strip_of_row_ = 1;
};

bool Formula::run_fused() const {
  if (!has_registers()) return false;
  uint32_t widest_bytes = 1;
  for (const Node* node = nodes_; node != nodes_ + node_count_; ++node) {
    if (node->step.emit && node->step.role == Role::kTensorsOnly) return false;
    widest_bytes = larger(widest_bytes, bits_in(node->step.dtype) / 8);
  }
  Strips function(widest_bytes);
  Fusion(*this, function).run();
  return true;
}

}  // namespace npulens::highlevel
