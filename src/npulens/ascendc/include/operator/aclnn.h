// What the generated aclnn calls are written in. See toolchain/operator/aclnn.py.
#pragma once

#include "aclnn/acl_meta.h"

namespace npulens::op {

struct Installed {
  const char *name, *host_library;
  const char* builder;  // A shell command. Given a key and types, it prints the path of the kernel's library.
};

// `arguments` points to each input, attribute and output in turn, and holds null for an absent one.
aclnnStatus prepare(const Installed& installed, const void* const* arguments, uint64_t* workspace_size,
                    aclOpExecutor** executor);
aclnnStatus execute(void* workspace, uint64_t workspace_size, aclOpExecutor* executor, aclrtStream stream);

}  // namespace npulens::op
