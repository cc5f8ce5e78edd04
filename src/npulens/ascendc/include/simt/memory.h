// Accesses with a cache hint, and telling the address spaces apart.
#pragma once

#include "npulens/threads.h"

namespace npulens::simt {

// The device moves at most eight bytes of a lane at once.
template <class T>
constexpr uint32_t kPieceBytes = sizeof(T) < sizeof(uint64_t) ? sizeof(T) : sizeof(uint64_t);

template <class T>
T load(const volatile T* address, Caching caching) {
  uint64_t words[sizeof(T) / kPieceBytes<T>];
  for (size_t i = 0; i < sizeof(T) / kPieceBytes<T>; ++i)
    words[i] = load_bits((const uint64_t*)address + i, kPieceBytes<T>, caching);
  T value;
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
void store(volatile T* address, T value, Caching caching) {
  uint64_t words[sizeof(T) / kPieceBytes<T>]{};
  __builtin_memcpy(words, &value, sizeof value);
  for (size_t i = 0; i < sizeof(T) / kPieceBytes<T>; ++i)
    store_bits((uint64_t*)address + i, kPieceBytes<T>, words[i], caching);
}

}  // namespace npulens::simt

#define NPULENS_HINTED(load_name, store_name, caching)                    \
  template <class T>                                                      \
  T load_name(const volatile T* address) {                                \
    return npulens::simt::load(address, npulens::simt::Caching::caching); \
  }                                                                       \
  template <class T>                                                      \
  void store_name(volatile T* address, std::remove_cv_t<T> val) {         \
    npulens::simt::store(address, val, npulens::simt::Caching::caching);  \
  }
NPULENS_HINTED(asc_ldca, asc_stwt, kAllLevels)
NPULENS_HINTED(asc_ldcg, asc_stcg, kL2Only)
#undef NPULENS_HINTED

inline void asc_dcci_single(const volatile void* dst) { npulens::simt::invalidate(const_cast<void*>(dst)); }
inline void asc_dcci_entire(const volatile void*) { npulens::simt::invalidate(nullptr); }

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
