// A launch that a failed assertion or a trap ends, while the host program goes on.
#pragma once

#include <optional>

#include "npulens/device.h"

namespace npulens {

struct Failure {
  CoreKind kind;  // Of the core that met it.
};

// Leaves the running core, and all the others, where they are.
[[noreturn]] void abandon_launch();
// Of the launch that has just returned.
std::optional<Failure> take_failure();

}  // namespace npulens
