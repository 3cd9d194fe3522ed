#include "analysis/replay/fix.h"
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <algorithm>
#include <cmath>
#include "base/text.h"

namespace fleetprof {
namespace {

// Beside `Fix::Kind`.
constexpr std::string_view kFixWords[] = {"host", "balance", "even", "no-sync", "waste",
                                          "op",   "span",    "self", "time"};
constexpr double kLargestFactor = 1000;

absl::Status Refusal(std::string_view text, std::string_view why) {
  return absl::InvalidArgumentError(fmt::format("the fix '{}' {}", ToPrintable(text), why));
}

}  // namespace

Fix Fix::OfName(Kind kind, std::string_view name, double factor) {
  Fix fix{kind, "", factor};
  for (const char c : name) {
    if (kind != Fix::Kind::kHost && std::string_view("*?[\\").find(c) != std::string_view::npos)
      fix.pattern += '\\';
    fix.pattern += c;
  }
  return fix;
}

absl::StatusOr<Fix> ParseFix(std::string_view typed) {
  const std::string_view text = Trim(typed);
  const size_t word_end = std::min(text.find_first_of("=:"), text.size());
  const std::string word = ToLower(Trim(text.substr(0, word_end)));
  const bool is_collectives = word == "collectives";
  const auto* known = std::ranges::find(kFixWords, is_collectives ? "time" : word);
  if (known == std::end(kFixWords)) {
    return Refusal(text,
                   "is none of host=NAME, op=GLOB:FACTOR, span=GLOB:FACTOR, self=GLOB:FACTOR, "
                   "time=KIND:FACTOR, collectives:FACTOR, waste=KIND, balance, even and no-sync");
  }
  Fix fix{static_cast<Fix::Kind>(known - kFixWords)};
  std::string_view rest = text.substr(word_end);
  if (fix.kind >= Fix::Kind::kOp) {
    const size_t colon = rest.rfind(':');
    if (colon == rest.npos || !absl::SimpleAtod(std::string(rest.substr(colon + 1)), &fix.factor) ||
        !(fix.factor >= 0 && fix.factor <= kLargestFactor)) {
      return Refusal(text, "must end in a factor from 0 to 1000, such as :0.5 for half the time");
    }
    rest = Trim(rest.substr(0, colon));
  }
  if (is_collectives || (fix.kind > Fix::Kind::kHost && fix.kind < Fix::Kind::kWaste)) {
    if (!rest.empty()) return Refusal(text, "takes no name");
    return is_collectives ? Fix::OfTime(WorkKind::kCollective, fix.factor) : fix;
  }
  if (rest.starts_with('=')) fix.pattern = Trim(rest.substr(1));
  if (fix.pattern.empty()) return Refusal(text, fmt::format("needs a name after '{}='", word));
  if (fix.kind == Fix::Kind::kWaste) {
    const auto* waste = std::ranges::find(kWasteNames, ToLower(fix.pattern));
    if (waste == std::end(kWasteNames))
      return Refusal(text, fmt::format("names none of {}", fmt::join(kWasteNames, ", ")));
    return Fix::OfWaste(static_cast<Waste::Kind>(waste - kWasteNames));
  }
  if (fix.kind != Fix::Kind::kTime) return fix;
  const auto* work = std::ranges::find(kWorkKindNames, ToLower(fix.pattern));
  if (work == std::end(kWorkKindNames))
    return Refusal(text, fmt::format("names none of {}", fmt::join(kWorkKindNames, ", ")));
  return Fix::OfTime(static_cast<WorkKind>(work - kWorkKindNames), fix.factor);
}

std::string ToString(const Fix& fix) {
  const std::string_view word = kFixWords[static_cast<size_t>(fix.kind)];
  if (fix.kind == Fix::Kind::kHost) return fmt::format("{}={}", word, fix.pattern);
  if (fix.kind == Fix::Kind::kWaste) return fmt::format("{}={}", word, NameOf(fix.waste));
  if (fix.kind < Fix::Kind::kOp) return std::string(word);
  if (fix.kind != Fix::Kind::kTime)
    return fmt::format("{}={}:{:.3g}", word, fix.pattern, fix.factor);
  if (fix.work == WorkKind::kCollective) return fmt::format("collectives:{:.3g}", fix.factor);
  return fmt::format("{}={}:{:.3g}", word, NameOf(fix.work), fix.factor);
}

bool IsAbout(const Fix& fix, const std::string& name) {
  if (fix.kind == Fix::Kind::kWaste) return !name.empty();
  const auto fits = [&](const char* text) { return fnmatch(fix.pattern.c_str(), text, 0) == 0; };
  return !name.empty() && (name == fix.pattern || fits(name.c_str()) ||
                           (Contains(name, ".py") && fits(name.c_str() + (name.rfind(' ') + 1))));
}

}  // namespace fleetprof
