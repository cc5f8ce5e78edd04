// What a launch and its cores keep beside their instructions.
#include "core.h"
#include "npulens/side_tables.h"

namespace npulens {

int32_t intern_mask(const MaskRow& mask) {
  Launch& launch = *current_launch;
  const auto& words = mask.words;
  const auto [row, fresh] =
      launch.mask_rows.try_emplace({words[0], words[1], words[2], words[3]}, launch.masks.size());
  if (fresh) launch.masks.push_back(mask);
  return row->second;
}

uint16_t intern_label(const char* text) {
  this_core();
  auto& labels = current_launch->labels;
  const size_t row = std::find(labels.begin(), labels.end(), text) - labels.begin();
  if (row == labels.size()) labels.push_back(text);
  return row;
}

std::vector<uint8_t>& side_table_bytes(const char* name) { return current_launch->side_tables[name]; }

std::shared_ptr<void>& launch_state_slot(const void* key) { return current_launch->state[key]; }

void* core_state(int& slot, void* (*make)(), void (*destroy)(void*)) {
  static int slot_count = 0;
  if (slot == kNone) slot = slot_count++;
  auto& state = this_core().fiber->state;
  if (state.size() <= size_t(slot)) state.resize(slot_count);
  if (!state[slot]) {
    std::shared_ptr<void> made(make(), destroy);  // Making one may make others.
    state[slot] = std::move(made);
  }
  return state[slot].get();
}

}  // namespace npulens
