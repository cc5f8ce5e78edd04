// The operators and functions that formulas are written with.
#include "formula.h"

namespace npulens::highlevel {
namespace {

void emit_operation(const Step& step, const View* views) {
  sweep(step.operation, views[0], views[1], views[2]);
}

Value lanewise(const Operation& operation, Value a, DType dtype) {
  return a.formula->add(Step{emit_operation, a.shape(), dtype, true, operation}.as(Role::kLanewise), {a});
}

Value value_of(const Term& term, Value like) {
  return term.value ? term.value : like.formula->constant(term.number, like.dtype());
}

// The counted columns of a step's input. A fold has already left fewer.
View counted_part(const Step& step, const View& view) {
  return view.part(0, smaller(view.columns, step.operation.scalar));
}

Value reduce_each_row(Opcode pairwise, Opcode whole, Value a) {
  Formula& formula = *a.formula;
  const uint32_t counted = a.shape() == Shape::kBlocks ? vec::kRepeatBlocks : formula.grid().counted;
  const auto fold = [](const Step& step, const View* views) {
    fold_rows(step.operation.opcode, views[0], counted_part(step, views[1]));
  };
  const auto reduce = [](const Step& step, const View* views) {
    reduce_rows(step.operation.opcode, views[0].start.place, counted_part(step, views[1]));
  };
  if (counted > kFloatLanes)
    a = formula.add(Step{fold, Shape::kFolded, DType::kFp32, true, {pairwise, true, counted}}.as(Role::kMove),
                    {a});
  return formula.add(
      Step{reduce, Shape::kCompact, DType::kFp32, false, {whole, true, smaller(counted, kFloatLanes)}}.as(
          Role::kReduction),
      {a});
}

}  // namespace

Value apply(Opcode opcode, Value a) { return lanewise({opcode}, a, a.dtype()); }

Value apply(Opcode opcode, Value a, double scalar) {
  return lanewise({opcode, true, bits_as(a.dtype(), scalar)}, a, a.dtype());
}

Value apply(Opcode opcode, Value a, Value b) {
  const Shape shape = a.shape() == b.shape() || b.shape() == Shape::kSingle ? a.shape()
                      : a.shape() == Shape::kSingle                         ? b.shape()
                                                                            : Shape::kFull;
  return a.formula->add(Step{emit_operation, shape, a.dtype(), true, {opcode}}.as(Role::kLanewise), {a, b});
}

Value convert(Value a, DType dtype, Rounding rounding) {
  return lanewise({Opcode::kVconv, false, 0, rounding}, a, dtype);
}

Value widen(Value a) { return !a || a.dtype() == DType::kFp32 ? a : convert(a, DType::kFp32); }

Value operator+(Value a, Value b) { return apply(Opcode::kVadd, a, b); }
Value operator-(Value a, Value b) { return apply(Opcode::kVsub, a, b); }
Value operator*(Value a, Value b) { return apply(Opcode::kVmul, a, b); }
Value operator/(Value a, Value b) { return apply(Opcode::kVdiv, a, b); }
Value operator+(Value a, double b) { return apply(Opcode::kVadds, a, b); }
Value operator-(Value a, double b) { return a + -b; }
Value operator*(Value a, double b) { return apply(Opcode::kVmuls, a, b); }
Value operator-(double a, Value b) { return -b + a; }
Value operator/(double a, Value b) { return value_of(a, b) / b; }
Value operator-(Value a) { return a * -1; }
Value min(Value a, Value b) { return apply(Opcode::kVmin, a, b); }
Value min(Value a, double b) { return apply(Opcode::kVmins, a, b); }
Value max(Value a, Value b) { return apply(Opcode::kVmax, a, b); }
Value max(Value a, double b) { return apply(Opcode::kVmaxs, a, b); }
Value abs(Value a) { return apply(Opcode::kVabs, a); }
Value exp(Value a) { return apply(Opcode::kVexp, a); }
Value ln(Value a) { return apply(Opcode::kVln, a); }
Value sqrt(Value a) { return apply(Opcode::kVsqrt, a); }
Value square(Value a) { return a * a; }
Value floor(Value a) { return convert(a, DType::kFp32, Rounding::kFloor); }
Value rint(Value a) { return convert(a, DType::kFp32, Rounding::kNearestEven); }
Value trunc(Value a) { return convert(a, DType::kFp32, Rounding::kTruncate); }

Value multiply_add(Value a, Value b, Value addend) {
  return a.formula->add(Step{nullptr, a.shape(), a.dtype()}.as(Role::kMultiplyAdd), {a, b, addend});
}

Value same_bits(Value a, DType dtype) {
  return a.formula->add(Step{nullptr, a.shape(), dtype}.as(Role::kSameBits), {a});
}

Value polynomial(Value x, std::initializer_list<double> coefficients) {
  const double* next = coefficients.begin();
  Value sum = x * next[0] + next[1];
  for (next += 2; next != coefficients.end(); ++next) sum = sum * x + *next;
  return sum;
}

Condition operator<(Value a, Term b) { return {Relation::kLess, a, b}; }
Condition operator>(Value a, Term b) { return {Relation::kGreater, a, b}; }
Condition operator==(Value a, Term b) { return {Relation::kEqual, a, b}; }

Value where(const Condition& condition, Term yes, Term no) {
  const Value left = condition.left;
  const auto emit = [](const Step& step, const View* views) {
    choose(Relation(step.operation.scalar), views[0], views[1], views[2], views[3], views[4],
           views[5].start.place);
  };
  return left.formula->add(
      Step{emit, Shape::kFull, left.dtype(), true, {Opcode::kVsel, true, uint64_t(condition.relation)}}.as(
          Role::kChoice),
      {left, value_of(condition.right, left), value_of(yes, left), value_of(no, left),
       left.formula->add({nullptr, Shape::kBits, DType::kUint8})});
}

Value as_blocks(Value a, Shape shape) {
  const auto emit = [](const Step&, const View* views) { fill_blocks(views[0], views[1].start.place); };
  return a.formula->add(Step{emit, shape, DType::kFp32}.as(Role::kMove), {a});
}

Value row_sum(Value a) { return as_blocks(reduce_each_row(Opcode::kVadd, Opcode::kVcadd, a)); }
Value row_max(Value a) { return as_blocks(reduce_each_row(Opcode::kVmax, Opcode::kVcmax, a)); }

Value column_sum(Value a) {
  const auto emit = [](const Step&, const View* views) {
    View sums = views[0];
    copy(sums, views[1]);
    sums.rows = views[1].rows - 1;
    if (sums.rows) barrier(Pipe::kV), sweep({Opcode::kVadd}, sums, views[1].from_row(1), sums);
  };
  return a.formula->add({emit, Shape::kColumns, DType::kFp32}, {a});
}

Value tile_sum(Value a) {
  const auto emit = [](const Step&, const View* views) {
    const View& sums = views[1];
    if (sums.columns > kFloatLanes) fold_rows(Opcode::kVadd, sums, sums), barrier(Pipe::kV);
    reduce_rows(Opcode::kVcadd, views[0].start.place, sums.part(0, smaller(sums.columns, kFloatLanes)));
  };
  const Value sums = reduce_each_row(Opcode::kVadd, Opcode::kVcadd, a);
  return as_blocks(a.formula->add({emit, Shape::kSingle, DType::kFp32}, {sums}), Shape::kSingle);
}

}  // namespace npulens::highlevel
