// What the host has been given and has not yet released. Programs that pass on a board release some things
// twice, or release what was never theirs, so that must be an error code and not a crash.
#pragma once

#include <mutex>
#include <unordered_set>

namespace npulens::acl {

class LivePointers {
 public:
  template <class T>
  T* add(T* pointer) {
    const std::lock_guard lock(mutex_);
    return pointers_.insert(pointer), pointer;
  }
  // False if it was not live.
  bool remove(const void* pointer) {
    const std::lock_guard lock(mutex_);
    return pointers_.erase(pointer);
  }

 private:
  std::mutex mutex_;
  std::unordered_set<const void*> pointers_;
};

}  // namespace npulens::acl
