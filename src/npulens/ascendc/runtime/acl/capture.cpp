// Capturing streams into a model that runs later. Tasks run in the order in which they were captured, which
// is one that every event between the streams allows.
#include <fstream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "status.h"

using namespace npulens::acl;

namespace {

struct Model {
  std::vector<std::pair<std::string, Task>> tasks;
};

auto& models = *new Handles<Model>;
thread_local aclmdlRI capturing;
thread_local std::set<void*> captured;  // Streams, and the events recorded on them.

}  // namespace

aclError npulens::acl::submit(aclrtStream stream, const char* name, Task task) {
  if (!captured.count(stream)) return task();
  models.find(capturing)->tasks.emplace_back(name, std::move(task));
  return ACL_SUCCESS;
}

void npulens::acl::spread_capture(void* from, void* to) {
  if (captured.count(from)) captured.insert(to);
}

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode) {
  if (aclError error = check_stream(stream, __func__)) return error;
  if (capturing) return fail(ACL_ERROR_API_NOT_SUPPORT, __func__, "this thread is already capturing");
  captured = {stream};
  return models.create(&capturing, __func__);
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
  if (!captured.count(stream))
    return fail(ACL_ERROR_INVALID_PARAM, __func__, "the stream is not being captured");
  captured.clear();
  return give(modelRI, std::exchange(capturing, nullptr), __func__);
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
  if (aclError error = models.check(modelRI, __func__)) return error;
  for (const auto& [name, task] : models.find(modelRI)->tasks) {
    if (aclError error = submit(stream, name.c_str(), task)) return error;
  }
  return ACL_SUCCESS;
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t) {
  if (aclError error = models.check(modelRI, __func__)) return error;
  std::string names;
  for (const auto& task : models.find(modelRI)->tasks) {
    names += (names.empty() ? "{\"name\": \"" : ", {\"name\": \"") + task.first + "\"}";
  }
  if (std::ofstream(path) << "[" << names << "]" << std::endl) return ACL_SUCCESS;
  return fail(ACL_ERROR_INVALID_FILE, __func__, "the file cannot be written");
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) { return models.destroy(modelRI, __func__); }
