#include "template_keys.h"

#include <cstring>
#include <vector>

#include "ascendc/host_api/tiling/template_argument.h"
#include "npulens/machine.h"

namespace npulens::op {
namespace {

#define NPULENS_NAME(type) "KERNEL_TYPE_" #type,
constexpr const char* kTaskTypes[] = {NPULENS_KERNEL_TYPES(NPULENS_NAME)};

struct Line {
  SelectionLine::Kind kind;
  const char* name;
  std::vector<uint64_t> values;

  bool allows(uint64_t wanted) const {
    for (const uint64_t value : values)
      if (value == wanted || value == kOfTensor) return true;
    return false;
  }
};

struct Selection {
  const TemplateParameter* parameters;
  std::vector<Line> lines;
};

struct MadeKey {
  uint64_t key;
  bool lacks_selection;  // And so lacks what the others state.
  Variant variant;
};

std::vector<Selection> selections;
std::vector<MadeKey> made_keys;

const char* task_type_name(uint64_t number) {
  return number < std::size(kTaskTypes) ? kTaskTypes[number] : "";
}

// Fills in `variant` even where the arguments do not fit. A call never asks for a deterministic kernel, but
// takes one if there is no other.
enum class Fit { kNone, kDeterministic, kExact };
Fit fit_of(const Selection& selection, Numbers arguments, Variant& variant) {
  Fit fit = Fit::kExact;
  bool allowed = true;
  for (const Line& line : selection.lines) {
    if (line.kind == SelectionLine::kStructure) variant.structure = line.name;
    if (line.kind == SelectionLine::kKernelType) variant.task_type = task_type_name(line.values[0]);
    if (line.kind == SelectionLine::kDeterministic && !line.allows(false)) fit = Fit::kDeterministic;
    if (line.kind != SelectionLine::kValues && line.kind != SelectionLine::kSharedKernelType) continue;
    const TemplateParameter* parameter = selection.parameters;
    for (const uint64_t value : arguments) {
      if (std::strcmp(parameter++->name, line.name)) continue;
      allowed &= line.allows(value);
      if (line.kind == SelectionLine::kSharedKernelType) variant.task_type = task_type_name(value);
    }
  }
  return allowed ? fit : Fit::kNone;
}

MadeKey selected(uint64_t key, const TemplateParameter* parameters, Numbers arguments) {
  Variant chosen;
  Fit best = Fit::kNone;
  bool any_states = false;
  for (const Selection& selection : selections) {
    if (selection.parameters != parameters) continue;
    Variant variant;
    const Fit fit = fit_of(selection, arguments, variant);
    any_states |= *variant.task_type || *variant.structure;
    if (fit > best) best = fit, chosen = variant;
  }
  return {key, any_states && best == Fit::kNone, chosen};
}

}  // namespace

bool note_selections(const TemplateParameter* parameters,
                     std::initializer_list<std::initializer_list<SelectionLine>> given) {
  for (const auto lines : given) {
    Selection& selection = selections.emplace_back(Selection{parameters, {}});
    for (const SelectionLine& line : lines) {
      Line& kept = selection.lines.emplace_back(Line{line.kind, line.name, {}});
      for_each_listed(line.listing, line.numbers, [&](uint64_t value) { kept.values.push_back(value); });
    }
  }
  return true;
}

uint64_t key_of_arguments(const TemplateParameter* parameters, Numbers arguments) {
  uint64_t key = 0;
  int shift = 0;
  const TemplateParameter* parameter = parameters;
  for (const uint64_t value : arguments) {
    uint64_t code = parameter->count ? 0 : value;
    while (code < parameter->count && parameter->values[code] != value) ++code;
    if (code >> parameter->bits || (parameter->count && code == parameter->count))
      fault("bad-input", "The tiling key's argument %s is %lu, which ASCENDC_TPL_ARGS_DECL does not list.",
            parameter->name, value);
    key |= code << shift;
    shift += parameter++->bits;
  }
  made_keys.push_back(selected(key, parameters, arguments));
  return key;
}

Variant variant_of(uint64_t key) {
  for (auto made = made_keys.rbegin(); made != made_keys.rend(); ++made) {
    if (made->key != key) continue;
    if (made->lacks_selection)
      fault("bad-input",
            "No ASCENDC_TPL_ARGS_SEL has the arguments of the tiling key %lu, so no kernel is built for it.",
            key);
    return made->variant;
  }
  return {};
}

}  // namespace npulens::op
