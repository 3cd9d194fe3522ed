#include "model/layer.h"
#include <fmt/format.h>
#include <algorithm>
#include <set>
#include <vector>
#include "base/number.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// A scope such as "FSDP::all_gather (layers.3)" around its last number, or around its star.
struct Numbered {
  explicit Numbered(std::string_view scope) : stem(scope) {
    const size_t last = scope.find_last_not_of(")]");
    if (last == scope.npos) return;
    const size_t first = scope[last] == '*' ? last : scope.find_last_not_of("0123456789", last) + 1;
    // The digits of "fc1" or "float32" are a part of the name, and count nothing.
    if (first > last || (first > 0 && !Contains("_.-[ #", scope.substr(first - 1, 1)))) return;
    stem = scope.substr(0, first);
    number = scope.substr(first, last + 1 - first);
    rest = scope.substr(last + 1);
  }

  std::string With(std::string_view numbers) const {
    return std::string(stem).append(number.empty() ? "" : numbers).append(rest);
  }

  std::string_view stem;
  std::string_view number;
  std::string_view rest;
};

// "3", "{0..7}", "{1,3}" or "{4,11,...,165}".
std::string ListOfNumbers(const std::set<uint64_t>& set) {
  const std::vector<uint64_t> numbers(set.begin(), set.end());
  if (numbers.size() == 1) return std::to_string(numbers[0]);
  if (numbers.size() > 2 && numbers.back() - numbers[0] == numbers.size() - 1)
    return fmt::format("{{{}..{}}}", numbers[0], numbers.back());
  constexpr size_t kMostListed = 4;
  if (numbers.size() <= kMostListed) return fmt::format("{{{}}}", fmt::join(numbers, ","));
  return fmt::format("{{{},{},...,{}}}", numbers[0], numbers[1], numbers.back());
}

void AppendScope(std::string& path, std::string_view scope) {
  path.append(path.empty() ? "" : "/").append(scope);
}

}  // namespace

std::string_view NameOf(Pass pass) {
  constexpr std::string_view kNames[] = {"forward", "backward", "recomputation", "optimizer",
                                         "other"};
  return kNames[static_cast<size_t>(pass)];
}

std::string_view StemOfScope(std::string_view scope) { return Numbered(scope).stem; }

std::string PatternOfLayer(std::string_view path) {
  std::string pattern;
  for (const std::string_view scope : Split(path, "/"))
    AppendScope(pattern, Numbered(scope).With("*"));
  return pattern;
}

std::string JoinLayers(std::string_view a, std::string_view b) {
  if (a == b) return std::string(a);
  const std::vector<std::string_view> others = Split(b, "/");
  std::string joined;
  for (size_t i = 0; const std::string_view scope : Split(a, "/")) {
    const bool is_shared = i < others.size() && others[i++] == scope;
    AppendScope(joined, is_shared ? std::string(scope) : Numbered(scope).With("*"));
  }
  return joined;
}

std::string NameOfRepeats(std::span<const std::string_view> paths) {
  const std::vector<std::string_view> first = Split(paths[0], "/");
  std::vector<std::set<uint64_t>> numbers(first.size());
  for (const std::string_view path : paths) {
    const std::vector<std::string_view> scopes = Split(path, "/");
    for (size_t i = 0; i < std::min(scopes.size(), first.size()); ++i) {
      if (const auto number = NumberIn<uint64_t>(Numbered(scopes[i]).number))
        numbers[i].insert(*number);
    }
  }
  std::string name;
  for (size_t i = 0; i < first.size(); ++i) {
    AppendScope(name, numbers[i].size() < 2 ? std::string(first[i])
                                            : Numbered(first[i]).With(ListOfNumbers(numbers[i])));
  }
  return name;
}

std::string EndOfLayer(std::string_view path) {
  constexpr size_t kRoom = 48;
  if (path.size() <= kRoom) return std::string(path);
  const size_t cut = std::min(path.find('/', path.size() - kRoom), path.rfind('/'));
  return cut == path.npos ? std::string(path) : "..." + std::string(path.substr(cut));
}

}  // namespace fleetprof
