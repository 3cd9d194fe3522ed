#include <nlohmann/json.hpp>

#include "model/nesting.h"
#include "server/timeline/parameters.h"
#include "server/timeline/replies.h"
#include "session/json.h"
#include "timeline/relations.h"

namespace fleetprof {
namespace {

Json PlaceJson(std::optional<TimelineEvent> place) {
  if (!place) return nullptr;
  const auto [track, event] = *place;
  return {{"host", track->host_index},
          {"track", track->id},
          {"key", track->key},
          {"at", track->AddressOf(event)},
          {"lane", track->index().PlaceOf(event).lane},
          {"name", track->TypeOf(event).name},
          {"kind", NameOf(track->ActivityOf(event))},
          {"start_ns", track->StartNs(event)},
          {"duration_ns", ToNs(track->events().duration[event])}};
}

Json PlacesJson(std::span<const TimelineEvent> places) {
  Json list = Json::array();
  for (const TimelineEvent& place : places) list.push_back(PlaceJson(place));
  return list;
}

Json StepJson(TimelineEvent at) {
  const TimelineTrack& track = *at.track;
  const Steps& steps = track.StepsOf(track.LabelOfType(track.events().type[at.event]).is_op);
  const std::optional<size_t> index = steps.At(track.events().start[at.event]);
  if (!index) return nullptr;
  const Step& step = steps.list[*index];
  return {{"number", step.number},
          {"start_ns", track.ToSessionNs(step.window.begin)},
          {"end_ns", track.ToSessionNs(step.window.end)}};
}

Json NeighboursJson(TimelineEvent at) {
  const auto [lane, position] = at.track->index().PlaceOf(at.event);
  const std::span<const uint32_t> events = at.track->index().EventsOf(lane);
  const auto in_lane = [&](size_t i) {
    return i < events.size() ? PlaceJson({{at.track, events[i]}}) : Json();
  };
  const auto in_track = [&](uint32_t i) {
    return i < at.track->events().size() ? PlaceJson({{at.track, i}}) : Json();
  };
  return {{"previous", in_lane(position - size_t{1})},
          {"next", in_lane(position + size_t{1})},
          {"previous_in_track", in_track(at.event - 1)},
          {"next_in_track", in_track(at.event + 1)}};
}

// A derived span is one of the things that an op comes from.
OpOrigin OriginOfSpan(const TimelineTrack& track, const EventType& type) {
  OpOrigin origin{.program = std::string(type.program), .program_id = type.program_id};
  if (track.kind() == RowKind::kOps) origin.op = type.long_name;
  if (track.kind() == RowKind::kFrameworkOps) origin.framework_op = type.long_name;
  if (track.kind() == RowKind::kSource) origin.source = type.long_name;
  return origin;
}

absl::StatusOr<OpOrigin> OriginOf(const TimelineIndex& index, TimelineEvent at) {
  const std::optional<EventRef> ref = at.track->RefOf(at.event);
  if (!ref) return OriginOfSpan(*at.track, at.track->TypeOf(at.event));
  if (!at.track->plane->IsAccelerator() && !at.track->runs_ops()) return OpOrigin();
  at.track->CheckAgainstProfile();
  const absl::StatusOr<OpOrigins>& origins = index.OriginsOf(at.track->host_index);
  FP_RETURN_IF_ERROR(origins.status());
  const OpId op = at.track->host->whole()->LabelOf(*ref).op;
  return op != kNoOp ? (*origins)[op] : OpOrigin();
}

Json ArrivalsJson(std::span<const Arrival> arrivals) {
  Json list = Json::array();
  for (const Arrival& arrival : arrivals) {
    Json& json = list.emplace_back(PlaceJson(arrival.call));
    json["device"] = arrival.device;
    json["arrival_ns"] = arrival.arrival_ns;
    json["wait_ns"] = arrival.wait_ns ? Json(*arrival.wait_ns) : Json();
  }
  return list;
}

absl::StatusOr<std::shared_ptr<const Matches>> RequiredMatches(const Timeline& timeline,
                                                               const Query& query) {
  FP_ASSIGN_OR_RETURN(std::shared_ptr<const Matches> matches, MatchesOf(*timeline.index, query));
  if (matches == nullptr) return absl::InvalidArgumentError("search: give a text to look for");
  return matches;
}

absl::StatusOr<Matches::Cursor> CursorOf(const Timeline& timeline, const Query& query,
                                         bool backwards) {
  if (!query.Has("track")) {
    FP_ASSIGN_OR_RETURN(const double time, query.Number("from"));
    return Matches::Cursor{time};
  }
  FP_ASSIGN_OR_RETURN(const TimelineEvent event, EventOf(*timeline.index, query));
  return backwards ? Matches::Cursor::Before(event) : Matches::Cursor::After(event);
}

}  // namespace

absl::StatusOr<std::string> PickReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const TimeRange range, RangeOf(query));
  FP_ASSIGN_OR_RETURN(const std::vector<ScreenRow> rows, RowsOf(*timeline.index, query));
  if (rows.size() != 1) return absl::InvalidArgumentError("rows: expected one row");
  Json reply = {{"event", nullptr}, {"values", nullptr}};
  if (const TimelineCounter* counter = rows[0].counter) {
    if (const auto stretch = counter->readings.Between(counter->ToTraceTime(range.start),
                                                       counter->ToTraceTime(range.end))) {
      reply["values"] = {{"least", stretch->extremes.least},
                         {"most", stretch->extremes.most},
                         {"last", stretch->last},
                         {"readings", stretch->readings}};
    }
  } else {
    FP_ASSIGN_OR_RETURN(const auto matches, MatchesOf(*timeline.index, query));
    reply["event"] = PlaceJson(PickInRow(rows[0].lanes, range, matches.get()));
  }
  return Dump(reply);
}

absl::StatusOr<std::string> EventReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const TimelineEvent at, EventOf(*timeline.index, query));
  FP_ASSIGN_OR_RETURN(const std::vector<Argument> found, at.track->ArgumentsOf(at.event));
  const EventType& type = at.track->TypeOf(at.event);
  Json reply = PlaceJson(at);
  reply["long_name"] = type.long_name == type.name ? Json() : Json(type.long_name);
  reply["self_ns"] = ToNs(SelfTimeOf(at.track->events(), at.track->labels(), at.event));
  reply["step"] = StepJson(at);
  reply["neighbours"] = NeighboursJson(at);
  Json& arguments = reply["arguments"] = Json::array();
  for (const Argument& argument : found) {
    arguments.push_back({{"name", argument.name}, {"value", ToString(argument.value)}});
  }
  return Dump(reply);
}

absl::StatusOr<std::string> RelatedReply(const Timeline& timeline, const Query& query) {
  const TimelineIndex& index = *timeline.index;
  FP_ASSIGN_OR_RETURN(const TimelineEvent at, EventOf(index, query));
  FP_ASSIGN_OR_RETURN(const OpOrigin origin, OriginOf(index, at));
  FP_ASSIGN_OR_RETURN(const Flows flows, FlowsOf(index, at));
  return Dump(
      {{"program", TextJson(origin.program)},
       {"program_id", origin.program_id ? Json(std::to_string(*origin.program_id)) : Json()},
       {"op", TextJson(origin.op)},
       {"framework_op", TextJson(origin.framework_op)},
       {"source", TextJson(origin.source)},
       {"causes", PlacesJson(flows.causes)},
       {"effects", PlacesJson(flows.effects)},
       {"collective", ArrivalsJson(ArrivalsAt(index, at))}});
}

absl::StatusOr<std::string> SearchReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const auto matches, RequiredMatches(timeline, query));
  return Dump({{"count", matches->count()},
               {"histogram", matches->Histogram(timeline.duration_ns, kHistogramBins)}});
}

absl::StatusOr<std::string> MatchReply(const Timeline& timeline, const Query& query) {
  const std::string direction = query.Text("direction").value_or("next");
  const bool backwards = direction == "previous";
  if (!backwards && direction != "next") {
    return absl::InvalidArgumentError("direction: expected next or previous");
  }
  std::optional<size_t> host;
  if (query.Has("host")) {
    FP_ASSIGN_OR_RETURN(host, query.Index("host"));
  }
  FP_ASSIGN_OR_RETURN(const Matches::Cursor cursor, CursorOf(timeline, query, backwards));
  FP_ASSIGN_OR_RETURN(const auto matches, RequiredMatches(timeline, query));
  const std::optional<TimelineEvent> match =
      backwards ? matches->Previous(cursor) : matches->Next(cursor, host);
  return Dump(
      {{"event", PlaceJson(match)},
       {"number", match ? Json(matches->CountBefore(Matches::Cursor::After(*match))) : Json()}});
}

}  // namespace fleetprof
