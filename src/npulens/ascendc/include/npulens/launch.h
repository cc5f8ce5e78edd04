// What the source rewriter turns launches, kernels and on-chip arrays into. See toolchain/rewriter.py.
#pragma once

#include <type_traits>
#include <typeinfo>

#include "basic/debug.h"
#include "basic/system.h"
#include "npulens/machine.h"

#if __NPU_ARCH__ == 3510
#include "npulens/threads.h"
#endif

namespace npulens {

struct KernelFacts {
  const char* name;
  uint32_t cubes, vectors;  // Of one block.
  bool auto_sync;
  bool coupled = false, simt = false;
};

// A number, or a dim3.
struct Extent {
  uint64_t x = 0, y = 1, z = 1;
};

// What is between `<<<` and `>>>`. The kernel's kind says what the sizes mean.
//   <<<blocks, UB bytes or nullptr, stream>>>          <<<grid, block, UB bytes, stream>>> for SIMT
struct LaunchSyntax {
  Extent sizes[4];
  uint32_t argument_count = 0;
  void* stream = nullptr;
};

// For the next kernel that this thread calls.
void push_launch(const LaunchSyntax& syntax);

template <class... Arguments>
void configure_launch(const Arguments&... arguments) {
  static_assert(sizeof...(Arguments) <= 4,
                "a launch is written kernel<<<blocks, nullptr, stream>>>(arguments)");
  LaunchSyntax syntax;
  const auto note = [&](const auto& value) {
    Extent& size = syntax.sizes[syntax.argument_count++];
    if constexpr (std::is_convertible_v<decltype(value), void*>)
      syntax.stream = value;
    else if constexpr (std::is_convertible_v<decltype(value), uint64_t>)
      size.x = value;
    else if constexpr (std::is_class_v<std::decay_t<decltype(value)>>)
      size = {value.x, value.y, value.z};
  };
  (note(arguments), ...);
  push_launch(syntax);
}

// The body is copied byte by byte, as a board copies a kernel's arguments.
void start_kernel(const KernelFacts& facts, KernelEntry cube_entry, KernelEntry vector_entry, void* body,
                  size_t body_bytes);

template <class Body>
void enter_kernel(void* body) {
  Body own = *static_cast<Body*>(body);
  own();
}

template <class Body>
void run_kernel(const KernelFacts& facts, Body body) {
  start_kernel(facts, enter_kernel<Body>, enter_kernel<Body>, &body, sizeof body);
}

// The arguments of aclrtlaunch_NAME, on their way to the kernel. See toolchain/launch_stubs.py.
struct AnyPointer {
  const void* pointer;
  template <class T>
  operator T*() const {
    return (T*)pointer;
  }
};
struct AnyStruct {
  const void* pointer;
  template <class T>
  operator T() const {
    return *static_cast<const T*>(pointer);
  }
};

// ---- A file compiled in several passes ----
// Each device pass registers its version of a kernel before main() starts, and the host pass looks them up.
// `Tag` is declared inside the kernel, so its mangled name tells overloads and instantiations apart.

bool register_part(uint64_t unit, const char* tag, CoreKind kind, KernelEntry entry);
KernelEntry find_part(uint64_t unit, const char* tag, CoreKind kind);

template <class Tag, uint64_t unit, CoreKind kind, class Body>
const bool registered = register_part(unit, typeid(Tag).name(), kind, enter_kernel<Body>);

template <class Tag, uint64_t unit, class Body>
void run_host_part(const KernelFacts& facts, Body body) {
  const char* tag = typeid(Tag).name();
  start_kernel(facts, find_part(unit, tag, CoreKind::kCube), find_part(unit, tag, CoreKind::kVector), &body,
               sizeof body);
}

template <class Tag, uint64_t unit, CoreKind kind, class Body>
void run_device_part(const KernelFacts&, Body body) {
  if (registered<Tag, unit, kind, Body> && in_kernel()) enter_kernel<Body>(&body);
}

// ---- Inside a kernel ----

inline void use_system_workspace(const void* workspace) { system_workspace = (uint8_t*)workspace; }

// Under HAVE_WORKSPACE the kernel gets the part of its workspace that follows the API's own.
template <class T>
void split_workspace(T*& workspace) {
  use_system_workspace(workspace);
  if (workspace) workspace = (T*)((uint8_t*)workspace + kSystemWorkspaceBytes);
}

template <class... Arguments>
[[noreturn]] void fail_c_assertion(const char* condition, const char* file, unsigned line, const char*,
                                   const char* format = "failed.\n", Arguments... arguments) {
  printf("[ASSERT] %s:%u: Assertion `%s' ", file, line, condition);
  printf(format, printable(arguments)..., 0);
  fail_launch("The kernel's assert(%s) failed.", condition);
}

// What is cast to an on-chip pointer. An integer is an address in the running core's memory.
template <Memory memory>
struct AddressIn {
  void* pointer;
  template <class T>
  AddressIn(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      pointer = uint64_t(value) >> 32 ? (void*)uint64_t(value) : on_chip(memory, uint64_t(value));
    } else {
      pointer = (void*)value;
    }
  }
  operator void*() const { return pointer; }
};

template <class Array>
Array& on_chip_array(Memory memory, const void* site) {
  static_assert(std::extent_v<Array> > 0, "an on-chip array with no size is not supported by npulens yet");
  return *static_cast<Array*>(place_array(memory, sizeof(Array), site));
}

}  // namespace npulens
