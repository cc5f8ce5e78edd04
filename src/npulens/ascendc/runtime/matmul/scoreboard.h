// What Matmul objects have put in a cube core's memories, and the flags that guard it.
//
// A buffer that pipe P fills and pipe C reads needs a flag each way. All objects of a core share one
// Scoreboard per memory, so objects whose buffers overlap wait for each other like any two uses of one
// buffer:
//
//   Block& block = l1.claim(address, bytes, tag);   // MTE2 waits for the last readers of that range
//   ... copy ...;  l1.filled.signal();
//   l1.await_filled(block);                         // MTE1 waits for the copy
//   ... load ...;  l1.note_read(block);  l1.emptied.signal();
#pragma once

#include <deque>
#include <list>

#include "npulens/machine.h"

namespace npulens::matmul {

// The flags from one pipe to another, numbered from 1 in the order that they are set.
class Handoff {
 public:
  Handoff(Pipe source, Pipe target) : source_(source), target_(target) {}

  // The flag that will cover everything issued so far.
  uint64_t ticket() const { return signalled_ + 1; }
  void signal();
  void await(uint64_t ticket);
  void drain() { await(signalled_); }

 private:
  Pipe source_, target_;
  uint64_t signalled_ = 0;
  std::deque<uint32_t> unawaited_events_;
};

// Which part of which matrix a block holds. Generation 0 matches nothing.
struct Tag {
  uint64_t generation = 0;
  uint32_t outer = 0, k = 0;
};

struct Block {
  uint32_t address, bytes;
  Tag tag;
  uint64_t filled_ticket = 0, emptied_ticket = 0;
  bool unit_flagged = false;
};

class Scoreboard {
 public:
  Scoreboard(Memory memory, Pipe producer, Pipe consumer)
      : filled(producer, consumer), emptied(consumer, producer), memory_(memory) {}

  Block* find(const Tag& tag);
  // Makes the producer wait until the range may be overwritten, and forgets what was there. Two
  // `unit_flagged` uses of one buffer need no wait.
  Block& claim(uint32_t address, uint32_t bytes, const Tag& tag = {}, bool unit_flagged = false);
  void await_filled(const Block& block) { filled.await(block.filled_ticket); }
  void note_read(Block& block) { block.emptied_ticket = emptied.ticket(); }
  Place place_of(const Block& block) const { return on_chip(memory_, block.address); }
  void drain() { filled.drain(), emptied.drain(); }

  Handoff filled, emptied;

 private:
  Memory memory_;
  std::list<Block> blocks_;
};

// Space in L1 or L0C from the core's TPipe. When that runs out, objects lie over one another.
class SharedSpace {
 public:
  explicit SharedSpace(Memory memory) : memory_(memory) {}
  bool can_hold(uint64_t bytes) const { return bytes <= largest_bytes(); }
  uint32_t reserve(uint64_t bytes, const char* remedy);

 private:
  uint32_t largest_bytes() const;

  Memory memory_;
  uint32_t start_ = 0, end_ = 0;
};

}  // namespace npulens::matmul
