// Accesses with a cache hint, and telling the address spaces apart.
#pragma once

#include "intrinsics/system.h"
#include "npulens/threads.h"

// No value here is ever stale, so a hint changes only the time, which the probes around the call take care
// of.
#define NPULENS_HINTED(load, store)                          \
  template <class T>                                         \
  T load(const volatile T* address) {                        \
    return *const_cast<const T*>(address);                   \
  }                                                          \
  template <class T>                                         \
  void store(volatile T* address, std::remove_cv_t<T> val) { \
    *const_cast<T*>(address) = val;                          \
  }
NPULENS_HINTED(asc_ldca, asc_stwt)
NPULENS_HINTED(asc_ldcg, asc_stcg)
#undef NPULENS_HINTED

// Likewise for these, when a thread calls them.
inline void asc_dcci_single(const volatile void* dst) {
  if (!npulens::simt::in_thread()) dcci(const_cast<void*>(dst), SINGLE_CACHE_LINE);
}
inline void asc_dcci_entire(const volatile void*) {}
inline void asc_nop() {}

inline unsigned int __isUbuf(const void* ptr) { return npulens::memory_of(ptr) == npulens::Memory::kUb; }
inline unsigned int __isLocal(const void* ptr) { return npulens::simt::is_on_thread_stack(ptr); }
// On the device the lowest addresses are the windows onto UB and the stack.
inline unsigned int __isGlobal(const void* ptr) {
  return uint64_t(ptr) >> 32 && !__isUbuf(ptr) && !__isLocal(ptr);
}

inline size_t __cvta_generic_to_global(const void* ptr) { return size_t(ptr); }
inline size_t __cvta_generic_to_ubuf(const void* ptr) { return npulens::offset_of(ptr); }
inline size_t __cvta_generic_to_local(const void* ptr) {
  return (const uint8_t*)ptr - npulens::simt::thread_stack();
}
inline void* __cvta_global_to_generic(size_t rawbits) { return (void*)rawbits; }
inline void* __cvta_ubuf_to_generic(size_t rawbits) {
  return npulens::on_chip(npulens::Memory::kUb, 0) + rawbits;
}
inline void* __cvta_local_to_generic(size_t rawbits) { return npulens::simt::thread_stack() + rawbits; }
