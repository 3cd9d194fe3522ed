#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "base/text.h"
#include "server/timeline/replies.h"
#include "session/json.h"
#include "timeline/picture.h"

namespace fleetprof {
namespace {

Json IdentityJson(const TrackIdentity& row) {
  return {{"id", row.id},
          {"key", row.key},
          {"name", row.name},
          {"plane", row.plane ? Json(row.plane->name) : Json()}};
}

Json TracksJson(std::span<const std::unique_ptr<const TimelineTrack>> tracks) {
  Json list = Json::array();
  for (const auto& track : tracks) {
    Json& json = list.emplace_back(IdentityJson(*track));
    json["lanes"] = track->lane_count();
    json["events"] = track->facts().EventCount();
    if (const std::optional<RowKind> kind = track->kind()) json["holds"] = NameOf(*kind);
    if (track->runs_ops()) json["runs_ops"] = true;
    if (track->is_derived()) json["derived"] = true;
  }
  return list;
}

Json CountersJson(std::span<const TimelineCounter> counters) {
  Json list = Json::array();
  for (const TimelineCounter& counter : counters) {
    Json& json = list.emplace_back(IdentityJson(counter));
    const auto [least, most] = counter.readings.extremes();
    json["bytes"] = counter.counts_bytes;
    json["readings"] = counter.readings.size();
    json["least"] = least;
    json["most"] = most;
  }
  return list;
}

}  // namespace

std::string TracksReply(const Timeline& timeline, const std::string& version) {
  // A host at a time, on all cores: a thousand hosts may have a hundred tracks each.
  std::vector<std::string> hosts(timeline.hosts.size());
  ParallelFor(hosts.size(), [&](size_t i) {
    const TimelineHost& host = *timeline.hosts[i];
    hosts[i] = Dump({{"name", host.name},
                     {"clock_offset_ms", MillisecondsJson(host.clock.OffsetMs())},
                     {"tracks", TracksJson(timeline.index->TracksOf(i))}});
  });
  std::string reply = Dump({{"version", version},
                            {"duration_ns", timeline.duration_ns},
                            {"histogram", CountOverTime(timeline, kHistogramBins)},
                            {"problems", ToJson(timeline.problems)}});
  reply.pop_back();
  return fmt::format(R"({},"hosts":[{}]}})", reply, fmt::join(hosts, ","));
}

absl::StatusOr<std::string> DerivedReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const std::string text, query.Text("hosts"));
  std::vector<uint32_t> hosts;
  for (const std::string_view item : Split(text, ",")) {
    FP_ASSIGN_OR_RETURN(hosts.emplace_back(), ParseIndex(item, "hosts"));
    if (hosts.back() >= timeline.hosts.size()) {
      return absl::NotFoundError(fmt::format("there is no host {}", hosts.back()));
    }
  }
  if (hosts.size() > timeline.hosts.size()) {
    return absl::InvalidArgumentError("hosts: it lists more than the session has");
  }
  std::vector<Json> replies(hosts.size());
  ParallelFor(hosts.size(), [&](size_t i) {
    const DerivedTracks& derived = timeline.index->DerivedOf(hosts[i]);
    replies[i] = {{"host", hosts[i]},
                  {"tracks", TracksJson(derived.tracks)},
                  {"counters", CountersJson(derived.counters)},
                  {"problems", derived.set->problems}};
  });
  return Dump(replies);
}

}  // namespace fleetprof
