// The bytes of UB that one call of a vector function loads and stores, as few strided operands.
//
// A load always fetches a whole register, however little of it is used. So that this is no race with whatever
// lies behind a tensor, a load counts only up to the end of the buffer in which it starts. And if the call
// has masked off the last lanes of a register, as many are left out at the end of each run of loaded
// registers.
//
// A store belongs to the buffer in which it starts, unless it carries on from the last by the same line: a
// loop that runs off the end of a buffer is still meant for that one.
#pragma once

#include <algorithm>
#include <vector>

#include "core/ranges.h"
#include "npulens/vector_function.h"

namespace npulens {

// One bit for each byte of UB.
class ByteSet {
 public:
  void add(Range range);
  // Adds those that `other` lacks. True if it had any.
  bool add_unless_in(Range range, const ByteSet& other);
  // Removes the runs of bytes that lie within `range`, and appends them to `runs`.
  void take(Range range, std::vector<Range>& runs);
  void make_room(uint64_t bytes) { words_.resize(bytes / 64 + 1); }

 private:
  std::vector<uint64_t> words_;
};

// Who makes an access.
struct Accessor {
  uint64_t operation;       // Its number among all that have run.
  const RegisterTag* data;  // The register that it loads or stores.
  uint32_t stack;
  bool skipped;  // Of a store: --timing-only has left its values out.
};

class UbFootprint {
 public:
  void begin(uint64_t operation);
  // True if it reads values that --timing-only has skipped.
  bool load(const UbAccess& access, const Accessor& loader);
  void store(const UbAccess& access, const Accessor& storer);
  // No later load can overtake the stores so far.
  void order_stores(uint64_t operation) { ordered_until_ = operation; }
  // So many bytes at the end of a run of whole registers may be unused.
  void allow_tail(uint64_t bytes) { tail_bytes_ = std::max(tail_bytes_, bytes); }
  // Issues the call with its operands, and starts afresh.
  void issue_as(Instruction call);

 private:
  // A declared buffer, or the gap between two.
  struct Home {
    Range range, touched;
    int32_t buffer;
    bool has_skipped_store = false;
    uint64_t register_bytes = 0;  // What one register takes from it, which is less if the load unpacks.
    uint64_t reach = 0;           // The end of its furthest load, which may lie beyond it.
    uint64_t run_end = 0;         // Of the furthest run of stores that starts in it.
  };

  // Where a line's latest whole register was stored.
  struct Stream {
    uint32_t stack;
    uint64_t end;
    size_t home;
  };

  template <class Visit>
  void for_each_piece(const UbAccess& access, Visit visit);
  Home& home_of(uint64_t address);
  void follow_stream(Range range, const Home& home, uint32_t stack);
  void check_order(Range range, const Accessor& loader);
  void claim_overruns();
  void drop_tails(const Home& home);

  Range ub_{};  // In the host's addresses. All else is in offsets.
  ByteSet loaded_, stored_;
  ByteSet streamed_;  // Loaded as whole registers. It joins `loaded_` at the end.
  uint64_t tail_bytes_ = 0;
  std::vector<Home> homes_;
  std::vector<Stream> streams_;
  std::vector<Accessor> last_stores_;  // By block.
  uint64_t ordered_until_ = 0;
};

}  // namespace npulens
