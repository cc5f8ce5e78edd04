// Vector instructions over rectangles of UB. Each function picks masks and strides as a kernel's author
// would, and sets the mask register only when it changes.
#pragma once

#include "core/dtypes.h"
#include "highlevel/operands.h"
#include "npulens/vector.h"

namespace npulens::highlevel {

using vec::Relation;
using vec::Rounding;

constexpr uint32_t kFloatLanes = vec::kRepeatBytes / sizeof(float), kMostRepeats = 255;

constexpr uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }
constexpr uint32_t larger(uint32_t a, uint32_t b) { return a < b ? b : a; }

struct View {
  Array start;
  uint32_t rows = 1, columns = 0;
  uint32_t row_blocks = 0;  // From one row to the next. With 0, every row is the same one.
  bool one_block = false;   // A row is one block, which stands for as many columns as are wanted.

  View from_row(uint32_t row) const;
  View part(uint32_t first_column, uint32_t count) const;
  View first_rows(uint32_t most) const {
    return {start, smaller(rows, most), columns, row_blocks, one_block};
  }
};

inline uint32_t blocks_in(Array array, uint32_t elements) {
  return ceil_div(elements * array.element_bytes(), kBlockBytes);
}
inline bool fills_blocks(Array array, uint32_t elements) {
  return elements * array.element_bytes() % kBlockBytes == 0;
}
// Each row starts a block.
inline View padded_rows(Array start, uint32_t rows, uint32_t columns) {
  return {start, rows, columns, blocks_in(start, columns)};
}
// Of one repeat.
uint32_t lanes_in(const View& view);

// An element-wise instruction. It has a scalar, or a second source, or neither.
struct Operation {
  Opcode opcode;
  bool has_scalar = false;
  uint64_t scalar = 0;
  Rounding rounding = Rounding::kNone;
};
uint64_t bits_as(DType dtype, double number);

// Around a high-level call: its instructions share the user's call stack, and the mask ends at its default.
class LibraryCall {
 public:
  LibraryCall();
  ~LibraryCall();
};

// Up to `most_bytes` of the workspace or, if it has no place, of the free UB. A fault if there are fewer
// than `least_bytes`.
Workspace claim(const char* api, Workspace workspace, uint32_t least_bytes, uint32_t most_bytes = UINT32_MAX);
uint32_t bytes_on_offer(const Workspace& workspace);
// Claims the workspace, or only notes the sizes and gives false if it is one that measures.
bool reserve(const char* api, Workspace& workspace, uint32_t least_bytes, uint32_t most_bytes);

// These two end in a barrier. The first is a sweep, as below.
void step(const Operation& operation, const View& target, const View& a = {}, const View& b = {});
// Closes up the elements that one of GatherMask's fixed patterns keeps.
enum class Kept : uint8_t { kEven = 1, kOdd, kFirstOfFour, kAll = 7 };
void pack(Array target, const View& source, Kept kept = Kept::kAll);

// None of these ends in a barrier. The target's rows and columns say what is covered.
void sweep(const Operation& operation, const View& target, const View& a = {}, const View& b = {});
// Converts, if the types differ.
void copy(const View& target, const View& source);
// Of one row: `yes` where `left` stands in the relation to `right`, else `no`.
void choose(Relation relation, const View& target, const View& left, const View& right, const View& yes,
            const View& no, Place bits);
constexpr uint32_t bytes_to_choose(uint32_t columns) { return round_up(columns, 256) / 8 + kBlockBytes; }

// Combines each row's repeats, by VADD or its like, into one. The target may be the source's start.
void fold_rows(Opcode opcode, const View& target, const View& source);
// Rows of at most one repeat, by VCADD and its like. The stride is in units of one row's results.
void reduce_rows(Opcode opcode, Place target, const View& source, uint32_t target_stride = 1);
// A float for each row of the target fills that row's block.
void fill_blocks(const View& target, Place floats);

}  // namespace npulens::highlevel
