// What the acl calls share: the last error, and the sets of handles that they have given out.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "acl/acl.h"
#include "npulens/device.h"

namespace npulens::acl {

// Keeps "`call`: `cause`" for aclGetRecentErrMsg, and returns `error`.
aclError fail(aclError error, const char* call, const char* cause);

// A null stream is the default one.
aclError check_stream(aclrtStream stream, const char* call);

// A kernel on this stream has failed. The next call that synchronises with the stream says so.
void note_exception(aclrtStream stream, CoreKind kind, const char* kernel);

// Runs the task now, or keeps it if the stream is being captured.
using Task = std::function<aclError()>;
aclError submit(aclrtStream stream, const char* name, Task task);
// A capture spreads from a stream to an event recorded on it, and from there to any stream that waits.
void spread_capture(void* from, void* to);

template <class Value>
aclError give(Value* result, Value value, const char* call) {
  if (!result) return fail(ACL_ERROR_INVALID_PARAM, call, "the result pointer is null");
  *result = value;
  return ACL_SUCCESS;
}

template <class State>
class Handles {
 public:
  aclError create(void** result, const char* call) {
    auto state = std::make_unique<State>();
    void* handle = state.get();
    std::lock_guard lock(mutex_);
    if (result) live_[handle] = std::move(state);
    return give(result, handle, call);
  }

  State* find(void* handle) {
    std::lock_guard lock(mutex_);
    return live_.count(handle) ? static_cast<State*>(handle) : nullptr;
  }

  aclError check(void* handle, const char* call) {
    if (find(handle)) return ACL_SUCCESS;
    return fail(ACL_ERROR_INVALID_PARAM, call, "the handle was never created, or is already destroyed");
  }

  aclError destroy(void* handle, const char* call) {
    const aclError error = check(handle, call);
    std::lock_guard lock(mutex_);
    live_.erase(handle);
    return error;
  }

 private:
  std::mutex mutex_;
  std::map<void*, std::unique_ptr<State>> live_;
};

}  // namespace npulens::acl
