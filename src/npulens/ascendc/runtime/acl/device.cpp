// Errors, the device and its contexts, and the host's number types.
#include <atomic>
#include <cstdio>
#include <string>
#include <utility>

#include "npulens/device.h"
#include "npulens/numbers.h"
#include "status.h"

using namespace npulens;
using namespace npulens::acl;

namespace {

// Programs often name the card of their author's server. Every id means the one simulated chip.
constexpr uint32_t kDeviceIds = 16;

struct Context {};

auto& contexts = *new Handles<Context>;
std::atomic<bool> initialised;
thread_local aclError last_error = ACL_SUCCESS;
thread_local char last_message[256];
thread_local int32_t current_device = -1;
thread_local aclrtContext current_context;

aclError check_device(uint32_t id, const char* call) {
  return id < kDeviceIds ? ACL_SUCCESS : fail(ACL_ERROR_RT_INVALID_DEVICEID, call, "there is no such device");
}

aclError give_figure(uint32_t device, uint64_t figure, int64_t* result, const char* call) {
  const aclError error = check_device(device, call);
  return error ? error : give(result, int64_t(figure), call);
}

}  // namespace

// Few programs look at what a call returns, so a failure is also printed.
aclError npulens::acl::fail(aclError error, const char* call, const char* cause) {
  std::snprintf(last_message, sizeof last_message, "%s: %s", call, cause);
  std::fprintf(stderr, "npulens: %s failed with %d: %s.\n", call, error, cause);
  return last_error = error;
}

const char* aclGetRecentErrMsg() {
  thread_local std::string given;
  given = last_message;
  last_message[0] = '\0';
  return given.empty() ? nullptr : given.c_str();
}

aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(last_error, ACL_SUCCESS); }
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return last_error; }

aclError aclInit(const char*) {
  return initialised.exchange(true) ? fail(ACL_ERROR_REPEAT_INITIALIZE, __func__, "it was called before")
                                    : ACL_SUCCESS;
}

aclError aclFinalize() {
  initialised = false;
  return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t deviceId) {
  if (aclError error = check_device(deviceId, __func__)) return error;
  current_device = deviceId;
  return current_context ? ACL_SUCCESS : contexts.create(&current_context, __func__);
}

aclError aclrtResetDevice(int32_t deviceId) { return check_device(deviceId, __func__); }
aclError aclrtResetDeviceForce(int32_t deviceId) { return check_device(deviceId, __func__); }
aclError aclrtGetDeviceCount(uint32_t* count) { return give(count, 1u, __func__); }
aclError aclrtGetRunMode(aclrtRunMode* runMode) { return give(runMode, ACL_HOST, __func__); }
const char* aclrtGetSocName() { return chip().name; }
aclError aclrtSetOpExecuteTimeOut(uint32_t) { return ACL_SUCCESS; }

aclError aclrtGetDevice(int32_t* deviceId) {
  if (current_device < 0) return fail(ACL_ERROR_RT_CONTEXT_NULL, __func__, "no device has been set");
  return give(deviceId, current_device, __func__);
}

aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value) {
  switch (attr) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM:
      return give_figure(deviceId, chip().cube_cores, value, __func__);
    case ACL_DEV_ATTR_VECTOR_CORE_NUM:
      return give_figure(deviceId, chip().vector_cores, value, __func__);
    case ACL_DEV_ATTR_L2_CACHE_SIZE:
      return give_figure(deviceId, chip().l2_bytes, value, __func__);
  }
  return fail(ACL_ERROR_INVALID_PARAM, __func__, "the attribute is not supported by npulens yet");
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t* value) {
  const aclrtDevAttr attribute = deviceInfo == ACL_DEVICE_INFO_AI_CORE_NUM ? ACL_DEV_ATTR_AICORE_CORE_NUM
                                 : deviceInfo == ACL_DEVICE_INFO_L2_SIZE   ? ACL_DEV_ATTR_L2_CACHE_SIZE
                                                                           : ACL_DEV_ATTR_VECTOR_CORE_NUM;
  return aclrtGetDeviceInfo(deviceId, attribute, value);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  if (aclError error = aclrtSetDevice(deviceId)) return error;
  const aclError error = contexts.create(context, __func__);
  return error ? error : aclrtSetCurrentContext(*context);
}

aclError aclrtDestroyContext(aclrtContext context) {
  if (context == current_context) current_context = nullptr;
  return contexts.destroy(context, __func__);
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  if (aclError error = contexts.check(context, __func__)) return error;
  current_context = context;
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  if (!current_context) return fail(ACL_ERROR_RT_CONTEXT_NULL, __func__, "this thread has no context");
  return give(context, current_context, __func__);
}

float aclFloat16ToFloat(aclFloat16 value) { return half::from_bits(value); }
aclFloat16 aclFloatToFloat16(float value) { return half(value).bits; }

size_t aclDataTypeSize(aclDataType dataType) {
  switch (dataType) {
    case ACL_INT8:
    case ACL_UINT8:
    case ACL_BOOL:
    case ACL_INT4:
    case ACL_UINT1:
      return 1;
    case ACL_FLOAT16:
    case ACL_BF16:
    case ACL_INT16:
    case ACL_UINT16:
      return 2;
    case ACL_FLOAT:
    case ACL_INT32:
    case ACL_UINT32:
    case ACL_COMPLEX32:
      return 4;
    case ACL_DOUBLE:
    case ACL_INT64:
    case ACL_UINT64:
    case ACL_COMPLEX64:
      return 8;
    case ACL_COMPLEX128:
      return 16;
    default:
      return 0;
  }
}
