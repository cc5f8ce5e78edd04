// The macros that define a tiling structure on the host. The result is a plain structure whose bytes are
// its saved form, so a kernel can read the same definition by field name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace npulens::tiling {

void save(const void* fields, size_t size_bytes, void* buffer, size_t capacity_bytes, const char* file,
          int line);

template <class Fields>
struct Saveable {
  size_t GetDataSize() const { return sizeof(Fields); }

  void SaveToBuffer(void* buffer, size_t capacity, const char* file = __builtin_FILE(),
                    int line = __builtin_LINE()) const {
    save(static_cast<const Fields*>(this), sizeof(Fields), buffer, capacity, file, line);
  }
};

}  // namespace npulens::tiling

#define BEGIN_TILING_DATA_DEF(class_name) \
  struct alignas(8) class_name : ::npulens::tiling::Saveable<class_name> {
#define TILING_DATA_FIELD_DEF(data_type, field_name)                   \
  void set_##field_name(data_type value) { this->field_name = value; } \
  data_type get_##field_name() const { return this->field_name; }      \
  data_type field_name{};

#define TILING_DATA_FIELD_DEF_ARR(arr_type, arr_size, field_name)                                    \
  void set_##field_name(const arr_type* values) { std::copy_n(values, arr_size, this->field_name); } \
  arr_type* get_##field_name() { return this->field_name; }                                          \
  arr_type field_name[arr_size]{};

#define TILING_DATA_FIELD_DEF_STRUCT(struct_type, field_name) struct_type field_name;

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(op_type, class_name) using op_type##RegisteredTilingData = class_name;
