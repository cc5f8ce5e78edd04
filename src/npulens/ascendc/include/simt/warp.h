// Lanes, votes, shuffles and reductions of a warp; barriers and fences.
#pragma once

#include "npulens/threads.h"

namespace npulens::simt {

inline uint32_t lane() { return thread_rank() % kWarpLanes; }
inline uint32_t block_threads() { return volume_of(built_in::blockDim); }

// `exchange` takes and gives eight bytes of the value at a time.
template <class T, class Exchange>
T by_words(T value, Exchange exchange) {
  if constexpr (sizeof(T) <= sizeof(uint64_t)) {
    return from_word<T>(exchange(to_word(value)));
  } else {
    uint64_t words[ceil_div(sizeof(T), sizeof(uint64_t))]{};
    __builtin_memcpy(words, &value, sizeof value);
    for (uint64_t& word : words) word = exchange(word);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
}

template <class T>
T shuffle(T value, uint32_t source_lane) {
  return by_words(value, [=](uint64_t bits) { return shuffle_bits(bits, source_lane); });
}

// The first lane of this thread's group of `width`.
inline uint32_t group_start(int32_t width) {
  if (width < 1 || width > int32_t(kWarpLanes) || (width & (width - 1)))
    fault("bad-argument", "A shuffle's width is %d, but must be a power of two up to 32.", width);
  return lane() & -width;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b || a != a ? b : a;
}

template <class T>
constexpr T smaller(T a, T b) {
  return b < a || a != a ? b : a;
}

template <class T>
constexpr T sum(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return uint64_t(a) + uint64_t(b);
  else
    return a + b;
}

// Small integers and bool are added as int.
template <class T>
using Promoted = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), int, T>;

template <class T, T (*combine)(T, T)>
T reduce(T value) {
  const auto on_bits = [](uint64_t a, uint64_t b) {
    return to_word(combine(from_word<T>(a), from_word<T>(b)));
  };
  return from_word<T>(reduce_bits(to_word(value), on_bits));
}

}  // namespace npulens::simt

inline void asc_syncthreads() { npulens::simt::synchronise(0, npulens::simt::block_threads()); }
inline void asc_threadfence() { npulens::simt::fence(); }
inline void asc_threadfence_block() { npulens::simt::fence(); }

inline int32_t laneid() { return npulens::simt::lane(); }
inline int32_t lanemask_eq() { return 1u << laneid(); }
inline int32_t lanemask_lt() { return (1u << laneid()) - 1; }
inline int32_t lanemask_le() { return (2u << laneid()) - 1; }
inline int32_t lanemask_gt() { return ~lanemask_le(); }
inline int32_t lanemask_ge() { return ~lanemask_lt(); }

inline uint32_t asc_ballot(int32_t predicate) { return npulens::simt::vote(predicate); }
inline uint32_t asc_activemask() { return asc_ballot(1); }
inline int32_t asc_any(int32_t predicate) { return asc_ballot(predicate) != 0; }
inline int32_t asc_all(int32_t predicate) { return asc_ballot(!predicate) == 0; }

template <class T>
T asc_shfl(T var, int32_t src_lane, int32_t width = 32) {
  return npulens::simt::shuffle(var, npulens::simt::group_start(width) + (src_lane & (width - 1)));
}

template <class T>
T asc_shfl_up(T var, uint32_t delta, int32_t width = 32) {
  const uint32_t lane = laneid();
  return npulens::simt::shuffle(var, delta <= lane - npulens::simt::group_start(width) ? lane - delta : lane);
}

template <class T>
T asc_shfl_down(T var, uint32_t delta, int32_t width = 32) {
  const uint32_t lane = laneid(), end = npulens::simt::group_start(width) + width;
  return npulens::simt::shuffle(var, delta < end - lane ? lane + delta : lane);
}

template <class T>
T asc_shfl_xor(T var, int32_t lane_mask, int32_t width = 32) {
  const uint32_t lane = laneid(), end = npulens::simt::group_start(width) + width;
  return npulens::simt::shuffle(var, (lane ^ lane_mask) < end ? lane ^ lane_mask : lane);
}

#define NPULENS_REDUCTION(name, combine)                                       \
  template <class T, class Result = npulens::simt::Promoted<T>>                \
  Result name(T val) {                                                         \
    return npulens::simt::reduce<Result, npulens::simt::combine<Result>>(val); \
  }
NPULENS_REDUCTION(asc_reduce_add, sum)
NPULENS_REDUCTION(asc_reduce_max, larger)
NPULENS_REDUCTION(asc_reduce_min, smaller)
#undef NPULENS_REDUCTION
