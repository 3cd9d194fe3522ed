#include "import/torch/collectives.h"
#include "import/torch/collective_types.h"
#include "model/tracks.h"

namespace fleetprof::torch {
namespace {

struct RecordedCall {
  Interval span;
  std::optional<Picos> launched;  // Nothing if that was before the capture.
  std::optional<int64_t> sequence;
};

struct CallList {
  Collective collective;
  std::map<int32_t, std::vector<RecordedCall>> by_unit;
  double bytes = 0;
  size_t sized_calls = 0;
  bool is_on_host = false;
};

// Every rank of a group makes its calls in one order, so the n-th of a step is the same call.
void NumberBySteps(std::vector<RecordedCall>& calls, std::span<const StepMarker> steps) {
  constexpr int64_t kCallsAStep = 1 << 24;
  std::ranges::stable_sort(calls, {}, [](const RecordedCall& call) {
    return std::pair(call.launched, call.span.begin);
  });
  const auto first_from = [&](const StepMarker& step) {
    return std::ranges::lower_bound(calls, std::optional(step.start), {}, &RecordedCall::launched) -
           calls.begin();
  };
  for (size_t s = 0; s < steps.size(); ++s) {
    const int64_t first = first_from(steps[s]);
    const int64_t end = s + 1 < steps.size() ? first_from(steps[s + 1]) : std::ssize(calls);
    // Those before the first step are counted back from it.
    for (int64_t i = s == 0 ? 0 : first; i < end; ++i)
      calls[i].sequence = steps[s].number.value_or(0) * kCallsAStep + i - first;
  }
}

Collective Finish(CallList list, std::span<const StepMarker> numbered_steps) {
  Collective& collective = list.collective;
  if (list.sized_calls > 0) collective.bytes = list.bytes / static_cast<double>(list.sized_calls);
  const auto is_numbered = [&](const auto& unit_and_calls) {
    return std::ranges::all_of(unit_and_calls.second,
                               [](const RecordedCall& call) { return call.sequence.has_value(); });
  };
  // Sends and receives all state the number 0.
  const bool states_numbers =
      !collective.IsSendOrReceive() && std::ranges::all_of(list.by_unit, is_numbered);
  const bool has_numbers = states_numbers || !numbered_steps.empty();
  collective.counts_calls = has_numbers && collective.groups.count == 1;
  for (auto& [unit, calls] : list.by_unit) {
    if (!states_numbers) NumberBySteps(calls, numbered_steps);
    std::ranges::stable_sort(calls, {}, [](const RecordedCall& call) { return call.span.end; });
    Calls& own = collective.by_unit[unit];
    for (const RecordedCall& call : calls) {
      own.blocked.push_back(call.span);
      if (list.is_on_host && collective.IsSendOrReceive())
        own.started.push_back(call.launched.value_or(call.span.begin));
      if (has_numbers) own.sequence.push_back(call.sequence.value_or(0));
    }
  }
  return std::move(collective);
}

// gloo opens the span of a send only once it has sent, at the end of the op that calls it.
Picos StartOfCall(const LabelledTrack& thread, size_t event, const ProcessFacts& facts) {
  constexpr size_t kReach = 16;
  const auto origin_of = [&](size_t each) {
    return facts.origins[kHostPlane][thread.track->type[each]];
  };
  for (size_t before = 1; before <= std::min(event, kReach); ++before) {
    if (origin_of(event - before).kind == origin_of(event).parameters)
      return thread.track->start[event - before];
  }
  return thread.track->start[event];
}

std::vector<StepMarker> NumberedSteps(const Plane& host) {
  std::vector<StepMarker> steps;
  for (const Track& thread : host.tracks) {
    std::ranges::copy_if(thread.step_markers, std::back_inserter(steps),
                         [](const StepMarker& each) { return each.number.has_value(); });
  }
  std::ranges::sort(steps, {}, &StepMarker::start);
  return steps;
}

}  // namespace

Collectives FindCollectives(const HostModel& model, const ProcessFacts& facts) {
  const auto is_call = [](const Label& label) {
    return label.activity == Activity::kCollective && label.unit >= 0;
  };
  std::map<CollectiveId, CallList> lists;
  size_t workers = 0;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    if (!labelled.HasLabel(is_call)) continue;
    // Each of gloo's groups starts two threads, one after the other.
    const size_t lane = labelled.is_stream() || labelled.drives_steps() ? 0 : workers++ / 2;
    absl::flat_hash_map<uint32_t, std::pair<CallList*, std::optional<double>>> by_type;
    ForEachWith(labelled, is_call, [&](size_t event) {
      const uint32_t type = labelled.track->type[event];
      auto& [list, bytes] = by_type[type];
      if (list == nullptr) {
        const TypeOrigin& origin = facts.origins[labelled.plane_index][type];
        CollectiveType own = labelled.is_stream()
                                 ? CollectiveOfKernel(model.trace, facts, origin)
                                 : CollectiveOfSpan(model.trace, facts, origin, lane);
        list = &lists
                    .try_emplace(own.id, CallList{{.kind = own.kind,
                                                   .groups = own.layout,
                                                   .possible_groups = own.possible_groups,
                                                   .end = own.end}})
                    .first->second;
        bytes = own.bytes;
        list->is_on_host = !labelled.is_stream();
      }
      RecordedCall call{labelled.SpanOf(event)};
      if (!labelled.is_stream()) {
        call.launched = StartOfCall(labelled, event, facts);
      } else if (const auto launch =
                     facts.collective_launches.find(labelled.track->correlation_id[event]);
                 launch != facts.collective_launches.end()) {
        call = {call.span, launch->second.time, launch->second.sequence};
      }
      list->by_unit[labelled.labels[type].unit].push_back(call);
      list->bytes += bytes.value_or(0);
      list->sized_calls += bytes.has_value();
    });
  }
  const std::vector<StepMarker> steps = NumberedSteps(model.trace.planes[kHostPlane]);
  Collectives found;
  for (auto& [id, list] : lists) found[id] = Finish(std::move(list), steps);
  return found;
}

}  // namespace fleetprof::torch
