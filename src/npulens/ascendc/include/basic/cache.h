// The scalar unit's caches. Values here are always coherent; the checker reports a missing flush.
#pragma once

#include "basic/tensor.h"

namespace npulens {

constexpr uint32_t kCacheLineBytes = 64;

// Of the line that holds `pointer` or, if it is null, of the whole data cache.
void flush_data_cache(const void* pointer);

// An atomic of the scalar unit goes round the cache. The first call is a fault unless it may write there. One
// that changes nothing is a read, so a loop of those may be a wait for another core.
void begin_scalar_atomic(const void* pointer, uint32_t bytes);
void record_scalar_atomic(const void* pointer, uint32_t bytes, bool changes);

}  // namespace npulens

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

// A flush of UB's lines leaves those of GM as they are.
template <class T, CacheLine extent, DcciDst memory = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const npulens::TensorView& tensor) {
  if (memory == DcciDst::CACHELINE_UB) return npulens::set_register();
  npulens::flush_data_cache(extent == CacheLine::SINGLE_CACHE_LINE ? tensor.place().data : nullptr);
}

template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {
  npulens::issue(npulens::instruction(npulens::Opcode::kPreload, npulens::Pipe::kS));
}

inline void ICachePreLoad(int64_t) {
  npulens::issue(npulens::instruction(npulens::Opcode::kPreload, npulens::Pipe::kS));
}

// Idle: a preload takes no time here.
inline int64_t GetICachePreloadStatus() { return 0; }

template <class T>
NPULENS_INLINE T ReadGmByPassDCache(T* address) {
  npulens::scalar_access(address, sizeof(T), npulens::kNone, npulens::Access::kRead,
                         npulens::Mode::kDcacheBypass);
  return *address;
}

template <class T>
NPULENS_INLINE void WriteGmByPassDCache(T* address, T value) {
  npulens::scalar_access(address, sizeof(T), npulens::kNone, npulens::Access::kWrite,
                         npulens::Mode::kDcacheBypass);
  *address = value;
}

}  // namespace AscendC

inline void icache_preload(int64_t length) { AscendC::ICachePreLoad(length); }
