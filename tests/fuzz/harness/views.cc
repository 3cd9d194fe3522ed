#include "harness/views.h"

#include <fmt/format.h>

#include "harness/fuzzer.h"
#include "present/pictures.h"
#include "server/timeline/replies.h"
#include "session/diff.h"
#include "session/export.h"
#include "session/json.h"
#include "timeline/index.h"

namespace fleetprof::test {
namespace {

// Replies are only made. One that fails has given its error, which is all that is asked of it.
void Ask(absl::StatusOr<std::string> (*reply)(const Timeline&, const Query&),
         const Timeline& timeline, const std::string& query) {
  reply(timeline, Query(query)).IgnoreError();
}

void ViewRow(const Timeline& timeline, const std::string& row) {
  for (const double end : {timeline.duration_ns, timeline.duration_ns / 1e4}) {
    const std::string query = fmt::format("rows={}&start=0&end={}&width=50", row, end);
    Ask(SlicesReply, timeline, query);
    Ask(PickReply, timeline, query + "&search=a");
  }
}

void ViewTrack(const Timeline& timeline, const TimelineTrack& track) {
  ViewRow(timeline, fmt::format("{}:0-{}", track.id, track.lane_count() - 1));
  Ask(TotalsReply, timeline,
      fmt::format("tracks={}&start=0&end={}", track.id, timeline.duration_ns));
  for (const size_t event : {size_t{0}, track.events().size() - 1}) {
    const std::string query = fmt::format("track={}&at={}", track.id, track.AddressOf(event));
    Ask(EventReply, timeline, query);
    Ask(RelatedReply, timeline, query);
  }
}

void ViewFirstHost(const Timeline& timeline) {
  // An input can have thousands, which would be no finding and would take all the time.
  constexpr size_t kMostRows = 16;
  const auto first = [&](auto rows) { return rows.first(std::min(rows.size(), kMostRows)); };
  Ask(DerivedReply, timeline, "hosts=0");
  const DerivedTracks& derived = timeline.index->DerivedOf(0);
  for (const auto& track : first(timeline.index->TracksOf(0))) ViewTrack(timeline, *track);
  for (const auto& track : first(std::span(derived.tracks))) ViewTrack(timeline, *track);
  for (const auto& counter : first(std::span(derived.counters))) {
    ViewRow(timeline, std::to_string(counter.id));
  }
  Ask(SearchReply, timeline, "search=a");
  Ask(MatchReply, timeline, "search=a&from=1000");
  Ask(MatchReply, timeline, "search=a&from=1000&direction=previous");
}

}  // namespace

Session SessionOf(std::span<const std::string> profiles) {
  std::map<std::string, std::string> by_host;
  for (const std::string& each : profiles)
    by_host.emplace(fmt::format("h{}", by_host.size()), each);
  return Session::FromBytes(by_host);
}

bool ViewArguments(const Trace& trace) {
  constexpr std::string_view kNames[] = {"tf_op", "step_num", "flops", "correlation_id"};
  const auto read = [](size_t, std::span<const ArgumentView> found) {
    for (const ArgumentView& each : found)
      Require(each.has_value() || !(each.Number() || each.Integer()));
  };
  const std::unique_ptr<ArgumentReader> reader = trace.details->NewArgumentReader();
  absl::Status status = trace.details->VisitPrograms([](uint64_t, std::string_view) {});
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    status.Update(trace.VisitTypes(p, kNames, read));
    for (size_t t = 0; t < trace.planes[p].tracks.size(); ++t) {
      const Track& track = trace.planes[p].tracks[t];
      status.Update(trace.VisitEvents(p, t, kNames, read));
      status.Update(trace.VisitAggregated(p, t, kNames, read));
      for (size_t i = 0; i < track.size(); ++i) {
        Require(track.type[i] < trace.planes[p].types.size() && track.duration[i] >= 0 &&
                (i == 0 || track.start[i - 1] <= track.start[i]));
        status.Update(reader->Read(p, t, track.StoredIndex(i)).status());
      }
    }
  }
  return status.ok();
}

bool ViewSelectedTables(const Session& session, const Selection& selection) {
  const absl::StatusOr<FilledTables> filled = FillTables(session.listed(), AllTables(), selection);
  if (!filled.ok()) return false;
  for (const FilledTable& each : filled->tables) {
    const Table& table = each.table;
    for (const auto& row : table.rows) Require(row.size() == table.columns.size());
    if (table.rows.empty()) continue;
    if (IsTree(table.columns)) Arrange(table, {.unfold = Unfold::kFirst}).IgnoreError();
    const Table ends{table.columns, {table.rows.front(), table.rows.back()}};
    Require(!ToText(ends, TableColumn::kDetail).empty() && !ToJson(ends).empty());
  }
  return CountErrors(filled->problems) == 0;
}

bool ViewReport(const Session& session) {
  const auto report = session.report(WithGrid::kYes);
  Require(!ReportJson(*report).empty());
  const std::vector<StepBin> bins = BinSteps(report->grid, {}, 4);
  for (const StepBin bin : bins) SlowestOf(bin);
  MakeHeatMap(report->grid, bins, {Measure::Lateness(), Measure::Lateness()});
  return CountErrors(report->problems) == 0;
}

bool ViewTables(const Session& session) { return ViewSelectedTables(session, {}); }

bool ViewTimeline(const Session& session) {
  const auto timeline = session.timeline();
  try {
    TracksReply(*timeline, "");
    if (!timeline->hosts.empty()) ViewFirstHost(*timeline);
  } catch (const ReadFailure&) {
    return false;
  }
  return CountErrors(timeline->problems) == 0;
}

bool ViewDiff(const Session& session) {
  ListedSession last_host = session.listed();
  last_host.files = {session.listed().files.back()};
  const auto a = session.diff_side();
  const auto b = Session(last_host).diff_side();
  const absl::StatusOr<Comparison> comparison = CompareSessions(*a, *b);
  if (comparison.ok()) DiffJson(*a, *b, *comparison, {.fail_over = 0.05, .for_viewer = true});
  return comparison.ok();
}

bool ViewExport(const Session& session) {
  const ByteSink nowhere = [](std::string_view) { return absl::OkStatus(); };
  const auto exports = [&](ExportFormat::Kind kind) {
    return ExportSession(session.listed(), {.format = {kind}}, nowhere, [](const std::string&) {})
        .ok();
  };
  return exports(ExportFormat::kChromeJson) && exports(ExportFormat::kPerfetto);
}

}  // namespace fleetprof::test
