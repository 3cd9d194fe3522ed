// Finds the user's line in a call stack that ends in a framework.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include "model/op_facts.h"

namespace fleetprof {

// What a call stack says about whose code made an op. The text is "file:line".
struct UserFrames {
  // Is given each frame, from the innermost outwards.
  void Add(std::string_view file, int64_t line);
  // As a TPU records it: "file:line:column", a frame a line.
  static UserFrames OfText(std::string_view stack, std::string_view innermost);

  std::string own;        // The innermost outside installed packages.
  std::string installed;  // The innermost inside that, in a package that is no framework.
  bool is_in_optimizer = false;
};

// Gives each op the user's own line as its source, where it has one. A line that only calls a whole
// model from an installed package says nothing, so its ops get the lines of that model.
// `frames` lie beside `facts`, and are null for ops with no stack.
void ChooseSources(std::span<const UserFrames* const> frames, std::span<OpFacts> facts);

}  // namespace fleetprof
