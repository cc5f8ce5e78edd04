// From a formula's steps to instructions: their order, the place of each value, and the size of a tile.
#include "formula.h"

namespace npulens::highlevel {
namespace {

constexpr uint32_t kMostTileRows = 240;

// Such small values keep to slots of their own, where they cannot hold up a large one.
bool is_small(Shape shape) { return shape == Shape::kSingle || shape == Shape::kBits; }

uint32_t bytes_of(const Step& step, uint32_t rows, uint32_t columns) {
  const uint32_t element_bytes = bits_in(step.dtype) / 8;
  const uint32_t row_bytes = round_up(columns * element_bytes, kBlockBytes);
  switch (step.shape) {
    case Shape::kColumns:
      return row_bytes;
    case Shape::kFolded:
      return rows * vec::kRepeatBytes;
    case Shape::kBlocks:
      return rows * kBlockBytes;
    case Shape::kCompact:
      return round_up(rows * element_bytes, kBlockBytes);
    case Shape::kSkewed:
      return round_up(rows * element_bytes, kBlockBytes) + 2 * kBlockBytes;
    case Shape::kSingle:
      return kBlockBytes;
    case Shape::kBits:
      return bytes_to_choose(columns);
    default:
      return rows * row_bytes;
  }
}

void emit_copy(const Step&, const View* views) { copy(views[0], views[1]); }

void emit_first_lanes(const Step&, const View* views) {
  View blocks = views[1].part(0, 1);
  if (!blocks.row_blocks) blocks.rows = 1;
  reduce_rows(Opcode::kVcadd, views[0].start.place, blocks);
}

// The view of a fractal operand is that of its first panel.
void emit_panels(const Step& step, const View* views) {
  const uint32_t panel_elements = static_cast<const Grid*>(step.context)->rows * kPanelColumns;
  const bool stores = step.shape == Shape::kFractal;
  const View& rows = views[stores];
  View panel = views[!stores];
  for (uint32_t column = 0; column < rows.columns; column += kPanelColumns) {
    const View part = rows.part(column, kPanelColumns);
    stores ? copy(panel, part) : copy(part, panel);
    panel.start = panel.start + panel_elements;
  }
}

// Compact halves may start inside a block, so they are widened from that block's start.
void emit_blocks_of_halves(const Step&, const View* views) {
  const Array halves = views[1].start, floats = views[2].start;
  const int64_t skew = offset_of(halves.place.data) % kBlockBytes / sizeof(half);
  copy({floats, 1, uint32_t(skew + views[0].rows)}, {halves + -skew});
  barrier(Pipe::kV);
  fill_blocks(views[0], (floats + skew).place);
}

}  // namespace

DType Value::dtype() const { return formula->step_of(*this).dtype; }
Shape Value::shape() const { return formula->step_of(*this).shape; }

Formula::Formula(const char* api, Grid grid, Tiles tiles)
    : api_(api), grid_(grid), tiles_(tiles), length_(tiles == Tiles::kOfColumns ? grid.columns : grid.rows) {
  if (tiles == Tiles::kWhole) grain_ = larger(length_, 1);
}

Value Formula::add(const Step& step, std::initializer_list<Value> inputs) {
  if (node_count_ == kMostNodes) unsupported("a high-level call of so many steps");
  Node& node = nodes_[node_count_] = {step, {}, 0, 0, kNone, kNone, kNone, false, false, {}};
  for (const Value input : inputs) {
    node.inputs[node.input_count++] = input.index;
    node.depth = larger(node.depth, nodes_[input.index].depth + 1);
  }
  return {this, node_count_++};
}

Value Formula::external(const Step& step, Place place, std::initializer_list<Value> inputs) {
  const Value value = add(step, inputs);
  Node& node = nodes_[value.index];
  node.external = true, node.is_store = inputs.size(), node.place = place;
  if (step.shape != Shape::kFractal) node.step.role = Role::kOperand;
  const uint32_t block_lanes = kBlockBytes * 8 / bits_in(step.dtype);
  if (tiles_ == Tiles::kOfColumns) grain_ = larger(grain_, block_lanes);
  const uint32_t multiple = step.shape == Shape::kFractal ? kPanelColumns
                            : step.shape == Shape::kFull  ? block_lanes
                                                          : 1;
  if (place.data && grid_.rows > 1 && grid_.columns % multiple)
    fault("misaligned", "%s needs rows padded to a multiple of %u elements, but these have %u.", api_,
          multiple, grid_.columns);
  return value;
}

Value Formula::load(Array array, Shape shape) {
  if (!array) return {};
  const Value value = external({nullptr, shape, array.dtype}, array.place);
  if (shape == Shape::kFractal)
    return add({emit_panels, Shape::kFull, DType::kFp32, false, {}, &grid_}, {value});
  if (shape != Shape::kCompact) return value;
  if (array.dtype == DType::kFp32) return as_blocks(value);
  return add(Step{emit_blocks_of_halves, Shape::kBlocks, DType::kFp32}.as(Role::kMove),
             {value, add({nullptr, Shape::kSkewed, DType::kFp32})});
}

void Formula::store(Array array, Value value, Shape shape) {
  if (!array) return;
  if (shape == Shape::kFractal) {
    external({emit_panels, shape, array.dtype, false, {}, &grid_}, array.place, {value});
    return;
  }
  if (shape == Shape::kCompact && value.dtype() != array.dtype) value = convert(value, array.dtype);
  external({shape == Shape::kCompact ? emit_first_lanes : emit_copy, shape, array.dtype}, array.place,
           {value});
}

Value Formula::constant(double number, DType dtype) {
  const auto emit = [](const Step& step, const View* views) { sweep(step.operation, views[0]); };
  return add(Step{emit, Shape::kSingle, dtype, false, {Opcode::kVectordup, true, bits_as(dtype, number)}}.as(
      Role::kConstant));
}

// ---- Order and places ----

// The deepest input goes first, which keeps few values alive. It also makes the order the same whichever way
// the C++ compiler evaluated the formula.
void Formula::schedule(int16_t index) {
  Node& node = nodes_[index];
  for (;;) {
    int16_t next = kNone;
    for (int input = 0; input < node.input_count; ++input) {
      const Node& candidate = nodes_[node.inputs[input]];
      if (candidate.position == kNone && (next == kNone || candidate.depth > nodes_[next].depth))
        next = node.inputs[input];
    }
    if (next == kNone) break;
    schedule(next);
  }
  node.position = node.last_use = step_count_;
  order_[step_count_++] = index;
  for (int input = 0; input < node.input_count; ++input) nodes_[node.inputs[input]].last_use = node.position;
}

bool Formula::can_take_over(const Node& node, const Node& input) const {
  return node.step.in_place && input.last_use == node.position && input.step.shape == node.step.shape &&
         bits_in(input.step.dtype) == bits_in(node.step.dtype);
}

// Whether the node can be computed in the store's array without spoiling an input that is still needed.
bool Formula::may_write_early(const Node& node, const Node& store) const {
  if (node.external || node.step.shape != store.step.shape || node.step.dtype != store.step.dtype)
    return false;
  const auto span_bytes = [&](const Node& each) { return bytes_of(each.step, grid_.rows, grid_.columns); };
  const uint8_t* const start = store.place.data;
  for (const Node* input = nodes_; input != nodes_ + node_count_; ++input) {
    if (!input->external || input->step.emit || input->is_store || input->last_use < node.position) continue;
    const uint8_t* const other = input->place.data;
    const bool overlaps = other < start + span_bytes(store) && start < other + span_bytes(*input);
    if (overlaps && !(other == start && can_take_over(node, *input))) return false;
  }
  return true;
}

// The stored value is computed where it is wanted, and so is the chain of values that it overwrites.
void Formula::compute_in_target(Node& store, bool only_last_step) {
  Node* node = &nodes_[store.inputs[0]];
  if (!may_write_early(*node, store)) return;
  store.step.emit = nullptr;
  while (node) {
    node->external = true, node->place = store.place;
    Node* earlier = nullptr;
    for (int index = 0; index < node->input_count && !earlier && !only_last_step; ++index) {
      Node& input = nodes_[node->inputs[index]];
      if (can_take_over(*node, input) && may_write_early(input, store)) earlier = &input;
    }
    node = earlier;
  }
}

void Formula::assign_slots() {
  const Node* holders[kMostSlots];
  for (int position = 0; position < step_count_; ++position) {
    Node& node = nodes_[order_[position]];
    if (node.external) continue;
    // A fold can go into the front of the rows that it reads.
    if (Node* rows = &nodes_[node.inputs[0]]; node.step.shape == Shape::kFolded && node.step.in_place &&
                                              !rows->external && rows->last_use == position)
      node.step.shape = rows->step.shape;
    int best_merit = 0;
    for (int slot = 0; slot < slot_count_; ++slot) {
      const Node& holder = *holders[slot];
      const bool free = holder.last_use < position, alike = holder.step.shape == node.step.shape;
      const bool fits = alike || !(is_small(node.step.shape) || is_small(holder.step.shape));
      const int merit = can_take_over(node, holder) ? 3 : free && fits ? 1 + alike : 0;
      if (merit > best_merit) best_merit = merit, node.slot = slot;
    }
    if (!best_merit) node.slot = slot_count_++;
    if (slot_count_ > kMostSlots) unsupported("a high-level call with so many values at once");
    holders[node.slot] = &node;
  }
}

// ---- Tiles ----

Formula::Tile Formula::tile_of(uint32_t size) const {
  return tiles_ == Tiles::kOfColumns ? Tile{0, 0, grid_.rows, size} : Tile{0, 0, size, grid_.columns};
}

// Gives the bytes that all slots take.
uint32_t Formula::lay_out(const Tile& tile, uint32_t* offsets) const {
  uint32_t sizes[kMostSlots] = {}, total = 0;
  for (const Node* node = nodes_; node != nodes_ + node_count_; ++node)
    if (node->slot != kNone)
      sizes[node->slot] = larger(sizes[node->slot], bytes_of(node->step, tile.rows, tile.columns));
  for (int slot = 0; slot < slot_count_; total += sizes[slot++])
    if (offsets) offsets[slot] = total;
  return total;
}

// At least one grain, even if that does not fit.
uint32_t Formula::largest_tile(const Workspace& workspace) const {
  const uint32_t bytes = bytes_on_offer(workspace);
  uint32_t size = tiles_ == Tiles::kOfRows ? smaller(length_, kMostTileRows) : length_;
  if (workspace.tile_rows) size = smaller(size, round_up(workspace.tile_rows, grain_));
  if (lay_out(tile_of(size)) > bytes) {
    uint32_t fits = 1, too_many = ceil_div(size, grain_);
    while (too_many > fits + 1) {
      const uint32_t middle = (fits + too_many) / 2;
      (lay_out(tile_of(middle * grain_)) <= bytes ? fits : too_many) = middle;
    }
    size = fits * grain_;
  }
  if (size >= length_) return length_;
  // Whole repeats of columns, and whole broadcasts of rows.
  const uint32_t round = tiles_ == Tiles::kOfColumns ? grain_ * vec::kRepeatBlocks : vec::kRepeatBlocks;
  return size < round ? size : size - size % round;
}

View Formula::view_of(const Node& node, const Tile& tile, Place slot) const {
  const Array array{node.external ? node.place : slot, node.step.dtype};
  const uint32_t block_lanes = kBlockBytes / array.element_bytes();
  const uint32_t row = node.external ? tile.row : 0, column = node.external ? tile.column : 0;
  const uint32_t pitch = node.external ? grid_.columns : tile.columns;
  switch (node.step.shape) {
    case Shape::kFull:
      return {array + (row * pitch + column), tile.rows, tile.columns,
              uint32_t(ceil_div(pitch, block_lanes))};
    case Shape::kFractal:
      return {array + row * kPanelColumns, tile.rows, kPanelColumns, kPanelColumns / block_lanes};
    case Shape::kColumns:
      return {array + column, 1, tile.columns};
    case Shape::kFolded:
      return {array, tile.rows, kFloatLanes, vec::kRepeatBlocks};
    case Shape::kBlocks:
      return {array + row * block_lanes, tile.rows, block_lanes, 1, true};
    case Shape::kCompact:
      return {array + row, 1, tile.rows};
    default:
      return {array, 1, block_lanes, 0, true};
  }
}

void Formula::run(Workspace workspace) {
  for (int16_t index = 0; index < node_count_; ++index)
    if (nodes_[index].is_store) schedule(index);
  if (!workspace.measured && grid_.rows && grid_.columns) {
    if (grid_.counted - 1 >= grid_.columns)
      fault("bad-argument", "%s has rows of %u elements, so their original length cannot be %u.", api_,
            grid_.columns, grid_.counted);
    if (run_fused()) return;
  }
  // A size for the host must do for any arrays, however they overlap.
  for (Node* node = nodes_; node != nodes_ + node_count_; ++node)
    if (node->is_store) compute_in_target(*node, workspace.measured);
  assign_slots();
  const uint32_t size = largest_tile(workspace);
  if (workspace.measured) {
    // Element by element, the least worth asking for is a whole repeat.
    const bool one_run = tiles_ == Tiles::kOfColumns && grid_.rows == 1;
    const uint32_t least = one_run ? grain_ * vec::kRepeatBlocks : grain_;
    *workspace.measured = {lay_out(tile_of(least)), lay_out(tile_of(larger(length_, least))), size};
    return;
  }

  const LibraryCall call;
  if (!grid_.rows || !grid_.columns) return;

  uint32_t offsets[kMostSlots];
  const uint32_t bytes = lay_out(tile_of(size), offsets);
  workspace = claim(api_, workspace, bytes, bytes);
  for (uint32_t done = 0; done < length_; done += size) {
    Tile tile = tile_of(smaller(size, length_ - done));
    (tiles_ == Tiles::kOfColumns ? tile.column : tile.row) = done;
    const auto view = [&](const Node& node) {
      return view_of(node, tile, workspace.place + (node.slot == kNone ? 0 : offsets[node.slot]));
    };
    for (int position = 0; position < step_count_; ++position) {
      const Node& node = nodes_[order_[position]];
      if (!node.step.emit) continue;
      View views[1 + Step::kMostInputs] = {view(node)};
      for (int input = 0; input < node.input_count; ++input)
        views[1 + input] = view(nodes_[node.inputs[input]]);
      node.step.emit(node.step, views);
      barrier(Pipe::kV);
    }
  }
}

}  // namespace npulens::highlevel
