// The bounds-checked copies that the vendor's tiling headers bring along.
#pragma once

#include <errno.h>
#include <string.h>

typedef int errno_t;
#define EOK 0

inline errno_t memmove_s(void* target, size_t capacity, const void* source, size_t count) {
  if (!target || !source) return EINVAL;
  if (count > capacity) return ERANGE;
  memmove(target, source, count);
  return EOK;
}

inline errno_t memcpy_s(void* target, size_t capacity, const void* source, size_t count) {
  return memmove_s(target, capacity, source, count);
}

inline errno_t memset_s(void* target, size_t capacity, int value, size_t count) {
  if (!target) return EINVAL;
  if (count > capacity) return ERANGE;
  memset(target, value, count);
  return EOK;
}
