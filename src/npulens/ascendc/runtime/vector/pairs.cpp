// Instructions with two destinations.
#include <vector>

#include "npulens/vector_extras.h"
#include "wide.h"

namespace npulens::vec {
namespace {

// The sources' elements, one after the other, or none if the values are not wanted.
std::vector<uint8_t> issue_pairs(Opcode opcode, const char* name, Pair target, Pair source, DType dtype,
                                 uint32_t count) {
  const Sweep sweep = sweep_of(first(int32_t(count)), lanes_of(DType::kFp16));
  const uint64_t bytes = uint64_t(count) * bits_in(dtype) / 8,
                 first_bytes = source.second.data ? bytes : 2 * bytes;
  std::vector<Operand> operands;
  const auto add = [&](const char* what, Place place, Access access, uint64_t size) {
    require_place(what, place, Memory::kUb);
    operands.push_back(packed_region(place, access, size));
  };
  add("The first destination", target.first, Access::kWrite, bytes);
  add("The second destination", target.second, Access::kWrite, bytes);
  add("The first source", source.first, Access::kRead, first_bytes);
  if (source.second.data) add("The second source", source.second, Access::kRead, bytes);
  if (!issue_vector(opcode, dtype, dtype, ceil_div(bytes, kRepeatBytes), sweep.mode, operands.data(),
                    operands.size(), name))
    return {};
  std::vector<uint8_t> elements(source.first.data, source.first.data + first_bytes);
  if (source.second.data) elements.insert(elements.end(), source.second.data, source.second.data + bytes);
  return elements;
}

}  // namespace

void multiply_long(Pair target, Pair source, DType dtype, uint32_t count) {
  const auto factors = issue_pairs(Opcode::kVmul, "VMULL", target, source, dtype, count);
  for (size_t i = 0; i < count && !factors.empty(); ++i) {
    const uint64_t product =
        integer_at(factors.data(), i, dtype) * integer_at(factors.data(), count + i, dtype);
    target.first.as<uint32_t>()[i] = product, target.second.as<uint32_t>()[i] = product >> 32;
  }
}

void interleave(Pair target, Pair source, DType dtype, uint32_t count) {
  if (count % 2) fault("bad-argument", "Interleave's count is %u, but it must be even.", count);
  const uint32_t bits = bits_in(dtype);
  const auto elements = issue_pairs(Opcode::kVreducev2, "VINTLV", target, source, dtype, count);
  for (size_t i = 0; i < 2 * count && !elements.empty(); ++i)
    put_bits(i < count ? target.first.data : target.second.data, i < count ? i : i - count, bits,
             bits_at(elements.data(), i % 2 * count + i / 2, bits));
}

void deinterleave(Pair target, Pair source, DType dtype, uint32_t count) {
  const uint32_t bits = bits_in(dtype);
  const auto elements = issue_pairs(Opcode::kVreducev2, "VDINTLV", target, source, dtype, count);
  for (size_t i = 0; i < 2 * count && !elements.empty(); ++i)
    put_bits(i % 2 ? target.second.data : target.first.data, i / 2, bits, bits_at(elements.data(), i, bits));
}

}  // namespace npulens::vec
