// What a launch keeps beside its instructions. The rows are described in npulens/program.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <memory>
#include <vector>

namespace npulens {

std::vector<uint8_t>& side_table_bytes(const char* name);
std::shared_ptr<void>& launch_state_slot(const void* key);

// A table of the running launch, named as its field of Program. It lasts until the launch ends.
template <class Row>
class SideTable {
 public:
  explicit SideTable(const char* name) : bytes_(side_table_bytes(name)) {}
  uint32_t size() const { return bytes_.size() / sizeof(Row); }
  Row& operator[](uint32_t index) { return reinterpret_cast<Row*>(bytes_.data())[index]; }
  uint32_t add(const Row& row) {
    bytes_.insert(bytes_.end(), (const uint8_t*)&row, (const uint8_t*)(&row + 1));
    return size() - 1;
  }

 private:
  std::vector<uint8_t>& bytes_;
};

template <class Row>
SideTable<Row> side_table(const char* name) {
  return SideTable<Row>(name);
}

// The running launch's own T, made on first use.
template <class T>
T& launch_state() {
  static const char key = 0;
  std::shared_ptr<void>& state = launch_state_slot(&key);
  if (!state) state = std::make_shared<T>();
  return *static_cast<T*>(state.get());
}

}  // namespace npulens
