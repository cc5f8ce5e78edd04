// The cube core's side of one Matmul object: GM to L1 to L0, Mmad, and out through Fixpipe.
#pragma once

#include "matmul/moves.h"
#include "matmul/scoreboard.h"

namespace npulens::matmul {

// Everything that the Matmul objects of one cube core share.
struct OnChip {
  Scoreboard l1{Memory::kL1, Pipe::kMte2, Pipe::kMte1};
  Scoreboard scales{Memory::kL1, Pipe::kMte2, result_pipe()};
  Scoreboard l0c{Memory::kL0C, Pipe::kM, result_pipe()};
  // L0A, L0B and the bias table are filled and emptied together, so they share their flags.
  Handoff l0_emptied{Pipe::kM, Pipe::kMte1};
  struct L0 {
    uint64_t emptied_tickets[2] = {};
    Tag tags[2];
    uint32_t next = 0;
  } l0a, l0b;
  uint64_t bias_table_ticket = 0;
  SharedSpace l1_space{Memory::kL1}, l0c_space{Memory::kL0C};
  uint64_t generation_count = 0;
  // The last load of an IBShare input, which the other vector core's product may use once.
  struct Offer {
    const void* owner = nullptr;
    const uint8_t* matrix = nullptr;
    uint64_t generation = 0;
  } offers[4];  // By Side.

  // Waits for every flag that is still set.
  void drain();
};

class Engine {
 public:
  // What the buffers of this job take.
  static uint64_t l1_bytes(const Job& job);

  // Forgets what L1 and L0 hold of earlier inputs, and lays out buffers for these.
  void begin(const Job& job);
  // Leaves the tile in L0C. With `fetch_follows`, Fixpipe may trail the last Mmad by unit flags.
  void compute(const Job& job, const Tile& tile, bool accumulates, bool fetch_follows,
               Place accumulator = {});
  // Writes the tile that compute() left.
  void fetch(const Job& job, const Tile& tile, const Output& output);
  // Every tile in turn. A sequential output gets them a base block apart.
  void run(const Job& job, const Output& output, bool accumulates = false);

 private:
  // How one input passes through L1: in chunks of `tiles` by `k_steps` base blocks, in a ring of slots.
  struct Stream {
    Side side;
    uint32_t tiles, k_steps;
    uint32_t address, slot_bytes, slot_stride, slot_count, next_slot;
    uint32_t kept_slots;  // The first base blocks of a K that does not fit stay in slots of their own.
    uint32_t l0_buffers;
    uint64_t generation;
    Block* block;  // The chunk that this step along K uses.
  };
  struct Region {
    uint32_t address = 0, bytes = 0;
    void reserve(SharedSpace& space, uint64_t wanted, const char* remedy);
  };

  static Stream shape_of(const Job& job, Side side);
  void plan(const Job& job, Side side, Stream& stream);
  void lay_out_l1(const Job& job);
  Block* bring_to_l1(const Job& job, Stream& stream, uint32_t tile, uint32_t k_step, uint32_t& loads);
  void load(const Job& job, const Stream& stream, Place l0, uint32_t tile, uint32_t k_step);
  Place bring_to_l0(const Job& job, const Stream& stream, const Stream& scales, uint32_t tile,
                    uint32_t k_step);
  void preload(const Job& job, const Tile& tile, uint32_t& loads);
  void bring_bias(const Job& job, Span columns);
  Place bring_scales(const Job& job, Span columns);
  Place claim_l0c(const Job& job, bool accumulates, bool unit_flagged);

  Stream a_{}, b_{}, a_scales_{}, b_scales_{};
  Region l1_, l0c_;
  uint32_t bias_address_ = 0, scales_address_ = 0;
  uint32_t l0c_tile_bytes_ = 0, l0c_buffers_ = 1, next_l0c_ = 0;
  Tag held_;  // The tile in L0C.
};

}  // namespace npulens::matmul
