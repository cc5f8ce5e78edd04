#include "matmul/ub_exchange.h"

#include <map>
#include <utility>
#include <vector>

#include "matmul/engine.h"
#include "matmul/results.h"
#include "matmul/service.h"

namespace npulens::matmul {
namespace {

// Each Side has a piece, and C the one after them.
Place staging(uint32_t object, uint32_t piece) {
  static std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, void*> pieces;
  void*& memory = pieces[{running.block, running.sub_block, object, piece}];
  if (!memory) memory = device_allocate(chip().capacity_bytes(Memory::kUb));
  if (!memory) fault("limit", "There is no device memory left for Matmul's workspace.");
  return memory;
}

// The library's copies have no queue around them, so they order themselves against the other pipes.
void copy_to_ub(Place ub, Place gm, DType dtype, const Bursts& bursts) {
  order(Pipe::kV, Pipe::kMte2);
  copy(ub, gm, dtype, bursts, bursts.bytes % kBlockBytes ? Mode::kPadded : Mode::kNone);
  order(Pipe::kMte2, Pipe::kV);
  order(Pipe::kMte2, Pipe::kMte3);
}

template <class Copies>
void copy_from_ub(Copies copies) {
  order(Pipe::kV, Pipe::kMte3);
  order(Pipe::kMte2, Pipe::kMte3);
  copies();
  order(Pipe::kMte3, Pipe::kV);
  order(Pipe::kMte3, Pipe::kMte2);
}

// What a product uses of an input. A row has one value for each column of C.
struct Extent {
  bool is_row;
  uint32_t length, k_length;
  uint64_t l1_bytes;  // 0 if copies of whole blocks cannot give it the form that it needs there.
};

Extent extent_of(const Job& job, Side side) {
  if (side == Side::kBias || side == Side::kQuantVector) {
    const uint32_t columns = job.tiling.singleCoreN;
    const DType dtype = side == Side::kBias ? job.kind->bias.dtype : DType::kUint64;
    return {true, columns, 1, round_up(bytes_of(dtype, columns), kBlockBytes)};
  }
  const InputView input(job, side);
  const bool is_plain = input.holds_scales
                            ? input.kind.format == CubeFormat::NZ
                            : !input.own_copy && !(job.kind->is_scaled() && input.k_length % kScaledRun);
  return {false, input.length, input.k_length,
          is_plain ? input.padded_bytes(input.length, input.k_length) : 0};
}

}  // namespace

Place staged_results(uint32_t object) { return staging(object, kSideCount); }

void copy_to_ub(Place ub, Place gm, DType dtype, uint64_t bytes) {
  copy_to_ub(ub, gm, dtype, {1, uint32_t(bytes), 0, 0});
}

void scatter_to_ub(const Job& job, const Tile& tile, Place ub, Place gm) {
  const DType dtype = job.kind->c.dtype;
  const Span rows = job.rows(tile), columns = job.columns(tile);
  const uint32_t pitch = job.share_pitch();
  const bool nz = job.kind->c.format == CubeFormat::NZ;
  const uint32_t scale = nz ? kFractalRows : 1, length = job.packed_pitch(rows.count, columns.count) * scale;
  const uint32_t bytes = bytes_of(dtype, length),
                 count = nz ? ceil_div(columns.count, kFractalRows) : rows.count;
  copy_to_ub(ub + offset_in_c(job, pitch, rows.first, columns.first), gm, dtype,
             {count, bytes, bytes, int64_t(bytes_of(dtype, pitch * scale))});
}

Place UbInputs::send_through_gm(Side side, Place ub, uint64_t bytes) const {
  const Place gm = staging(object_, uint32_t(side));
  copy_from_ub([&] { copy(gm, ub, DType::kUint8, {1, uint32_t(round_up(bytes, kBlockBytes)), 0, 0}); });
  return gm;
}

void UbInputs::send(Job& job, bool is_batch, const std::function<void()>& await_cube) {
  std::vector<std::pair<Side, Extent>> inputs;
  Job resident = job;
  uint64_t l1_bytes = 0;
  for (int number = 0; number < kSideCount; ++number) {
    const Side side = Side(number);
    if (job.input(side).place.memory() != Memory::kUb) continue;
    const Extent& extent = inputs.emplace_back(side, extent_of(job, side)).second;
    if (extent.l1_bytes) resident.input(side).place = on_chip(Memory::kL1, 0);
    l1_bytes += round_up(extent.l1_bytes, kBiasBurstBytes);
  }
  Place l1 = l1_bytes && !is_batch ? borrow_l1(object_, l1_bytes, Engine::l1_bytes(resident)) : Place{};

  for (const auto& [side, extent] : inputs) {
    Sent& sent = sent_[int(side)];
    const Place ub = job.input(side).place;
    const bool to_l1 = l1.data && extent.l1_bytes;
    const bool is_current =
        to_l1 ? sent.copy.data == l1.data && sent.length == extent.length && sent.k_length == extent.k_length
              : sent.copy.data && sent.copy.memory() == Memory::kGm;
    if (!is_current) {
      await_cube();
      sent = {sent.tensor_bytes, to_l1 ? l1 : send_through_gm(side, ub, sent.tensor_bytes), extent.length,
              extent.k_length};
      if (to_l1)
        copy_from_ub([&, side = side, extent = extent] {
          if (extent.is_row) return copy(l1, ub, DType::kUint8, {1, uint32_t(extent.l1_bytes), 0, 0});
          const InputView input(job, side);
          copy_to_l1(job, input, input.whole_at(l1));
        });
    }
    job.input(side).place = sent.copy;
    if (to_l1) l1 = l1 + round_up(extent.l1_bytes, kBiasBurstBytes);
  }
}

}  // namespace npulens::matmul
