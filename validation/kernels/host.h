// The host side of every validation kernel. Sizes are arguments, so that one build serves a whole group.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "acl/acl.h"

class Host {
 public:
  Host(int argc, char** argv) : arguments_(argv + 1, argv + argc) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
  }

  ~Host() {
    aclrtSynchronizeStream(stream);
    for (void* buffer : buffers_) aclrtFree(buffer);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
  }

  // The value of an argument of the form name=value.
  uint32_t option(const std::string& name, uint32_t fallback = 0) const {
    for (const std::string& argument : arguments_) {
      if (argument.rfind(name + "=", 0) == 0) return std::stoul(argument.substr(name.size() + 1));
    }
    return fallback;
  }

  // An option that counts work, divided by the `shorten` option.
  uint32_t work(const std::string& name, uint32_t fallback = 0) const {
    return option(name, fallback) / option("shorten", 1);
  }

  // No timing here depends on the values, so bulk data is left as it comes.
  uint8_t* allocate(size_t bytes) {
    void* buffer = nullptr;
    if (aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) std::exit(EXIT_FAILURE);
    buffers_.push_back(buffer);
    return static_cast<uint8_t*>(buffer);
  }

  template <typename T>
  uint8_t* upload(const T& value) {
    uint8_t* buffer = allocate(sizeof value);
    aclrtMemcpy(buffer, sizeof value, &value, sizeof value, ACL_MEMCPY_HOST_TO_DEVICE);
    return buffer;
  }

  template <typename T>
  T* array(size_t length) {
    return reinterpret_cast<T*>(allocate(length * sizeof(T)));
  }

  template <typename T>
  T* upload_all(const std::vector<T>& values) {
    T* buffer = array<T>(values.size());
    aclrtMemcpy(buffer, values.size() * sizeof(T), values.data(), values.size() * sizeof(T),
                ACL_MEMCPY_HOST_TO_DEVICE);
    return buffer;
  }

  aclrtStream stream = nullptr;

 private:
  std::vector<std::string> arguments_;
  std::vector<void*> buffers_;
};
