// The formulas of SoftMax and its relatives, in the steps that the vendor's manual gives. All work in floats.
#include "formula.h"
#include "highlevel/row_calls.h"

namespace npulens::highlevel {
namespace {

using Kind = Softmax::Kind;

constexpr const char* kNames[] = {"SoftMax",        "LogSoftMax",     "SimpleSoftMax", "SoftmaxFlash",
                                  "SoftmaxFlashV2", "SoftmaxFlashV3", "SoftmaxGrad",   "SoftmaxGradFront"};
constexpr uint32_t kSegments = 8, kLeastV3Columns = kSegments * kFloatLanes;
constexpr double kLog10OfE = 0.43429448190325182765;

// A formula that knows how the call lays out its rows and their statistics.
struct SoftmaxFormula : Formula {
  const Softmax& call;
  const Shape of_rows = call.fractal ? Shape::kFractal : Shape::kFull;
  const Shape of_statistics = call.compact ? Shape::kCompact : Shape::kBlocks;

  explicit SoftmaxFormula(const Softmax& call) : Formula(kNames[int(call.kind)], call.grid), call(call) {}
  Value rows(Array array) { return widen(load(array, of_rows)); }
  Value statistic(Array array) { return widen(load(array, of_statistics)); }
  void give_rows(Value value) { store(call.target, value, of_rows); }
  void give(Array array, Value value) { store(array, value, of_statistics); }
};

// SoftMax and LogSoftMax are flash calls with nothing to update. V2 leaves the division to its caller.
void flash(SoftmaxFormula& f) {
  const Softmax& call = f.call;
  const Value x = f.rows(call.source), old_max = f.statistic(call.in.max), own_max = row_max(x);
  const Value new_max = old_max ? max(own_max, old_max) : own_max, e = exp(x - new_max);
  Value sum = row_sum(e);
  if (old_max) {
    const Value rescale = exp(old_max - new_max), old_sum = rescale * f.statistic(call.in.sum);
    sum = sum + old_sum;
    f.give(call.rescale, call.kind == Kind::kFlash ? old_sum / sum : rescale);
    f.give(call.own_max, own_max);
  }
  f.give(call.out.max, new_max);
  f.give(call.out.sum, sum);
  f.give_rows(call.kind == Kind::kFlashV2 ? e : call.kind == Kind::kLog ? ln(e / sum) * kLog10OfE : e / sum);
}

// Eight sums for each row: of each repeat of the first eight, plus one block of each later repeat.
void emit_segment_sums(const Step&, const View* views) {
  const View &x = views[1], &partial = views[2];
  for (uint32_t segment = 0; segment < kSegments; ++segment)
    reduce_rows(Opcode::kVcgadd, partial.start.place + segment * kBlockBytes,
                x.part(segment * kFloatLanes, kFloatLanes), kSegments);
  for (uint32_t column = kLeastV3Columns; column < x.columns; column += kFloatLanes)
    barrier(Pipe::kV), sweep({Opcode::kVadd}, partial, partial, x.part(column, kFloatLanes));
  barrier(Pipe::kV);
  reduce_rows(Opcode::kVcgadd, views[0].start.place, partial);
}

// Takes each of a row's eight numbers from its eighth of the row.
void emit_segment_shift(const Step&, const View* views) {
  const View &x = views[1], &blocks = views[3];
  const uint32_t width = x.columns / kSegments;
  fill_blocks({blocks.start, x.rows * kSegments, kSegments, 1}, views[2].start.place);
  barrier(Pipe::kV);
  for (uint32_t segment = 0; segment < kSegments; ++segment)
    sweep({Opcode::kVsub}, views[0].part(segment * width, width), x.part(segment * width, width),
          {blocks.start + segment * kSegments, x.rows, width, blocks.row_blocks, true});
}

void flash_v3(SoftmaxFormula& f) {
  const Softmax& call = f.call;
  const double gain = call.alpha / (1 - call.alpha);
  const auto work = [&] { return f.add({nullptr, Shape::kFolded, DType::kFp32}); };
  const Value given = f.rows(call.source), old_mean = f.statistic(call.in.mean);
  const Value means = f.add({emit_segment_sums, Shape::kBlocks, DType::kFp32}, {given, work()}) *
                      (double(kSegments) / call.grid.columns);
  const Value own_mean = row_sum(means) * (1. / kSegments);
  const Value x = f.add({emit_segment_shift, Shape::kFull, DType::kFp32, true},
                        {given, (own_mean - means) * gain, work()});
  Value mean = own_mean, new_max = row_max(x), offset = new_max, rescale;
  if (old_mean) {
    mean = (old_mean * (call.loop_count - 1.) + own_mean) * (1. / call.loop_count);
    const Value shift = (own_mean - mean) * gain,
                old_max = (old_mean - mean) * gain + f.statistic(call.in.max);
    new_max = max(new_max + shift, old_max);
    offset = new_max - shift, rescale = exp(old_max - new_max);
    f.give(call.rescale, rescale);
  }
  const Value e = exp(x - offset), sum = row_sum(e);
  f.give(call.out.sum, old_mean ? rescale * f.statistic(call.in.sum) + sum : sum);
  f.give(call.out.max, new_max);
  f.give(call.out.mean, mean);
  f.give_rows(e);
}

void gradient(SoftmaxFormula& f) {
  const Value y = f.rows(f.call.source), dy = f.rows(f.call.gradient), sum = row_sum(dy * y);
  f.call.kind == Kind::kGradFront ? f.give(f.call.target, sum) : f.give_rows((dy - sum) * y);
}

}  // namespace

void softmax(const Softmax& call, Workspace workspace) {
  const Grid& grid = call.grid;
  SoftmaxFormula f(call);
  switch (call.kind) {
    case Kind::kSimple:
      f.give_rows(exp(f.rows(call.source) - f.statistic(call.in.max)) / f.statistic(call.in.sum));
      break;
    case Kind::kFlashV3:
      if (!workspace.measured && (grid.columns < kLeastV3Columns || grid.columns % kFloatLanes))
        fault("bad-argument", "SoftmaxFlashV3 needs srcK to be a multiple of 64 from 512 up, but it is %u.",
              grid.columns);
      flash_v3(f);
      break;
    case Kind::kGrad:
    case Kind::kGradFront:
      gradient(f);
      break;
    default:
      flash(f);
  }
  f.run(workspace);
}

bool adjust_rows(const RowAdjustment& call) {
  const Grid& grid = call.grid;
  const uint32_t max_bytes = call.maxima.element_bytes(), bytes = call.rows.element_bytes();
  const uint32_t stride_bytes = call.compact ? max_bytes : kBlockBytes;
  const uint32_t width = call.fractal ? kPanelColumns : grid.columns;
  const LibraryCall scope;
  if (running.kind == CoreKind::kCube) return false;
  order(Pipe::kV, Pipe::kS);
  bool found = false;
  for (uint32_t row = 0; row < grid.rows; ++row) {
    const Place maximum = call.maxima.place + row * stride_bytes;
    scalar_access(maximum.data, max_bytes, maximum.buffer, Access::kRead);
    if (max_bytes == sizeof(half) ? *maximum.as<uint16_t>() != uint16_t(call.from)
                                  : *maximum.as<uint32_t>() != call.from)
      continue;
    found = true;
    sweep({Opcode::kVectordup, true, bits_as(call.rows.dtype, call.to)},
          {call.rows + row * width, grid.columns / width, width, grid.rows * width * bytes / kBlockBytes});
  }
  order(Pipe::kS, Pipe::kV);
  barrier(Pipe::kV);
  return found;
}

}  // namespace npulens::highlevel
