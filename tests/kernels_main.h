// The host side of tests/kernels.py. The command line is: kernel number, what goes in <<<>>>, and a word for
// each argument, which is a number or the name of a file. A pointer's file is written back after the launch.
#include <cstdlib>
#include <cstring>

namespace harness {

struct Buffer {
  const char* file;
  void* device;
  size_t bytes;
};

inline char** words;
inline Buffer buffers[64];
inline size_t buffer_count;

__attribute__((noinline)) inline Buffer upload(const char* file) {
  FILE* stream = std::fopen(file, "rb");
  if (!stream) std::abort();
  std::fseek(stream, 0, SEEK_END);
  Buffer buffer{file, nullptr, size_t(std::ftell(stream))};
  std::rewind(stream);
  void* host = std::malloc(buffer.bytes);
  std::fread(host, 1, buffer.bytes, stream);
  std::fclose(stream);
  if (buffer.bytes) aclrtMalloc(&buffer.device, buffer.bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(buffer.device, buffer.bytes, host, buffer.bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  return buffers[buffer_count++] = buffer;
}

__attribute__((noinline)) inline void download() {
  for (size_t index = 0; index < buffer_count; ++index) {
    FILE* stream = std::fopen(buffers[index].file, "wb");
    std::fwrite(buffers[index].device, 1, buffers[index].bytes, stream);
    std::fclose(stream);
  }
}

template <class T>
T argument(const char* word) {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<T>(upload(word).device);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return T(std::strtoull(word, nullptr, 10));
  } else if constexpr (std::is_convertible_v<T, float>) {
    return T(std::strtod(word, nullptr));
  } else {
    return *static_cast<T*>(upload(word).device);
  }
}

template <class... Parameters>
__attribute__((noinline)) void offer(int number, void (*kernel)(Parameters...)) {
  if (number != std::atoi(words[1])) return;
  size_t given = 0;
  while (words[3 + given]) ++given;
  if (given != sizeof...(Parameters)) {
    std::fprintf(stderr, "The kernel takes %zu arguments, not %zu.\n", sizeof...(Parameters), given);
    std::exit(2);
  }
  struct Launch {  // Braces put the arguments in order.
    Launch(void (*kernel)(Parameters...), Parameters... values) {
      unsigned sizes[3]{};
      std::sscanf(words[2], "%u %u %u", sizes, sizes + 1, sizes + 2);
      npulens::configure_launch(sizes[0], sizes[1], sizes[2]);
      kernel(values...);
    }
  };
  char** next = words + 3;
  Launch{kernel, argument<Parameters>(*next++)...};
  download();
}

}  // namespace harness
