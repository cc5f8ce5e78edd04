// The macros that define a tiling structure on the host. The result is a plain structure whose bytes are
// its saved form, so a kernel can read the same definition by field name. Each field also notes itself as the
// program starts, which is how an operator's kernel gets the structure without including the host's header.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace npulens::tiling {

void save(const void* fields, size_t size_bytes, void* buffer, size_t capacity_bytes, const char* file,
          int line);

// `count` is 0 unless the field is an array.
bool note_field(const char* structure, const char* type, const char* name, size_t count);
bool note_use(const char* operator_name, const char* structure);

// A kernel does not see the host's aliases and enumerations, so a number goes by its size.
template <class T>
constexpr const char* kernel_type(const char* spelled) {
  constexpr const char* integers[][4] = {{"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                                         {"int8_t", "int16_t", "int32_t", "int64_t"}};
  if (std::is_same_v<T, bool>) return "bool";
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  if (std::is_class_v<T>) return spelled;
  return integers[!std::is_unsigned_v<T>][__builtin_ctz(sizeof(T))];
}

// After SetDataPtr, a buffer follows each change to the structure, until the tiling function returns.
struct Mirror {
  const char* fields;
  size_t bytes;
  char* buffer;
  void update(const void* changed) const {
    if (uintptr_t(changed) - uintptr_t(fields) < bytes) std::copy_n(fields, bytes, buffer);
  }
};
inline Mirror mirror;

template <class Fields>
struct Saveable {
  size_t GetDataSize() const { return mirror.update(this), sizeof(Fields); }
  void SetDataPtr(void* buffer) {
    mirror = {reinterpret_cast<const char*>(this), sizeof(Fields), static_cast<char*>(buffer)};
    mirror.update(this);
  }

  void SaveToBuffer(void* buffer, size_t capacity, const char* file = __builtin_FILE(),
                    int line = __builtin_LINE()) const {
    save(static_cast<const Fields*>(this), sizeof(Fields), buffer, capacity, file, line);
  }
};

}  // namespace npulens::tiling

#define NPULENS_NOTE_FIELD(type, name, count)                                    \
  static inline const bool npulens_noted_##name = ::npulens::tiling::note_field( \
      npulens_name, ::npulens::tiling::kernel_type<type>(#type), #name, count);

#define BEGIN_TILING_DATA_DEF(class_name)                                  \
  struct alignas(8) class_name : ::npulens::tiling::Saveable<class_name> { \
    static constexpr const char* npulens_name = #class_name;

#define TILING_DATA_FIELD_DEF(data_type, field_name)                  \
  NPULENS_NOTE_FIELD(data_type, field_name, 0)                        \
  void set_##field_name(data_type value) {                            \
    this->field_name = value, ::npulens::tiling::mirror.update(this); \
  }                                                                   \
  data_type get_##field_name() const { return this->field_name; }     \
  data_type field_name{};

#define TILING_DATA_FIELD_DEF_ARR(arr_type, arr_size, field_name)                            \
  NPULENS_NOTE_FIELD(arr_type, field_name, arr_size)                                         \
  void set_##field_name(const arr_type* values) {                                            \
    std::copy_n(values, arr_size, this->field_name), ::npulens::tiling::mirror.update(this); \
  }                                                                                          \
  arr_type* get_##field_name() { return this->field_name; }                                  \
  arr_type field_name[arr_size]{};

#define TILING_DATA_FIELD_DEF_STRUCT(struct_type, field_name) \
  NPULENS_NOTE_FIELD(struct_type, field_name, 0)              \
  struct_type field_name;

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(op_type, class_name) \
  inline const bool npulens_uses_##op_type = ::npulens::tiling::note_use(#op_type, class_name::npulens_name);
