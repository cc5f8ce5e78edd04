#pragma once

namespace npulens::op {

// Keeps the message, to explain why a host function failed.
void log_error(const char* file, int line, const char* format, ...);

}  // namespace npulens::op
