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

thread_local std::vector<uint32_t> pending_block_dims;

auto& parts() {
  static std::map<std::tuple<uint64_t, std::string, CoreKind>, KernelEntry> entries;
  return entries;
}

}  // namespace

void push_launch(uint32_t block_dim) { pending_block_dims.push_back(block_dim); }

void start_kernel(const KernelFacts& facts, KernelEntry cube_entry, KernelEntry vector_entry, void* body) {
  if (pending_block_dims.empty()) {
    if (in_kernel()) return (running.kind == CoreKind::kCube ? cube_entry : vector_entry)(body);
    fault("bad-argument", "%s is a kernel. Launch it as %s<<<blocks, nullptr, stream>>>(...).", facts.name,
          facts.name);
  }
  const uint32_t block_dim = pending_block_dims.back();
  pending_block_dims.pop_back();
  if ((facts.cubes && !cube_entry) || (facts.vectors && !vector_entry)) {
    unsupported("a kernel template that is instantiated only where __NPU_ARCH__ is undefined");
  }
  const KernelKind kind = !facts.cubes    ? KernelKind::kVector
                          : facts.vectors ? KernelKind::kMix
                                          : KernelKind::kCube;
  static std::mutex device;
  std::lock_guard lock(device);
  launch({facts.name, kind, facts.vectors ? facts.vectors : 1, block_dim, facts.auto_sync}, cube_entry,
         vector_entry, body);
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
