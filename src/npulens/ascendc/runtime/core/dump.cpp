// DumpTensor and PrintTimeStamp, in the device's layout.
#include <cinttypes>

#include "basic/debug.h"
#include "basic/system.h"
#include "core.h"

namespace npulens {

namespace {

std::string type_name(DType dtype) {
  std::string name = name_of(dtype);
  for (char& letter : name) letter = std::tolower(letter);
  if (dtype == DType::kHif8) return "hifloat8";
  return dtype == DType::kBf16 ? "bfloat16" : name[0] == 'f' ? "float" + name.substr(2) : name;
}

const char* position_name(Memory memory) {
  return memory == Memory::kBt ? "BIAS" : memory == Memory::kFb ? "FIXBUF" : name_of(memory);
}

std::string element_text(Place place, DType dtype, size_t index) {
  constexpr uint64_t kBitsKeptInFb = 0x0000'7FE0'FFFF'E0FF;
  if (place.memory() == Memory::kFb && dtype == DType::kUint64)
    return std::to_string(place.as<uint64_t>()[index] & kBitsKeptInFb);
  if (dtype >= DType::kFp8E4M3 && dtype <= DType::kFp4E1M2) {
    const uint32_t bit = index * bits_in(dtype);
    return std::to_string(small_float_values(dtype)[place.data[bit / 8] >> bit % 8]);
  }
  std::string text;
  const bool known = with_type<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, half,
                               bfloat16_t, float, double>(
      dtype, [&](auto type) { text = std::to_string(printable(place.as<decltype(type)>()[index])); });
  if (!known) unsupported("DumpTensor of this data type");
  return text;
}

}  // namespace

void dump_tensor(Place place, DType dtype, uint32_t tag, uint32_t elements, const AscendC::ShapeInfo& shape) {
  const Memory memory = place.memory();
  if (is_foreign(memory)) return;
  const Operand dumped = region(place, Access::kRead, elements * bits_in(dtype) / 8);
  permitted_range(memory, extent_of(dumped), Access::kRead);
  std::printf("DumpTensor: desc=%u, addr=0x%" PRIx64 ", data_type=%s, position=%s, dump_size=%u\n", tag,
              memory == Memory::kGm ? uint64_t(place.data) : offset_of(place.data), type_name(dtype).c_str(),
              position_name(memory), elements);
  if (timing_only) return void(std::puts("(no values under --timing-only)"));
  const uint32_t dimensions = std::max<uint32_t>(shape.shapeDim, 1);
  const size_t shown = shape.shapeDim ? AscendC::GetShapeSize(shape) : elements;
  std::string text(dimensions, '[');
  for (size_t i = 0; i < shown; ++i) {
    text += i < elements ? element_text(place, dtype, i) : "-";
    size_t closed = 0;
    for (size_t span = 1; closed + 1 < dimensions; ++closed)
      if ((i + 1) % (span *= shape.shape[dimensions - 1 - closed])) break;
    if (i + 1 == shown) break;
    text += closed           ? std::string(closed, ']') + ",\n" + std::string(closed, '[')
            : dimensions > 1 ? ","
                             : ", ";
  }
  std::puts((text + std::string(dimensions, ']')).c_str());
}

void dump_register(const void* contents, DType dtype, uint32_t tag, uint32_t elements) {
  if (is_foreign(Pipe::kV)) return;
  std::printf("DumpTensor: desc=%u, addr=0x0, data_type=%s, position=REG, dump_size=%u\n", tag,
              type_name(dtype).c_str(), elements);
  if (timing_only) return void(std::puts("(no values under --timing-only)"));
  std::string text;
  for (size_t i = 0; i < elements; ++i) text += (i ? ", " : "") + element_text(contents, dtype, i);
  std::printf("[%s]\n", text.c_str());
}

int64_t system_ticks() {
  struct Readings {
    int64_t count = 0;  // So that a loop which waits for time to pass ends.
  };
  return this_core().instructions.size() + core_state<Readings>().count++;
}

void print_time_stamp(uint32_t tag) {
  std::printf("desc_id is %u, timestamp is NA (see the predicted timeline)\n", tag);
  mark_stamp(Pipe::kS, tag);
}

void mark_stamp(Pipe pipe, uint32_t tag) {
  const std::string name = "stamp " + std::to_string(tag);
  mark(Opcode::kMarkStart, name.c_str(), pipe);
  mark(Opcode::kMarkStop, name.c_str(), pipe);
}

}  // namespace npulens
