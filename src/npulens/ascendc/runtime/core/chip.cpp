// The settings that the runtime takes from its environment.
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "core.h"

namespace npulens {

uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  if (!text || !*text) return otherwise;
  char* end;
  const double value = std::strtod(text, &end);
  if (!*end && value >= 0) return std::min(value, 9e18);
  std::fprintf(stderr, "npulens: %s is `%s`, but must be a number such as 5000 or 4e9.\n", variable, text);
  std::_Exit(2);
}

const bool timing_only = setting("NPULENS_TIMING_ONLY", 0);

namespace {

const char* built_for = "";

Chip read_chip() {
  // What an executable runs on when it is started on its own, unless it was built for another.
  Chip chip{"Ascend910B1",
            1850,
            24,
            48,
            192 << 20,
            0,
            {0, 192 << 10, 512 << 10, 64 << 10, 64 << 10, 128 << 10, 1 << 10, 7 << 10},
            2201,
            0};
  std::map<std::string, uint64_t*> fields{{"clock_mhz", &chip.clock_mhz},
                                          {"cube_cores", &chip.cube_cores},
                                          {"vector_cores", &chip.vector_cores},
                                          {"l2_bytes", &chip.l2_bytes},
                                          {"coupled", &chip.coupled},
                                          {"arch", &chip.arch},
                                          {"ub_reserved_bytes", &chip.ub_reserved_bytes}};
  for (int memory = 0; memory < kMemoryCount; ++memory) {
    std::string name = name_of(Memory(memory));
    for (char& letter : name) letter = std::tolower(letter);
    fields[name + "_bytes"] = &chip.memory_bytes[memory];
  }
  const char* text = std::getenv("NPULENS_CHIP");
  std::istringstream words(text ? text : built_for);
  for (std::string key, value; std::getline(words >> std::ws, key, '=') && words >> value;) {
    if (key == "name") std::snprintf(chip.name, sizeof chip.name, "%s", value.c_str());
    if (fields.count(key)) *fields[key] = std::strtoull(value.c_str(), nullptr, 10);
  }
  return chip;
}

}  // namespace

bool note_built_for(const char* description) { return built_for = description; }

const Chip& chip() {
  static const Chip instance = read_chip();
  return instance;
}

}  // namespace npulens
