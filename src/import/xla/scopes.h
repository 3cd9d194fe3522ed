// The layer and the pass that the name of a framework's op tells.
#pragma once

#include <string_view>
#include "model/layer.h"

namespace fleetprof {

struct ScopedName {
  // Its pass is the forward one unless the name shows another.
  Layer layer;
  std::string_view primitive;      // The last part, without its number. It points into the name.
  bool is_differentiated = false;  // It lies inside JAX's grad or TensorFlow's gradients.
};

// Reads a name such as "jit(step)/transpose(jvp(Model))/while/body/checkpoint/mlp/dot_general" or
// "gradient_tape/model/dense/MatMul". What the framework adds is left out of the layer. Of several
// names that XLA has joined, the layer is the scope that those of their commonest pass share.
ScopedName ReadScopes(std::string_view name);

}  // namespace fleetprof
