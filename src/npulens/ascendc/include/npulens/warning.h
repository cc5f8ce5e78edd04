// Telling the user of something that runs, but not quite as on the device.
#pragma once

namespace npulens {

// "`what` is not modelled. `instead`", once in a run, with the user's line where it first happens.
void warn_unmodelled(const char* what, const char* instead);

}  // namespace npulens
