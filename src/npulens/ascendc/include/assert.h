// The C library's assert, which in a kernel may also take a format and its arguments: there the rewriter
// replaces __assert_fail. Like the C library's, this header follows NDEBUG each time that it is included.
#pragma GCC system_header
#include_next <assert.h>

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(condition, ...) \
  ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__, ##__VA_ARGS__))
#endif
