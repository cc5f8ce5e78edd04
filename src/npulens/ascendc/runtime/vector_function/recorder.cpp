// Recording a vector function: which site of the user's code each operation is, and whose results it reads.
//
// Under --timing-only an operation is skipped if any of its sources was, and a load if its bytes were.
#include <cinttypes>
#include <cstring>
#include <utility>

#include "banks.h"
#include "core/core.h"
#include "core/dtypes.h"
#include "footprint.h"
#include "npulens/side_tables.h"
#include "steps.h"

namespace npulens {

namespace {

constexpr uint32_t kOldestAge = 63;  // Past the number of registers, one age is as good as another.
// Of one call, which has only UB to work on.
const uint64_t turn_limit = setting("NPULENS_MAX_LOOP_TURNS", 10'000'000);

// A place in the code, reached through one chain of calls.
struct Site {
  uint64_t hash = 0;
  Site* successor = nullptr;  // What came next last time, which spares most look-ups.
  uint32_t stack = 0;
  uint64_t call = 0;  // The call in which it has `number`.
  uint16_t number = 0;
};

struct Sites {
  std::unordered_map<uint64_t, Site> by_hash;
};

// What a RegisterTag holds. The counts wrap around.
struct Value {
  uint64_t site : 16, execution : 16, call : 30, skipped : 1, integer : 1;
};

// Nothing in a vector function can wait, so only one is ever running.
struct Recorder {
  int depth = 0;
  bool foreign;  // This core has no vector unit, and the device skips the call.
  uint64_t call = 0, operation = 0, first_operation;
  uint32_t stack;
  uint64_t idle_bytes;  // At the end of the latest masks.
  const uint64_t* frame;
  int64_t scalar_turns_left;
  Site entry, *last_site;
  std::vector<uint16_t> executions;  // By the site's number.
  FoldedSteps steps;
  UbFootprint footprint;
} recorder;

Value value_of(const RegisterTag& tag) {
  Value value;
  std::memcpy(&value, &tag.writer, sizeof value);
  return value;
}

Site& site_at(const void* frame) {
  uint64_t hash = recorder.stack;
  for (auto* record = (const uint64_t*)frame; frame <= record && record < recorder.frame;
       record = (const uint64_t*)record[0])
    hash = (hash + record[1]) * 0x9e3779b97f4a7c15;
  Site*& site = recorder.last_site->successor;
  if (!site || site->hash != hash) {
    const auto [entry, fresh] = launch_state<Sites>().by_hash.try_emplace(hash);
    if (fresh) entry->second = {hash, nullptr, uint32_t(current_stack())};
    site = &entry->second;
  }
  if (site->call != recorder.call) {
    if (recorder.executions.size() > UINT16_MAX)
      fault("limit", "This vector function has over %d different operations. Split it.", UINT16_MAX);
    site->call = recorder.call;
    site->number = recorder.executions.size();
    recorder.executions.push_back(0);
  }
  return *(recorder.last_site = site);
}

bool steers_addresses(RegisterOp op) {
  return op == RegisterOp::kVgather2 || op == RegisterOp::kVgatherb || op == RegisterOp::kVscatter ||
         op == RegisterOp::kVsqz;
}

// Enters the sources in the row. True if any was skipped.
bool read_sources(StepRow& row, std::initializer_list<const RegisterTag*> read) {
  bool skipped = false;
  size_t count = 0;
  for (const RegisterTag* tag : read) {
    const Value value = tag ? value_of(*tag) : Value{};
    if (!value.site || value.call != Value{0, 0, recorder.call}.call) continue;
    if (value.skipped && (value.integer || row.op == RegisterOp::kVsqz) && steers_addresses(row.op))
      refuse_skipped_values();
    skipped |= value.skipped;
    if (count == std::size(row.sources)) continue;
    row.sources[count] = value.site;
    row.ages[count++] = std::min<uint16_t>(recorder.executions[value.site] - value.execution, kOldestAge);
  }
  return skipped;
}

template <class Tag>
const RegisterTag* first_of(std::initializer_list<Tag*> tags) {
  return tags.size() ? *tags.begin() : nullptr;
}

}  // namespace

bool execute(RegisterStep step, std::initializer_list<RegisterTag*> written,
             std::initializer_list<const RegisterTag*> read, const UbAccess* access) {
  if (!recorder.depth) fault("bad-argument", "Register operations belong inside a __simd_vf__ function.");
  if (recorder.foreign) return false;
  const Site& site = site_at(__builtin_frame_address(0));
  const uint64_t operation = ++recorder.operation;
  StepRow row{};
  row.op = step.op;
  row.dtype = step.dtype;
  row.result_dtype = step.result_dtype == DType::kNone ? step.dtype : step.result_dtype;
  row.variant = step.variant;
  row.registers = step.registers;
  row.results = written.size();
  row.site = site.number;
  row.stack = site.stack;
  bool skipped = read_sources(row, read);
  if (access) {
    row.bank_passes = bank_passes(*access);
    if (access->access == Access::kRead) {
      // What primes an unaligned load reads the bytes before its address, and uses none of them.
      const RegisterTag* data = step.op == RegisterOp::kVlda ? nullptr : first_of(written);
      skipped |= recorder.footprint.load(*access, {operation, data, site.stack, false});
    } else {
      recorder.footprint.store(*access, {operation, first_of(read), site.stack, skipped});
    }
  } else if (step.op == RegisterOp::kMemBar && step.variant & kStoreThenLoad) {
    recorder.footprint.order_stores(operation);
  }
  recorder.steps.add(row);
  const Value value{site.number, ++recorder.executions[site.number], recorder.call, skipped,
                    row.result_dtype != DType::kNone && is_integer(row.result_dtype)};
  for (RegisterTag* tag : written)
    if (tag) std::memcpy(&tag->writer, &value, sizeof value);
  return !skipped;
}

// Once a count has run out, whole registers are idle too.
void note_idle_bytes(uint32_t bytes, bool counts_down) {
  if (bytes < kRegisterBytes)
    recorder.idle_bytes = bytes;
  else if (counts_down)
    recorder.idle_bytes += bytes;
  recorder.footprint.allow_tail(recorder.idle_bytes);
}

void note_loop_test(uint32_t loop, bool goes_on, int32_t counter) {
  if (!recorder.depth) return;
  if (turns_until_pause <= 1)
    fault("endless-loop",
          "The loops of this vector function have turned %" PRIu64
          " times. A uint16_t counter never reaches a bound over 65535.",
          turn_limit);
  if (recorder.foreign) return;
  recorder.steps.test_loop(loop, goes_on);
  if (goes_on && counter != kUnknownCounter) recorder.steps.check_counter(counter);
}

VectorFunction::VectorFunction() {
  if (!recorder.depth) reach_pipe(Pipe::kV);
  if (recorder.depth++) return;
  recorder.stack = current_stack();
  recorder.foreign = is_foreign(Pipe::kV);
  recorder.frame = *(const uint64_t* const*)__builtin_frame_address(0);
  // Its loops run on the vector unit: they are no scalar work, and no other core may cut in.
  recorder.scalar_turns_left = std::exchange(turns_until_pause, turn_limit);
  recorder.first_operation = recorder.operation;
  ++recorder.call;
  recorder.idle_bytes = 0;
  recorder.entry = {};
  recorder.last_site = &recorder.entry;
  recorder.executions.assign(1, 0);
  if (!recorder.foreign) recorder.footprint.begin(recorder.operation);
}

VectorFunction::~VectorFunction() {
  if (--recorder.depth) return;
  turns_until_pause = recorder.scalar_turns_left;
  if (recorder.foreign) return;
  Instruction call = instruction(Opcode::kSimdVf, Pipe::kV);
  call.count = call.n = std::min<uint64_t>(recorder.operation - recorder.first_operation, UINT32_MAX);
  call.m = recorder.steps.finish();
  const int32_t attributed = current_core->fiber->attributed_stack;
  attribute_to(recorder.stack);
  recorder.footprint.issue_as(call);
  attribute_to(attributed);
}

}  // namespace npulens
