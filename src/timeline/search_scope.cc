#include "timeline/search_scope.h"

#include <algorithm>
#include <cmath>

#include "timeline/index.h"

namespace fleetprof {
namespace {

bool Allows(const SearchScope::Text& wanted, std::string_view own) {
  return !wanted || *wanted == own;
}

template <typename Number>
bool AllowsNumber(const SearchScope::Text& wanted, std::optional<Number> own) {
  return !wanted || *wanted == (own ? std::to_string(*own) : "");
}

// Negative if the event lies outside the range.
double TimeWithin(TimelineEvent at, TimeRange range) {
  return std::min(at.track->ToSessionNs(at.track->events().end(at.event)), range.end) -
         std::max(at.track->StartNs(at.event), range.start);
}

}  // namespace

bool SearchScope::Holds(const TimelineHost& host) const {
  return hosts.empty() || std::ranges::count(hosts, host.name) > 0;
}

bool SearchScope::Holds(const TimelineTrack& row) const {
  return Holds(*row.host) && Allows(track, row.name) &&
         Allows(device, row.plane != nullptr ? DeviceName(row.plane->name) : "");
}

bool SearchScope::Holds(const CollectiveId& id) const {
  return Allows(program, id.program) && Allows(group, id.group) &&
         AllowsNumber(group_key, id.group_key);
}

bool SearchScope::Holds(TimelineEvent at) const {
  if (start) {
    const double own = at.track->StartNs(at.event);
    if (own < start->start || own > start->end) return false;
  }
  if (longest_in && TimeWithin(at, *longest_in) < 0) return false;
  if (steps.IsUnbounded()) return true;
  const Track& events = at.track->events();
  const Steps& all = at.track->StepsOf(at.track->LabelOfType(events.type[at.event]).is_op);
  const std::optional<size_t> step = all.At(events.start[at.event]);
  return step && steps.Holds(all.list[*step]);
}

bool SearchScope::HoldsType(const TimelineIndex& index, const TimelineTrack& row,
                            uint32_t type) const {
  const EventType& own = row.types()[type];
  if (!Allows(program, own.program) || !AllowsNumber(program_id, own.program_id) ||
      !Allows(op, own.op)) {
    return false;
  }
  if (!framework_op && !source && !inputs) return true;
  const OpId id = row.LabelOfType(type).op;
  if (id == kNoOp) return false;
  const absl::StatusOr<OpOrigins>& origins = index.OriginsOf(row.host_index);
  if (!origins.ok()) throw ReadFailure(origins.status());
  if (id >= origins->size()) row.FailAsUnlikeProfile();
  const OpOrigin& origin = (*origins)[id];
  return Allows(framework_op, origin.framework_op) && Allows(source, origin.source) &&
         Allows(inputs, origin.inputs);
}

double SearchScope::RankOf(TimelineEvent at) const {
  if (!start) return longest_in ? -TimeWithin(at, *longest_in) : 0;
  const double length = ToNs(at.track->events().duration[at.event]);
  return std::abs(at.track->StartNs(at.event) - (start->start + start->end) / 2) +
         std::abs(length - duration.value_or(length));
}

}  // namespace fleetprof
