// Cooperative groups. A group is a run of a block's threads, or some of the lanes of one warp.
#pragma once

#include "simt/warp.h"

namespace cooperative_groups {

class thread_group {
 public:
  // `lanes` is zero for a group that is the `count` threads from rank `first` on, and spans several warps.
  thread_group(uint32_t first, uint32_t count, uint32_t lanes, uint32_t rank_in_parent = 0,
               uint32_t siblings = 1)
      : first_(first), count_(count), lanes_(lanes), rank_in_parent_(rank_in_parent), siblings_(siblings) {}

  void sync() const { lanes_ ? void(asc_activemask()) : npulens::simt::synchronise(first_, count_); }
  unsigned long long num_threads() const { return count_; }
  unsigned long long size() const { return count_; }
  unsigned long long thread_rank() const {
    return lanes_ ? __builtin_popcount(lanes_ & lanemask_lt()) : npulens::simt::thread_rank() - first_;
  }
  unsigned long long meta_group_rank() const { return rank_in_parent_; }
  unsigned long long meta_group_size() const { return siblings_; }

  template <class T>
  T shfl(T var, int src_rank) const {
    const uint32_t source = uint32_t(src_rank) % count_;
    if (lanes_) return npulens::simt::shuffle(var, lane_of(source));
    return npulens::simt::by_words(
        var, [&](uint64_t bits) { return npulens::simt::broadcast_bits(bits, first_, count_, source); });
  }
  template <class T>
  T shfl_up(T var, unsigned int delta) const {
    return shfl_in_warp(var, delta <= thread_rank() ? thread_rank() - delta : thread_rank());
  }
  template <class T>
  T shfl_down(T var, unsigned int delta) const {
    return shfl_in_warp(var, thread_rank() + delta);
  }
  template <class T>
  T shfl_xor(T var, unsigned int lane_mask) const {
    return shfl_in_warp(var, thread_rank() ^ lane_mask);
  }

  int any(int predicate) const {
    return lanes_ ? ballot(predicate) != 0 : npulens::simt::count_votes(predicate, first_, count_) != 0;
  }
  int all(int predicate) const { return !any(!predicate); }
  unsigned int ballot(int predicate) const {
    const uint32_t votes = asc_ballot(predicate);
    uint32_t by_rank = 0, rank = 0;
    for (uint32_t rest = warp_lanes(); rest; rest &= rest - 1)
      by_rank |= (votes >> __builtin_ctz(rest) & 1) << rank++;
    return by_rank;
  }

  // The part of this group that holds the running thread: of `size` threads; of those that agree with it.
  thread_group tile(uint32_t size) const {
    if (!size || (size & (size - 1)))
      npulens::fault("bad-argument", "A tile has %u threads, but must have a power of two.", size);
    const uint32_t number = thread_rank() / size, start = number * size;
    const uint32_t count = size < count_ - start ? size : count_ - start;
    uint32_t lanes = 0;
    for (uint32_t rank = start; size <= npulens::simt::kWarpLanes && rank < start + count; ++rank)
      lanes |= 1u << lane_of(rank);
    return {first_ + start, count, lanes, number, uint32_t(npulens::ceil_div(count_, size))};
  }
  thread_group side(bool predicate) const {
    const uint32_t votes = asc_ballot(predicate), lanes = warp_lanes() & (predicate ? votes : ~votes);
    return {0, uint32_t(__builtin_popcount(lanes)), lanes, predicate, 2};
  }

 private:
  uint32_t warp_lanes() const {
    if (!lanes_)
      npulens::fault("bad-argument", "This call needs a group of at most 32 threads, not %u.", count_);
    return lanes_;
  }
  uint32_t lane_of(uint32_t rank) const {
    if (!lanes_) return (first_ + rank) % npulens::simt::kWarpLanes;
    uint32_t rest = lanes_;
    while (rank--) rest &= rest - 1;
    return __builtin_ctz(rest);
  }
  template <class T>
  T shfl_in_warp(T var, uint64_t rank) const {
    warp_lanes();
    return npulens::simt::shuffle(var, rank < count_ ? lane_of(rank) : laneid());
  }

  uint32_t first_, count_, lanes_, rank_in_parent_, siblings_;
};

struct thread_block : thread_group {
  thread_block() : thread_group(0, size(), 0) {}

  static void sync() { asc_syncthreads(); }
  static unsigned int thread_rank() { return npulens::simt::thread_rank(); }
  static unsigned int num_threads() { return npulens::simt::block_threads(); }
  static unsigned int size() { return num_threads(); }
  static dim3 group_index() { return npulens::simt::built_in::blockIdx; }
  static dim3 thread_index() { return npulens::simt::built_in::threadIdx; }
  static dim3 dim_threads() { return npulens::simt::built_in::blockDim; }
  static dim3 group_dim() { return dim_threads(); }
};

struct coalesced_group : thread_group {
  explicit coalesced_group(const thread_group& group) : thread_group(group) {}
};

template <unsigned int Size, class Parent = void>
struct thread_block_tile : thread_group {
  static_assert(Size && Size <= npulens::simt::kMostThreads && !(Size & (Size - 1)),
                "A tile's size is a power of two up to 2048.");
  explicit thread_block_tile(const thread_group& group) : thread_group(group) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<Size, Other>& other) : thread_group(other) {}

  static constexpr unsigned long long num_threads() { return Size; }
  static constexpr unsigned long long size() { return Size; }
};

// On the device, tiles of several warps meet here. It takes up room, but the engine needs none.
template <unsigned int MaxBlockSize = 1024>
struct block_tile_memory {
  uint64_t words[MaxBlockSize / npulens::simt::kWarpLanes + 1];
};

inline thread_block this_thread_block() { return {}; }

template <unsigned int MaxBlockSize>
thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
  if (thread_block::size() > MaxBlockSize)
    npulens::fault("bad-argument", "The block has %u threads, but its block_tile_memory is for %u.",
                   thread_block::size(), MaxBlockSize);
  return {};
}

inline coalesced_group coalesced_threads() {
  const uint32_t lanes = asc_activemask();
  return coalesced_group({0, uint32_t(__builtin_popcount(lanes)), lanes});
}

template <unsigned int Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  if (parent.size() % Size)
    npulens::fault("bad-argument", "A group of %u threads cannot be cut into tiles of %u.",
                   unsigned(parent.size()), Size);
  return thread_block_tile<Size, Parent>(parent.tile(Size));
}

inline thread_group tiled_partition(const thread_group& parent, unsigned int tilesz) {
  return parent.tile(tilesz);
}
inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned int tilesz) {
  return coalesced_group(parent.tile(tilesz));
}

inline coalesced_group binary_partition(const thread_group& group, bool pred) {
  return coalesced_group(group.side(pred));
}

template <class Group>
void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
