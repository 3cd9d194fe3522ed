#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "server/page/parts.h"
#include "server/timeline/run_encoding.h"
#include "session/load_timeline.h"
#include "timeline/excerpt.h"

namespace fleetprof {
namespace {

constexpr size_t kMostExamples = 10;
constexpr size_t kBytesForExamples = 450'000;

// How much of an example is drawn.
struct ExampleDetail {
  uint32_t width;
  uint32_t least_named_width;
  size_t tracks;  // Of each host.
  size_t rows;    // Of each track.
};
constexpr ExampleDetail kExampleDetails[] = {
    {1200, 3, 8, 10}, {1200, 24, 8, 10}, {600, 16, 8, 6}, {300, 16, 6, 3}, {150, 32, 3, 1}};

// The host that the finding is most about, and for comparison the next one that is not at fault.
// Where all are, it is simply the next one.
std::vector<const HostRow*> HostsToDraw(const Summary& summary, const Finding& finding) {
  const std::vector<HostRow>& hosts = summary.hosts;
  const size_t first =
      (std::ranges::find(hosts, finding.host(), &HostRow::name) - hosts.begin()) % hosts.size();
  if (hosts.size() == 1) return {&hosts[first]};
  std::set<std::string_view> at_fault(finding.hosts.begin(), finding.hosts.end());
  for (const Straggler& late : summary.stragglers) at_fault.insert(late.host);
  for (size_t distance = 1; distance < hosts.size(); ++distance) {
    const HostRow& other = hosts[(first + distance) % hosts.size()];
    if (!at_fault.contains(other.name)) return {&hosts[first], &other};
  }
  return {&hosts[first], &hosts[(first + 1) % hosts.size()]};
}

// An instant, such as a failed allocation's, gets about a step around it.
TimeRange RangeAround(const Finding& finding, const Summary& summary, const Timeline& timeline) {
  double start = ToNs(finding.example->begin);
  const double end = ToNs(finding.example->end);
  // A host that hangs may have stopped long before the others did.
  const auto host = std::ranges::find(timeline.hosts, finding.host(), &TimelineHost::name);
  if (host != timeline.hosts.end() && (*host)->summary.events > 0)
    start = std::min(start, ToNs((*host)->clock.MomentOf((*host)->summary.extent).end));
  const double step_ns = 1e6 * summary.StepLength().value_or(summary.duration_ms.value_or(0) / 10);
  const double margin = std::max({(end - start) / 10, (step_ns - (end - start)) / 2, 1.0});
  return {std::max(start - margin, 0.0), std::max(end, 0.0) + margin};
}

// Draws one finding's example, as often as it takes to fit.
class ExamplePainter {
 public:
  ExamplePainter(const Timeline& timeline, const Summary& summary, const Finding& finding)
      : timeline_(timeline),
        summary_(summary),
        finding_(finding),
        range_(RangeAround(finding, summary, timeline)) {
    if (!finding.cause.empty()) cause_ = timeline.index->Search('"' + finding.cause + '"');
  }

  Json Paint(const ExampleDetail& detail) const {
    RunEncoder encoder(detail.least_named_width);
    std::vector<std::string> rows;
    const auto draw = [&](std::span<const TimelineLane> lanes) {
      rows.push_back(encoder.Encode(DrawRow(lanes, range_, detail.width, cause_.get())));
      return rows.size() - 1;
    };
    Json hosts = Json::array();
    for (const HostRow* host : HostsToDraw(summary_, finding_)) {
      const std::optional<HostExcerpt> excerpt = ExcerptOn(host->name, detail);
      if (!excerpt) continue;
      Json tracks = Json::array();
      for (const ExcerptTrack& each : excerpt->tracks) {
        const size_t first = rows.size();
        for (const std::vector<TimelineLane>& row : each.rows) draw(row);
        tracks.push_back({{"name", each.track->name},
                          {"plane", each.track->plane ? Json(each.track->plane->name) : Json()},
                          {"central", each.is_central},
                          {"lanes", each.lanes.size()},
                          {"first_row", first},
                          {"rows", each.rows.size()},
                          {"folded_row", each.lanes.size() > 1 ? draw(each.lanes) : first}});
      }
      hosts.push_back({{"name", host->name},
                       {"concerned", std::ranges::count(finding_.hosts, host->name) > 0},
                       {"tracks", std::move(tracks)},
                       {"tracks_left_out", excerpt->left_out}});
    }
    return {{"range", {{"start", range_.start}, {"end", range_.end}}},
            {"width", detail.width},
            {"hosts", std::move(hosts)},
            {"slices", Json::parse(encoder.SlicesJson(rows))}};
  }

 private:
  // Nothing if the host's file could not be read again.
  std::optional<HostExcerpt> ExcerptOn(const std::string& name, const ExampleDetail& detail) const {
    const auto& hosts = timeline_.hosts;
    const auto host = std::ranges::find(hosts, name, &TimelineHost::name);
    if (host == hosts.end()) return std::nullopt;
    ExcerptRequest request{.range = range_,
                           .cause = cause_.get(),
                           .most_tracks = detail.tracks,
                           .most_rows = detail.rows};
    const auto late = std::ranges::find(summary_.stragglers, name, &Straggler::host);
    if (late != summary_.stragglers.end()) request.devices = late->devices;
    return ExcerptOf(*timeline_.index, host - hosts.begin(), request);
  }

  const Timeline& timeline_;
  const Summary& summary_;
  const Finding& finding_;
  const TimeRange range_;
  std::shared_ptr<const Matches> cause_;
};

}  // namespace

Json ExamplesPart(const ListedSession& session, const Report& report, size_t findings,
                  PageRoom& room, std::vector<Problem>& problems) {
  const Summary& summary = report.summary;
  Json examples = Json::array_t(findings);
  std::vector<size_t> wanted;
  for (size_t f = 0; f < findings; ++f) {
    if (summary.findings[f].example) wanted.push_back(f);
  }
  const size_t all = wanted.size();
  if (all == 0) return examples;
  wanted.resize(std::min(all, kMostExamples));

  std::map<std::string, HostClock> clocks;
  for (const size_t f : wanted) {
    for (const HostRow* host : HostsToDraw(summary, summary.findings[f]))
      clocks[host->name] = host->clock;
  }
  const Timeline timeline = MakeTimelineOfSome(session, clocks);
  // Its warnings are the report's, or come only of seeing so few hosts.
  std::ranges::copy_if(timeline.problems, std::back_inserter(problems), [](const Problem& each) {
    return each.severity == Problem::Severity::kError;
  });

  size_t drawn = 0;
  bool is_coarse = false;
  for (const size_t f : wanted) {
    try {
      const ExamplePainter painter(timeline, summary, summary.findings[f]);
      std::optional<PageRoom::Version> picture =
          room.TakeFinest(kBytesForExamples / wanted.size(), std::size(kExampleDetails) - 1,
                          [&](int level) { return painter.Paint(kExampleDetails[level]); });
      if (!picture) continue;
      examples[f] = std::move(picture->part);
      is_coarse |= picture->level > 0;
      ++drawn;
    } catch (const ReadFailure& failure) {
      problems.push_back({"the timeline", failure.what()});
    }
  }
  room.NoteLeftOut(all - drawn, all, "example", " on the timeline");
  if (is_coarse) room.Note("Some timelines are drawn with fewer names, pixels or rows, to fit.");
  return examples;
}

}  // namespace fleetprof
