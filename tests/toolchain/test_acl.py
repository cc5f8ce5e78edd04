"""The acl host calls: each line of the program checks one result."""

import subprocess

from kernels import compile_program

PROGRAM = r"""
#include <cstring>
#define EXPECT(condition) if (!(condition)) printf("wrong: %s\n", #condition)
__global__ __vector__ void add(int* total, int amount) { *total += amount; }
int main() {
  const auto policy = ACL_MEM_MALLOC_HUGE_FIRST;
  EXPECT(aclInit(nullptr) == ACL_SUCCESS && aclInit(nullptr) == ACL_ERROR_REPEAT_INITIALIZE);
  EXPECT(aclrtSetDevice(0) == ACL_SUCCESS && aclrtSetDevice(-1) == ACL_ERROR_RT_INVALID_DEVICEID);
  EXPECT(strstr(aclGetRecentErrMsg(), "aclrtSetDevice") && !aclGetRecentErrMsg());
  EXPECT(aclrtGetLastError(ACL_RT_THREAD_LEVEL) && !aclrtGetLastError(ACL_RT_THREAD_LEVEL));

  int64_t cores = 0;
  EXPECT(!aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores) && cores == 48);
  EXPECT(!strcmp(aclrtGetSocName(), "Ascend910B1"));

  char *device, host[128] = "abcdef";
  EXPECT(aclrtMalloc((void**)&device, 0, policy) == ACL_ERROR_INVALID_PARAM);
  EXPECT(aclrtMalloc((void**)&device, 1ull << 50, policy) == ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT(!aclrtMalloc((void**)&device, 32, policy) && !aclrtMemset(device, 32, '.', 32));
  EXPECT(aclrtMemcpy(device, 4, host, 5, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT(aclrtMemcpy(device, 128, host, 128, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT(!aclrtMemcpy2d(device, 3, host, 2, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT(!aclrtMemcpy(host, 6, device, 6, ACL_MEMCPY_DEVICE_TO_HOST) && !strcmp(host, "ab.cd."));
  EXPECT(aclrtFree(device + 1) && !aclrtFree(device) && aclrtFree(device));
  void* pinned;
  EXPECT(!aclrtMallocHost(&pinned, 8) && !aclrtFreeHost(pinned));
  EXPECT(aclrtFreeHost(pinned) && aclrtFreeHost(host));

  aclrtStream stream;
  aclrtEvent event;
  aclrtEventRecordedStatus status;
  EXPECT(!aclrtCreateStream(&stream) && !aclrtCreateEvent(&event));
  EXPECT(!aclrtQueryEventStatus(event, &status) && status == ACL_EVENT_RECORDED_STATUS_NOT_READY);
  EXPECT(!aclrtRecordEvent(event, stream) && !aclrtStreamWaitEvent(nullptr, event));
  EXPECT(!aclrtQueryEventStatus(event, &status) && status == ACL_EVENT_RECORDED_STATUS_COMPLETE);

  int *total, seen = -1;
  aclrtStream joined;
  aclmdlRI model;
  EXPECT(!aclrtMalloc((void**)&total, 4, policy) && !aclrtMemset(total, 4, 0, 4));
  EXPECT(!aclrtCreateStream(&joined) && !aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  EXPECT(!aclrtRecordEvent(event, stream) && !aclrtStreamWaitEvent(joined, event));
  add<<<1, nullptr, joined>>>(total, 5);
  EXPECT(!aclrtMemcpyAsync(&seen, 4, total, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream));
  EXPECT(!aclmdlRICaptureEnd(stream, &model) && seen == -1);
  EXPECT(!aclmdlRIExecuteAsync(model, stream) && !aclmdlRIExecuteAsync(model, stream) && seen == 10);
  EXPECT(!aclrtDestroyStream(stream) && aclrtSynchronizeStream(stream));

  EXPECT(aclFloatToFloat16(1.5f) == 0x3e00 && aclFloat16ToFloat(0xc000) == -2);
  EXPECT(aclDataTypeSize(ACL_BF16) == 2);
  printf("done");
}
"""


def test_results_and_error_returns():
    done = subprocess.run([compile_program(PROGRAM)], capture_output=True, text=True)
    assert done.stdout == "done"
    assert "aclrtMemcpy failed with 107000: the count is larger than the destination" in done.stderr
