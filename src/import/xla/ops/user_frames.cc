#include "import/xla/ops/user_frames.h"
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>
#include <algorithm>
#include "base/number.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// The package that a file is installed in; "python" for Python's own library. Empty for neither.
std::string_view PackageOf(std::string_view file) {
  constexpr std::string_view kFolder = "-packages/";
  if (const size_t at = file.rfind(kFolder); at != file.npos) {
    file.remove_prefix(at + kFolder.size());
    return file.substr(0, file.find('/'));
  }
  // A framework may also be a checkout.
  for (const std::string_view folder :
       {"/jax/_src/", "/flax/linen/", "/flax/nnx/", "/flax/core/", "/optax/_src/"}) {
    if (Contains(file, folder)) return folder.substr(1, folder.find('/', 1) - 1);
  }
  return Contains(file, "/lib/python3") || file.starts_with("<frozen") || file == "<string>"
             ? "python"
             : "";
}

bool IsFramework(std::string_view package) {
  constexpr std::string_view kNames[] = {
      "python", "jax",     "jaxlib",    "flax",      "optax",    "haiku",    "equinox",
      "chex",   "einops",  "jaxtyping", "typeguard", "beartype", "keras",    "tensorflow",
      "torch",  "torchax", "torch_xla", "absl",      "IPython",  "ipykernel"};
  return std::ranges::count(kNames, package) > 0;
}

}  // namespace

void UserFrames::Add(std::string_view file, int64_t line) {
  if (file.empty() || !own.empty()) return;
  const std::string_view package = PackageOf(file);
  is_in_optimizer = is_in_optimizer || (package == "optax" && !Contains(file, "/losses/"));
  if (package.empty()) own = fmt::format("{}:{}", file, line);
  if (!package.empty() && installed.empty() && !IsFramework(package))
    installed = fmt::format("{}:{}", file, line);
}

UserFrames UserFrames::OfText(std::string_view stack, std::string_view innermost) {
  std::vector<std::string_view> lines = Split(stack.empty() ? innermost : stack, "\n");
  if (!lines.empty() && !lines[0].starts_with(innermost)) std::ranges::reverse(lines);
  UserFrames frames;
  for (std::string_view file : lines) {
    std::optional<int64_t> line;
    for (size_t colon = file.rfind(':'); colon != file.npos; colon = file.rfind(':')) {
      const std::optional<int64_t> number = NumberIn<int64_t>(file.substr(colon + 1));
      if (!number) break;
      line = number;
      file = file.substr(0, colon);
    }
    if (line) frames.Add(file, *line);
  }
  return frames;
}

void ChooseSources(std::span<const UserFrames* const> frames, std::span<OpFacts> facts) {
  // A library of layers has a few lines that make ops for one call, and a model has many.
  constexpr size_t kFewestLinesOfModel = 16;
  absl::flat_hash_map<std::string_view, absl::flat_hash_set<std::string_view>> inside;
  for (const UserFrames* each : frames) {
    if (each != nullptr && !each->installed.empty()) inside[each->own].insert(each->installed);
  }
  for (size_t op = 0; op < facts.size(); ++op) {
    if (frames[op] == nullptr) continue;
    const auto& [own, installed, is_in_optimizer] = *frames[op];
    if (!installed.empty() && (own.empty() || inside[own].size() >= kFewestLinesOfModel)) {
      facts[op].source = installed;
    } else if (!own.empty()) {
      facts[op].source = own;
    }
  }
}

}  // namespace fleetprof
