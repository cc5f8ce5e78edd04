// One step along K, with each pipe's part of it:
//
//   MTE2  wait for a free slot; copy the chunks of A and B that L1 lacks
//   MTE1  wait for them and for a free half of L0; load one base block of each; free a chunk that is used up
//   M     wait for the loads; Mmad; free that half of L0
//
// A chunk is one base block in the Norm template, and stepM or stepN by stepKa or stepKb of them in MDL.
// MX scales pass through L1 in chunks of their own, and follow their base block into L0.
#include "matmul/engine.h"

#include <algorithm>
#include <utility>

#include "matmul/results.h"

namespace npulens::matmul {
namespace {

// Below this many fractals, the hardware does not order one Mmad after the last into the same tile.
constexpr uint32_t kSelfOrderingFractals = 10;

OnChip& on_chip_state() { return core_state<OnChip>(); }

uint32_t l0_buffers_for(Memory memory, uint64_t block_bytes, int32_t wanted, const char* fields) {
  const uint64_t capacity = chip().capacity_bytes(memory);
  if (block_bytes > capacity) {
    fault("capacity", "Matmul's base block needs %lu bytes of %s, but %s has %lu. Use a smaller %s.",
          block_bytes, name_of(memory), chip().name, capacity, fields);
  }
  return wanted != 1 && 2 * block_bytes <= capacity ? 2 : 1;
}

uint32_t padded_base_columns(const Job& job) { return InputView(job, Side::kB).padded(job.tiling.baseN); }

// In L1, for one tile.
uint32_t bias_bytes(const Job& job) {
  if (!job.bias.place.data) return 0;
  return round_up(bytes_of(job.kind->bias.dtype, padded_base_columns(job)), kBiasBurstBytes);
}
uint32_t quant_vector_bytes(const Job& job) {
  return job.quant_vector.place.data ? padded_base_columns(job) * sizeof(uint64_t) : 0;
}

// With enableKdimReorderLoad, cores that share an input start at different chunks of it.
uint32_t first_k_step(const Job& job, const Tile& tile) {
  if (!job.config().enableKdimReorderLoad) return 0;
  const uint32_t run = std::max(job.tiling.stepKa, job.tiling.stepKb);
  return running.block % ceil_div(tile.k_steps.count, run) * run;
}

}  // namespace

void OnChip::drain() { l1.drain(), scales.drain(), l0c.drain(), l0_emptied.drain(); }

void Engine::Region::reserve(SharedSpace& space, uint64_t wanted, const char* remedy) {
  if (wanted > bytes) address = space.reserve(wanted, remedy), bytes = wanted;
}

Engine::Stream Engine::shape_of(const Job& job, Side side) {
  Stream stream{side, 1, 1};
  if (side >= Side::kScalesA && !job.kind->is_scaled()) return stream;
  const InputView input(job, side);
  const uint32_t k_steps = job.k_step_count();
  stream.slot_count = input.depth;
  if (input.loads_runs) {
    stream.k_steps = std::min(input.step_k, k_steps);
    if (input.step_k >= k_steps && input.padded(input.base) == input.base)
      stream.tiles = std::min<uint32_t>(input.step, ceil_div(input.length, input.base));
    stream.slot_count = std::clamp(input.depth / (input.step * input.step_k), 1u, 2u);
  } else if (k_steps > input.depth && input.depth > 2) {
    stream.kept_slots = input.depth - 2;
  }
  if (!input.in_l1())
    stream.slot_bytes = input.padded_bytes(stream.tiles * input.base, stream.k_steps * input.base_k);
  return stream;
}

uint64_t Engine::l1_bytes(const Job& job) {
  uint64_t bytes = bias_bytes(job) + quant_vector_bytes(job);
  for (const Side side : {Side::kA, Side::kB, Side::kScalesA, Side::kScalesB}) {
    const Stream stream = shape_of(job, side);
    bytes += uint64_t{stream.slot_bytes} * stream.slot_count;
  }
  return bytes;
}

void Engine::plan(const Job& job, Side side, Stream& stream) {
  OnChip& shared = on_chip_state();
  const InputView input(job, side);
  const uint32_t next_slot = stream.next_slot;
  stream = shape_of(job, side);
  stream.next_slot = next_slot;
  stream.l0_buffers = l0_buffers_for(input.l0, input.padded_bytes(input.base, input.base_k), input.l0_buffers,
                                     side == Side::kA ? "baseM or baseK" : "baseN or baseK");

  OnChip::Offer& offer = shared.offers[int(side)];
  const bool offered = input.kind.shared && offer.matrix == input.place.data && offer.owner != this;
  stream.generation = offered ? offer.generation : ++shared.generation_count;
  if (input.kind.shared) offer = {this, offered ? nullptr : input.place.data, stream.generation};
}

// With enableL1BankConflictOptimise an input's second slot is half of L1 after its first, in the other bank.
void Engine::lay_out_l1(const Job& job) {
  SharedSpace& space = on_chip_state().l1_space;
  Stream* const streams[] = {&a_, &b_, &a_scales_, &b_scales_};
  const uint32_t half = chip().capacity_bytes(Memory::kL1) / 2;
  uint64_t first_slots = 0;
  for (const Stream* stream : streams) first_slots += stream->slot_bytes;
  const bool in_two_banks = job.config().enableL1BankConflictOptimise && job.loads_runs() &&
                            first_slots + bias_bytes(job) + quant_vector_bytes(job) <= half &&
                            (half + first_slots <= l1_.bytes || space.can_hold(half + first_slots));
  l1_.reserve(space, in_two_banks ? half + first_slots : l1_bytes(job),
              "Lower depthA1 or depthB1, or use a smaller base block.");
  uint32_t next = l1_.address;
  for (Stream* stream : streams) {
    stream->address = next;
    stream->slot_stride = in_two_banks ? half : stream->slot_bytes;
    next += stream->slot_bytes * (in_two_banks ? 1 : stream->slot_count);
  }
  bias_address_ = next;
  scales_address_ = next + bias_bytes(job);
}

void Engine::begin(const Job& job) {
  OnChip& shared = on_chip_state();
  const TCubeTiling& t = job.tiling;
  plan(job, Side::kA, a_);
  plan(job, Side::kB, b_);
  if (job.kind->is_scaled()) plan(job, Side::kScalesA, a_scales_), plan(job, Side::kScalesB, b_scales_);
  lay_out_l1(job);

  const uint32_t columns = padded_base_columns(job);
  l0c_tile_bytes_ = rows_in_l0c(job, t.baseM) * columns * kAccumulatorBytes;
  l0c_buffers_ = l0_buffers_for(Memory::kL0C, l0c_tile_bytes_, t.dbL0C == 2 ? 2 : 1, "baseM or baseN");
  if (job.bias.place.data) l0_buffers_for(Memory::kBt, columns * kAccumulatorBytes, 1, "baseN");
  if (job.kind->c.memory != Memory::kL0C)
    l0c_.reserve(shared.l0c_space, l0c_tile_bytes_ * l0c_buffers_, "Use a smaller baseM or baseN.");
}

// Null for an input that the kernel has put in L1 itself, or that the product does not have.
Block* Engine::bring_to_l1(const Job& job, Stream& stream, uint32_t tile, uint32_t k_step, uint32_t& loads) {
  if (!stream.slot_bytes) return nullptr;
  Scoreboard& l1 = on_chip_state().l1;
  const Tag tag{stream.generation, tile / stream.tiles, k_step / stream.k_steps};
  if (Block* resident = l1.find(tag)) return resident;
  const uint32_t ring = stream.slot_count - stream.kept_slots;
  const uint32_t slot = tag.k < stream.kept_slots ? tag.k : stream.kept_slots + stream.next_slot++ % ring;
  Block& block = l1.claim(stream.address + slot * stream.slot_stride, stream.slot_bytes, tag);
  const InputView input(job, stream.side);
  copy_to_l1(job, input, input.chunk(l1.place_of(block), tag.outer, stream.tiles, tag.k, stream.k_steps));
  ++loads;
  return &block;
}

void Engine::load(const Job& job, const Stream& stream, Place l0, uint32_t tile, uint32_t k_step) {
  Scoreboard& l1 = on_chip_state().l1;
  const InputView input(job, stream.side);
  Block* const block = stream.block;
  const Chunk chunk =
      block ? input.chunk(l1.place_of(*block), block->tag.outer, stream.tiles, block->tag.k, stream.k_steps)
            : input.whole_at(input.place);
  load_to_l0(input, l0, chunk, Job::part(tile, input.base, input.length),
             Job::part(k_step, input.base_k, input.k_length));
  if (block) l1.note_read(*block);
}

Place Engine::bring_to_l0(const Job& job, const Stream& stream, const Stream& scales, uint32_t tile,
                          uint32_t k_step) {
  OnChip& shared = on_chip_state();
  const InputView input(job, stream.side);
  OnChip::L0& l0 = stream.side == Side::kA ? shared.l0a : shared.l0b;
  const bool whole = stream.l0_buffers == 1;
  const auto place_of = [&](uint32_t half) {
    return on_chip(input.l0, half * chip().capacity_bytes(input.l0) / 2);
  };
  const auto occupy = [&](uint32_t half, const Tag& tag) {
    l0.tags[half] = tag;
    l0.emptied_tickets[half] = shared.l0_emptied.ticket();
  };
  // A base block that holds all of K stays in L0 for as long as the tiles that use it follow one another.
  const Tag tag{job.k_step_count() == 1 ? stream.generation : 0, tile, k_step};
  const uint32_t last = whole ? 0 : l0.next ^ 1;
  const bool resident =
      tag.generation && l0.tags[last].generation == tag.generation && l0.tags[last].outer == tile;
  const uint32_t half = resident || whole ? last : std::exchange(l0.next, last);
  if (!resident) {
    shared.l0_emptied.await(whole ? std::max(l0.emptied_tickets[0], l0.emptied_tickets[1])
                                  : l0.emptied_tickets[half]);
    load(job, stream, place_of(half), tile, k_step);
    if (job.kind->is_scaled()) load(job, scales, place_of(half), tile, k_step);
  }
  occupy(half, tag);
  if (whole) occupy(1, {});
  return place_of(half);
}

// doMTE2Preload: the next chunk along M (1) or N (2) sets off while this one is still in use.
void Engine::preload(const Job& job, const Tile& tile, uint32_t& loads) {
  if (!job.config().doMTE2Preload) return;
  const bool along_m = job.config().doMTE2Preload == 1;
  Stream& stream = along_m ? a_ : b_;
  const InputView input(job, stream.side);
  const uint32_t next = ((along_m ? tile.row : tile.column) / stream.tiles + 1) * stream.tiles;
  if (stream.slot_count < 2 || stream.k_steps < job.k_step_count() || next * input.base >= input.length)
    return;
  const uint32_t before = loads;
  bring_to_l1(job, stream, next, 0, loads);
  if (loads != before) on_chip_state().l1.filled.signal();
}

void Engine::bring_bias(const Job& job, Span columns) {
  OnChip& shared = on_chip_state();
  const DType dtype = job.kind->bias.dtype;
  Place row = job.bias.place + bytes_of(dtype, columns.first);
  Block* block = nullptr;
  if (row.memory() != Memory::kL1) {
    block = &shared.l1.claim(bias_address_, scales_address_ - bias_address_);
    copy_row_to_l1(shared.l1.place_of(*block), row, dtype, columns.count);
    shared.l1.await_filled(*block);
    row = shared.l1.place_of(*block);
  }
  shared.l0_emptied.await(shared.bias_table_ticket);
  load_bias_table(row, dtype, accumulator_of(job.kind->a.dtype), columns.count);
  if (block) shared.l1.note_read(*block);
}

Place Engine::bring_scales(const Job& job, Span columns) {
  if (!job.quant_vector.place.data) return {};
  const Place source = job.quant_vector.place + columns.first * sizeof(uint64_t);
  if (source.memory() == Memory::kL1) return source;
  OnChip& shared = on_chip_state();
  const uint32_t bytes = round_up(columns.count, kFractalRows) * sizeof(uint64_t);
  shared.l1.claim(scales_address_, bytes);
  Block& block = shared.scales.claim(scales_address_, bytes);
  copy_row_to_l1(shared.scales.place_of(block), source, DType::kUint32, 2 * columns.count);
  shared.scales.await_filled(block);
  shared.scales.note_read(block);
  return shared.scales.place_of(block);
}

Place Engine::claim_l0c(const Job& job, bool accumulates, bool unit_flagged) {
  OnChip& shared = on_chip_state();
  if (job.kind->c.memory == Memory::kL0C)
    fault("bad-argument", "A Matmul whose C is at CO1 needs Iterate(enPartialSum, tensor).");
  if (Block* held = accumulates ? shared.l0c.find(held_) : nullptr) {
    shared.l0c.emptied.await(held->emptied_ticket);
    held->unit_flagged = false;
    return shared.l0c.place_of(*held);
  }
  if (accumulates)
    fault("uninitialized",
          "enPartialSum adds to the tile in L0C, but this Matmul has none there. Pass false the first time.");
  held_ = {++shared.generation_count};
  const uint32_t address = l0c_.address + next_l0c_++ % l0c_buffers_ * l0c_tile_bytes_;
  return shared.l0c.place_of(shared.l0c.claim(address, l0c_tile_bytes_, held_, unit_flagged));
}

void Engine::compute(const Job& job, const Tile& tile, bool accumulates, bool fetch_follows,
                     Place accumulator) {
  OnChip& shared = on_chip_state();
  const Bookkeeping& costs = bookkeeping(*job.kind);
  const Span rows = job.rows(tile), columns = job.columns(tile);
  const bool unit_flagged =
      job.config().enUnitFlag && !is_coupled() && fetch_follows && !accumulates && !accumulator.data;
  const bool self_ordering =
      ceil_div(rows.count, kFractalRows) * ceil_div(columns.count, kFractalRows) >= kSelfOrderingFractals;
  library_call(costs.tile);
  if (!accumulator.data) accumulator = claim_l0c(job, accumulates, unit_flagged);
  if (job.hf32) set_hf32(true, job.hf32_rounds_away);

  const uint32_t step_count = tile.k_steps.count, start = first_k_step(job, tile);
  for (uint32_t done = 0; done < step_count; ++done) {
    const uint32_t k_step = tile.k_steps.first + (start + done) % step_count;
    const bool first = done == 0, last = done + 1 == step_count;
    uint32_t loads = 0;
    a_.block = bring_to_l1(job, a_, tile.row, k_step, loads);
    b_.block = bring_to_l1(job, b_, tile.column, k_step, loads);
    a_scales_.block = bring_to_l1(job, a_scales_, tile.row, k_step, loads);
    b_scales_.block = bring_to_l1(job, b_scales_, tile.column, k_step, loads);
    for (const Block* block : {a_.block, b_.block, a_scales_.block, b_scales_.block})
      if (block) shared.l1.await_filled(*block);
    const bool biased = first && !accumulates && job.bias.place.data && tile.k_steps.first == 0;
    if (biased) bring_bias(job, columns);
    if (first) preload(job, tile, loads);
    library_call(costs.step * (job.kind->is_scaled() ? 2 : 1) + loads * costs.load);

    const Place a = bring_to_l0(job, a_, a_scales_, tile.row, k_step);
    const Place b = bring_to_l0(job, b_, b_scales_, tile.column, k_step);
    if (last || (k_step + 1) % a_.k_steps == 0 || (k_step + 1) % b_.k_steps == 0) shared.l1.emptied.signal();

    order(Pipe::kMte1, Pipe::kM);
    const Start from = biased ? Start::kBias : first && !accumulates ? Start::kZero : Start::kAccumulator;
    const uint32_t k = Job::part(k_step, job.tiling.baseK, job.tiling.singleCoreK).count;
    multiply(job, accumulator, a, b, rows.count, columns.count, k, from,
             !unit_flagged ? UnitFlag::kOff
             : last        ? UnitFlag::kLast
                           : UnitFlag::kOn);
    if (!self_ordering) barrier(Pipe::kM);
    if (biased) shared.bias_table_ticket = shared.l0_emptied.ticket();
    shared.l0_emptied.signal();
  }
  if (job.hf32) set_hf32(false, false);
}

void Engine::fetch(const Job& job, const Tile& tile, const Output& output) {
  OnChip& shared = on_chip_state();
  Block* const block = shared.l0c.find(held_);
  if (!block) {
    fault("capacity",
          "Another Matmul has overwritten this tile in L0C, which has no room for both. Call GetTensorC "
          "before the other's Iterate.");
  }
  const Place scales = bring_scales(job, job.columns(tile));
  if (block->emptied_ticket) block->unit_flagged = false;  // The first fetch has cleared the flags.
  if (!block->unit_flagged) order(Pipe::kM, result_pipe());
  store_tile(job, tile, output, shared.l0c.place_of(*block), scales, block->unit_flagged);
  shared.l0c.note_read(*block);
  if (!block->unit_flagged) shared.l0c.emptied.signal();
  if (scales.data) shared.scales.emptied.signal();
}

void Engine::run(const Job& job, const Output& output, bool accumulates) {
  begin(job);
  Output next = output;
  for (const Tile& tile : job.tiles()) {
    compute(job, tile, accumulates, true);
    fetch(job, tile, next);
    if (next.sequential) next.place = next.place + job.packed_bytes(job.tiling.baseM, job.tiling.baseN);
  }
}

}  // namespace npulens::matmul
