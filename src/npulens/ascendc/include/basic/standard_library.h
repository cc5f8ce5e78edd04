// AscendC::Std, the part of the C++ library that kernels may use. Here it is the host's own.
#pragma once

#include <cmath>
#include <cstdlib>
#include <tuple>
#include <type_traits>
#include <utility>

namespace AscendC::Std {

using std::abs, std::declval, std::forward, std::move, std::sqrt;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v;
using std::index_sequence, std::integer_sequence, std::make_index_sequence;

#define NPULENS_PREDICATE(name) using std::is_##name, std::is_##name##_v;
#define NPULENS_TRANSFORM(name) using std::name, std::name##_t;
// clang-format off
NPULENS_PREDICATE(array) NPULENS_PREDICATE(base_of) NPULENS_PREDICATE(const) NPULENS_PREDICATE(convertible)
NPULENS_PREDICATE(floating_point) NPULENS_PREDICATE(integral) NPULENS_PREDICATE(pointer)
NPULENS_PREDICATE(reference) NPULENS_PREDICATE(same) NPULENS_PREDICATE(void)
NPULENS_TRANSFORM(add_const) NPULENS_TRANSFORM(add_cv) NPULENS_TRANSFORM(add_lvalue_reference)
NPULENS_TRANSFORM(add_pointer) NPULENS_TRANSFORM(add_rvalue_reference) NPULENS_TRANSFORM(add_volatile)
NPULENS_TRANSFORM(conditional) NPULENS_TRANSFORM(enable_if) NPULENS_TRANSFORM(remove_const)
NPULENS_TRANSFORM(remove_cv) NPULENS_TRANSFORM(remove_pointer) NPULENS_TRANSFORM(remove_reference)
NPULENS_TRANSFORM(remove_volatile)
// clang-format on
#undef NPULENS_PREDICATE
#undef NPULENS_TRANSFORM

                                template <size_t value>
                                using Int = integral_constant<size_t, value>;

template <class T>
struct is_tuple : false_type {};
template <class... Elements>
struct is_tuple<tuple<Elements...>> : true_type {};
template <class T>
constexpr bool is_tuple_v = is_tuple<T>::value;

// Unlike the host's, these take two different types.
template <class T, class U>
constexpr auto min(const T& a, const U& b) {
  return b < a ? b : a;
}
template <class T, class U>
constexpr auto max(const T& a, const U& b) {
  return a < b ? b : a;
}

}  // namespace AscendC::Std
