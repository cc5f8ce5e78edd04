// From `<<<>>>` to the cores.
#include "npulens/launch.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "core/failure.h"
#include "simt/hooks.h"
#include "status.h"

namespace npulens {
namespace {

thread_local std::vector<LaunchSyntax> pending;

struct alignas(64) Line {
  char bytes[64];
};

auto& parts() {
  static std::map<std::tuple<uint64_t, std::string, CoreKind>, KernelEntry> entries;
  return entries;
}

// Sizes that are too large stay too large, however they are multiplied.
dim3 shape_of(Extent size) {
  constexpr uint64_t kHuge = 1 << 21;
  return {std::min(size.x, kHuge), std::min(size.y, kHuge), std::min(size.z, kHuge)};
}

simt::Geometry geometry_of(const KernelFacts& facts, const LaunchSyntax& syntax) {
  if (facts.simt) return {shape_of(syntax.sizes[0]), shape_of(syntax.sizes[1]), syntax.sizes[2].x};
  if (syntax.argument_count == 4 && is_dav_3510())
    fault("bad-argument",
          "%s is launched with a block of threads, but is not a SIMT kernel. Build it with --enable-simt.",
          facts.name);
  return {uint32_t(syntax.sizes[0].x), 1, syntax.sizes[1].x};
}

}  // namespace

void push_launch(const LaunchSyntax& syntax) { pending.push_back(syntax); }

void start_kernel(const KernelFacts& facts, KernelEntry cube_entry, KernelEntry vector_entry, void* body,
                  size_t body_bytes) {
  if (pending.empty()) {
    if (in_kernel()) return (running.kind == CoreKind::kCube ? cube_entry : vector_entry)(body);
    fault("bad-argument", "%s is a kernel. Launch it as %s<<<blocks, nullptr, stream>>>(...).", facts.name,
          facts.name);
  }
  const simt::Geometry geometry = geometry_of(facts, pending.back());
  const uint32_t block_dim = std::min<uint64_t>(simt::volume_of(geometry.grid), UINT32_MAX);
  const aclrtStream stream = pending.back().stream;
  pending.pop_back();
  if ((facts.cubes && !cube_entry) || (facts.vectors && !vector_entry)) {
    unsupported("a kernel template that is instantiated only where __NPU_ARCH__ is undefined");
  }
  if (facts.coupled != bool(chip().coupled))
    fault("bad-argument", "%s was built for another architecture than that of %s. Name its chip with --soc.",
          facts.name, chip().name);
  const KernelKind kind = facts.coupled   ? KernelKind::kCoupled
                          : !facts.cubes  ? KernelKind::kVector
                          : facts.vectors ? KernelKind::kMix
                                          : KernelKind::kCube;
  const LaunchConfig config{facts.name, kind, facts.vectors ? facts.vectors : 1, block_dim, facts.auto_sync};
  std::vector<Line> arguments(ceil_div(body_bytes, sizeof(Line)));
  std::memcpy(arguments.data(), body, body_bytes);
  acl::submit(stream, facts.name, [=]() mutable {
    static std::mutex device;
    std::lock_guard lock(device);
    simt::geometry = geometry;
    launch(config, cube_entry, vector_entry, arguments.data());
    if (const auto failure = take_failure()) acl::note_exception(stream, failure->kind, facts.name);
    return ACL_SUCCESS;
  });
}

bool register_part(uint64_t unit, const char* tag, CoreKind kind, KernelEntry entry) {
  parts()[{unit, tag, kind}] = entry;
  return true;
}

KernelEntry find_part(uint64_t unit, const char* tag, CoreKind kind) {
  const auto found = parts().find({unit, tag, kind});
  return found == parts().end() ? nullptr : found->second;
}

}  // namespace npulens
