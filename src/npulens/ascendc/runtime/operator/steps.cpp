#include "steps.h"

#include <dlfcn.h>

#include "acl/acl.h"
#include "basic/system.h"
#include "register/tilingdata_base.h"

namespace npulens::op {
namespace {

struct Slot {
  const ops::OpParamDef* parameter;
  Tensors* tensors;
};

std::vector<Slot> slots_of(Call& call) {
  const ops::OpAICoreConfig& parameters = call.definition.npulens_parameters;
  std::vector<Slot> slots;
  for (size_t i = 0; i < call.inputs.size(); ++i) slots.push_back({&parameters.inputs[i], &call.inputs[i]});
  for (size_t i = 0; i < call.outputs.size(); ++i)
    slots.push_back({&parameters.outputs[i], &call.outputs[i]});
  return slots;
}

const gert::Tensor* first_of(const std::vector<Slot>& slots, const std::string& name) {
  for (const Slot& slot : slots)
    if (slot.parameter->name == name && !slot.tensors->empty()) return &slot.tensors->front();
  return nullptr;
}

template <class T>
T in_combination(const std::vector<T>& values, size_t combination, T otherwise) {
  return values.empty() ? otherwise : values[std::min(combination, values.size() - 1)];
}

ge::DataType listed_type(const std::vector<Slot>& slots, const Slot& slot, size_t combination) {
  const ops::OpParamDef& parameter = *slot.parameter;
  if (const gert::Tensor* leader = first_of(slots, parameter.type_leader)) return leader->type;
  if (parameter.is_free && !slot.tensors->empty()) {
    for (const ge::DataType type : parameter.types)
      if (type == slot.tensors->front().type) return type;
  }
  return in_combination(parameter.types, combination, ge::DT_UNDEFINED);
}

bool fits(const std::vector<Slot>& slots, size_t combination) {
  for (const Slot& slot : slots)
    for (const gert::Tensor& tensor : *slot.tensors)
      if (tensor.type != ge::DT_UNDEFINED && tensor.type != listed_type(slots, slot, combination))
        return false;
  return true;
}

size_t count_combinations(const std::vector<Slot>& slots) {
  size_t count = 1;
  for (const Slot& slot : slots) count = std::max(count, slot.parameter->types.size());
  return count;
}

[[noreturn]] void refuse_types(const Call& call, const std::vector<Slot>& slots) {
  std::string given, listed;
  for (const Slot& slot : slots)
    for (const gert::Tensor& tensor : *slot.tensors)
      if (tensor.type != ge::DT_UNDEFINED)
        given += " " + slot.parameter->name + "=" + short_name(tensor.type);
  for (size_t combination = 0; combination < count_combinations(slots); ++combination) {
    listed += "\n ";
    for (const Slot& slot : slots) {
      const ops::OpParamDef& parameter = *slot.parameter;
      listed += " " + parameter.name + "=";
      listed += parameter.type_leader.empty()
                    ? short_name(in_combination(parameter.types, combination, ge::DT_UNDEFINED))
                    : "as " + parameter.type_leader;
    }
  }
  throw Refusal{call.definition.npulens_name + " does not take" + given + ". Its OpDef lists:" + listed};
}

template <class Context>
void run_host_function(Call& call, ge::graphStatus (*function)(Context*), const char* what) {
  Context context(call);
  registry().logged_errors.clear();
  const ge::graphStatus status = function(&context);
  tiling::mirror = {};
  if (status == ge::GRAPH_SUCCESS) return;
  const std::string& logged = registry().logged_errors;
  throw Refusal{std::string("The ") + what + " of " + call.name + " failed for these inputs." +
                (logged.empty() ? " It logged no error; see what it checks in op_host." : logged)};
}

}  // namespace

Call::Call(ops::OpDef& definition)
    : definition(definition),
      name(definition.npulens_name.c_str()),
      inputs(definition.npulens_parameters.inputs.size()),
      outputs(definition.npulens_parameters.outputs.size()) {
  for (const ops::OpAttrDef& attribute : definition.npulens_attributes)
    attributes.values.push_back(attribute.bytes);
}

gert::Tensor* tensor_at(std::vector<Tensors>& parameters, size_t index) {
  for (Tensors& tensors : parameters) {
    if (index < tensors.size()) return &tensors[index];
    index -= tensors.size();
  }
  return nullptr;
}

gert::Tensor* tensor_at(std::vector<Tensors>& parameters, size_t parameter, size_t instance) {
  const bool exists = parameter < parameters.size() && instance < parameters[parameter].size();
  return exists ? &parameters[parameter][instance] : nullptr;
}

size_t count_tensors(const std::vector<Tensors>& parameters) {
  size_t count = 0;
  for (const Tensors& tensors : parameters) count += tensors.size();
  return count;
}

std::vector<Choice> choose_types(Call& call) {
  const std::vector<Slot> slots = slots_of(call);
  // The OpDef has the last word. Type inference only picks among the combinations that fit.
  Call inferred = call;
  gert::InferDataTypeContext context(inferred);
  const std::vector<Slot> preferred = slots_of(inferred);
  const size_t count = count_combinations(slots);
  size_t chosen = 0;
  while (chosen < count && !fits(slots, chosen)) ++chosen;
  if (chosen == count) refuse_types(call, slots);
  if (const auto infer = call.definition.npulens_functions.infer_type) infer(&context);
  for (size_t other = count; other-- > 0;)
    if (fits(slots, other) && fits(preferred, other)) chosen = other;

  std::vector<Choice> choices;
  for (const Slot& slot : slots) {
    choices.push_back(
        {listed_type(slots, slot, chosen), in_combination(slot.parameter->formats, chosen, ge::FORMAT_ND)});
    for (gert::Tensor& tensor : *slot.tensors)
      tensor.type = choices.back().type, tensor.format.value = choices.back().format;
  }
  return choices;
}

bool infer_shapes(Call& call) {
  const auto infer = call.definition.npulens_functions.infer_shape;
  const std::vector<Slot> slots = slots_of(call);
  if (infer) run_host_function(call, infer, "shape inference");
  for (size_t index = call.inputs.size(); index < slots.size(); ++index) {
    const gert::Tensor* leader = first_of(slots, slots[index].parameter->shape_leader);
    if (!infer && !leader) return false;
    for (gert::Tensor& tensor : *slots[index].tensors) {
      const gert::Shape shape = (infer ? tensor : *leader).GetOriginShape();
      tensor.shape = {shape, shape};
    }
  }
  return true;
}

void tile(Call& call) {
  const Functions& functions = call.definition.npulens_functions;
  const std::string name = call.name;
  if (!functions.tile) throw Refusal{name + " has no tiling function. Name one with AICore().SetTiling."};
  if (functions.parse) {
    call.compile_info = functions.new_compile_info();
    run_host_function(call, functions.parse, "TilingParse function");
  }
  run_host_function(call, functions.tile, "tiling function");
  if (!call.block_dim)
    throw Refusal{"The tiling function of " + name + " left the block count at 0. It must call SetBlockDim."};
  if (!call.tiling.GetDataSize() || call.tiling.GetDataSize() > call.tiling.GetCapacity())
    call.tiling.SetDataSize(call.tiling.GetCapacity());
}

size_t workspace_bytes(const Call& call) {
  size_t bytes = 0;
  for (size_t index = 0; index < call.workspaces; ++index) bytes += call.workspace_bytes[index];
  return bytes;
}

void* load_library(const char* path) {
  void* const library = dlopen(path, RTLD_NOW);
  if (!library) throw Refusal{dlerror()};
  apply_configs();
  return library;
}

void* on_device(const void* from, size_t bytes) {
  void* data = nullptr;
  if (aclrtMalloc(&data, std::max<size_t>(bytes, 1), ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS)
    throw Refusal{"There is no room for " + std::to_string(bytes) + " bytes of device memory."};
  if (from && bytes) aclrtMemcpy(data, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  return data;
}

void* tensor_list(const Tensors& tensors) {
  std::vector<uint64_t> words(1);
  for (size_t index = 0; index < tensors.size(); ++index) {
    const gert::Shape& shape = tensors[index].GetStorageShape();
    words.push_back(index << 32 | shape.GetDimNum());
    for (size_t axis = 0; axis < std::max<size_t>(shape.GetDimNum(), 1); ++axis) words.push_back(shape[axis]);
  }
  words[0] = words.size() * sizeof(uint64_t);
  for (const gert::Tensor& tensor : tensors) words.push_back(uint64_t(tensor.data));
  return on_device(words.data(), words.size() * sizeof(uint64_t));
}

void* split_workspace(void* workspace, size_t bytes) {
  if (bytes < kSystemWorkspaceBytes) return workspace;
  system_workspace = static_cast<uint8_t*>(workspace);
  return system_workspace + kSystemWorkspaceBytes;
}

void enter(const char* library, uint32_t block_dim, uint32_t ub_bytes, void* stream,
           const std::vector<Argument>& arguments) {
  reinterpret_cast<Entry>(dlsym(load_library(library), "npulens_entry"))(block_dim, ub_bytes, stream,
                                                                         arguments.data());
}

}  // namespace npulens::op
