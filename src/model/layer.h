// Where in the user's model an op belongs, and names for layers that repeat.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace fleetprof {

enum class Pass : uint8_t { kForward, kBackward, kRecomputation, kOptimizer, kOther };

// "forward", "backward", "recomputation", "optimizer" or "other", as in tables.
std::string_view NameOf(Pass pass);

struct Layer {
  // The user's modules and scopes, such as "Model/layers_3/mlp". Empty outside all of them.
  std::string path;
  // Set where the framework numbers modules through the whole model, as PyTorch does: the same path
  // with each module numbered within its parent, which is alike in every repeat and every run.
  std::string local_path;
  Pass pass = Pass::kOther;

  const std::string& id() const { return local_path.empty() ? path : local_path; }
  bool operator==(const Layer&) const = default;
};

// What the repeats of a scope share: "layers_" for "layers_3". A scope with no number is all stem.
std::string_view StemOfScope(std::string_view scope);

// What the repeats of a layer share: "Model/layers_*/mlp".
std::string PatternOfLayer(std::string_view path);

// Two paths of one pattern, with a star only in the scopes in which they differ.
std::string JoinLayers(std::string_view a, std::string_view b);

// One name for several paths of one pattern: "Model/layers_{0..3}/Dense_{0,2}".
std::string NameOfRepeats(std::span<const std::string_view> paths);

// The innermost few scopes of a long path, after "...".
std::string EndOfLayer(std::string_view path);

}  // namespace fleetprof
