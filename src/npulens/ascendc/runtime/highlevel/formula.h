// A high-level call is written as its formula. Each operator stands for one vector instruction:
//
//   Formula formula("SoftMax", {rows, columns});
//   const Value x = widen(formula.load(source));
//   const Value e = exp(x - row_max(x));
//   formula.store(target, e / row_sum(e));
//   formula.run(workspace);
//
// `run` orders the steps that the stores need, gives each value a place in the workspace or in a target, and
// issues the steps for one tile after another, each tile as large as the workspace allows. On dav-3510 it
// runs them in registers instead, where it can: see fused_formula.cpp.
#pragma once

#include "views.h"

namespace npulens::highlevel {

// Of a tensor in fractal order.
constexpr uint32_t kPanelColumns = 16;

// What a value has an element for.
enum class Shape : uint8_t {
  kFull,     // Each row and column.
  kColumns,  // Each column: one row that stands for all.
  kFolded,   // Each row, and each lane of one repeat.
  kBlocks,   // Each row, repeated to fill a block.
  kCompact,  // Each row, side by side. It is only loaded and stored.
  kSkewed,   // As kCompact, after up to 16 more: room to widen halves from the start of their block.
  kSingle,   // The whole tile, repeated to fill a block.
  kBits,     // The working space of a choice.
  kFractal,  // As kFull, but in panels of 16 columns. It is only loaded and stored.
};

class Formula;

struct Value {
  Formula* formula = nullptr;
  int16_t index = kNone;

  explicit operator bool() const { return formula; }
  DType dtype() const;
  Shape shape() const;
};

// What a step is to a vector function, which has no use for its `emit`.
enum class Role : uint8_t {
  kTensorsOnly,  // Working space, or else a step that keeps its formula from running in registers.
  kOperand,
  kConstant,
  kLanewise,
  kChoice,
  kMultiplyAdd,
  kReduction,
  kMove,  // It changes only the shape or the type of its input.
  kSameBits,
};

struct Step {
  static constexpr int kMostInputs = 5;
  // `views` are those of the result, and then of the inputs.
  using Emit = void (*)(const Step& step, const View* views);

  Emit emit;
  Shape shape;
  DType dtype;
  bool in_place = false;  // The result may overwrite an input of its own shape and width.
  Operation operation{};
  const void* context = nullptr;
  Role role = Role::kTensorsOnly;

  Step as(Role given) const { return {emit, shape, dtype, in_place, operation, context, given}; }
};

// Tiles are whole rows or whole columns, so that a reduction sees all that it needs.
enum class Tiles : uint8_t { kOfRows, kOfColumns, kWhole };

class Formula {
 public:
  Formula(const char* api, Grid grid, Tiles tiles = Tiles::kOfRows);
  // Element by element.
  Formula(const char* api, uint32_t count) : Formula(api, {1, count}, Tiles::kOfColumns) {}
  Formula(const Formula&) = delete;

  // An absent array gives an absent value. One of kCompact comes as kBlocks of floats, of kFractal as kFull.
  Value load(Array array, Shape shape = Shape::kFull);
  // Converts to the array's type, and skips an absent array. Stores happen in the order given, so an input
  // that shares a target's place must not be needed by a later store alone.
  void store(Array array, Value value, Shape shape = Shape::kFull);
  Value constant(double number, DType dtype = DType::kFp32);
  // A step of the caller's own.
  Value add(const Step& step, std::initializer_list<Value> inputs = {});

  void run(Workspace workspace);

  const Grid& grid() const { return grid_; }
  const Step& step_of(Value value) const { return nodes_[value.index].step; }

 private:
  static constexpr int kMostNodes = 160, kMostSlots = 24;

  struct Node {
    Step step;
    int16_t inputs[Step::kMostInputs];
    int16_t input_count, depth, position, last_use, slot;
    bool external, is_store;
    Place place;  // If external.
  };
  struct Tile {
    uint32_t row, column, rows, columns;
  };

  // False, with nothing done, if the chip or one of the steps does not allow it.
  bool run_fused() const;
  class Fusion;

  Value external(const Step& step, Place place, std::initializer_list<Value> inputs = {});

  void schedule(int16_t index);
  bool may_write_early(const Node& node, const Node& store) const;
  bool can_take_over(const Node& node, const Node& input) const;
  void compute_in_target(Node& store, bool only_last_step);
  void assign_slots();

  Tile tile_of(uint32_t size) const;
  uint32_t lay_out(const Tile& tile, uint32_t* offsets = nullptr) const;
  uint32_t largest_tile(const Workspace& workspace) const;
  View view_of(const Node& node, const Tile& tile, Place slot) const;

  const char* api_;
  Grid grid_;
  Tiles tiles_;
  uint32_t length_, grain_ = 1;  // Of the axis that tiles divide, and its smallest piece.
  Node nodes_[kMostNodes];
  int16_t order_[kMostNodes];
  int16_t node_count_ = 0, step_count_ = 0, slot_count_ = 0;
};

// ---- The vocabulary. Shapes combine as in NumPy, and both sides have one type. ----

Value apply(Opcode opcode, Value a);
Value apply(Opcode opcode, Value a, Value b);
Value apply(Opcode opcode, Value a, double scalar);
Value convert(Value a, DType dtype, Rounding rounding = Rounding::kNone);
// To float, if it is not that already.
Value widen(Value a);

Value operator+(Value a, Value b), operator-(Value a, Value b), operator*(Value a, Value b),
                                                                operator/(Value a, Value b);
Value operator+(Value a, double b), operator-(Value a, double b), operator*(Value a, double b);
Value operator-(double a, Value b), operator/(double a, Value b), operator-(Value a);
Value min(Value a, Value b), min(Value a, double b), max(Value a, Value b), max(Value a, double b);
Value abs(Value a), exp(Value a), ln(Value a), sqrt(Value a), square(Value a);
Value floor(Value a), rint(Value a), trunc(Value a);
// Only a vector function has these two steps. The first is rounded once.
Value multiply_add(Value a, Value b, Value addend);
Value same_bits(Value a, DType dtype);
// Coefficients run from the highest power down.
Value polynomial(Value x, std::initializer_list<double> coefficients);

// A value, or a number to be taken in the type of the values around it.
struct Term {
  Value value;
  double number = 0;
  Term(Value value) : value(value) {}
  Term(double number) : number(number) {}
};
struct Condition {
  Relation relation;
  Value left;
  Term right;
};
Condition operator<(Value a, Term b), operator>(Value a, Term b), operator==(Value a, Term b);
// For element-wise formulas. A NaN meets no condition.
Value where(const Condition& condition, Term yes, Term no);

// Of floats. The first two take the counted columns and give kBlocks.
Value row_sum(Value a), row_max(Value a);
Value column_sum(Value a);
// Of all rows' counted columns, as kSingle.
Value tile_sum(Value a);
// From kCompact.
Value as_blocks(Value a, Shape shape = Shape::kBlocks);

}  // namespace npulens::highlevel
