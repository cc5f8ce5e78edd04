// What an operator's host library registers as it loads.
#include <strings.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <forward_list>

#include "register/tilingdata_base.h"
#include "steps.h"

namespace npulens::op {
namespace {

template <class Item>
Item& named(std::deque<Item>& items, const char* name) {
  for (Item& item : items)
    if (item.name == name) return item;
  items.emplace_back().name = name;
  return items.back();
}

// "ascend910" is an older chip, not the family of all that start so, and "ascend910_95" is the 950's older
// name.
bool is_running_on(const char* family) {
  if (!strcasecmp(family, "ascend910_95")) family = "ascend950";
  return strcasecmp(family, "ascend910") && !strncasecmp(family, chip().name, std::strlen(family));
}

auto& separate_configs() {
  static std::forward_list<std::pair<std::string, ops::OpAICoreConfig>> configs;
  return configs;
}

}  // namespace

Registry& registry() {
  static Registry instance;
  return instance;
}

Functions& functions_of(const char* operator_name) {
  static std::forward_list<std::pair<std::string, Functions>> entries;
  for (auto& [name, functions] : entries)
    if (name == operator_name) return functions;
  return entries.emplace_front(operator_name, Functions{}).second;
}

bool add_operator(ops::OpDef* definition) {
  registry().operators.push_back(definition);
  return true;
}

bool add_config(const char* operator_name, const char* soc, const ops::OpAICoreConfig& config) {
  if (is_running_on(soc)) separate_configs().emplace_front(operator_name, config);
  return true;
}

void apply_configs() {
  for (ops::OpDef* definition : registry().operators) {
    auto& chosen = definition->AICore().chosen;
    for (const auto& [name, config] : separate_configs())
      if (!chosen && name == definition->npulens_name) chosen = config;
    if (!chosen) continue;
    ops::OpAICoreConfig& own = definition->npulens_parameters;
    for (const auto& input : chosen->inputs) own.Input(input.name.c_str()) = input;
    for (const auto& output : chosen->outputs) own.Output(output.name.c_str()) = output;
    own.kernel_file = chosen->kernel_file, own.kernel_function = chosen->kernel_function;
  }
}

ops::OpDef& operator_named(const std::string& name) {
  for (ops::OpDef* definition : registry().operators)
    if (definition->npulens_name == name) return *definition;
  throw Refusal{"No operator " + name + " is registered."};
}

void log_error(const char* file, int line, const char* format, ...) {
  char text[1024];
  const int start = std::snprintf(text, sizeof text, "\n%.500s:%d: ", file, line);
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text + start, sizeof text - start, format, arguments);
  va_end(arguments);
  registry().logged_errors += text;
}

}  // namespace npulens::op

bool npulens::tiling::note_field(const char* structure, const char* type, const char* name, size_t count) {
  op::registry().fields.push_back({structure, type, name, count});
  return true;
}

bool npulens::tiling::note_use(const char* operator_name, const char* structure) {
  op::registry().uses.push_back({operator_name, structure});
  return true;
}

namespace ops {

OpParamDef& OpAICoreConfig::Input(const char* name) { return npulens::op::named(inputs, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return npulens::op::named(outputs, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  if (!std::strcmp(key, "opFile.value")) kernel_file = value;
  if (!std::strcmp(key, "opInterface.value")) kernel_function = value;
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
  if (npulens::op::is_running_on(soc)) chosen = config;
  return *this;
}

OpDef::OpDef(const char* type) : npulens_name(type), npulens_functions(npulens::op::functions_of(type)) {}
OpAttrDef& OpDef::Attr(const char* name) { return npulens::op::named(npulens_attributes, name); }

}  // namespace ops
