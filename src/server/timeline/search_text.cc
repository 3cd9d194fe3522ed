#include "server/timeline/search_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "session/tables.h"
#include "table/terms.h"

namespace fleetprof {
namespace {

constexpr double kNsPerMs = 1e6;

constexpr std::pair<std::string_view, SearchScope::Text SearchScope::*> kTextConditions[] = {
    {"device", &SearchScope::device},   {"track", &SearchScope::track},
    {"program", &SearchScope::program}, {"program_id", &SearchScope::program_id},
    {"op", &SearchScope::op},           {"framework_op", &SearchScope::framework_op},
    {"source", &SearchScope::source},   {"inputs", &SearchScope::inputs},
    {"group", &SearchScope::group},     {"group_key", &SearchScope::group_key}};

absl::StatusOr<double> ParseTime(std::string_view text, double ns_per_unit) {
  const double ns = NumberIn<double>(text).value_or(NAN) * ns_per_unit;
  if (std::isfinite(ns)) return ns;
  return absl::InvalidArgumentError(fmt::format("'{}' is not a number", text));
}

// All times that would be rounded to `text`.
absl::StatusOr<TimeRange> ParseStart(std::string_view text) {
  constexpr double kPicosecond = 1e-3;
  FP_ASSIGN_OR_RETURN(const double ns, ParseTime(text, kNsPerMs));
  const size_t point = text.find('.');
  const size_t decimals = point == std::string_view::npos ? 0 : text.size() - point - 1;
  const double slack = kNsPerMs / 2 / std::pow(10, decimals) + kPicosecond;
  return TimeRange{ns - slack, ns + slack};
}

absl::StatusOr<TimeRange> ParseStretch(std::string_view text) {
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos) return absl::InvalidArgumentError("expected FROM..TO");
  FP_ASSIGN_OR_RETURN(const double from, ParseTime(text.substr(0, dots), kNsPerMs));
  FP_ASSIGN_OR_RETURN(const double to, ParseTime(text.substr(dots + 2), kNsPerMs));
  return TimeRange{from, to};
}

absl::Status Narrow(const std::string& name, const std::string& value, SearchScope& scope) {
  for (const auto& [known, field] : kTextConditions) {
    if (name != known) continue;
    scope.*field = value;
    return absl::OkStatus();
  }
  if (name == "host") {
    scope.hosts.push_back(value);
  } else if (name == "hosts") {
    std::ranges::move(ParseHostList(value), std::back_inserter(scope.hosts));
  } else if (name == "steps" || name == "step") {
    FP_ASSIGN_OR_RETURN(scope.steps, ParseStepRange(value));
  } else if (name == "as" && (value == "op" || value == "collective")) {
    scope.subject = value == "op" ? SearchScope::Subject::kOp : SearchScope::Subject::kCollective;
  } else if (name == "start_ms") {
    FP_ASSIGN_OR_RETURN(scope.start, ParseStart(value));
  } else if (name == "duration_us") {
    FP_ASSIGN_OR_RETURN(scope.duration, ParseTime(value, kNsPerMs / 1000));
  } else if (name == "longest_in_ms") {
    FP_ASSIGN_OR_RETURN(scope.longest_in, ParseStretch(value));
  } else {
    return absl::InvalidArgumentError(
        "a search takes conditions such as host=NAME, device=NAME, program=NAME or steps=10-20");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SearchText> ParseSearch(const std::string& text) {
  const std::vector<Term> terms = TermsOf(text);
  const auto is_condition = [](const Term& term) { return term.relation.has_value(); };
  if (terms.size() < 2 || !terms[0].is_quoted || is_condition(terms[0]) ||
      !std::all_of(terms.begin() + 1, terms.end(), is_condition)) {
    return SearchText{text};
  }
  SearchText search{fmt::format("\"{}\"", terms[0].name), {.typed = text}};
  for (const Term& term : std::span(terms).subspan(1)) {
    if (!term.value) continue;
    FP_RETURN_IF_ERROR(WithContext(
        term.whole, term.relation == Relation::kEqual
                        ? Narrow(term.name, *term.value, search.scope)
                        : absl::InvalidArgumentError("a search's conditions take only =")));
  }
  if (search.scope.duration && !search.scope.start) {
    return absl::InvalidArgumentError("duration_us goes with start_ms");
  }
  return search;
}

}  // namespace fleetprof
