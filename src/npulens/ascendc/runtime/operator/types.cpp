// The names and sizes of the host's data types and formats.
#include "steps.h"

namespace npulens::op {
namespace {

struct TypeRow {
  ge::DataType type;
  int bits;
  const char *enumerator, *short_name;
};
#define NPULENS_ROW(name, number, bits, short_name) {ge::name, bits, #name, short_name},
constexpr TypeRow kTypes[] = {NPULENS_HOST_TYPES(NPULENS_ROW)};

const TypeRow& row_of(ge::DataType type) {
  for (const TypeRow& row : kTypes)
    if (row.type == type) return row;
  return row_of(ge::DT_UNDEFINED);
}

}  // namespace

const char* short_name(ge::DataType type) { return row_of(type).short_name; }

ge::DataType type_named(const std::string& name) {
  for (const TypeRow& row : kTypes)
    if (name == row.short_name) return row.type;
  return ge::DT_UNDEFINED;
}

}  // namespace npulens::op

namespace ge {

int GetSizeByDataType(DataType type) {
  const int bits = npulens::op::row_of(type).bits;
  return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType type) {
  return (elements * npulens::op::row_of(type).bits + 7) / 8;
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length) {
  if (GetSizeByDataType(type) < 0) return false;
  length = GetSizeByDataType(type);
  return true;
}

std::string TypeUtils::DataTypeToSerialString(DataType type) { return npulens::op::row_of(type).enumerator; }

std::string TypeUtils::FormatToSerialString(Format format) {
#define NPULENS_NAME_IF_EQUAL(name, number) format == number ? #name:
  return NPULENS_FORMATS(NPULENS_NAME_IF_EQUAL) "RESERVED";
}

}  // namespace ge
