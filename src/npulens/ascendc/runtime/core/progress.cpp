// A line on standard error, now and then, during a long launch.
#include <cinttypes>
#include <cstdio>

#include "core.h"

namespace npulens {

void report_progress() {
  static const std::chrono::seconds period(setting("NPULENS_PROGRESS_SECONDS", 5));
  Launch& launch = *current_launch;
  const auto now = std::chrono::steady_clock::now();
  if (now - launch.last_report < period) return;
  launch.last_report = now;
  const size_t ended = std::count_if(launch.cores.begin(), launch.cores.end(), [](const Core& core) {
    return !core.fiber && !core.instructions.empty();
  });
  std::fprintf(stderr,
               "npulens: %s is still running: %zu of %zu cores done, %" PRIu64 " instructions so far.\n",
               launch.config.name, ended, launch.cores.size(), launch.instruction_count);
}

}  // namespace npulens
