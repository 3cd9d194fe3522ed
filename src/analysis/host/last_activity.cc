#include "analysis/host/last_activity.h"
#include <algorithm>
#include "analysis/host/graph/host_timeline.h"

namespace fleetprof {
namespace {

// The end of a thread tells all that is wanted.
constexpr size_t kMostEvents = 100'000;
constexpr size_t kMostOpenSpans = 64;

void ReadEndOfThread(const HostModel& model, const LabelledTrack& thread, Picos near_end,
                     LastActivity& last) {
  const Track& track = *thread.track;
  bool has_launch = false;
  absl::flat_hash_map<uint32_t, SpanMeaning> meanings;
  for (size_t back = 1;
       back <= std::min(track.size(), kMostEvents) && (!has_launch || last.span.empty()); ++back) {
    const size_t event = track.size() - back;
    const Label& label = thread.LabelOf(event);
    if (!has_launch && (label.call == ThreadCall::kLaunch || label.op != kNoOp ||
                        thread.TypeOf(event).has_correlation_id))
      std::tie(has_launch, last.last_launch) = std::pair(true, track.start[event]);
    if (!last.span.empty() || label.activity == Activity::kStep) continue;
    const auto [meaning, is_new] = meanings.try_emplace(track.type[event]);
    if (is_new)
      meaning->second = model.importer->DescribeSpan(model, thread.plane_index, track.type[event]);
    if (meaning->second.author == Author::kLibrary && label.activity != Activity::kInput) continue;
    last.span = meaning->second.name;
    last.is_in_span = track.end(event) >= near_end;
  }
  for (const StepMarker& marker : track.step_markers) {
    if (marker.start + marker.duration < near_end)
      last.marked_step = std::max(last.marked_step, marker.number);
  }
}

}  // namespace

LastActivity FindLastActivity(const HostModel& model, const ProgramRuns& runs, const Steps& steps) {
  LastActivity last{.window_end = std::max(model.job_extent.end, model.recorded_until.value_or(0)),
                    .is_timed = model.is_timed};
  const std::vector<LabelledTrack> tracks = LabelledTracks(model);
  const LabelledTrack* main = FindMainThread(tracks);
  const auto counts = [&](const LabelledTrack& each) {
    return each.track->size() > 0 &&
           (&each == main || each.HasLabel([](const Label& label) { return label.is_op; }));
  };
  for (const LabelledTrack& each : tracks) {
    if (counts(each))
      last.last_start = std::max(last.last_start, each.track->start[each.track->size() - 1]);
  }
  last.last_launch = last.last_start;
  const Picos near_end = last.window_end - (last.window_end - last.last_start) / 10;
  Picos last_op = -kMaxPicos;
  for (const LabelledTrack& each : tracks) {
    const size_t size = counts(each) ? each.track->size() : 0;
    for (size_t event = size - std::min(size, kMostOpenSpans); event < size; ++event) {
      const Picos end = each.track->end(event);
      if (each.LabelOf(event).activity == Activity::kCollective && end >= near_end) {
        last.is_in_collective = true;
      } else if (each.LabelOf(event).is_op) {
        last_op = std::max(last_op, end);
      }
    }
  }
  last.last_start = std::max(last.last_start, last_op);
  if (main != nullptr) ReadEndOfThread(model, *main, near_end, last);
  last.has_unfinished_work = last.is_in_collective ||
                             (last_op > -kMaxPicos && last.last_launch > last_op) ||
                             (!runs.list.empty() && !runs.list.back().is_whole) ||
                             (!steps.list.empty() && steps.list.back().cut);
  return last;
}

}  // namespace fleetprof
