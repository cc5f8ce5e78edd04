// GetValue, SetValue and their like. The accesses between two other instructions are a *run*, recorded as one
// instruction for each place in the source, so a loop over a tile costs one row and not one per element.
#include <cstring>

#include "basic/cache.h"
#include "core.h"

namespace npulens {

namespace {

// Beyond this many regions a run is recorded by its bounds alone.
constexpr size_t kMostRegions = 64;

void merge(std::vector<Range>& ranges) {
  std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.begin < b.begin; });
  size_t last = 0;
  for (const Range range : ranges) {
    if (range.begin <= ranges[last].end)
      ranges[last].end = std::max(ranges[last].end, range.end);
    else
      ranges[++last] = range;
  }
  ranges.resize(last + 1);
}

uint32_t lines_in(const std::vector<Range>& ranges) {
  uint64_t lines = 0, next_line = 0;
  for (const Range range : ranges) {
    const uint64_t end = ceil_div(range.end, kCacheLineBytes);
    lines += end - std::max(next_line, range.begin / kCacheLineBytes);
    next_line = end;
  }
  return lines;
}

// Evenly spaced ranges of one size, such as a column, make one region.
std::vector<Operand> regions_of(const std::vector<Range>& ranges, int32_t buffer, Access access) {
  std::vector<Operand> regions;
  for (const Range range : ranges) {
    if (!regions.empty() && regions.back().burst_bytes == range.size()) {
      Operand& last = regions.back();
      if (last.burst_count == 1) last.burst_stride = range.begin - last.address;
      if (range.begin == last.address + last.burst_count * last.burst_stride) {
        ++last.burst_count;
        last.size_bytes += range.size();
        continue;
      }
    }
    regions.push_back(region({(void*)range.begin, buffer}, access, range.size()));
  }
  return regions;
}

uint64_t bits_at(Range range) {
  uint64_t bits = 0;
  std::memcpy(&bits, (void*)range.begin, std::min(range.size(), sizeof bits));
  return bits;
}

void refer_to(ScalarSite& site, Range range) {
  site.changed |= site.referred.size() && bits_at(site.referred) != site.referred_bits;
  site.referred = range;
  if (range.size()) site.referred_bits = bits_at(range);
}

// The compiler does not order GlobalTensor::SetValue or accesses that bypass the cache.
bool is_ordered(Memory memory, Access access, Mode mode) {
  return mode == Mode::kNone && (memory != Memory::kGm || access != Access::kWrite);
}

void record(ScalarSite& site) {
  refer_to(site, {});
  const bool by_reference = site.access == kByReference;
  const Access access = !by_reference ? site.access : site.changed ? Access::kWrite : Access::kRead;
  site.earlier.push_back(site.current);
  merge(site.earlier);
  const Range bounds{site.earlier.front().begin, site.earlier.back().end};
  const Memory memory = memory_of((void*)bounds.begin);

  Instruction run = instruction(Opcode::kScalarAccess, Pipe::kS);
  run.count = site.count;
  run.n = lines_in(site.earlier);
  run.mode = site.mode | (by_reference && !site.changed ? Mode::kMayWrite : Mode::kNone);
  std::vector<Operand> regions = regions_of(site.earlier, site.buffer, access);
  if (regions.size() > kMostRegions) {
    regions = {region({(void*)bounds.begin, site.buffer}, access, bounds.size())};
    run.mode |= Mode::kIndexed;
  }
  append(run, regions.data(), regions.size(), site.stack);
  if (is_ordered(memory, site.access, site.mode)) note_scalar_run(bounds, site.access != Access::kRead);
}

void extend(ScalarSite& site, Range range) {
  ++site.count;
  if (site.access == kByReference) refer_to(site, range);
  if (range.begin <= site.current.end && range.end >= site.current.begin) {
    site.current = {std::min(site.current.begin, range.begin), std::max(site.current.end, range.end)};
    return;
  }
  site.earlier.push_back(site.current);
  site.current = range;
  if (site.earlier.size() > 2 * site.merged_size + 1024) {
    merge(site.earlier);
    site.merged_size = site.earlier.size();
  }
}

__attribute__((noinline)) void access_slowly(const void* caller, Range range, int32_t buffer, Access access,
                                             Mode mode) {
  const Memory memory = memory_of((void*)range.begin);
  if (!range.begin) fault("bad-argument", "This tensor has no buffer yet.");
  const bool writes = access != Access::kRead;
  const Range permitted = permitted_range(memory, range, access == Access::kWrite ? access : Access::kRead);
  Range window = permitted;
  if (timing_only && !skipped_in(memory).empty()) {
    if (access == Access::kWrite) skipped_in(memory).remove(range);
    require_values(region((void*)range.begin, Access::kRead, range.size()));
    if (skipped_in(memory).overlaps(window)) window = range;
  }
  if (is_foreign(memory)) return;
  if (is_ordered(memory, access, mode)) order_before_scalar(range, writes, window);

  auto& sites = current_core->fiber->sites;
  for (ScalarSite& site : sites) {
    if (site.caller != caller || site.buffer != buffer || !permitted.holds(site.current)) continue;
    if (site.count == UINT32_MAX) {
      close_scalar_run();
      break;
    }
    site.window = window;
    return extend(site, range);
  }
  sites.push_back({caller, window, range, 0, access, mode, buffer, uint32_t(current_stack()), {}});
  extend(sites.back(), range);
}

}  // namespace

void scalar_access(const void* pointer, uint32_t bytes, int32_t buffer, Access access, Mode mode) {
  const void* const caller = __builtin_return_address(0);
  const Range range{uint64_t(pointer), uint64_t(pointer) + bytes};
  Fiber& fiber = *this_core().fiber;
  if (fiber.poll.looping && is_shared(memory_of(pointer)))
    access == Access::kWrite ? stop_watching() : watch_read(range, Pipe::kS, mode);
  for (ScalarSite& site : fiber.sites)
    if (site.caller == caller && site.buffer == buffer && site.window.holds(range) && site.count < UINT32_MAX)
      return extend(site, range);
  access_slowly(caller, range, buffer, access, mode);
}

void begin_scalar_atomic(const void* pointer, uint32_t bytes) {
  permitted_range(memory_of(pointer), {uint64_t(pointer), uint64_t(pointer) + bytes}, Access::kWrite);
}

void record_scalar_atomic(const void* pointer, uint32_t bytes, bool changes) {
  if (!changes)
    return scalar_access(pointer, bytes, kNone, Access::kRead, Mode::kDcacheBypass | Mode::kSignal);
  close_scalar_run();
  scalar_access(pointer, bytes, kNone, Access::kAtomic, Mode::kDcacheBypass);
  stop_watching();
  close_scalar_run();
}

void close_scalar_run() {
  auto& sites = this_core().fiber->sites;
  for (ScalarSite& site : sites) record(site);
  sites.clear();
}

void flush_data_cache(const void* pointer) {
  const Operand line =
      region((void*)(uint64_t(pointer) / kCacheLineBytes * kCacheLineBytes), Access::kRead, kCacheLineBytes);
  issue(instruction(Opcode::kDcacheFlush, Pipe::kS), &line, pointer ? 1 : 0);
}

}  // namespace npulens
