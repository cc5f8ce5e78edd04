// An operator's input that is a list of tensors. In GM it is a run of 64-bit words:
//
//   byte offset of the pointers | for each tensor: (index << 32 | dimensions), its shape | the pointers
//
// A tensor with no dimensions still has one word of shape.
#pragma once

#include "basic/tensor.h"

namespace AscendC {

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
  uint64_t GetDim() const { return dimensions_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t offset) const {
    if (offset >= dimensions_)
      npulens::fault("out-of-bounds", "GetShape asks for dimension %u of a tensor that has %u.", offset,
                     dimensions_);
    return shape_[offset];
  }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t elements = 1;
    for (uint32_t axis = 0; axis < dimensions_; ++axis) elements *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, elements);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint32_t dimensions_ = 0, index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* data, uint32_t length = UINT32_MAX, uint32_t shapeSize = UINT32_MAX) {
    Init(data, length, shapeSize);
  }

  // `length` is in bytes and `shapeSize` in tensors. Each is only checked, and only if given.
  void Init(void* data, uint32_t length = UINT32_MAX, uint32_t shapeSize = UINT32_MAX) {
    words_.SetGlobalBuffer(static_cast<uint64_t*>(data));
    pointers_ = words_.GetValue(0) / sizeof(uint64_t);
    size_ = 0;
    for (uint64_t word = 1; word < pointers_; word = after(word)) ++size_;
    const uint64_t bytes = (pointers_ + size_) * sizeof(uint64_t);
    if (bytes > length || (shapeSize != UINT32_MAX && shapeSize != size_))
      npulens::fault("bad-argument",
                     "The list holds %u tensors in %llu bytes, which is not what the call states.", size_,
                     (unsigned long long)bytes);
  }

  uint32_t GetSize() const { return size_; }

  template <class T>
  T* GetDataPtr(uint32_t index) const {
    if (index >= size_)
      npulens::fault("out-of-bounds", "This asks for tensor %u of a list that holds %u.", index, size_);
    return reinterpret_cast<T*>(words_.GetValue(pointers_ + index));
  }

  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    if (!desc.shape_) npulens::fault("bad-argument", "Call SetShapeAddr on a TensorDesc before GetDesc.");
    desc.data_ = GetDataPtr<T>(index);
    uint64_t word = 1;
    while (index--) word = after(word);
    const uint64_t header = words_.GetValue(word);
    desc.dimensions_ = uint32_t(header), desc.index_ = header >> 32;
    for (uint32_t axis = 0; axis < desc.dimensions_; ++axis)
      desc.shape_[axis] = words_.GetValue(word + 1 + axis);
  }

 private:
  uint64_t after(uint64_t header) const {
    const uint32_t dimensions = words_.GetValue(header);
    return header + 1 + (dimensions ? dimensions : 1);
  }

  GlobalTensor<uint64_t> words_;
  uint64_t pointers_ = 0;
  uint32_t size_ = 0;
};

}  // namespace AscendC
