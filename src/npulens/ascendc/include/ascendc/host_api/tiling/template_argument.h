// A tiling key that holds a kernel's template arguments, the first in its lowest bits. An unsigned argument
// is stored as its place among its declared values, and any other as itself.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace npulens::op {

struct TemplateParameter {
  enum Listing { kRange, kList, kMix };

  constexpr TemplateParameter(int bits) : bits(bits) {}
  // Unless it is a plain list, `numbers` starts with a count of ranges and the two ends of each.
  constexpr TemplateParameter(int bits, Listing listing, std::initializer_list<uint64_t> numbers)
      : bits(bits) {
    const uint64_t* next = numbers.begin();
    for (uint64_t ranges = listing == kList ? 0 : *next++; ranges--; next += 2)
      for (uint64_t value = next[0]; value <= next[1]; ++value) values[count++] = value;
    while (next != numbers.end()) values[count++] = *next++;
  }

  int bits;
  uint64_t count = 0, values[1024]{};
};

[[noreturn]] void refuse_template_argument(int index, uint64_t value);

template <class... Values>
uint64_t template_key(const TemplateParameter* parameters, Values... arguments) {
  uint64_t key = 0;
  int shift = 0, index = 0;
  for (const uint64_t value : {uint64_t(arguments)...}) {
    const TemplateParameter& parameter = parameters[index];
    uint64_t code = parameter.count ? 0 : value;
    while (code < parameter.count && parameter.values[code] != value) ++code;
    if (code >> parameter.bits || (parameter.count && code == parameter.count))
      refuse_template_argument(index, value);
    key |= code << shift;
    shift += parameter.bits, ++index;
  }
  return key;
}

constexpr uint64_t template_argument(const TemplateParameter* parameter, uint64_t key, int index) {
  while (index--) key >>= parameter++->bits;
  const uint64_t code = key & ((uint64_t{1} << parameter->bits) - 1);
  return parameter->count ? parameter->values[code] : code;
}

}  // namespace npulens::op

enum { ASCENDC_TPL_1_BW = 1, ASCENDC_TPL_2_BW = 2, ASCENDC_TPL_4_BW = 4, ASCENDC_TPL_8_BW = 8 };
enum {
  C_DT_FLOAT,
  C_DT_FLOAT16,
  C_DT_INT8,
  C_DT_INT32,
  C_DT_UINT8,
  C_DT_INT16 = 6,
  C_DT_UINT16,
  C_DT_UINT32,
  C_DT_INT64,
  C_DT_UINT64,
  C_DT_DOUBLE,
  C_DT_BOOL,
  C_DT_BF16 = 27,
  C_DT_INT4 = 29
};
enum { C_FORMAT_NCHW, C_FORMAT_NHWC, C_FORMAT_ND, C_FORMAT_NC1HWC0, C_FORMAT_FRACTAL_NZ = 29 };
#define ASCENDC_TPL_UI_RANGE ::npulens::op::TemplateParameter::kRange
#define ASCENDC_TPL_UI_LIST ::npulens::op::TemplateParameter::kList
#define ASCENDC_TPL_UI_MIX ::npulens::op::TemplateParameter::kMix

#define ASCENDC_TPL_ARGS_DECL(name, ...) \
  static constexpr ::npulens::op::TemplateParameter npulens_template[] = {__VA_ARGS__};
#define ASCENDC_TPL_DATATYPE_DECL(...) {8}
#define ASCENDC_TPL_DTYPE_DECL(...) {8}
#define ASCENDC_TPL_FORMAT_DECL(...) {8}
#define ASCENDC_TPL_BOOL_DECL(...) {1}
#define ASCENDC_TPL_UINT_DECL(name, bits, listing, ...) \
  {                                                     \
    bits, listing, { __VA_ARGS__ }                      \
  }
// It lists the keys to build ahead of time. Here each is built when it is first chosen.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::npulens::op::template_key(npulens_template, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
