// Shapes, tensors and attributes, as an operator's host functions see them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "graph/types.h"

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) {
    for (const int64_t dim : dims) AppendDim(dim);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = std::min(rank, kMaxDimNum); }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalidDimValue; }
  void SetDim(size_t index, int64_t value) {
    if (index >= kMaxDimNum) return;
    dims_[index] = value;
    rank_ = std::max(rank_, index + 1);
  }
  Shape& AppendDim(int64_t value) { return SetDim(rank_, value), *this; }
  const int64_t& operator[](size_t index) const { return dims_[index]; }
  int64_t& operator[](size_t index) { return dims_[index]; }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis)
      if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
    return size;
  }
  bool operator==(const Shape& other) const {
    return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum]{};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const Shape& origin, const Shape& storage) : origin_(origin), storage_(storage) {}
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  const Shape& GetShape() const { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_, storage_;
};

struct StorageFormat {
  ge::Format GetOriginFormat() const { return value == ge::FORMAT_FRACTAL_NZ ? ge::FORMAT_ND : value; }
  ge::Format GetStorageFormat() const { return value; }
  ge::Format value = ge::FORMAT_ND;
};

struct Tensor {
  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type); }
  ge::DataType GetDataType() const { return type; }
  const StorageFormat& GetFormat() const { return format; }
  ge::Format GetOriginFormat() const { return format.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format.GetStorageFormat(); }
  const void* GetAddr() const { return data; }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(data);
  }

  StorageShape shape;
  ge::DataType type = ge::DT_UNDEFINED;
  StorageFormat format;
  void* data = nullptr;
};
using CompileTimeTensorDesc = Tensor;

template <class T>
struct Range {
  Range(T* least = nullptr, T* most = nullptr) : least_(least), most_(most) {}
  T* GetMin() const { return least_; }
  T* GetMax() const { return most_; }
  void SetMin(T* least) { least_ = least; }
  void SetMax(T* most) { most_ = most; }

 private:
  T *least_, *most_;
};

// A count, which its elements follow in memory.
class ContinuousVector {
 public:
  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void* GetData() const { return this + 1; }

 private:
  uint64_t size_;
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

// Lists of int64_t, one after another.
struct ContinuousVectorVector : ContinuousVector {
  const ContinuousVector* Get(size_t index) const {
    auto* list = static_cast<const ContinuousVector*>(GetData());
    while (index--) list += 1 + list->GetSize();
    return list;
  }
};

struct RuntimeAttrs {
  size_t GetAttrNum() const { return values.size(); }
  template <class T>
  const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? reinterpret_cast<const T*>(values[index].c_str()) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto* GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

  std::vector<std::string> values;  // The bytes of each.
};

}  // namespace gert

namespace npulens::op {

template <class T>
std::string attribute_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string attribute_bytes(const std::vector<T>& values) {
  std::string bytes = attribute_bytes<uint64_t>(values.size());
  for (const T value : values) bytes += attribute_bytes(value);
  return bytes;
}

}  // namespace npulens::op
