#include "npulens/side_tables.h"

#include "core.h"

namespace npulens {

std::vector<uint8_t>& side_table_bytes(const char* name) { return current_launch->side_tables[name]; }

std::shared_ptr<void>& launch_state_slot(const void* key) { return current_launch->state[key]; }

}  // namespace npulens
