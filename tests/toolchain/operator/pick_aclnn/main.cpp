#include <cstdio>
#include <vector>

#include "aclnn_pick.h"

aclTensor* tensor(std::vector<int32_t> values, void** data) {
  const int64_t size = values.size();
  aclrtMalloc(data, 4 * size, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(*data, 4 * size, values.data(), 4 * size, ACL_MEMCPY_HOST_TO_DEVICE);
  return aclCreateTensor(&size, 1, ACL_INT32, nullptr, 0, ACL_FORMAT_ND, &size, 1, *data);
}

int main() {
  aclInit(nullptr);
  aclrtSetDevice(0);
  void* data;
  const aclTensor* xs[] = {tensor({1}, &data), tensor({10, 20, 30}, &data)};
  const aclTensor *count = tensor({2}, &data), *y = tensor({9, 9, 9}, &data);
  const int64_t extra[] = {1, 2};
  uint64_t bytes;
  aclOpExecutor* executor;
  if (aclnnPickGetWorkspaceSize(aclCreateTensorList(xs, 2), count, nullptr, 1, aclCreateIntArray(extra, 2), y,
                                &bytes, &executor))
    return 1;
  if (aclnnPick(nullptr, bytes, executor, nullptr)) return 1;
  int32_t result[3];
  aclrtMemcpy(result, sizeof result, data, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("y: %d %d %d\n", result[0], result[1], result[2]);
  return aclDestroyTensor(y) || !aclDestroyTensor(y);  // The second is refused, and is no crash.
}
