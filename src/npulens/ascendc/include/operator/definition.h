// OpDef: an operator's parameters, attributes and host functions, and the macros that register them.
#pragma once

#include <deque>
#include <optional>

#include "graph/utils/type_utils.h"
#include "operator/contexts.h"

// A setting for the graph compiler, which a single launch has no use for.
#define NPULENS_GRAPH_SETTING(name)           \
  template <class T = int>                    \
  auto& name(const T& = {}, ...) {            \
    return *this;                             \
  }                                           \
  template <class T>                          \
  auto& name(std::initializer_list<T>, ...) { \
    return *this;                             \
  }

namespace ge {
class Operator;
}

namespace ops {
class OpAICoreConfig;
}

namespace npulens {
[[noreturn]] void unsupported(const char* what);
}

namespace npulens::op {

struct Functions {
  template <class Context>
  using Function = ge::graphStatus (*)(Context*);

  Functions& InferShape(Function<gert::InferShapeContext> function) { return infer_shape = function, *this; }
  Functions& InferDataType(Function<gert::InferDataTypeContext> function) {
    return infer_type = function, *this;
  }
  Functions& Tiling(Function<gert::TilingContext> function, size_t = 0) { return tile = function, *this; }
  template <class CompileInfo>
  Functions& TilingParse(Function<gert::TilingParseContext> function) {
    new_compile_info = []() -> void* { return new CompileInfo(); };
    return parse = function, *this;
  }
  NPULENS_GRAPH_SETTING(InferShapeRange)
  NPULENS_GRAPH_SETTING(InputsDataDependency)
  NPULENS_GRAPH_SETTING(TilingInputsDataDependency)
  NPULENS_GRAPH_SETTING(OutputShapeDependOnCompute)
  NPULENS_GRAPH_SETTING(PrivateAttr)

  Function<gert::InferShapeContext> infer_shape = nullptr;
  Function<gert::InferDataTypeContext> infer_type = nullptr;
  Function<gert::TilingContext> tile = nullptr;
  Function<gert::TilingParseContext> parse = nullptr;
  void* (*new_compile_info)() = nullptr;
};

// An operator's OpDef and its IMPL_OP lines, which may be in other files, fill in the same entry.
Functions& functions_of(const char* operator_name);
bool add_operator(ops::OpDef* definition);
// The operator's own AddConfig for the same chip wins.
bool add_config(const char* operator_name, const char* soc, const ops::OpAICoreConfig& config);

}  // namespace npulens::op

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <class Number>
  ScalarVar(ScalarType, Number number) : is_zero(number == 0) {}
  bool is_zero;
};

struct OpParamDef {
  OpParamDef& ParamType(Option value) { return option = value, *this; }
  OpParamDef& DataType(std::vector<ge::DataType> values) { return types = values, *this; }
  OpParamDef& DataTypeList(std::vector<ge::DataType> values) { return is_free = true, DataType(values); }
  OpParamDef& Format(std::vector<ge::Format> values) { return formats = values, *this; }
  OpParamDef& FormatList(std::vector<ge::Format> values) { return Format({values.at(0)}); }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) type_leader = input;
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_leader = input;
    return *this;
  }
  OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) { return form = "array", *this; }
  OpParamDef& Scalar() { return form = "scalar", *this; }
  OpParamDef& ScalarList() { return form = "scalars", *this; }
  OpParamDef& OutputShapeDependOnCompute() { return shaped_by_kernel = true, *this; }
  OpParamDef& InitValue(uint64_t value) { return InitValue({ScalarType::UINT64, value}); }
  OpParamDef& InitValue(const ScalarVar& value) {
    if (!value.is_zero) npulens::unsupported("an InitValue other than 0");
    return starts_cleared = true, *this;
  }
  OpParamDef& InitValue(const std::vector<ScalarVar>& values) {
    for (const ScalarVar& value : values) InitValue(value);
    return *this;
  }
  NPULENS_GRAPH_SETTING(UnknownShapeFormat)
  NPULENS_GRAPH_SETTING(DataTypeForBinQuery)
  NPULENS_GRAPH_SETTING(FormatForBinQuery)
  NPULENS_GRAPH_SETTING(AutoContiguous)
  NPULENS_GRAPH_SETTING(IgnoreContiguous)
  NPULENS_GRAPH_SETTING(To)
  NPULENS_GRAPH_SETTING(Version)
  NPULENS_GRAPH_SETTING(Comment)

  std::string name;
  Option option = REQUIRED;
  std::vector<ge::DataType> types;  // One for each combination, unless `is_free`: then any goes with any.
  std::vector<ge::Format> formats;
  bool is_free = false, starts_cleared = false, shaped_by_kernel = false;
  std::string type_leader, shape_leader;
  const char* form = "tensor";  // How the aclnn call takes it.
};

struct OpAttrDef {
  OpAttrDef& AttrType(Option value) { return option = value, *this; }
  OpAttrDef& Bool(bool value = false) { return set("bool", value); }
  OpAttrDef& Int(int64_t value = 0) { return set("int", value); }
  OpAttrDef& Float(float value = 0) { return set("float", value); }
  OpAttrDef& String(const char* value = "") { return kind = "string", bytes = value, *this; }
  OpAttrDef& ListBool(std::vector<bool> values = {}) { return set("list of bool", values); }
  OpAttrDef& ListInt(std::vector<int64_t> values = {}) { return set("list of int", values); }
  OpAttrDef& ListFloat(std::vector<float> values = {}) { return set("list of float", values); }
  OpAttrDef& ListListInt(std::vector<std::vector<int64_t>> values = {}) {
    return set("list of list of int", values);
  }
  NPULENS_GRAPH_SETTING(Version)
  NPULENS_GRAPH_SETTING(Comment)

  std::string name;
  Option option = REQUIRED;
  const char* kind = "int";
  std::string bytes;

 private:
  template <class T>
  OpAttrDef& set(const char* new_kind, const T& value) {
    return kind = new_kind, bytes = npulens::op::attribute_bytes(value), *this;
  }
};

class OpAICoreConfig {
 public:
  OpAICoreConfig(const char* = nullptr) {}
  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
  NPULENS_GRAPH_SETTING(DynamicCompileStaticFlag)
  NPULENS_GRAPH_SETTING(DynamicFormatFlag)
  NPULENS_GRAPH_SETTING(DynamicRankSupportFlag)
  NPULENS_GRAPH_SETTING(DynamicShapeSupportFlag)
  NPULENS_GRAPH_SETTING(NeedCheckSupportFlag)
  NPULENS_GRAPH_SETTING(PrecisionReduceFlag)

  std::deque<OpParamDef> inputs, outputs;
  std::string kernel_file, kernel_function;
};

class OpAICoreDef {
 public:
  explicit OpAICoreDef(npulens::op::Functions& functions) : functions_(functions) {}
  OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*)) {
    return functions_.Tiling(function), *this;
  }
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {});
  NPULENS_GRAPH_SETTING(SetCheckSupport)
  NPULENS_GRAPH_SETTING(SetOpSelectFormat)
  NPULENS_GRAPH_SETTING(SetOpSupportInfo)
  NPULENS_GRAPH_SETTING(SetOpSpecInfo)
  NPULENS_GRAPH_SETTING(SetParamGeneralize)
  NPULENS_GRAPH_SETTING(LaunchWithZeroEleOutputTensors)

  std::optional<OpAICoreConfig> chosen;  // For the run's chip.

 private:
  npulens::op::Functions& functions_;
};

class OpDef {
 public:
  explicit OpDef(const char* type);
  OpParamDef& Input(const char* name) { return npulens_parameters.Input(name); }
  OpParamDef& Output(const char* name) { return npulens_parameters.Output(name); }
  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return core_; }
  OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*)) {
    return npulens_functions.InferShape(function), *this;
  }
  OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*)) {
    return npulens_functions.InferDataType(function), *this;
  }
  NPULENS_GRAPH_SETTING(SetInferShapeRange)
  NPULENS_GRAPH_SETTING(FormatMatchMode)
  NPULENS_GRAPH_SETTING(EnableFallBack)
  NPULENS_GRAPH_SETTING(Comment)

  // Users derive from this class, so plainer names would hide theirs.
  std::string npulens_name;
  npulens::op::Functions& npulens_functions;
  OpAICoreConfig npulens_parameters;
  std::deque<OpAttrDef> npulens_attributes;

 private:
  OpAICoreDef core_{npulens_functions};
};

}  // namespace ops

#undef NPULENS_GRAPH_SETTING

#define NPULENS_JOIN_EXPANDED(a, b) a##b
#define NPULENS_JOIN(a, b) NPULENS_JOIN_EXPANDED(a, b)
#define OP_ADD(type, ...) \
  static const bool npulens_added_##type = ::npulens::op::add_operator(new type(#type))
#define REGISTER_OP_AICORE_CONFIG(type, soc, ...) \
  static const bool npulens_configured_##type##soc = ::npulens::op::add_config(#type, #soc, (__VA_ARGS__)())
#define IMPL_OP(type) \
  static const auto& NPULENS_JOIN(npulens_functions_, __COUNTER__) = ::npulens::op::functions_of(#type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
