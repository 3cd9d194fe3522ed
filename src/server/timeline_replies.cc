#include "server/timeline_replies.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/json.h"

namespace fleetprof {
namespace {

constexpr uint32_t kMostWidth = 8192;
constexpr uint64_t kMostPixels = 65536;
constexpr size_t kLongestLabel = 160;

struct Row {
  uint32_t track_id;
  uint32_t lane;
  const TimelineTrack* track;
};

absl::StatusOr<Row> FindRow(const Timeline& timeline, uint32_t track, uint32_t lane) {
  if (track >= timeline.tracks.size() || lane >= timeline.tracks[track]->lane_count()) {
    return absl::NotFoundError(fmt::format("there is no lane {} in track {}", lane, track));
  }
  return Row{track, lane, timeline.tracks[track].get()};
}

absl::StatusOr<std::vector<Row>> ParseRows(const Timeline& timeline, std::string_view text) {
  std::vector<Row> rows;
  for (const std::string_view item : Split(text, ",")) {
    const std::vector<std::string_view> parts = Split(item, ":");
    if (parts.size() != 2) return absl::InvalidArgumentError("rows: expected TRACK:LANE,...");
    FP_ASSIGN_OR_RETURN(const uint32_t track, ParseIndex(parts[0], "rows"));
    FP_ASSIGN_OR_RETURN(const uint32_t lane, ParseIndex(parts[1], "rows"));
    FP_ASSIGN_OR_RETURN(const Row row, FindRow(timeline, track, lane));
    rows.push_back(row);
  }
  return rows;
}

std::string Shortened(std::string_view name) {
  if (name.size() <= kLongestLabel) return std::string(name);
  size_t end = kLongestLabel;
  while ((name[end] & 0xc0) == 0x80) --end;
  return std::string(name.substr(0, end)) + "…";
}

// The names of one reply, each sent once.
class NameTable {
 public:
  uint32_t IndexOf(const TimelineTrack& track, uint32_t event) {
    const std::pair key(track.TypeOf(event).name, track.ActivityOf(event));
    const auto [entry, is_new] = indexes_.try_emplace(key, names_.size());
    if (is_new) names_.push_back({{"name", Shortened(key.first)}, {"kind", NameOf(key.second)}});
    return entry->second;
  }

  const Json& json() const { return names_; }

 private:
  absl::flat_hash_map<std::pair<std::string_view, Activity>, uint32_t> indexes_;
  Json names_ = Json::array();
};

// Four numbers a slice, with runs of single pixels that share a name merged.
std::vector<uint32_t> Flatten(const TimelineTrack& track, const std::vector<Slice>& slices,
                              NameTable& names) {
  std::vector<uint32_t> numbers;
  bool in_run = false;
  for (const Slice& slice : slices) {
    const uint32_t name = names.IndexOf(track, slice.event);
    uint32_t* last = in_run ? &numbers[numbers.size() - 4] : nullptr;
    in_run = slice.width == 1;
    if (last != nullptr && in_run && last[0] + last[1] == slice.x && last[2] == name) {
      ++last[1];
      last[3] += slice.count;
    } else {
      numbers.insert(numbers.end(), {slice.x, slice.width, name, slice.count});
    }
  }
  return numbers;
}

}  // namespace

std::string TracksReply(const Timeline& timeline, const std::string& version) {
  Json hosts = Json::array();
  size_t id = 0;
  for (const auto& host : timeline.hosts) {
    Json planes = Json::array();
    const Plane* open_plane = nullptr;
    for (; id < timeline.tracks.size() && &timeline.tracks[id]->host() == host.get(); ++id) {
      const TimelineTrack& track = *timeline.tracks[id];
      if (std::exchange(open_plane, &track.plane()) != &track.plane()) {
        planes.push_back({{"name", track.plane().name}, {"tracks", Json::array()}});
      }
      const std::string& name = track.track().name;
      planes.back()["tracks"].push_back(
          {{"id", id},
           {"name", name.empty() ? fmt::format("line {}", track.track().id) : name},
           {"lanes", track.lane_count()},
           {"events", track.track().size()}});
    }
    hosts.push_back({{"name", host->name},
                     {"clock_offset_ms", MillisecondsJson(host->clock.OffsetMs())},
                     {"planes", std::move(planes)}});
  }
  return Dump({{"version", version},
               {"duration_ns", timeline.duration_ns},
               {"hosts", std::move(hosts)},
               {"problems", ToJson(timeline.problems)}});
}

absl::StatusOr<std::string> SlicesReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const double start, query.Number("start"));
  FP_ASSIGN_OR_RETURN(const double end, query.Number("end"));
  FP_ASSIGN_OR_RETURN(const uint32_t width, query.Index("width"));
  FP_ASSIGN_OR_RETURN(const std::string rows_text, query.Text("rows"));
  FP_ASSIGN_OR_RETURN(const std::vector<Row> rows, ParseRows(timeline, rows_text));
  if (end <= start) return absl::InvalidArgumentError("end must be after start");
  if (width == 0 || width > kMostWidth || width * rows.size() > kMostPixels) {
    return absl::InvalidArgumentError(fmt::format(
        "width must be from 1 to {}, and width times rows at most {}", kMostWidth, kMostPixels));
  }

  // Written directly: a JSON tree of a quarter of a million numbers costs more than finding them.
  NameTable names;
  std::vector<std::string> drawn;
  drawn.reserve(rows.size());
  for (const Row& row : rows) {
    const std::vector<Slice> slices = row.track->Draw(row.lane, start, end, width);
    drawn.push_back(fmt::format(R"({{"track":{},"lane":{},"slices":[{}]}})", row.track_id, row.lane,
                                fmt::join(Flatten(*row.track, slices, names), ",")));
  }
  return fmt::format(R"({{"names":{},"rows":[{}]}})", Dump(names.json()), fmt::join(drawn, ","));
}

absl::StatusOr<std::string> EventReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const double start, query.Number("start"));
  FP_ASSIGN_OR_RETURN(const double end, query.Number("end"));
  FP_ASSIGN_OR_RETURN(const uint32_t track_id, query.Index("track"));
  FP_ASSIGN_OR_RETURN(const uint32_t lane, query.Index("lane"));
  FP_ASSIGN_OR_RETURN(const Row row, FindRow(timeline, track_id, lane));
  if (end < start) return absl::InvalidArgumentError("end must not be before start");
  const TimelineTrack& track = *row.track;
  const std::optional<uint32_t> event = track.Pick(lane, start, end);
  if (!event) return absl::NotFoundError("there is no event there");

  FP_ASSIGN_OR_RETURN(const std::vector<Argument> found, track.ArgumentsOf(*event));
  Json arguments = Json::array();
  for (const Argument& argument : found) {
    arguments.push_back({{"name", argument.name}, {"value", ToString(argument.value)}});
  }
  const EventType& type = track.TypeOf(*event);
  return Dump({{"host", track.host().name},
               {"plane", track.plane().name},
               {"track", track.track().name},
               {"name", type.name},
               {"long_name", type.long_name == type.name ? Json() : Json(type.long_name)},
               {"kind", NameOf(track.ActivityOf(*event))},
               {"start_ns", track.StartNs(*event)},
               {"duration_ns", track.DurationNs(*event)},
               {"self_ns", track.SelfNs(*event)},
               {"arguments", std::move(arguments)}});
}

}  // namespace fleetprof
