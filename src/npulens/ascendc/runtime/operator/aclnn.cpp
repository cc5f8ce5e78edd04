// The two halves of an aclnn call: tiling, and then the launch.
#include "operator/aclnn.h"

#include <cstdio>
#include <cstring>

#include "acl/live_pointers.h"
#include "npulens/numbers.h"
#include "steps.h"

using namespace npulens::op;

namespace {

constexpr size_t kShapeBytes = 9 * sizeof(uint64_t);  // A rank and eight sizes.

npulens::acl::LivePointers live_tensors;

// A scalar or an array, which takes the type that the OpDef lists for it.
using Numbers = std::vector<long double>;

// Calls `use` with a value of the C++ type for `type`.
template <class Use>
void with_type(int type, Use use) {
  switch (type) {
    case ge::DT_FLOAT:
      return use(float{});
    case ge::DT_FLOAT16:
      return use(half{});
    case ge::DT_BF16:
      return use(bfloat16_t{});
    case ge::DT_DOUBLE:
      return use(double{});
    case ge::DT_INT8:
      return use(int8_t{});
    case ge::DT_UINT8:
    case ge::DT_BOOL:
      return use(uint8_t{});
    case ge::DT_INT16:
      return use(int16_t{});
    case ge::DT_INT32:
      return use(int32_t{});
    case ge::DT_UINT32:
      return use(uint32_t{});
    case ge::DT_INT64:
    case ge::DT_UINT64:
      return use(int64_t{});
    default:
      npulens::unsupported("a scalar of this type");
  }
}

template <class T>
using Through = std::conditional_t<std::is_class_v<T>, float, T>;

template <class T>
std::string list_bytes(const Numbers& numbers) {
  std::string bytes = attribute_bytes<uint64_t>(numbers.size());
  for (const long double number : numbers) bytes += attribute_bytes(T(number));
  return bytes;
}

}  // namespace

struct aclTensor : gert::Tensor {};
struct aclTensorList : std::vector<const aclTensor*> {};
struct aclScalar : Numbers {};

struct aclOpExecutor {
  Call call;
  std::string kernel_library;
  std::vector<void*> owned;  // Device memory that lasts until the launch has ended.
};

namespace {

Tensors tensors_of(const ops::OpParamDef& parameter, const void* argument) {
  Tensors tensors;
  if (!argument) {
    if (parameter.option != ops::OPTIONAL) throw Refusal{parameter.name + " is required, but is null."};
  } else if (parameter.option == ops::DYNAMIC) {
    for (const aclTensor* tensor : *static_cast<const aclTensorList*>(argument)) tensors.push_back(*tensor);
  } else if (!std::strcmp(parameter.form, "tensor")) {
    tensors.push_back(*static_cast<const aclTensor*>(argument));
  } else {
    const gert::Shape shape{int64_t(static_cast<const Numbers*>(argument)->size())};
    tensors.emplace_back().shape = {shape, shape};
  }
  return tensors;
}

void* numbers_on_device(const Numbers& numbers, ge::DataType type) {
  std::string bytes;
  for (const long double number : numbers)
    with_type(type, [&](auto zero) {
      using T = decltype(zero);
      bytes += attribute_bytes(T(Through<T>(number)));
    });
  return on_device(bytes.data(), bytes.size());
}

std::string attribute_of(const std::string& kind, const void* argument) {
  if (kind == "string") return static_cast<const char*>(argument);
  if (kind == "bool") return attribute_bytes(*static_cast<const bool*>(argument));
  if (kind == "int") return attribute_bytes(*static_cast<const int64_t*>(argument));
  if (kind == "float") return attribute_bytes(float(*static_cast<const double*>(argument)));
  const Numbers& numbers = *static_cast<const Numbers*>(argument);
  if (kind == "list of int") return list_bytes<int64_t>(numbers);
  return kind == "list of float" ? list_bytes<float>(numbers) : list_bytes<bool>(numbers);
}

std::string build_kernel(std::string command, uint64_t key, const std::vector<Choice>& choices) {
  static std::vector<std::pair<std::string, std::string>> built;
  const Variant variant = variant_of(key);
  command += " " + std::to_string(key) + " '" + variant.task_type + "' '" + variant.structure + "'";
  for (const Choice& choice : choices)
    command.append(" ").append(short_name(choice.type)).append(":").append(std::to_string(choice.format));
  for (const auto& [earlier, library] : built)
    if (earlier == command) return library;
  FILE* const builder = popen(command.c_str(), "r");
  if (!builder) throw Refusal{"The kernel's build could not be started."};
  std::string printed;
  for (int letter; (letter = std::fgetc(builder)) != EOF;) printed += char(letter);
  if (pclose(builder)) npulens::fault("bad-input", "%s", printed.c_str());
  return built.emplace_back(command, printed).second;
}

aclOpExecutor* new_executor(const Installed& installed, const void* const* arguments) {
  load_library(installed.host_library);
  aclOpExecutor executor{Call(operator_named(installed.name))};
  Call& call = executor.call;
  const auto& parameters = call.definition.npulens_parameters;
  const void* const* next = arguments;
  for (size_t i = 0; i < call.inputs.size(); ++i) call.inputs[i] = tensors_of(parameters.inputs[i], *next++);
  for (size_t i = 0; i < call.attributes.values.size(); ++i, ++next)
    if (*next) call.attributes.values[i] = attribute_of(call.definition.npulens_attributes[i].kind, *next);
  for (size_t i = 0; i < call.outputs.size(); ++i)
    call.outputs[i] = tensors_of(parameters.outputs[i], *next++);
  const std::vector<Choice> choices = choose_types(call);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!arguments[i] || parameters.inputs[i].option == ops::DYNAMIC ||
        !std::strcmp(parameters.inputs[i].form, "tensor"))
      continue;
    gert::Tensor& tensor = call.inputs[i][0];
    executor.owned.push_back(tensor.data =
                                 numbers_on_device(*static_cast<const Numbers*>(arguments[i]), tensor.type));
  }
  tile(call);
  executor.kernel_library = build_kernel(installed.builder, call.tiling_key, choices);
  return new aclOpExecutor(std::move(executor));
}

void launch_with(aclOpExecutor& executor, void* workspace, uint64_t workspace_size, aclrtStream stream) {
  Call& call = executor.call;
  if (workspace_size < workspace_bytes(call) || (workspace_bytes(call) && !workspace))
    throw Refusal{"The workspace must have " + std::to_string(workspace_bytes(call)) + " bytes."};
  std::vector<Argument> arguments;
  const auto add = [&](const ops::OpParamDef& parameter, const Tensors& tensors, bool is_output) {
    for (const gert::Tensor& tensor : tensors)
      if (is_output && (parameter.starts_cleared || call.clears_outputs))
        aclrtMemset(tensor.data, tensor.GetSize(), 0, tensor.GetSize());
    if (parameter.option == ops::DYNAMIC)
      arguments.push_back({executor.owned.emplace_back(tensor_list(tensors))});
    else
      arguments.push_back({tensors.empty() ? nullptr : tensors[0].data});
  };
  const auto& parameters = call.definition.npulens_parameters;
  for (size_t i = 0; i < call.inputs.size(); ++i) add(parameters.inputs[i], call.inputs[i], false);
  for (size_t i = 0; i < call.outputs.size(); ++i) add(parameters.outputs[i], call.outputs[i], true);
  size_t shape_bytes = 0;
  for (const ops::OpParamDef& output : parameters.outputs)
    shape_bytes += output.shaped_by_kernel * kShapeBytes;
  if (shape_bytes) arguments.push_back({executor.owned.emplace_back(on_device(nullptr, shape_bytes))});
  // Kernels that ask for no workspace still test it, and return at once if it is null.
  if (!workspace) workspace = executor.owned.emplace_back(on_device(nullptr, 0));
  arguments.push_back({split_workspace(workspace, workspace_bytes(call))});
  arguments.push_back(
      {executor.owned.emplace_back(on_device(call.tiling.GetData(), call.tiling.GetDataSize()))});
  enter(executor.kernel_library.c_str(), call.block_dim, call.dynamic_ub_bytes, stream, arguments);
}

aclnnStatus refused(const char* name, const Refusal& refusal) {
  std::fprintf(stderr, "npulens: aclnn%s: %s\n", name, refusal.message.c_str());
  return ACLNN_ERR_PARAM_INVALID;
}

}  // namespace

aclnnStatus npulens::op::prepare(const Installed& installed, const void* const* arguments,
                                 uint64_t* workspace_size, aclOpExecutor** executor) try {
  if (!workspace_size || !executor) return ACLNN_ERR_PARAM_NULLPTR;
  *executor = new_executor(installed, arguments);
  *workspace_size = workspace_bytes((*executor)->call);
  return ACLNN_SUCCESS;
} catch (const Refusal& refusal) {
  return refused(installed.name, refusal);
}

aclnnStatus npulens::op::execute(void* workspace, uint64_t workspace_size, aclOpExecutor* executor,
                                 aclrtStream stream) try {
  if (!executor) return ACLNN_ERR_PARAM_NULLPTR;
  launch_with(*executor, workspace, workspace_size, stream);
  for (void* data : executor->owned) aclrtFree(data);
  delete executor;
  return ACLNN_SUCCESS;
} catch (const Refusal& refusal) {
  return refused(executor->call.name, refusal);
}

aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }
aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType type, const int64_t* strides,
                           int64_t offset, aclFormat, const int64_t*, uint64_t, void* data) {
  if (rank > gert::Shape::kMaxDimNum) return nullptr;
  gert::Shape shape;
  int64_t elements = 1;
  for (uint64_t axis = rank; axis--; elements *= dims[axis]) {
    shape.SetDim(axis, dims[axis]);
    if (strides && elements && dims[axis] > 1 && strides[axis] != elements)
      npulens::unsupported("an aclTensor that is not contiguous");
  }
  const auto host_type = ge::DataType(type);
  char* const first = static_cast<char*>(data) + ge::GetSizeInBytes(offset, host_type);
  return live_tensors.add(new aclTensor{{{shape, shape}, host_type, {}, first}});
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
  if (tensor && !live_tensors.remove(tensor)) return ACLNN_ERR_PARAM_INVALID;
  return delete tensor, ACLNN_SUCCESS;
}

aclScalar* aclCreateScalar(void* value, aclDataType type) {
  auto* const scalar = new aclScalar;
  with_type(type, [&](auto zero) {
    using T = decltype(zero);
    scalar->push_back(Through<T>(*static_cast<T*>(value)));
  });
  return scalar;
}

aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return delete scalar, ACLNN_SUCCESS; }

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t size) {
  return new aclTensorList{{tensors, tensors + size}};
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  for (size_t index = 0; list && index < list->size(); ++index) aclDestroyTensor((*list)[index]);
  return delete list, ACLNN_SUCCESS;
}

#define NPULENS_NUMBERS(Name, Element, number)                               \
  struct acl##Name : Numbers {};                                             \
  acl##Name* aclCreate##Name(Element const* values, uint64_t size) {         \
    auto* const list = new acl##Name;                                        \
    for (uint64_t index = 0; index < size; ++index) list->push_back(number); \
    return list;                                                             \
  }                                                                          \
  aclnnStatus aclDestroy##Name(const acl##Name* list) { return delete list, ACLNN_SUCCESS; }
NPULENS_NUMBERS(IntArray, int64_t, values[index])
NPULENS_NUMBERS(FloatArray, float, values[index])
NPULENS_NUMBERS(BoolArray, bool, values[index])
NPULENS_NUMBERS(ScalarList, const aclScalar*, values[index]->front())
