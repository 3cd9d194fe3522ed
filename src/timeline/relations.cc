#include "timeline/relations.h"

#include <algorithm>

#include "analysis/job/process_groups.h"
#include "model/links.h"

namespace fleetprof {
namespace {

// The unit that makes the call, if the event is a collective.
std::optional<int32_t> CallerOf(TimelineEvent at) {
  if (at.track->is_derived()) return std::nullopt;
  const Label& label = at.track->LabelOfType(at.track->events().type[at.event]);
  return label.activity == Activity::kCollective ? std::optional(label.unit) : std::nullopt;
}

std::optional<size_t> CallBlockedIn(const Calls& calls, Interval span) {
  const auto ending = std::ranges::equal_range(calls.blocked, span.end, {}, &Interval::end);
  const auto same = std::ranges::find(ending, span);
  if (same == ending.end()) return std::nullopt;
  return same - calls.blocked.begin();
}

// `span` is that of the op, or of either half of an asynchronous pair.
std::optional<size_t> CallAt(const Calls& calls, Interval span) {
  if (const std::optional<size_t> blocked = CallBlockedIn(calls, span)) return blocked;
  const auto started = std::ranges::find(calls.started, span.begin);
  if (started == calls.started.end()) return std::nullopt;
  return started - calls.started.begin();
}

std::optional<TimelineEvent> EventOfCall(const TimelineIndex& index, Device device, Interval span) {
  for (const auto& track : index.TracksOf(device.host)) {
    const auto is_call = [&](const EventType&, const Label& label) {
      return label.activity == Activity::kCollective && label.unit == device.unit;
    };
    if (track->is_derived() || !track->MayHold(is_call)) continue;
    const Track& events = track->events();
    for (uint32_t i = track->FirstWith(span.begin, span.length());
         i < events.size() && events.start[i] == span.begin && events.end(i) == span.end; ++i) {
      if (CallerOf({track.get(), i}) == device.unit) return TimelineEvent{track.get(), i};
    }
  }
  return std::nullopt;
}

std::vector<Arrival> ArrivalsOf(const TimelineIndex& index, const ProcessGroup& group,
                                size_t wanted) {
  const CollectiveCall& whole = group.calls[wanted];
  std::vector<Arrival> arrivals;
  for (const Member& member : group.members) {
    group.Pair(member, [&](size_t call, size_t at) {
      if (at != wanted) return;
      const std::optional<TimelineEvent> event =
          EventOfCall(index, member.device, member.calls->blocked[call]);
      if (!event) return;
      const double wait = std::clamp<double>(whole.last_started - member.Started(call), 0,
                                             member.calls->blocked[call].length());
      arrivals.push_back({*event, event->track->host->summary.unit_names[member.device.unit],
                          ToNs(member.Started(call)),
                          whole.complete ? std::optional(ToNs(wait)) : std::nullopt});
    });
  }
  return arrivals;
}

}  // namespace

bool IsCallOf(std::span<const Collective* const> collectives, TimelineEvent event) {
  const std::optional<int32_t> unit = CallerOf(event);
  if (!unit) return false;
  const Track& track = event.track->events();
  return std::ranges::any_of(collectives, [&](const Collective* collective) {
    const auto calls = collective->by_unit.find(*unit);
    return calls != collective->by_unit.end() &&
           CallBlockedIn(calls->second, {track.start[event.event], track.end(event.event)});
  });
}

absl::StatusOr<Flows> FlowsOf(const TimelineIndex& index, TimelineEvent event) {
  const std::optional<EventRef> ref = event.track->RefOf(event.event);
  if (!ref) return Flows();
  event.track->CheckAgainstProfile();
  const size_t host = event.track->host_index;
  const absl::StatusOr<Links>& links = index.LinksOf(host);
  FP_RETURN_IF_ERROR(links.status());

  Flows flows;
  const bool inherits = event.track->runs_ops();
  for (std::optional<EventRef> around = ref; around && flows.causes.empty();
       around = inherits ? links->Parent(*around) : std::nullopt) {
    for (const EventRef cause : links->Causes(*around)) {
      flows.causes.push_back(index.EventOf(host, cause));
    }
  }
  for (const EventRef effect : links->Effects(*ref)) {
    flows.effects.push_back(index.EventOf(host, effect));
  }
  return flows;
}

std::vector<Arrival> ArrivalsAt(const TimelineIndex& index, TimelineEvent event) {
  const std::optional<int32_t> unit = CallerOf(event);
  if (!unit) return {};
  const Device device{event.track->host_index, *unit};
  const Track& track = event.track->events();
  for (const ProcessGroup& group : index.Groups()) {
    const auto member = std::ranges::lower_bound(group.members, device, {}, &Member::device);
    if (member == group.members.end() || member->device != device) continue;
    const std::optional<size_t> own =
        CallAt(*member->calls, {track.start[event.event], track.end(event.event)});
    if (!own) continue;
    std::optional<size_t> whole;
    group.Pair(*member, [&](size_t call, size_t at) {
      if (call == own) whole = at;
    });
    if (whole) return ArrivalsOf(index, group, *whole);
  }
  return {};
}

}  // namespace fleetprof
