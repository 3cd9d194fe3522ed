#include "server/table_query.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace fleetprof {
namespace {

constexpr size_t kWidest = 4096;
constexpr size_t kMostSeries = 8;

absl::StatusOr<Unfold> ParseUnfold(const std::string& text) {
  if (text == "none") return Unfold::kNone;
  if (text == "first") return Unfold::kFirst;
  if (text == "all") return Unfold::kAll;
  return absl::InvalidArgumentError(fmt::format("unfold: '{}' is not none, first or all", text));
}

}  // namespace

absl::StatusOr<Selection> SelectionOf(const Query& query) {
  Selection selection{.hosts = ParseHostList(query.Text("hosts").value_or("")),
                      .focus = {query.Text("program").value_or(""), query.Text("op").value_or("")}};
  if (query.Has("depth")) {
    FP_ASSIGN_OR_RETURN(const uint32_t depth, query.Index("depth"));
    selection.focus.depth = std::min<uint32_t>(depth, INT32_MAX);
  }
  if (query.Has("steps")) {
    FP_ASSIGN_OR_RETURN(selection.steps, ParseStepRange(*query.Text("steps")));
  }
  return selection;
}

absl::StatusOr<Arrangement> ArrangementOf(const Query& query) {
  Arrangement arrangement{.filter = query.Text("filter").value_or(""),
                          .sort = query.Text("sort").value_or("")};
  if (query.Has("unfold")) {
    FP_ASSIGN_OR_RETURN(arrangement.unfold, ParseUnfold(*query.Text("unfold")));
  }
  const std::string toggled = query.Text("toggle").value_or("");
  for (const std::string_view text : Split(toggled, ",")) {
    FP_ASSIGN_OR_RETURN(const uint32_t row, ParseIndex(text, "toggle"));
    arrangement.toggled.insert(row);
  }
  return arrangement;
}

absl::StatusOr<SeriesRequest> SeriesRequestOf(const Query& query) {
  SeriesRequest request{.most_series = kMostSeries, .first_peak = query.Has("first_peak")};
  FP_ASSIGN_OR_RETURN(request.x, query.Text("x"));
  FP_ASSIGN_OR_RETURN(request.y, query.Text("y"));
  const std::string by = query.Text("by").value_or("");
  for (const std::string_view name : Split(by, ",")) request.by.emplace_back(name);
  FP_ASSIGN_OR_RETURN(request.width, query.Index("width"));
  if (request.width == 0 || request.width > kWidest) {
    return absl::InvalidArgumentError(fmt::format("width must be from 1 to {}", kWidest));
  }
  if (query.Has("from") || query.Has("to")) {
    FP_ASSIGN_OR_RETURN(request.from, query.Number("from"));
    FP_ASSIGN_OR_RETURN(request.to, query.Number("to"));
    if (request.from > request.to) return absl::InvalidArgumentError("from lies after to");
  }
  return request;
}

}  // namespace fleetprof
