// The steps of one call of an operator, which the runner and the aclnn calls share.
#pragma once

#include "operator/definition.h"
#include "operator/entry.h"
#include "template_keys.h"

namespace npulens::op {

// Why a call cannot be made, in whole sentences.
struct Refusal {
  std::string message;
};

struct TilingField {
  const char *structure, *type, *name;
  size_t count;
};
struct TilingUse {
  const char *operator_name, *structure;
};

struct Registry {
  std::vector<ops::OpDef*> operators;
  std::vector<TilingField> fields;
  std::vector<TilingUse> uses;
  std::string logged_errors;
};
Registry& registry();
// Once a library has loaded, each operator takes on its config for the run's chip.
void apply_configs();
ops::OpDef& operator_named(const std::string& name);

const char* short_name(ge::DataType type);
ge::DataType type_named(const std::string& short_name);

// The type and format of each input and then each output, absent ones too.
struct Choice {
  ge::DataType type;
  ge::Format format;
};
// Finds the OpDef's combination that fits the call, and gives each output that has no type its own.
std::vector<Choice> choose_types(Call& call);
// Gives the outputs their shapes. False if the operator has no way to.
bool infer_shapes(Call& call);
void tile(Call& call);
size_t workspace_bytes(const Call& call);

void* load_library(const char* path);
// A copy on the device of `bytes` bytes, or with null `from` room for them.
void* on_device(const void* from, size_t bytes);
// What the kernel gets for a dynamic parameter: see basic/tensor_list.h.
void* tensor_list(const Tensors& tensors);
// Makes the start of the workspace the system's, for the next launch, and returns the user's part.
void* split_workspace(void* workspace, size_t bytes);
void enter(const char* library, uint32_t block_dim, uint32_t ub_bytes, void* stream,
           const std::vector<Argument>& arguments);

}  // namespace npulens::op
