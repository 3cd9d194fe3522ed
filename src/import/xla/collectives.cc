#include "import/xla/collectives.h"

#include <algorithm>

#include "import/xla/collective_ops.h"

namespace fleetprof {
namespace {

// The events of one collective, as they are come across.
struct Gathered {
  struct OfUnit {
    std::vector<std::pair<Interval, std::optional<uint32_t>>> blocked;
    std::vector<Picos> starts;
  };

  void Add(const CollectiveOp& op, int32_t unit, Interval span,
           std::optional<uint32_t> sequence = {}) {
    if (op.is_aside) return;
    if (op.phase == CollectiveOp::Phase::kStart) {
      by_unit[unit].starts.push_back(span.begin);
    } else {
      by_unit[unit].blocked.emplace_back(span, sequence);
    }
    if (op.bytes) {
      bytes += static_cast<double>(*op.bytes);
      ++sized_events;
    }
    is_pair = is_pair || op.phase != CollectiveOp::Phase::kWhole;
    if (kind.empty()) kind = op.kind;
    groups = std::max(groups, op.groups);
  }

  std::map<int32_t, OfUnit> by_unit;
  std::string kind;
  GroupLayout groups;
  std::optional<uint64_t> program_id;
  double bytes = 0;
  size_t sized_events = 0;
  bool is_pair = false;
};

// Each second half goes with the latest first half before it that no other has taken.
Calls ToCalls(Gathered::OfUnit events, bool is_pair) {
  std::ranges::sort(events.blocked, {},
                    [](const auto& call) { return std::pair(call.first.end, call.first.begin); });
  Calls calls;
  for (const auto& [span, sequence] : events.blocked) {
    calls.blocked.push_back(span);
    if (sequence) calls.sequence.push_back(*sequence);
  }
  if (calls.sequence.size() < calls.blocked.size()) calls.sequence.clear();
  if (!is_pair) return calls;
  std::ranges::sort(events.starts);
  auto unused = events.starts.begin();
  for (const Interval& done : calls.blocked) {
    const auto after = std::upper_bound(unused, events.starts.end(), done.begin);
    calls.started.push_back(after == unused ? done.begin : *(after - 1));
    unused = after;
  }
  return calls;
}

class Gatherer {
 public:
  Gatherer(const Trace& trace, const CollectiveOps& ops) : trace_(trace), ops_(ops) {}

  void AddTrack(const LabelledTrack& labelled) {
    const Track& track = *labelled.track;
    SpillVector<RunPart> runs = track.run_parts;
    std::ranges::sort(runs, {}, &RunPart::begin);
    const auto run_at = [&](Picos time) -> std::optional<uint32_t> {
      const auto later = std::ranges::upper_bound(runs, time, {}, &RunPart::begin);
      return later != runs.begin() && later[-1].end >= time && later[-1].run_id != 0
                 ? std::optional(static_cast<uint32_t>(later[-1].run_id))
                 : std::nullopt;
    };
    std::vector<std::pair<const CollectiveOp*, Gathered*>> by_type(labelled.labels.size());
    for (size_t i = 0; i < track.size(); ++i) {
      const Label& label = labelled.labels[track.type[i]];
      if (label.activity != Activity::kCollective || label.unit < 0) continue;
      auto& [op, gathered] = by_type[track.type[i]];
      if (op == nullptr) {
        const EventType& type = labelled.plane->types[track.type[i]];
        op = &ops_.at(&type);
        gathered = &gathered_[{std::string(type.program), op->name}];
        gathered->program_id = std::max(gathered->program_id, type.program_id);
      }
      gathered->Add(*op, label.unit, labelled.SpanOf(i), run_at(track.start[i]));
    }
  }

  // TensorFlow gives the group and the shape with each event, and the group's size beside it.
  absl::Status AddFrameworkTrack(const LabelledTrack& labelled) {
    const Track& track = *labelled.track;
    constexpr std::string_view kWanted[] = {"group_key", "group_size", "shape"};
    return trace_.VisitEvents(labelled.plane_index, labelled.track_index, kWanted,
                              [&](size_t i, std::span<const ArgumentView> found) {
                                const std::optional<int64_t> key = found[0].Integer();
                                if (key && found[1].Integer() > 0)
                                  group_sizes_[*key] = *found[1].Integer();
                                const Label& label = labelled.labels[track.type[i]];
                                if (label.activity != Activity::kCollective || label.unit < 0)
                                  return;
                                CollectiveOp op = ops_.at(&labelled.plane->types[track.type[i]]);
                                op.bytes = TensorBytes(found[2].Text());
                                gathered_[{"", op.name, key}].Add(op, label.unit,
                                                                  {track.start[i], track.end(i)});
                              });
  }

  Collectives Finish() {
    Collectives collectives;
    for (auto& [id, gathered] : gathered_) {
      Collective collective{.kind = gathered.kind,
                            .groups = gathered.groups,
                            .program_id = gathered.program_id,
                            .is_pair = gathered.is_pair};
      if (gathered.sized_events > 0) collective.bytes = gathered.bytes / gathered.sized_events;
      if (id.group_key && group_sizes_.contains(*id.group_key)) {
        collective.groups = {.count = 1, .size = group_sizes_[*id.group_key]};
      }
      for (auto& [unit, events] : gathered.by_unit) {
        if (events.blocked.empty()) continue;
        collective.by_unit[unit] = ToCalls(std::move(events), gathered.is_pair);
      }
      if (!collective.by_unit.empty()) collectives[id] = std::move(collective);
    }
    using enum GroupLayout::Reach;
    if (std::ranges::any_of(collectives, [](const auto& each) {
          return each.second.groups.reach == kAcrossSlices;
        })) {
      for (auto& [id, collective] : collectives)
        collective.groups.reach = std::max(collective.groups.reach, kWithinSlice);
    }
    return collectives;
  }

 private:
  const Trace& trace_;
  const CollectiveOps& ops_;

  std::map<CollectiveId, Gathered> gathered_;
  std::map<int64_t, size_t> group_sizes_;
};

bool HasCollective(const LabelledTrack& labelled, bool of_framework) {
  const auto is_wanted = [&](const Label& label) {
    return label.activity == Activity::kCollective && (label.is_framework_op || !of_framework);
  };
  return labelled.HasLabel(is_wanted);
}

}  // namespace

Collectives FindCollectives(const HostModel& model, absl::Status& details) {
  const Trace& trace = model.trace;
  std::vector<LabelledTrack> tracks = LabelledTracks(model);
  std::erase_if(tracks, [](const LabelledTrack& each) { return !HasCollective(each, false); });
  const CollectiveOps ops = DescribeCollectiveOps(trace, tracks, details);
  Gatherer gatherer(trace, ops);
  for (const LabelledTrack& labelled : tracks) {
    if (HasCollective(labelled, true)) {
      details.Update(gatherer.AddFrameworkTrack(labelled));
    } else {
      gatherer.AddTrack(labelled);
    }
  }
  return gatherer.Finish();
}

}  // namespace fleetprof
