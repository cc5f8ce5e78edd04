// From `<<<>>>` to the cores.
#include "npulens/launch.h"

#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "npulens/machine.h"

namespace npulens {
namespace {

constexpr int64_t kMostBlocks = 65535;

thread_local std::vector<int64_t> pending_block_dims;

auto& parts() {
  static std::map<std::tuple<uint64_t, std::string, CoreKind>, KernelEntry> entries;
  return entries;
}

}  // namespace

void push_launch(int64_t block_dim) { pending_block_dims.push_back(block_dim); }

void start_kernel(const KernelFacts& facts, KernelEntry cube_entry, KernelEntry vector_entry, void* body) {
  if (pending_block_dims.empty()) {
    if (in_kernel()) return (running.kind == CoreKind::kCube ? cube_entry : vector_entry)(body);
    fault("bad-argument", "%s is a kernel. Launch it as %s<<<blocks, nullptr, stream>>>(...).", facts.name,
          facts.name);
  }
  const int64_t block_dim = pending_block_dims.back();
  pending_block_dims.pop_back();
  if (block_dim < 1 || block_dim > kMostBlocks) {
    fault("bad-argument", "%s is launched with %ld blocks. Use 1 to %ld.", facts.name, block_dim,
          kMostBlocks);
  }
  if ((facts.cubes && !cube_entry) || (facts.vectors && !vector_entry)) {
    unsupported("A kernel template that is instantiated only where __NPU_ARCH__ is undefined");
  }
  const KernelKind kind = !facts.cubes    ? KernelKind::kVector
                          : facts.vectors ? KernelKind::kMix
                                          : KernelKind::kCube;
  static std::mutex device;
  std::lock_guard lock(device);
  launch({facts.name, kind, facts.vectors ? facts.vectors : 1, uint32_t(block_dim), facts.auto_sync},
         cube_entry, vector_entry, body);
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
