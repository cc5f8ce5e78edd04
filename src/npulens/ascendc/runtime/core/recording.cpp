// What a run leaves in the folder that NPULENS_RECORDING names.
//
//   <n>/instructions.bin, operands.bin, cores.bin, masks.bin, buffers.bin, allocations.bin, written.bin
//       The tables of the nth recorded launch, counted from 0, in the rows of npulens/program/layout.py.
//   <n>/NAME.bin
//       Each side table that the launch filled: see program/registers.py and program/threads.py.
//   <n>/launch.json, written last
//       {"kernel": NAME, "kind": KernelKind, "block_dim": N, "complete": BOOL, "labels": [TEXT],
//        "stacks": [STACK]}. A launch that a fault cut short is not complete.
//   fault.json
//       {"rule": TEXT, "exit_status": 1 or 2, "message": TEXT, "stack": STACK}
//   warning-<n>.json
//       {"message": TEXT, "stack": STACK}
//   unwritten
//       A link whose text says why a file could not be written. It needs no room on a full disk.
//
// NPULENS_SELECT_SKIP, _NAMES, _COUNT, _EACH and _KILL choose launches: see Selection in
// toolchain/execute.py.
//
// A STACK is [[MODULE PATH, OFFSET]], innermost first. Each offset lies within the calling instruction, and
// is what a symboliser takes.
#include <execinfo.h>
#include <fnmatch.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core.h"
#include "npulens/warning.h"

namespace npulens {

namespace {

namespace fs = std::filesystem;

const char* const folder = std::getenv("NPULENS_RECORDING");

std::string json_text(const std::string& text) {
  std::string json = "\"";
  for (const unsigned char letter : text) {
    char escape[8];
    std::snprintf(escape, sizeof escape, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c",
                  letter);
    json += escape;
  }
  return json + '"';
}

template <class Items, class Format>
std::string list_of(const Items& items, Format format) {
  std::string json;
  for (const auto& item : items) json += (json.empty() ? "" : ",") + format(item);
  return "[" + json + "]";
}

std::string located(uint64_t return_address) {
  static const std::string executable = fs::read_symlink("/proc/self/exe");
  static std::unordered_map<uint64_t, std::string> known;
  std::string& json = known[return_address];
  if (!json.empty()) return json;
  Dl_info info;
  link_map* module = nullptr;
  if (!dladdr1((void*)return_address, &info, (void**)&module, RTLD_DL_LINKMAP)) return json = "[\"\",0]";
  const std::string path = *module->l_name ? fs::absolute(module->l_name).string() : executable;
  return json = "[" + json_text(path) + "," + std::to_string(return_address - 1 - module->l_addr) + "]";
}

std::string stack_json(const std::vector<uint64_t>& stack) { return list_of(stack, located); }

class File {
 public:
  explicit File(const fs::path& path) : path_(path), stream_(path, std::ios::binary) {}
  ~File() {
    stream_.close();
    if (stream_) return;
    std::error_code no_other_way;
    fs::create_symlink(std::strerror(errno), fs::path(folder) / "unwritten", no_other_way);
    _exit(2);
  }
  template <class Rows>
  void write(const Rows& rows) {
    stream_.write((const char*)rows.data(), rows.size() * sizeof rows[0]);
  }

 private:
  fs::path path_;
  std::ofstream stream_;
};

// A kill leaves all of the file, or none.
void write_whole(const fs::path& path, const std::string& text) {
  const fs::path part = path.string() + "." + std::to_string(getpid());
  File(part).write(text);
  std::rename(part.c_str(), path.c_str());
}

void write_cores(const fs::path& path, const Launch& launch) {
  std::vector<CoreRow> rows;
  uint32_t first = 0, first_operand = 0;
  for (const Core& core : launch.cores) {
    CoreRow& row = rows.emplace_back(core.row);
    row.first_instruction = first;
    first += row.instruction_count = core.instructions.size();
  }
  File(path / "cores.bin").write(rows);
  File instructions(path / "instructions.bin"), operands(path / "operands.bin");
  for (const Core& core : launch.cores) {
    std::vector<Instruction> numbered = core.instructions;
    for (Instruction& each : numbered) each.first_operand += first_operand;
    for (const auto& [index, link] : core.links)
      numbered[index].link = rows[link.core].first_instruction + link.index;
    instructions.write(numbered);
    operands.write(core.operands);
    first_operand += core.operands.size();
  }
}

uint64_t recorded_count = 0;

bool recorded_all() { return recorded_count >= setting("NPULENS_SELECT_COUNT", UINT64_MAX); }

// A script may start several programs, so the next number is the first that none of them has taken.
fs::path claim_folder() {
  std::error_code reported_on_writing;
  fs::create_directories(folder, reported_on_writing);
  for (uint64_t number = recorded_count;; ++number) {
    const fs::path path = fs::path(folder) / std::to_string(number);
    if (fs::create_directory(path, reported_on_writing) || reported_on_writing) return path;
  }
}

}  // namespace

bool is_recording(const LaunchConfig& config) {
  static uint64_t seen = 0;
  static std::map<std::string, uint64_t> launches;
  const uint64_t each = setting("NPULENS_SELECT_EACH", UINT64_MAX);
  if (!folder || seen++ < setting("NPULENS_SELECT_SKIP", 0) || recorded_all()) return false;
  const char* const names = std::getenv("NPULENS_SELECT_NAMES");
  std::istringstream patterns(names ? names : "*");
  for (std::string pattern; std::getline(patterns, pattern, '|');)
    if (fnmatch(pattern.c_str(), config.name, 0) == 0) return ++launches[config.name] <= each;
  return false;
}

void write_recording(const Launch& launch, bool complete) {
  const fs::path path = claim_folder();
  write_cores(path, launch);
  File(path / "masks.bin").write(launch.masks);
  File(path / "buffers.bin").write(launch.buffers);
  File(path / "allocations.bin").write(live_allocations());
  File(path / "written.bin").write(launch.written_before);
  for (const auto& [name, bytes] : launch.side_tables) File(path / (name + ".bin")).write(bytes);
  write_whole(path / "launch.json", "{\"kernel\":" + json_text(launch.config.name) +
                                        ",\"kind\":" + std::to_string(int(launch.config.kind)) +
                                        ",\"block_dim\":" + std::to_string(launch.config.block_dim) +
                                        ",\"complete\":" + (complete ? "true" : "false") +
                                        ",\"labels\":" + list_of(launch.labels, json_text) +
                                        ",\"stacks\":" + list_of(launch.stacks, stack_json) + "}");
  ++recorded_count;
  if (complete && recorded_all() && setting("NPULENS_SELECT_KILL", 0)) _exit(0);
}

void warn_unmodelled(const char* what, const char* instead) {
  static std::vector<std::string> said;
  if (std::find(said.begin(), said.end(), what) != said.end()) return;
  said.emplace_back(what);
  const std::string message = said.back() + " is not modelled. " + instead;
  if (!folder) return void(std::fprintf(stderr, "npulens: warning: %s\n", message.c_str()));
  std::vector<uint64_t> stack(128);
  stack.resize(backtrace(reinterpret_cast<void**>(stack.data()), stack.size()));
  write_whole(fs::path(folder) / ("warning-" + std::to_string(said.size()) + ".json"),
              "{\"message\":" + json_text(message) + ",\"stack\":" + stack_json(stack) + "}");
}

void write_fault(const char* rule, int exit_status, const char* message, const std::vector<uint64_t>& stack) {
  if (!folder) {
    std::fprintf(stderr, "npulens: %s: %s\nStart the program with `npulens run` to see the source line.\n",
                 rule, message);
    return;
  }
  write_whole(fs::path(folder) / "fault.json",
              "{\"rule\":" + json_text(rule) + ",\"exit_status\":" + std::to_string(exit_status) +
                  ",\"message\":" + json_text(message) + ",\"stack\":" + stack_json(stack) + "}");
  if (current_launch && current_launch->recorded && std::string(rule) != "limit" &&
      std::string(rule) != "endless-loop")
    write_recording(*current_launch, false);
}

}  // namespace npulens
