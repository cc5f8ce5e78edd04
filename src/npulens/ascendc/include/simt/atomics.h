// Atomic operations on GM and UB. Each returns what was there before.
#pragma once

#include "simt/warp.h"

namespace npulens::simt {

// half2 and bfloat16x2_t, which are worked on member by member.
template <class T, class = void>
constexpr bool kIsPair = false;
template <class T>
constexpr bool kIsPair<T, std::void_t<decltype(T::y)>> = true;

template <Atomic operation, class T>
T updated(T old, T value) {
  if constexpr (operation == Atomic::kExch)
    return value;
  else if constexpr (kIsPair<T>)
    return {updated<operation>(old.x, value.x), updated<operation>(old.y, value.y)};
  else if constexpr (operation == Atomic::kAdd)
    return sum(old, value);
  else if constexpr (operation == Atomic::kSub)
    return sum(old, T(-value));
  else if constexpr (operation == Atomic::kMax)
    return larger(old, value);
  else if constexpr (operation == Atomic::kMin)
    return smaller(old, value);
  else if constexpr (operation == Atomic::kInc)
    return old >= value ? 0 : old + 1;
  else if constexpr (operation == Atomic::kDec)
    return old == 0 || old > value ? value : old - 1;
  else if constexpr (operation == Atomic::kAnd)
    return old & value;
  else if constexpr (operation == Atomic::kOr)
    return old | value;
  else
    return old ^ value;
}

// `update` gives the new bits for the old.
template <class T, class Update>
T modify(volatile T* address, Atomic operation, Update update) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                "An atomic operation takes 2, 4 or 8 bytes.");
  const uint64_t old = begin_atomic(address, sizeof(T), operation);
  end_atomic(address, sizeof(T), update(old));
  return from_word<T>(old);
}

}  // namespace npulens::simt

#define NPULENS_ATOMIC(name, Operation)                                      \
  template <class T>                                                         \
  T asc_atomic_##name(volatile T* address, std::remove_cv_t<T> val) {        \
    using namespace npulens::simt;                                           \
    return modify(address, Atomic::k##Operation, [=](uint64_t old) {         \
      return to_word(updated<Atomic::k##Operation>(from_word<T>(old), val)); \
    });                                                                      \
  }
#define NPULENS_EACH_ATOMIC(X) \
  X(add, Add)                  \
  X(sub, Sub) X(exch, Exch) X(max, Max) X(min, Min) X(inc, Inc) X(dec, Dec) X(and, And) X(or, Or) X(xor, Xor)
NPULENS_EACH_ATOMIC(NPULENS_ATOMIC)
#undef NPULENS_ATOMIC

template <class T>
T asc_atomic_cas(volatile T* address, std::remove_cv_t<T> compare, std::remove_cv_t<T> val) {
  using namespace npulens::simt;
  return modify(address, Atomic::kCas,
                [=](uint64_t old) { return old == to_word(compare) ? to_word(val) : old; });
}
