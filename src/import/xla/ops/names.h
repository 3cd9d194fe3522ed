// What the names of framework ops and of kernels tell.
#pragma once

#include <string_view>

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

// Whether a GPU kernel's name shows a matrix instruction.
bool UsesTensorCores(std::string_view kernel);

}  // namespace fleetprof
