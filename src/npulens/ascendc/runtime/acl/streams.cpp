// Streams and events. Work is done as it is queued, so waiting only checks the handles.
#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "status.h"

using namespace npulens::acl;

namespace {

struct Stream {};

struct Event {
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

// Never destroyed, because the destructors of the user's globals may still call in.
auto& streams = *new Handles<Stream>;
auto& events = *new Handles<Event>;

struct Exception {
  aclrtStream stream;
  aclError error;
  std::string cause;
};
auto& exception = *new std::optional<Exception>;
std::mutex exception_mutex;

// With no stream, of any.
aclError report_exception(std::optional<aclrtStream> stream, const char* call) {
  std::lock_guard lock(exception_mutex);
  if (!exception || (stream && *stream != exception->stream)) return ACL_SUCCESS;
  const Exception met = *std::exchange(exception, std::nullopt);
  return fail(met.error, call, met.cause.c_str());
}

aclError check_both(aclrtEvent event, aclrtStream stream, const char* call) {
  const aclError error = events.check(event, call);
  return error ? error : check_stream(stream, call);
}

}  // namespace

aclError npulens::acl::check_stream(aclrtStream stream, const char* call) {
  return stream ? streams.check(stream, call) : ACL_SUCCESS;
}

void npulens::acl::note_exception(aclrtStream stream, CoreKind kind, const char* kernel) {
  const bool vector = kind == CoreKind::kVector;
  std::lock_guard lock(exception_mutex);
  exception = {stream, vector ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_ERROR_RT_AICORE_EXCEPTION,
               (vector ? "vector core exception in " : "aicore exception in ") + std::string(kernel)};
}

aclError aclrtSynchronizeDevice() { return report_exception(std::nullopt, __func__); }

aclError aclrtCreateStream(aclrtStream* stream) { return streams.create(stream, __func__); }
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) {
  return aclrtCreateStream(stream);
}
aclError aclrtDestroyStream(aclrtStream stream) { return streams.destroy(stream, __func__); }
aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtDestroyStream(stream); }
aclError aclrtSynchronizeStream(aclrtStream stream) {
  const aclError error = check_stream(stream, __func__);
  return error ? error : report_exception(stream, __func__);
}
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) {
  return aclrtSynchronizeStream(stream);
}
aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t) { return check_stream(stream, __func__); }
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  spread_capture(event, stream);
  return check_both(event, stream, __func__);
}

aclError aclrtCreateEvent(aclrtEvent* event) { return events.create(event, __func__); }
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtDestroyEvent(aclrtEvent event) { return events.destroy(event, __func__); }
aclError aclrtSynchronizeEvent(aclrtEvent event) { return events.check(event, __func__); }

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  if (aclError error = check_both(event, stream, __func__)) return error;
  spread_capture(stream, event);
  events.find(event)->recorded = std::chrono::steady_clock::now();
  return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  if (aclError error = check_both(event, stream, __func__)) return error;
  events.find(event)->recorded.reset();
  return ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  if (aclError error = events.check(event, __func__)) return error;
  const bool recorded = events.find(event)->recorded.has_value();
  return give(status, recorded ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY,
              __func__);
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  const Event *start = events.find(startEvent), *end = events.find(endEvent);
  if (!start || !end || !start->recorded || !end->recorded) {
    return fail(ACL_ERROR_INVALID_PARAM, __func__, "both events must have been recorded");
  }
  static std::once_flag noted;
  std::call_once(noted, [] {
    std::fputs("npulens: aclrtEventElapsedTime gives this CPU's time, not a prediction for the NPU.\n",
               stderr);
  });
  return give(ms, std::chrono::duration<float, std::milli>(*end->recorded - *start->recorded).count(),
              __func__);
}
