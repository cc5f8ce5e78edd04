// From `<<<>>>` to the cores.
#include "npulens/launch.h"

#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "status.h"

namespace npulens {
namespace {

struct Configuration {
  uint32_t block_dim;
  aclrtStream stream;
};
thread_local std::vector<Configuration> pending;

struct alignas(64) Line {
  char bytes[64];
};

auto& parts() {
  static std::map<std::tuple<uint64_t, std::string, CoreKind>, KernelEntry> entries;
  return entries;
}

}  // namespace

void push_launch(uint32_t block_dim, void* stream) { pending.push_back({block_dim, stream}); }

void start_kernel(const KernelFacts& facts, KernelEntry cube_entry, KernelEntry vector_entry, void* body,
                  size_t body_bytes) {
  if (pending.empty()) {
    if (in_kernel()) return (running.kind == CoreKind::kCube ? cube_entry : vector_entry)(body);
    fault("bad-argument", "%s is a kernel. Launch it as %s<<<blocks, nullptr, stream>>>(...).", facts.name,
          facts.name);
  }
  const auto [block_dim, stream] = pending.back();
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
    launch(config, cube_entry, vector_entry, arguments.data());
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
