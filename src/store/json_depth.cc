#include "store/json_depth.h"

#include <fmt/format.h>

namespace fleetprof {

absl::Status CheckJsonDepth(std::string_view subject, std::string_view text) {
  constexpr int kDeepest = 128;
  int depth = 0;
  bool is_quoted = false;
  // A parser stops at a bracket that closes nothing.
  for (size_t i = 0; i < text.size() && depth >= 0 && depth <= kDeepest; ++i) {
    const char c = text[i];
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  if (depth <= kDeepest) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} nests over {} deep", subject, kDeepest));
}

}  // namespace fleetprof
