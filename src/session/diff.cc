#include "session/diff.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"
#include "present/diff_wording.h"
#include "present/findings.h"
#include "session/json.h"
#include "table/export.h"

namespace fleetprof {
namespace {

// The times in order, as means of neighbours where there are too many to draw.
Json SeriesJson(const std::vector<double>& lengths) {
  constexpr size_t kMostPoints = 200;
  const std::vector<size_t> edges = BatchEdges(lengths.size(), kMostPoints);
  Json series = Json::array();
  for (size_t i = 0; i + 1 < edges.size(); ++i) {
    const double sum =
        std::accumulate(lengths.begin() + edges[i], lengths.begin() + edges[i + 1], 0.0);
    series.push_back(MillisecondsJson(sum / static_cast<double>(edges[i + 1] - edges[i])));
  }
  return series;
}

Json SideJson(const DiffSide& read, bool with_series) {
  Json json = {{"session", read.session},
               {"location", ToValidUtf8(read.location.text())},
               {"hosts", read.side.summary.hosts.size()},
               {"devices", read.side.units},
               {"count", read.side.lengths.size()},
               {"problems", ToJson(read.problems)}};
  if (with_series) json["series_ms"] = SeriesJson(read.side.lengths);
  return json;
}

}  // namespace

DiffSide ReadDiffSide(const ListedSession& session, const OnProgress& on_progress) {
  OpSignatures signatures;
  std::vector<HostCosts> by_file(session.files.size());
  const auto visit = [&](size_t file, HostReader& reader) -> absl::Status {
    FP_RETURN_IF_ERROR(reader.Read());

    const Focus focus;
    const HostView host{*reader.model(), reader.summary(), focus, std::nullopt, reader.programs()};
    FP_ASSIGN_OR_RETURN(by_file[file], MeasureCosts(host, signatures));
    return absl::OkStatus();
  };
  LoadedJob loaded = LoadJob(session, {.visit = visit, .on_progress = on_progress});
  std::vector<HostCosts> costs;
  costs.reserve(loaded.files.size());
  for (const size_t file : loaded.files) costs.push_back(std::move(by_file[file]));
  const Job job(loaded.summaries, loaded.clocks);
  return {session.name, session.location, MakeSide(job, SummariseSession(job), costs),
          std::move(loaded.problems)};
}

absl::StatusOr<Comparison> CompareSessions(const DiffSide& a, const DiffSide& b) {
  FP_ASSIGN_OR_RETURN(Comparison comparison, Compare(a.side, b.side));
  if (a.location == b.location && a.session == b.session) {
    comparison.notes.emplace_back("A and B are the same session.");
  }
  for (const auto& [name, side] : {std::pair("A", &a), std::pair("B", &b)}) {
    if (const size_t unread = CountErrors(side->problems); unread > 0) {
      comparison.notes.push_back(
          fmt::format("{} of {} could not be read.", CountOf(unread, "file"), name));
    }
  }
  return comparison;
}

std::optional<bool> IsRegression(const Comparison& comparison, double share) {
  const Change& time = comparison.time;
  if (!time.margin) return std::nullopt;
  // Differences below a profile's resolution come from rounding.
  if (time.Difference() <= share * time.a + kLeastMarginMs) return false;
  return time.IsBeyondNoise() ? std::optional(true) : std::nullopt;
}

std::string DiffJson(const DiffSide& a, const DiffSide& b, const Comparison& comparison,
                     const DiffJsonOptions& options) {
  const NamedChange mean[] = {{"mean", comparison.time}};
  Json json = {{"a", SideJson(a, options.for_viewer)},
               {"b", SideJson(b, options.for_viewer)},
               {"per", comparison.Unit()},
               {"finding", HeadlineOf(comparison)},
               {"reasons", ReasonsOf(comparison)},
               {"notes", comparison.notes},
               {"time", Json::parse(ToJson(TableOf(mean))).front()}};
  if (options.fail_over) {
    const std::optional<bool> regression = IsRegression(comparison, *options.fail_over);
    json["regression"] = regression ? Json(*regression) : Json();
  }
  const auto add = [&](const char* name, Table table) {
    if (options.limit) json["left_out"][name] = KeepFirstRows(table, *options.limit);
    json[name] = Json::parse(ToJson(table));
    if (options.for_viewer) json["columns"][name] = Json::parse(ColumnsToJson(table));
  };
  add("percentiles", TableOf(comparison.percentiles));
  add("parts", TableOf(comparison.parts));
  add("layers", TableOf(comparison.layers));
  add("ops", TableOf(comparison.ops));
  add("spans", TableOf(comparison.spans));
  add("stragglers", TableOf(comparison.stragglers));
  return Dump(json, options.indent);
}

}  // namespace fleetprof
