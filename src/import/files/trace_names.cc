#include "import/files/trace_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// A word and its number, such as "rank-3".
struct Numbered {
  size_t word;
  size_t word_end;
  size_t end;
  int64_t number;
};

// The last such in `stem`. `word` is in lower case, and is not the end of a longer word.
std::optional<Numbered> FindNumbered(std::string_view stem, std::string_view word) {
  const std::string lower = ToLower(stem);
  std::optional<Numbered> last;
  for (size_t at = lower.find(word); at != lower.npos; at = lower.find(word, at + 1)) {
    if (at > 0 && absl::ascii_isalpha(word.front()) && absl::ascii_isalpha(lower[at - 1])) continue;
    const size_t word_end = at + word.size();
    const size_t begin = word_end + (lower.find_first_of("-_=", word_end) == word_end ? 1 : 0);
    const size_t end = std::min(lower.find_first_not_of("0123456789", begin), lower.size());
    if (const auto number = NumberIn<int32_t>(stem.substr(begin, end - begin))) {
      last = {at, word_end, end, *number};
    }
  }
  return last;
}

constexpr std::string_view kSideMarks[] = {"async_llm", "graph_capture"};

std::string_view SideMarkIn(std::string_view stem) {
  for (const std::string_view mark : kSideMarks) {
    if (Contains(stem, mark)) return mark;
  }
  return {};
}

}  // namespace

std::optional<int64_t> RankInName(std::string_view stem) {
  std::optional<Numbered> found = FindNumbered(stem, "rank");
  const bool has_one_axis =
      Contains(stem, "-TP-") && !FindNumbered(stem, "-dp") && !FindNumbered(stem, "-pp");
  if (!found && has_one_axis) found = FindNumbered(stem, "-tp");
  return found ? std::optional(found->number) : std::nullopt;
}

std::string LessRank(std::string_view stem) {
  std::string rest(stem);
  if (const auto rank = FindNumbered(stem, "rank")) {
    rest.erase(rank->word_end, rank->end - rank->word_end);
  }
  return rest;
}

WorkerAndTime SplitWorkerAndTime(std::string_view stem) {
  constexpr size_t kDigitsOfMs = 13;
  constexpr size_t kDigitsOfNs = 19;
  const size_t dot = stem.rfind('.');
  const std::string_view digits = dot == stem.npos ? "" : stem.substr(dot + 1);
  const std::optional<int64_t> time = NumberIn<int64_t>(digits);
  const bool is_time = time && (digits.size() == kDigitsOfMs || digits.size() == kDigitsOfNs) &&
                       (digits.front() == '1' || digits.front() == '2');
  if (!is_time) return {stem};
  return {stem.substr(0, dot), digits.size() == kDigitsOfMs ? *time * 1'000'000 : *time};
}

std::string CaptureLabelIn(std::string_view stem) {
  if (!Contains(stem, "-TP-")) return std::string(SideMarkIn(stem));
  std::string label(stem);
  for (const std::string_view axis : {"-tp", "-dp", "-pp", "-ep"}) {
    if (const auto found = FindNumbered(label, axis)) {
      label.erase(found->word, found->end - found->word);
    }
  }
  return label;
}

bool IsSideTrace(std::string_view stem) { return !SideMarkIn(stem).empty(); }

bool IsMergedFrom(std::string_view merged, std::string_view stem) {
  if (!merged.starts_with(kMergedPrefix)) return false;
  const std::string id_and_axis = std::string(merged.substr(kMergedPrefix.size())) + "-TP-";
  return stem.starts_with(id_and_axis) || Contains(stem, "-" + id_and_axis);
}

}  // namespace fleetprof
