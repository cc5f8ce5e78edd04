// A tiling key that holds a kernel's template arguments, the first in its lowest bits. An unsigned argument
// is stored as its place among its declared values, and any other as itself.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "graph/types.h"

namespace npulens::op {

enum class Listing { kRange, kList, kMix };
using Numbers = std::initializer_list<uint64_t>;

// Unless it is a plain list, `numbers` starts with a count of ranges and the two ends of each.
template <class Visit>
constexpr void for_each_listed(Listing listing, Numbers numbers, Visit visit) {
  const uint64_t* next = numbers.begin();
  for (uint64_t ranges = listing == Listing::kList ? 0 : *next++; ranges--; next += 2)
    for (uint64_t value = next[0]; value <= next[1]; ++value) visit(value);
  while (next != numbers.end()) visit(*next++);
}

struct TemplateParameter {
  constexpr TemplateParameter(const char* name, int bits, Listing listing = Listing::kList,
                              Numbers numbers = {})
      : name(name), bits(bits) {
    for_each_listed(listing, numbers, [this](uint64_t value) { values[count++] = value; });
  }

  const char* name;
  int bits;
  uint64_t count = 0, values[1024]{};
};

// One line of an ASCENDC_TPL_ARGS_SEL.
struct SelectionLine {
  enum Kind { kValues, kSharedKernelType, kKernelType, kStructure, kDeterministic } kind;
  const char* name;
  Listing listing = Listing::kList;
  Numbers numbers = {};
};
// In place of a value: whatever type or format the call's tensor has.
constexpr uint64_t kOfTensor = UINT64_MAX;

bool note_selections(const TemplateParameter* parameters,
                     std::initializer_list<std::initializer_list<SelectionLine>> selections);
uint64_t key_of_arguments(const TemplateParameter* parameters, Numbers arguments);

template <class... Values>
uint64_t template_key(const TemplateParameter* parameters, Values... arguments) {
  return key_of_arguments(parameters, {uint64_t(arguments)...});
}

constexpr uint64_t template_argument(const TemplateParameter* parameter, uint64_t key, int index) {
  while (index--) key >>= parameter++->bits;
  const uint64_t code = key & ((uint64_t{1} << parameter->bits) - 1);
  return parameter->count ? parameter->values[code] : code;
}

}  // namespace npulens::op

// clang-format off
#define NPULENS_KERNEL_TYPES(EACH)                                                                           \
  EACH(AIV_ONLY) EACH(AIC_ONLY) EACH(MIX_AIV_1_0) EACH(MIX_AIC_1_0) EACH(MIX_AIC_1_1) EACH(MIX_AIC_1_2)      \
  EACH(AICORE) EACH(VECTORCORE) EACH(MIX_AICORE) EACH(MIX_VECTOR_CORE)
// clang-format on

#define NPULENS_KERNEL_TYPE(name) ASCENDC_TPL_##name,
#define NPULENS_DATA_TYPE(name, number, ...) C_##name = number,
#define NPULENS_FORMAT(name, number) C_FORMAT_##name = number,
enum { NPULENS_KERNEL_TYPES(NPULENS_KERNEL_TYPE) };
enum { NPULENS_HOST_TYPES(NPULENS_DATA_TYPE) };
enum { NPULENS_FORMATS(NPULENS_FORMAT) };
enum { ASCENDC_TPL_1_BW = 1, ASCENDC_TPL_2_BW = 2, ASCENDC_TPL_4_BW = 4, ASCENDC_TPL_8_BW = 8 };
#undef NPULENS_KERNEL_TYPE
#undef NPULENS_DATA_TYPE
#undef NPULENS_FORMAT

#define ASCENDC_TPL_UI_RANGE ::npulens::op::Listing::kRange
#define ASCENDC_TPL_UI_LIST ::npulens::op::Listing::kList
#define ASCENDC_TPL_UI_MIX ::npulens::op::Listing::kMix
#define ASCENDC_TPL_INPUT(index) ::npulens::op::kOfTensor
#define ASCENDC_TPL_OUTPUT(index) ::npulens::op::kOfTensor

// clang-format off
#define ASCENDC_TPL_ARGS_DECL(name, ...) \
  static constexpr ::npulens::op::TemplateParameter npulens_template[] = {__VA_ARGS__};
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1}
#define ASCENDC_TPL_UINT_DECL(name, bits, listing, ...) {#name, bits, listing, {__VA_ARGS__}}

#define NPULENS_SELECTION_LINE(kind, name, listing, ...) \
  {::npulens::op::SelectionLine::kind, name, listing, {__VA_ARGS__}}
#define NPULENS_SELECTED(kind, name, ...) NPULENS_SELECTION_LINE(kind, name, ASCENDC_TPL_UI_LIST, __VA_ARGS__)
#define ASCENDC_TPL_SEL(...) \
  static const bool npulens_selected = ::npulens::op::note_selections(npulens_template, {__VA_ARGS__});
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) NPULENS_SELECTED(kValues, #name, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) NPULENS_SELECTED(kValues, #name, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...) NPULENS_SELECTED(kValues, #name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) NPULENS_SELECTED(kValues, #name, __VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...) NPULENS_SELECTION_LINE(kValues, #name, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) NPULENS_SELECTED(kSharedKernelType, #name, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(type) NPULENS_SELECTED(kKernelType, "", type)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) NPULENS_SELECTED(kDeterministic, "", __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) NPULENS_SELECTED(kStructure, #__VA_ARGS__, )
// clang-format on

#define GET_TPL_TILING_KEY(...) ::npulens::op::template_key(npulens_template, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
