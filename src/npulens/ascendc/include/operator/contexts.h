// What an operator's inference and tiling functions are given: three views of one call.
#pragma once

#include "operator/tensor.h"
#include "platform/platform_info.h"

namespace ops {
class OpDef;
}

namespace gert {

class TilingData {
 public:
  void* GetData() { return bytes_.data(); }
  size_t GetCapacity() const { return bytes_.size(); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  template <class T>
  ge::graphStatus Append(const T* values, size_t count) {
    if (size_ + count * sizeof(T) > GetCapacity()) return ge::GRAPH_FAILED;
    std::copy_n(reinterpret_cast<const char*>(values), count * sizeof(T), &bytes_[size_]);
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <class T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  std::string bytes_ = std::string(64 << 10, '\0');
  size_t size_ = 0;
};

}  // namespace gert

namespace npulens::op {

// The tensors given for one parameter: none for an absent optional one, any number for a dynamic one.
struct Tensors : std::vector<gert::Tensor> {
  using vector::vector;
  size_t GetInstanceNum() const { return size(); }
};

struct Call {
  explicit Call(ops::OpDef& definition);

  ops::OpDef& definition;
  const char* name;
  std::vector<Tensors> inputs, outputs;
  gert::RuntimeAttrs attributes;

  // What tiling decides.
  gert::TilingData tiling;
  uint64_t tiling_key = 0;
  uint32_t block_dim = 0, dynamic_ub_bytes = 0;
  size_t workspaces = 0, workspace_bytes[16]{};
  bool clears_outputs = false;
  void* compile_info = nullptr;
};

// By its place among all tensors that are present, or by parameter and instance. Null if there is none.
gert::Tensor* tensor_at(std::vector<Tensors>& parameters, size_t index);
gert::Tensor* tensor_at(std::vector<Tensors>& parameters, size_t parameter, size_t instance);
size_t count_tensors(const std::vector<Tensors>& parameters);

}  // namespace npulens::op

// The four ways to name an input, for a function `of` that takes a tensor or null.
#define NPULENS_INPUT_GETTERS(What, of)                                                       \
  auto GetInput##What(size_t index) const { return of(tensor_at(call_.inputs, index)); }      \
  auto GetDynamicInput##What(size_t parameter, size_t instance) const {                       \
    return of(tensor_at(call_.inputs, parameter, instance));                                  \
  }                                                                                           \
  auto GetOptionalInput##What(size_t index) const { return GetDynamicInput##What(index, 0); } \
  auto GetRequiredInput##What(size_t index) const { return GetDynamicInput##What(index, 0); }

namespace gert {

using AnchorInstanceInfo = npulens::op::Tensors;

class ExtendedKernelContext {
  static const Tensor* itself(const Tensor* tensor) { return tensor; }

 public:
  explicit ExtendedKernelContext(npulens::op::Call& call) : call_(call) {}

  NPULENS_INPUT_GETTERS(Desc, itself)
  NPULENS_INPUT_GETTERS(Tensor, itself)
  const Tensor* GetOutputDesc(size_t index) const { return output(index); }
  const RuntimeAttrs* GetAttrs() const { return &call_.attributes; }
  const char* GetNodeName() const { return call_.name; }
  const char* GetNodeType() const { return call_.name; }
  size_t GetComputeNodeInputNum() const { return count_tensors(call_.inputs); }
  size_t GetComputeNodeOutputNum() const { return count_tensors(call_.outputs); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const {
    return index < call_.inputs.size() ? &call_.inputs[index] : nullptr;
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const {
    return index < call_.outputs.size() ? &call_.outputs[index] : nullptr;
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return &npulens::op::platform; }

  // The context stands for its node too.
  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
  size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
  size_t GetIrInputsNum() const { return call_.inputs.size(); }
  auto GetInputInstanceInfo(size_t index) const { return GetIrInputInstanceInfo(index); }
  auto GetOutputInstanceInfo(size_t index) const { return GetIrOutputInstanceInfo(index); }

 protected:
  Tensor* output(size_t index) const { return tensor_at(call_.outputs, index); }
  npulens::op::Call& call_;
};
using ComputeNodeInfo = ExtendedKernelContext;

class InferShapeContext : public ExtendedKernelContext {
  static const Shape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetOriginShape() : nullptr; }

 public:
  using ExtendedKernelContext::ExtendedKernelContext;
  NPULENS_INPUT_GETTERS(Shape, shape_of)
  Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(shape_of(output(index))); }
};

// Shapes are known at a launch, so a function that takes this is compiled but never called.
class InferShapeRangeContext : public ExtendedKernelContext {
  static Range<Shape>* no_range(const Tensor*) { return nullptr; }

 public:
  NPULENS_INPUT_GETTERS(ShapeRange, no_range)
  Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};

class InferDataTypeContext : public ExtendedKernelContext {
  static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->type : ge::DT_UNDEFINED; }

 public:
  using ExtendedKernelContext::ExtendedKernelContext;
  NPULENS_INPUT_GETTERS(DataType, type_of)
  ge::DataType GetOutputDataType(size_t index) const { return type_of(output(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    return output(index) ? (output(index)->type = type, ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
  }
};

struct TilingParseContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;
  template <class T>
  T* GetCompiledInfo() {
    return static_cast<T*>(call_.compile_info);
  }
  const char* GetCompiledJson() const { return "{}"; }
};

class TilingContext : public ExtendedKernelContext {
  static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }

 public:
  using ExtendedKernelContext::ExtendedKernelContext;
  NPULENS_INPUT_GETTERS(Shape, shape_of)
  const StorageShape* GetOutputShape(size_t index) const { return shape_of(output(index)); }
  template <class T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(call_.compile_info);
  }

  TilingData* GetRawTilingData() { return &call_.tiling; }
  template <class T>
  T* GetTilingData() {
    if (sizeof(T) > call_.tiling.GetCapacity()) return nullptr;
    call_.tiling.SetDataSize(sizeof(T));
    return static_cast<T*>(call_.tiling.GetData());
  }
  size_t* GetWorkspaceSizes(size_t count) {
    if (count > std::size(call_.workspace_bytes)) return nullptr;
    call_.workspaces = count;
    return call_.workspace_bytes;
  }
  size_t GetWorkspaceNum() const { return call_.workspaces; }
  uint64_t GetTilingKey() const { return call_.tiling_key; }
  ge::graphStatus SetTilingKey(uint64_t key) { return call_.tiling_key = key, ge::GRAPH_SUCCESS; }
  uint32_t GetBlockDim() const { return call_.block_dim; }
  ge::graphStatus SetBlockDim(uint32_t blocks) { return call_.block_dim = blocks, ge::GRAPH_SUCCESS; }
  uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
  uint32_t GetDynUBufSize() const { return call_.dynamic_ub_bytes; }
  ge::graphStatus SetDynUBufSize(uint32_t bytes) { return call_.dynamic_ub_bytes = bytes, ge::GRAPH_SUCCESS; }
  uint32_t GetLocalMemorySize() const { return GetDynUBufSize(); }
  ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return SetDynUBufSize(bytes); }
  int32_t GetDeterministic() const { return 0; }
  // A launch has the chip to itself, so this asks for what is always so.
  ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }
  ge::graphStatus SetNeedAtomic(bool needed) { return call_.clears_outputs = needed, ge::GRAPH_SUCCESS; }
};

}  // namespace gert

#undef NPULENS_INPUT_GETTERS
