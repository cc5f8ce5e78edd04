// --timing-only: which instructions still compute, and which ranges hold values that were skipped.
#include "core.h"
#include "npulens/probes.h"
#include "npulens/side_tables.h"

namespace npulens {

namespace {

// Tiling data, flags and index tables are small or hold wide integers; they steer the kernel.
constexpr uint32_t kSmallBytes = 1024;

struct Needs {
  bool all_values = false;
};

bool holds_indices(DType dtype) {
  return dtype == DType::kInt32 || dtype == DType::kUint32 || dtype == DType::kInt64 ||
         dtype == DType::kUint64;
}

RangeSet& skipped_under(const Operand& operand) {
  const Core& owner = owner_of(operand.memory, operand.address);
  return &owner != current_core && owner.fiber ? owner.fiber->skipped : skipped_in(operand.memory);
}

}  // namespace

RangeSet& skipped_in(Memory memory) {
  if (memory == Memory::kGm) return skipped_gm;
  // A vector core may write the L1 of its block's cube core.
  Core& core = this_core();
  Core& first = *current_launch->cores_of(core.row.block);
  return (memory != Memory::kUb && first.fiber ? first : core).fiber->skipped;
}

void probe::need_all_values() { launch_state<Needs>().all_values = true; }

bool is_performed(const Instruction& instruction, const Operand* operands, size_t count) {
  const Operand* const end = operands + count;
  const bool small =
      std::all_of(operands, end, [](const Operand& each) { return each.size_bytes <= kSmallBytes; });
  const bool steering = small || (holds_indices(instruction.result_dtype) && instruction.pipe != Pipe::kM) ||
                        launch_state<Needs>().all_values;
  const bool performed =
      steering && std::none_of(operands, end, [](const Operand& each) {
        return each.access != Access::kWrite && skipped_in(each.memory).overlaps(extent_of(each));
      });
  for (const Operand* operand = operands; operand != end; ++operand) {
    if (operand->access == Access::kRead || !operand->size_bytes) continue;
    const Range extent = extent_of(*operand);
    if (!performed)
      skipped_under(*operand).add(extent);
    else if (extent.size() == operand->size_bytes)
      skipped_under(*operand).remove(extent);
  }
  return performed;
}

void require_values(const Operand& operand) {
  if (timing_only && skipped_in(operand.memory).overlaps(extent_of(operand))) refuse_skipped_values();
}

void refuse_skipped_values() {
  fault("needs-values",
        "This uses a value that --timing-only has skipped, and it may steer an address or a branch. Run "
        "without --timing-only.");
}

}  // namespace npulens
