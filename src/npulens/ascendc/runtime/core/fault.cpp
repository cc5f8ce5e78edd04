// Ending the process with a message and the user's call stack: on a fault, or when the kernel crashes.
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <utility>

#include "basic/debug.h"
#include "core.h"
#include "failure.h"
#include "simt/hooks.h"

namespace npulens {

namespace {

constexpr int kKernelAtFault = 1, kInputUnusable = 2;

// Only the first is kept: what follows a failed launch is likely its consequence.
void report(const char* rule, int exit_status, const char* message, void* handler_return = nullptr) {
  static bool reported = false;
  if (std::exchange(reported, true) && std::getenv("NPULENS_RECORDING")) return;
  // The unwinder, unlike a walk of frame pointers, also gets out of the C library and of a signal handler.
  void* frames[128];
  std::vector<uint64_t> stack;
  for (int i = 0, count = backtrace(frames, 128); i < count; ++i) stack.push_back(uint64_t(frames[i]));
  // Past a signal's frames comes the interrupted instruction itself, where the others hold the one after.
  const auto handler = std::find(stack.begin(), stack.end(), uint64_t(handler_return));
  if (stack.end() - handler > 1) ++*stack.erase(stack.begin(), handler + 1);
  if (current_core && current_core->fiber->attributed_stack != kNone && current_launch->recorded)
    stack = current_launch->stacks[current_core->fiber->attributed_stack];
  std::fflush(nullptr);
  write_fault(rule, exit_status, message, stack);
}

[[noreturn]] void stop(const char* rule, const char* message, void* handler_return = nullptr) {
  static bool stopping = false;
  const bool unusable = !std::strcmp(rule, "unsupported") || !std::strcmp(rule, "bad-input") ||
                        !std::strcmp(rule, "limit") || !std::strcmp(rule, "needs-values");
  const int exit_status = unusable ? kInputUnusable : kKernelAtFault;
  if (!std::exchange(stopping, true)) report(rule, exit_status, message, handler_return);
  _exit(exit_status);
}

// A large frame may leap over the guard, so as much again below the stack counts.
bool is_past_core_stack(const void* address) {
  if (!current_core) return false;
  const Range stack = current_core->fiber->stack;
  return stack.begin - uint64_t(address) <= stack.size();
}

void on_crash(int signal, siginfo_t* info, void* context) {
  if (signal == SIGFPE && info->si_code == FPE_INTDIV && step_over_division(context)) return catch_crashes();
  char message[256];
  const char* const thread = simt::thread_name();
  const char* const who = thread ? thread : in_kernel() ? "The kernel" : "The host program";
  if (signal == SIGSEGV && (thread ? simt::is_past_stack(info->si_addr) : is_past_core_stack(info->si_addr)))
    std::snprintf(message, sizeof message,
                  "%s overflowed its stack. Use smaller local arrays, or less recursion.", who);
  else if (signal == SIGSEGV || signal == SIGBUS)
    std::snprintf(message, sizeof message, "%s crashed (%s) at address %p.", who, strsignal(signal),
                  info->si_addr);
  else
    std::snprintf(message, sizeof message, "%s crashed (%s).", who, strsignal(signal));
  stop("crash", message, __builtin_return_address(0));
}

// So that a crash in the host program before its first launch gets its line too.
const bool caught_from_the_start = std::getenv("NPULENS_RECORDING") && (catch_crashes(), true);

}  // namespace

void fault(const char* rule, const char* format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  stop(rule, message);
}

void fail_launch(const char* format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (!in_kernel()) stop("assertion", message);
  report("assertion", kKernelAtFault, message);
  abandon_launch();
}

void unsupported(const char* what) { fault("unsupported", "npulens does not support %s yet.", what); }

void fault_outside_kernel() { fault("bad-argument", "This Ascend C call can only be made inside a kernel."); }

void catch_crashes() {
  static char handler_stack[256 << 10];
  const stack_t stack{handler_stack, 0, sizeof handler_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

}  // namespace npulens
