// LocalTensor and GlobalTensor. `place()` gives either one to a machine instruction.
#pragma once

#include "basic/constants.h"
#include "basic/data_format.h"
#include "basic/l2_policy.h"
#include "basic/positions.h"
#include "npulens/queues.h"

namespace AscendC {

enum class CacheMode : uint8_t { CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1, CACHE_MODE_PERSISTENT = 4 };
enum CacheRwMode { READ = 1, WRITE = 2, RW = 3 };
using TTagType = int32_t;

// Where a local tensor lies. `logicPos` is a TPosition, and the length is in bytes.
struct TBuffAddr {
  uint32_t dataLen = 0, bufferAddr = 0;
  uint8_t logicPos = 0;
};

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t dimensions, const uint32_t extents[], uint8_t originalDimensions,
            const uint32_t originalExtents[], DataFormat format)
      : shapeDim(dimensions), originalShapeDim(originalDimensions), dataFormat(format) {
    if (dimensions > K_MAX_DIM || originalDimensions > K_MAX_DIM)
      npulens::fault("bad-argument", "A ShapeInfo has at most %d dimensions.", K_MAX_DIM);
    for (int i = 0; i < dimensions; ++i) shape[i] = extents[i];
    for (int i = 0; i < originalDimensions; ++i) originalShape[i] = originalExtents[i];
  }
  ShapeInfo(uint8_t dimensions, const uint32_t extents[], DataFormat format = DataFormat::ND)
      : ShapeInfo(dimensions, extents, dimensions, extents, format) {}

  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM], originalShape[K_MAX_DIM];
  DataFormat dataFormat = DataFormat::ND;
};

inline int GetShapeSize(const ShapeInfo& info) {
  int size = 1;
  for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
  return size;
}

}  // namespace AscendC

namespace npulens {

// The element type of a tensor's template argument, which may be a trait that names it `LiteType`.
template <class T, class = void>
struct ElementOf {
  using type = T;
};
template <class T>
struct ElementOf<T, std::void_t<typename T::LiteType>> {
  using type = typename T::LiteType;
};

// Libraries place a tensor by assigning to the fields of its `address_`. Each field here holds nothing: it
// finds its tensor from where it lies, and acts on that.
enum class AddressField : uint8_t { kPosition, kOffset, kBytes };
template <AddressField field>
struct AddressPart {
  template <class Value>
  void operator=(Value&& value);
  operator uint64_t() const;
};

// What tensors of every type and memory hold.
class TensorView {
 public:
  struct {
    AddressPart<AddressField::kPosition> logicPos;
    AddressPart<AddressField::kOffset> bufferAddr;
    AddressPart<AddressField::kBytes> dataLen;
  } address_;  // It must come first.

  Place place() const { return place_; }
  Slot* slot() const { return slot_; }
  AscendC::ShapeInfo GetShapeInfo() const { return shape_; }
  void SetShapeInfo(const AscendC::ShapeInfo& shape) { shape_ = shape; }

 protected:
  template <AddressField>
  friend struct AddressPart;

  TensorView() = default;
  TensorView(Place place, uint64_t bytes, AscendC::TPosition position, Slot* slot)
      : place_(place), bytes_(bytes), slot_(slot), position_(position) {}

  void advance(uint64_t bytes) {
    place_.data += bytes;
    bytes_ = bytes < bytes_ ? bytes_ - bytes : 0;
  }

  template <class T>
  NPULENS_INLINE T& element(uint64_t index, Access access) const {
    T* const pointer = place_.as<T>() + index;
    scalar_access(pointer, sizeof(T), place_.buffer, access);
    return *pointer;
  }

  Place place_;
  uint64_t bytes_ = 0;
  Slot* slot_ = nullptr;
  AscendC::TPosition position_ = AscendC::TPosition::GM;
  AscendC::ShapeInfo shape_;
};

template <AddressField field>
template <class Value>
void AddressPart<field>::operator=(Value&& value) {
  TensorView& tensor = *reinterpret_cast<TensorView*>(this - int(field));
  if (field == AddressField::kBytes) return void(tensor.bytes_ = uint64_t(value));
  if (field == AddressField::kPosition) tensor.position_ = AscendC::TPosition(uint64_t(value));
  const uint32_t offset = field == AddressField::kOffset ? uint64_t(value) : offset_of(tensor.place_.data);
  const Memory memory = memory_at(tensor.position_);
  tensor.place_ = memory == Memory::kGm ? (uint8_t*)uint64_t(offset) : on_chip(memory, offset);
}

template <AddressField field>
AddressPart<field>::operator uint64_t() const {
  const TensorView& tensor = *reinterpret_cast<const TensorView*>(this - int(field));
  return field == AddressField::kPosition ? uint64_t(tensor.position_)
         : field == AddressField::kOffset ? offset_of(tensor.place_.data)
                                          : tensor.bytes_;
}

// A pattern of Access, for `tensor(i)`: the reference that it returns may be read or written, and the
// runtime sees which from whether the element changes.
constexpr Access kByReference = Access(0xff);

}  // namespace npulens

namespace AscendC {

template <class T>
using PrimT = typename npulens::ElementOf<T>::type;

template <class T>
class LocalTensor : public npulens::TensorView {
 public:
  using PrimType = PrimT<T>;

  LocalTensor() = default;
  LocalTensor(TPosition position, uint32_t address, uint32_t elements)
      : TensorView(npulens::on_chip(npulens::memory_at(position), address),
                   npulens::bytes_in<PrimType>(elements), position, nullptr) {
    place_.buffer = npulens::declare_buffer(npulens::memory_at(position), address, bytes_);
  }
  // For the API's own use.
  LocalTensor(npulens::Place place, uint64_t bytes, TPosition position, npulens::Slot* slot = nullptr)
      : TensorView(place, bytes, position, slot) {}
  explicit LocalTensor(const TensorView& view) : TensorView(view) {}
  explicit LocalTensor(const TBuffAddr& address) { SetAddr(address); }

  NPULENS_INLINE PrimType GetValue(uint32_t index) const {
    if constexpr (std::is_same_v<PrimType, int4b_t>)
      return {uint8_t(element<uint8_t>(index / 2, npulens::Access::kRead) >> index % 2 * 4 & 15)};
    else
      return element<PrimType>(index, npulens::Access::kRead);
  }
  template <class Value>
  NPULENS_INLINE void SetValue(uint32_t index, const Value value) const {
    if constexpr (std::is_same_v<PrimType, int4b_t>) {
      uint8_t& pair = element<uint8_t>(index / 2, npulens::Access::kWrite);
      pair = (pair & 0xf0 >> index % 2 * 4) | (int4b_t{value}.storage & 15) << index % 2 * 4;
    } else {
      element<PrimType>(index, npulens::Access::kWrite) = static_cast<PrimType>(value);
    }
  }
  NPULENS_INLINE PrimType& operator()(uint32_t index) const {
    return element<PrimType>(index, npulens::kByReference);
  }

  // `dst = src0 + src1`
  template <class Formula>
  auto operator=(const Formula& formula) const -> decltype(formula.assign_to(*this)) {
    formula.assign_to(*this);
  }

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    rest.advance(npulens::bytes_in<PrimType>(offset));
    return rest;
  }
  template <class Other>
  LocalTensor<Other> ReinterpretCast() const {
    return LocalTensor<Other>(static_cast<const TensorView&>(*this));
  }
  template <class Other>
  void SetAddrWithOffset(LocalTensor<Other>& source, uint32_t offset) {
    *this = source[offset].template ReinterpretCast<T>();
  }

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    npulens::expose_buffer(place_.buffer);
    return uint64_t(place_.data) + npulens::bytes_in<PrimType>(offset);
  }
  int32_t GetPosition() const { return int32_t(position_); }
  uint32_t GetLength() const { return bytes_; }
  uint32_t GetSize() const { return npulens::elements_in<PrimType>(bytes_); }
  void SetSize(uint32_t elements) { bytes_ = npulens::bytes_in<PrimType>(elements); }
  void SetAddr(const TBuffAddr& address) {
    address_.logicPos = address.logicPos, address_.bufferAddr = address.bufferAddr, bytes_ = address.dataLen;
  }
  void InitBuffer(uint32_t address, uint32_t elements) { address_.bufferAddr = address, SetSize(elements); }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  TTagType GetUserTag() const { return owned_slot().user_tag; }
  void SetUserTag(TTagType tag) { owned_slot().user_tag = tag; }

 private:
  npulens::Slot& owned_slot() const {
    if (!slot_) npulens::fault("bad-argument", "Only a tensor from a TQue or TBuf has a user tag.");
    return *slot_;
  }
};

template <class T>
class GlobalTensor : public npulens::TensorView {
 public:
  using PrimType = PrimT<T>;

  GlobalTensor() = default;
  explicit GlobalTensor(const TensorView& view) : TensorView(view) {}

  void SetGlobalBuffer(PrimType* buffer, uint64_t elements = 0) {
    place_.data = (uint8_t*)buffer;
    bytes_ = npulens::bytes_in<PrimType>(elements);
  }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    if (mode == CacheMode::CACHE_MODE_PERSISTENT) npulens::note_eviction_order("CACHE_MODE_PERSISTENT");
    place_.cache = mode == CacheMode::CACHE_MODE_DISABLE ? npulens::Mode::kL2Bypass : npulens::Mode::kNone;
  }

  NPULENS_INLINE PrimType GetValue(uint64_t index) const {
    return element<PrimType>(index, npulens::Access::kRead);
  }
  NPULENS_INLINE void SetValue(uint64_t index, PrimType value) const {
    element<PrimType>(index, npulens::Access::kWrite) = value;
  }
  NPULENS_INLINE PrimType& operator()(uint64_t index) const {
    return element<PrimType>(index, npulens::kByReference);
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.advance(npulens::bytes_in<PrimType>(offset));
    return rest;
  }
  template <class Other>
  GlobalTensor<Other> ReinterpretCast() const {
    return GlobalTensor<Other>(static_cast<const TensorView&>(*this));
  }

  const PrimType* GetPhyAddr() const { return place_.template as<PrimType>(); }
  PrimType* GetPhyAddr(uint64_t offset) const { return (*this)[offset].place_.template as<PrimType>(); }
  uint64_t GetSize() const { return npulens::elements_in<PrimType>(bytes_); }
};

// Lays static tensors out one after another.
template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
 public:
  uint32_t GetCurAddr() const { return next_; }

  template <TPosition position, class T>
  LocalTensor<T> Alloc(uint32_t elements) {
    static_assert(GetPhyType(position) == hardware, "This position is not in the allocator's memory.");
    const LocalTensor<T> tensor(position, next_, elements);
    next_ += npulens::round_up(tensor.GetLength(), ONE_BLK_SIZE);
    return tensor;
  }
  template <class T>
  LocalTensor<T> Alloc(uint32_t elements) {
    return Alloc<npulens::position_in(npulens::Memory(hardware)), T>(elements);
  }
  template <TPosition position, class T, uint32_t elements>
  LocalTensor<T> Alloc() {
    return Alloc<position, T>(elements);
  }
  template <class T, uint32_t elements>
  LocalTensor<T> Alloc() {
    return Alloc<T>(elements);
  }

 private:
  uint32_t next_ = npulens::pipe_arena(npulens::Memory(hardware)).start;
};

}  // namespace AscendC
