// The host program that npulens brings for an operator or a bare kernel. toolchain/operator/runner.py starts
// it:
//
//   REPLY describe HOST_LIBRARY
//   REPLY plan HOST_LIBRARY OPERATOR TILING_FILE
//       (input I TENSOR | output I TENSOR | attribute I FILE | infer)...
//   REPLY launch KERNEL_LIBRARY BLOCKS UB_BYTES
//       (null | number X | workspace BYTES | tensor BUFFER | list N BUFFER...)...
//
// TENSOR is `TYPE FILE RANK DIM...`, and BUFFER is `USE TENSOR`, where USE is in, out or inout.
// The file REPLY gets JSON, or with exit status 2 the reason why not.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "steps.h"

namespace npulens::op {
namespace {

struct Words {
  char** next;
  const char* word() { return *next++; }
  uint64_t number() { return std::strtoull(word(), nullptr, 10); }
};

// Null if the file is absent or empty.
void* mapped(const char* path, size_t* bytes = nullptr) {
  const int file = open(path, O_RDONLY);
  const off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
  void* const data = size ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) : nullptr;
  if (file >= 0) close(file);
  if (bytes) *bytes = size;
  return data;
}

void save(const char* path, const void* data, size_t bytes) {
  FILE* const file = std::fopen(path, "wb");
  if (!file || std::fwrite(data, 1, bytes, file) != bytes || std::fclose(file))
    throw Refusal{std::string("Cannot write ") + path + ". The disk may be full."};
}

gert::Tensor read_tensor(Words& words, const char*& path) {
  gert::Tensor tensor;
  tensor.type = type_named(words.word());
  tensor.data = mapped(path = words.word());
  gert::Shape shape;
  for (uint64_t rank = words.number(); rank--;) shape.AppendDim(words.number());
  tensor.shape = {shape, shape};
  return tensor;
}

template <class Items, class Print>
void print_list(FILE* reply, const char* before, const Items& items, Print print) {
  const char* separator = "";
  std::fprintf(reply, "%s[", before);
  for (const auto& item : items) std::fputs(separator, reply), print(item), separator = ",";
  std::fputs("]", reply);
}

void describe(FILE* reply) {
  const auto print_parameter = [&](const ops::OpParamDef& parameter) {
    std::fprintf(reply, R"({"name":"%s","option":%d,"form":"%s","starts_cleared":%s)", parameter.name.c_str(),
                 parameter.option, parameter.form, parameter.starts_cleared ? "true" : "false");
    std::fprintf(reply, R"(,"shaped_by_kernel":%s)", parameter.shaped_by_kernel ? "true" : "false");
    print_list(reply, R"(,"types":)", parameter.types,
               [&](ge::DataType type) { std::fprintf(reply, R"("%s")", short_name(type)); });
    std::fputs("}", reply);
  };
  print_list(reply, R"({"operators":)", registry().operators, [&](ops::OpDef* definition) {
    const ops::OpAICoreConfig& own = definition->npulens_parameters;
    std::fprintf(reply, R"({"name":"%s","kernel_file":"%s","kernel_function":"%s")",
                 definition->npulens_name.c_str(), own.kernel_file.c_str(), own.kernel_function.c_str());
    print_list(reply, R"(,"inputs":)", own.inputs, print_parameter);
    print_list(reply, R"(,"outputs":)", own.outputs, print_parameter);
    print_list(reply, R"(,"attributes":)", definition->npulens_attributes, [&](const ops::OpAttrDef& each) {
      std::fprintf(reply, R"({"name":"%s","option":%d,"kind":"%s"})", each.name.c_str(), each.option,
                   each.kind);
    });
    std::fputs("}", reply);
  });
  print_list(reply, R"(,"fields":)", registry().fields, [&](const TilingField& field) {
    std::fprintf(reply, R"(["%s","%s","%s",%zu])", field.structure, field.type, field.name, field.count);
  });
  print_list(reply, R"(,"uses":)", registry().uses, [&](const TilingUse& use) {
    std::fprintf(reply, R"(["%s","%s"])", use.operator_name, use.structure);
  });
  std::fputs("}", reply);
}

void plan(FILE* reply, Words words) {
  Call call(operator_named(words.word()));
  const char* const tiling_path = words.word();
  bool infers = false;
  while (*words.next) {
    const std::string what = words.word();
    if (what == "infer") {
      infers = true;
      continue;
    }
    const size_t index = words.number();
    if (what == "attribute") {
      size_t bytes;
      const char* const data = static_cast<char*>(mapped(words.word(), &bytes));
      call.attributes.values[index].assign(data, data + bytes);
    } else {
      const char* path;
      (what == "input" ? call.inputs : call.outputs)[index].push_back(read_tensor(words, path));
    }
  }
  const std::vector<Choice> choices = choose_types(call);
  if (infers) {
    const std::vector<Tensors> given = call.outputs;
    if (!infer_shapes(call))
      throw Refusal{call.definition.npulens_name +
                    " has no shape inference. Give the type and shape of each "
                    "output, as you would an input's."};
    for (size_t index = 0; index < given.size(); ++index)
      if (!given[index].empty() && !given[index][0].GetOriginShape().IsScalar())
        call.outputs[index] = given[index];
  }
  tile(call);
  save(tiling_path, call.tiling.GetData(), call.tiling.GetDataSize());
  const Variant variant = variant_of(call.tiling_key);
  std::fprintf(reply, R"({"variant":[%lu,"%s","%s"],)", call.tiling_key, variant.task_type,
               variant.structure);
  std::fprintf(reply, R"("block_dim":%u,"ub_bytes":%u,"workspace_bytes":%zu,"clears_outputs":%s)",
               call.block_dim, call.dynamic_ub_bytes, workspace_bytes(call),
               call.clears_outputs ? "true" : "false");
  print_list(reply, R"(,"choices":)", choices, [&](const Choice& choice) {
    std::fprintf(reply, R"(["%s",%d])", short_name(choice.type), choice.format);
  });
  print_list(reply, R"(,"shapes":)", call.outputs, [&](const Tensors& tensors) {
    print_list(reply, "", tensors, [&](const gert::Tensor& tensor) {
      const gert::Shape& shape = tensor.GetStorageShape();
      print_list(reply, "", std::vector(&shape[0], &shape[0] + shape.GetDimNum()),
                 [&](int64_t dim) { std::fprintf(reply, "%ld", dim); });
    });
  });
  std::fputs("}", reply);
}

void launch_kernel(Words words) {
  struct Buffer {
    std::string path;
    gert::Tensor tensor;
    bool is_saved;
  };
  std::vector<Buffer> buffers;
  const auto read_buffer = [&] {
    const std::string use = words.word();
    const char* path;
    gert::Tensor tensor = read_tensor(words, path);
    for (const Buffer& earlier : buffers)
      if (earlier.path == path) return earlier.tensor;
    tensor.data = on_device(tensor.data, tensor.GetSize());
    buffers.push_back({path, tensor, use != "in"});
    return tensor;
  };

  aclInit(nullptr);
  aclrtSetDevice(0);
  const char* const library = words.word();
  const uint32_t block_dim = words.number(), ub_bytes = words.number();
  std::vector<Argument> arguments;
  while (*words.next) {
    const std::string what = words.word();
    Argument& argument = arguments.emplace_back();
    if (what == "number") {
      argument.is_number = true, argument.number = std::strtold(words.word(), nullptr);
    } else if (what == "workspace") {
      const size_t bytes = words.number();
      argument.data = split_workspace(on_device(nullptr, bytes), bytes);
    } else if (what == "tensor") {
      const gert::Tensor tensor = read_buffer();
      argument.data = tensor.data, argument.bytes = tensor.GetSize();
    } else if (what == "list") {
      Tensors tensors(words.number());
      for (gert::Tensor& tensor : tensors) tensor = read_buffer();
      argument.data = tensor_list(tensors);
    }
  }
  enter(library, block_dim, ub_bytes, nullptr, arguments);
  for (const Buffer& buffer : buffers)
    if (buffer.is_saved) save(buffer.path.c_str(), buffer.tensor.data, buffer.tensor.GetSize());
}

}  // namespace

extern "C" int npulens_runner(char** arguments) {
  Words words{arguments + 1};
  FILE* const reply = std::fopen(words.word(), "w");
  const std::string command = words.word();
  try {
    if (command == "launch") {
      launch_kernel(words);
    } else {
      load_library(words.word());
      command == "plan" ? plan(reply, words) : describe(reply);
    }
  } catch (const Refusal& refusal) {
    std::fputs(refusal.message.c_str(), reply);
    return 2;
  }
  return 0;
}

}  // namespace npulens::op
