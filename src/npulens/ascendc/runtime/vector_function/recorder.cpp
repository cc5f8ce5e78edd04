// Recording a vector function.
#include "npulens/side_tables.h"
#include "npulens/vector_function.h"

namespace npulens {

namespace {

int depth = 0;
uint64_t operation_count = 0;

}  // namespace

bool execute(RegisterStep, std::initializer_list<RegisterTag*>, std::initializer_list<const RegisterTag*>,
             const UbAccess*) {
  if (!depth) fault("bad-argument", "Register operations belong inside a __simd_vf__ function.");
  ++operation_count;
  return true;
}

VectorFunction::VectorFunction() {
  if (!depth++) operation_count = 0;
}

VectorFunction::~VectorFunction() {
  if (--depth) return;
  Instruction call = instruction(Opcode::kSimdVf, Pipe::kV);
  call.count = operation_count;
  call.m = side_table<VectorFunctionRow>("vector_functions").add({operation_count});
  issue(call);
}

}  // namespace npulens
