#include "import/xla/scopes.h"
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <vector>
#include "base/text.h"
#include "import/common/words.h"
#include "import/xla/names.h"

namespace fleetprof {
namespace {

using ScopeList = std::vector<std::string_view>;

// The pieces between separators that no bracket encloses. "::" separates nothing.
ScopeList SplitOutsideBrackets(std::string_view text, char separator) {
  ScopeList pieces;
  size_t begin = 0;
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    if (text[i] != separator || depth > 0) continue;
    if (text.substr(i).starts_with("::")) {
      ++i;
      continue;
    }
    if (i > begin) pieces.push_back(text.substr(begin, i - begin));
    begin = i + 1;
  }
  if (begin < text.size()) pieces.push_back(text.substr(begin));
  return pieces;
}

bool IsFrameworksOwn(std::string_view scope, std::string_view outer) {
  constexpr std::string_view kNames[] = {"while",
                                         "cond",
                                         "scan",
                                         "checkpoint",
                                         "remat",
                                         "remat2",
                                         "closed_call",
                                         "core_call",
                                         "named_call",
                                         "pjit",
                                         "shard_map",
                                         "custom_lin",
                                         "custom_jvp_call",
                                         "custom_vjp_call",
                                         "custom_vjp_call_jaxpr",
                                         "body_pred",
                                         "StatefulPartitionedCall",
                                         "PartitionedCall"};
  const std::string_view stem = StemOfScope(scope);
  return std::ranges::count(kNames, scope) > 0 || (scope == "body" && outer == "while") ||
         (scope.starts_with("branch_") && scope.ends_with("_fun")) || stem == "replica_" ||
         stem == "tower_" || stem == "_" || Contains(scope, "->");
}

// One of the names that an op may have.
class NameReader {
 public:
  void Enter(std::string_view scope, int depth = 0) {
    const std::string_view outer = std::exchange(outer_, scope);
    const bool is_first = std::exchange(is_first_, false);
    const size_t open = scope.ends_with(')') ? scope.find('(') : scope.npos;
    const std::string_view wrapper = open == scope.npos ? "" : scope.substr(0, open);
    constexpr std::string_view kTransforms[] = {"jvp",   "transpose",  "vmap",
                                                "remat", "checkpoint", "vjp"};
    constexpr int kDeepest = 16;
    if (std::ranges::count(kTransforms, wrapper) > 0 && depth < kDeepest) {
      Transform(wrapper, scope.substr(open + 1, scope.size() - open - 2), depth);
    } else if (wrapper == "jit" || wrapper == "pjit" || wrapper == "pmap" || wrapper == "shmap") {
      const std::string_view function = scope.substr(open + 1, scope.size() - open - 2);
      is_optimizer_ = is_optimizer_ || SoundsLikeOptimizer(function);
      // The first is the program itself, and JAX's own helpers begin with an underscore.
      if (!is_first && !function.empty() && !function.starts_with('_') && function != "main" &&
          function != "shmap_body")
        scopes.push_back(function);
    } else if (scope == "rematted_computation") {
      is_recomputed_ = true;
    } else if (scope == "gradient_tape" || scope == "gradients" ||
               StemOfScope(scope) == "gradients_") {
      is_backward_ = is_differentiated = true;
    } else if (!IsFrameworksOwn(scope, outer) && !(is_backward_ && scope.ends_with("_grad"))) {
      is_optimizer_ = is_optimizer_ || (!is_differentiated && SoundsLikeOptimizer(scope));
      // A Flax module that calls its base class enters its own scope twice.
      if (scope != outer || scopes.empty()) scopes.push_back(scope);
    }
  }

  Pass pass() const {
    if (is_recomputed_) return Pass::kRecomputation;
    if (is_backward_) return Pass::kBackward;
    return is_optimizer_ && !is_differentiated ? Pass::kOptimizer : Pass::kForward;
  }

  ScopeList scopes;
  std::string_view primitive;
  bool is_differentiated = false;

 private:
  void Transform(std::string_view wrapper, std::string_view inside, int depth) {
    const bool repeats = wrapper == "jvp" && depth == 0 && is_backward_;
    is_backward_ = is_backward_ || wrapper == "transpose";
    is_differentiated = is_differentiated || is_backward_ || wrapper == "jvp";
    const ScopeList inner = SplitOutsideBrackets(inside, '/');
    // The backward pass of a checkpoint names its scopes once more, from the top of the gradient.
    if (repeats && !inner.empty()) scopes.erase(std::ranges::find(scopes, inner[0]), scopes.end());
    for (const std::string_view scope : inner) Enter(scope, depth + 1);
  }

  std::string_view outer_;
  bool is_first_ = true;
  bool is_backward_ = false;
  bool is_recomputed_ = false;
  bool is_optimizer_ = false;
};

// XLA joins names as "a/(b/x:c/y)", and did as "a/b/x;a/c/y".
void ReadJoined(std::string_view name, NameReader reader, int depth, std::vector<NameReader>& all) {
  constexpr size_t kMostNames = 64;
  constexpr int kDeepest = 8;
  constexpr size_t kMostScopes = 128;
  const ScopeList parts = SplitOutsideBrackets(name, '/');
  if (parts.empty() || all.size() == kMostNames) return;
  for (size_t i = 0; i < std::min(parts.size() - 1, kMostScopes); ++i) reader.Enter(parts[i]);
  const std::string_view last = parts.back();
  if (last.starts_with('(') && last.ends_with(')') && depth < kDeepest) {
    for (const std::string_view each : SplitOutsideBrackets(last.substr(1, last.size() - 2), ':'))
      ReadJoined(each, reader, depth + 1, all);
    return;
  }
  // The name of a call ends in a scope.
  if (last.ends_with(')')) {
    reader.Enter(last);
  } else {
    reader.primitive = TypeFromName(last);
  }
  all.push_back(std::move(reader));
}

}  // namespace

ScopedName ReadScopes(std::string_view name) {
  std::vector<NameReader> all;
  for (const std::string_view each : SplitOutsideBrackets(name, ';')) ReadJoined(each, {}, 0, all);
  if (all.empty()) return {};
  std::array<size_t, static_cast<size_t>(Pass::kOther)> votes{};
  for (const NameReader& each : all) ++votes[static_cast<size_t>(each.pass())];
  const auto pass = static_cast<Pass>(std::ranges::max_element(votes) - votes.begin());
  std::erase_if(all, [&](const NameReader& each) { return each.pass() != pass; });
  ScopeList shared = all[0].scopes;
  for (const NameReader& each : all)
    shared.erase(std::ranges::mismatch(shared, each.scopes).in1, shared.end());
  return {{.path = fmt::format("{}", fmt::join(shared, "/")), .pass = pass},
          all[0].primitive,
          all[0].is_differentiated};
}

}  // namespace fleetprof
