// What the names of framework ops and of kernels tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace fleetprof {

struct FrameworkOp {
  std::string_view name;
  std::string_view type;  // Empty if the text is not a framework op's.
};

// Reads TensorFlow's "dense/MatMul:MatMul", tf.data's "Iterator::Batch", and JAX's "jit(f)/add:",
// whose type is its last part. Other text is all name. The views point into `text` or are static.
FrameworkOp ParseFrameworkOp(std::string_view text);

// The type that an op's name implies: "add" for "jit(f)/add_1".
std::string_view TypeFromName(std::string_view name);

// Whether a TensorFlow op of this type is a matrix product or a convolution.
bool IsMatrixOpType(std::string_view type);

// Splits "jit_f(123)".
std::pair<std::string_view, uint64_t> SplitModuleName(std::string_view name);

// "f" for "PjitFunction(f)".
std::string_view FunctionOfLaunch(std::string_view launch);

// Whether an event of Python's tracer is one of those functions of that file, as "$queue.py:180
// get" is "get" of "queue.py".
bool IsPythonFrame(std::string_view name, std::string_view file,
                   std::initializer_list<std::string_view> functions);

// The shape of an instruction's result, without its layout; empty if the text has none.
std::string ShapeIn(std::string_view instruction);

}  // namespace fleetprof
