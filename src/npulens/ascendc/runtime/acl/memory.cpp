// Allocating, copying and filling memory.
#include <cstdlib>
#include <cstring>

#include "live_pointers.h"
#include "npulens/device.h"
#include "status.h"

using namespace npulens;
using namespace npulens::acl;

namespace {

constexpr size_t kHostAlignment = 64;
LivePointers host_allocations;

aclError check_allocation(void** result, size_t size, const char* call) {
  if (!result) return fail(ACL_ERROR_INVALID_PARAM, call, "the result pointer is null");
  return size ? ACL_SUCCESS : fail(ACL_ERROR_INVALID_PARAM, call, "the size must be greater than zero");
}

// Bytes past the end of an allocation would land in its neighbour, so such a range is refused.
aclError check_range(const void* pointer, size_t bytes, const char* call) {
  if (!pointer) return fail(ACL_ERROR_INVALID_PARAM, call, "a pointer is null");
  if (is_device_range(pointer, 1) && !is_device_range(pointer, bytes)) {
    return fail(ACL_ERROR_RT_PARAM_INVALID, call, "the range does not lie inside one device allocation");
  }
  return ACL_SUCCESS;
}

aclError check_write(void* target, size_t room, size_t bytes, const char* call) {
  if (bytes > room) return fail(ACL_ERROR_RT_PARAM_INVALID, call, "the count is larger than the destination");
  return check_range(target, bytes, call);
}

}  // namespace

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
  if (aclError error = check_allocation(devPtr, size, __func__)) return error;
  *devPtr = device_allocate(size);
  return *devPtr ? ACL_SUCCESS : fail(ACL_ERROR_RT_MEMORY_ALLOCATION, __func__, "device memory has run out");
}

aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(devPtr, size, policy);
}

aclError aclrtMallocCached(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(devPtr, size, policy);
}

aclError aclrtFree(void* devPtr) {
  if (device_free(devPtr)) return ACL_SUCCESS;
  return fail(ACL_ERROR_INVALID_PARAM, __func__, "the pointer is not the start of a live device allocation");
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  if (aclError error = check_allocation(hostPtr, size, __func__)) return error;
  if (posix_memalign(hostPtr, kHostAlignment, size))
    return fail(ACL_ERROR_RT_MEMORY_ALLOCATION, __func__, "host memory has run out");
  host_allocations.add(*hostPtr);
  return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* hostPtr) {
  if (!host_allocations.remove(hostPtr))
    return fail(ACL_ERROR_INVALID_PARAM, __func__, "the pointer is not a live result of aclrtMallocHost");
  std::free(hostPtr);
  return ACL_SUCCESS;
}

// The device goes by the addresses and not by the kind, and real programs do give the wrong one.
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind) {
  if (!count) return ACL_SUCCESS;
  if (aclError error = check_write(dst, destMax, count, __func__)) return error;
  if (aclError error = check_range(src, count, __func__)) return error;
  std::memmove(dst, src, count);
  note_host_write(dst, count);
  return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  const aclError error = check_stream(stream, __func__);
  return error ? error
               : submit(stream, __func__, [=] { return aclrtMemcpy(dst, destMax, src, count, kind); });
}

aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  if (width > spitch) return fail(ACL_ERROR_INVALID_PARAM, __func__, "the width is larger than a pitch");
  for (size_t row = 0; row < height; ++row) {
    const char* source = static_cast<const char*>(src) + row * spitch;
    if (aclError error = aclrtMemcpy(static_cast<char*>(dst) + row * dpitch, dpitch, source, width, kind)) {
      return error;
    }
  }
  return ACL_SUCCESS;
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  const aclError error = check_stream(stream, __func__);
  return error ? error : submit(stream, __func__, [=] {
    return aclrtMemcpy2d(dst, dpitch, src, spitch, width, height, kind);
  });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  if (!count) return ACL_SUCCESS;
  if (aclError error = check_write(devPtr, maxCount, count, __func__)) return error;
  std::memset(devPtr, value, count);
  note_host_write(devPtr, count);
  return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
  const aclError error = check_stream(stream, __func__);
  return error ? error
               : submit(stream, __func__, [=] { return aclrtMemset(devPtr, maxCount, value, count); });
}
