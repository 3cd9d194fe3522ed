#pragma once

#include <absl/container/node_hash_map.h>
#include <vector>
#include "import/xla/hlo/module.h"
#include "import/xla/ops/user_frames.h"
#include "import/xla/scopes.h"

namespace fleetprof {

// Places a program's instructions in the user's model. It remembers what it has read, so one thread
// may use it at a time. The module must outlive it.
class ProgramLayers {
 public:
  explicit ProgramLayers(const hlo::Module& module);

  // The instruction whose name and stack stand for this one. One that the compiler made has none of
  // its own, and takes those of what it fuses, or else of what it works for.
  const hlo::Instruction& NamedFor(const hlo::Instruction& instruction) const;

  // Outside the gradient, what uses a gradient or is called through Optax is the optimizer's.
  Layer LayerOf(const hlo::Instruction& instruction);
  const ScopedName& ScopesOf(const hlo::Instruction& instruction);
  const UserFrames& FramesOf(const hlo::Instruction& instruction);

 private:
  const hlo::Instruction* NamedWithin(const hlo::Instruction& instruction) const;

  const hlo::Module& module_;
  std::vector<bool> uses_gradient_;  // Beside the instructions.
  absl::node_hash_map<std::string_view, ScopedName> scopes_;
  absl::node_hash_map<const hlo::SourceLocation*, UserFrames> frames_;
};

}  // namespace fleetprof
