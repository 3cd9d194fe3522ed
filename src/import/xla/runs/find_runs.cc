#include "import/xla/runs/find_runs.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "import/xla/links/find_links.h"
#include "import/xla/names.h"
#include "import/xla/runs/launch_order.h"
#include "import/xla/runs/repeated_ops.h"
#include "import/xla/track_roles.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

// A TPU's program is enqueued from another thread, whenever its inputs are ready, so only the links
// between events tell who asked for it. `events` lie beside the runs.
absl::Status TieByLinks(const HostModel& model, std::span<const EventRef> events,
                        SpillVector<ProgramRun>& runs) {
  std::vector<EventRef> markers;
  std::vector<EventRef> launches;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    for (size_t i = 0; labelled.drives_steps() && !labelled.track->step_markers.empty() &&
                       i < labelled.track->size();
         ++i) {
      if (labelled.TypeOf(i).marks_step) markers.push_back(labelled.RefOf(i));
      if (labelled.LabelOf(i).call == ThreadCall::kLaunch) launches.push_back(labelled.RefOf(i));
    }
  }
  if (markers.empty()) return absl::OkStatus();
  FP_ASSIGN_OR_RETURN(const Links links, FindLinks(model.trace));
  Owners marked(links, markers);
  Owners launched(links, launches);
  for (size_t i = 0; i < runs.size(); ++i) {
    if (const auto marker = marked.Of(events[i]))
      runs[i].marked_at = SpanOf(model.trace, markers[*marker]).begin;
    if (const auto launch = launched.Of(events[i])) runs[i].launch = launches[*launch];
  }
  return absl::OkStatus();
}

// With no markers, the first core stands for all.
SpillVector<ProgramRun> RecordedRuns(const HostModel& model, bool is_marked,
                                     absl::Status& unlinked) {
  SpillVector<ProgramRun> runs;
  std::vector<EventRef> events;
  std::vector<LabelledTrack> lines = LabelledTracks(model);
  std::erase_if(lines, [](const LabelledTrack& line) {
    return line.plane->kind != Plane::Kind::kTpu || line.track->role != TrackRole::kPrograms;
  });
  if (!is_marked && !model.units.empty())
    std::erase_if(
        lines, [&](const LabelledTrack& line) { return line.plane_index != model.units[0].plane; });
  size_t count = 0;
  for (const LabelledTrack& line : lines) count += line.track->size();
  runs.reserve(count);
  for (const LabelledTrack& labelled : lines) {
    absl::flat_hash_map<uint32_t, std::pair<std::string_view, uint64_t>> programs;
    for (const uint32_t type : labelled.track->types_used)
      programs[type] = SplitModuleName(labelled.plane->types[type].long_name);
    for (size_t i = 0; i < labelled.track->size(); ++i) {
      const auto& [name, id] = programs[labelled.track->type[i]];
      runs.push_back({name, id, labelled.plane_index, labelled.SpanOf(i)});
      events.push_back(labelled.RefOf(i));
    }
  }
  if (!runs.empty()) unlinked = TieByLinks(model, events, runs);
  return runs;
}

// A run's ops lie on many threads, and on each of the host's devices.
SpillVector<ProgramRun> RunsById(const HostModel& model, size_t index) {
  const Plane& plane = model.trace.planes[index];
  using Program = std::pair<std::string_view, std::optional<uint64_t>>;
  std::map<Program, absl::flat_hash_map<uint64_t, RunPart>> programs;
  for (const Track& track : plane.tracks) {
    for (const RunPart& part : track.run_parts) {
      if (!model.labels[index].usual[part.type].is_op) continue;
      const EventType& type = plane.types[part.type];
      const auto [entry, is_new] =
          programs[{type.program, type.program_id}].try_emplace(part.run_id, part);
      RunPart& run = entry->second;
      if (!is_new)
        run = {run.run_id, run.type, run.events + part.events, std::min(run.begin, part.begin),
               std::max(run.end, part.end)};
    }
  }
  SpillVector<ProgramRun> runs;
  for (const auto& [program, by_id] : programs) {
    // A runtime that does not count its runs gives them all this id.
    if (by_id.size() == 1 && by_id.contains(0)) continue;
    std::vector<RunPart> own;
    for (const auto& [id, run] : by_id) own.push_back(run);
    std::ranges::sort(own, {}, [](const RunPart& run) { return std::pair(run.begin, run.run_id); });
    const std::span<const RunPart> inner =
        own.size() > 2 ? std::span(own).subspan(1, own.size() - 2) : std::span(own);
    const uint32_t fewest = std::ranges::min(inner, {}, &RunPart::events).events;
    for (const RunPart& run : own)
      runs.push_back(
          {program.first, program.second, index, {run.begin, run.end}, run.events >= fewest});
  }
  return runs;
}

// "train_function" for "EagerLocalExecute: __inference_train_function_1234"; else empty.
std::string_view CalledFunction(std::string_view name) {
  constexpr std::string_view kPrefix = "EagerLocalExecute: __inference_";
  if (!name.starts_with(kPrefix)) return {};
  name.remove_prefix(kPrefix.size());
  return name.substr(0, name.rfind('_'));
}

// A call of a tf.function returns when its ops on the host are done.
SpillVector<ProgramRun> FunctionCalls(const HostModel& model) {
  SpillVector<ProgramRun> runs;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    for (size_t i = 0; labelled.drives_steps() && i < labelled.track->size(); ++i) {
      const std::string_view function = CalledFunction(labelled.TypeOf(i).name);
      if (!function.empty())
        runs.push_back({function, std::nullopt, labelled.plane_index, labelled.SpanOf(i)});
    }
  }
  return runs;
}

}  // namespace

ProgramRuns FindRuns(const HostModel& model, absl::Status& unlinked) {
  const bool is_marked = std::ranges::any_of(model.trace.planes, [](const Plane& plane) {
    return std::ranges::any_of(plane.tracks, [&](const Track& track) {
      return track.role == TrackRole::kStepThread
                 ? !track.step_markers.empty()
                 : plane.kind == Plane::Kind::kGpu && track.role == TrackRole::kSteps &&
                       track.size() > 0;
    });
  });
  ProgramRuns runs{RecordedRuns(model, is_marked, unlinked)};
  if (model.units.empty()) return runs;
  if (!model.UsesAccelerators()) runs.list = RunsById(model, model.units[0].plane);
  const bool is_stated = !runs.list.empty();
  // Older runtimes give a CPU's ops no id of their run.
  const bool lacks_ids =
      !is_stated && !model.UsesAccelerators() &&
      std::ranges::any_of(model.trace.planes[model.units[0].plane].types, IsLaunch);
  if (!is_stated && !is_marked && !model.UsesAccelerators()) runs.list = FunctionCalls(model);
  if (!is_stated && (!is_marked || lacks_ids) && runs.list.size() < kFewestRuns)
    runs.list = FindRunsByRepeats(model);
  const auto order = [](const ProgramRun& run) { return std::pair(run.plane, run.span.begin); };
  if (!std::ranges::is_sorted(runs.list, {}, order)) std::ranges::stable_sort(runs.list, {}, order);
  const auto is_tied = [](const ProgramRun& run) { return run.marked_at.has_value(); };
  if ((is_stated || lacks_ids) && std::ranges::none_of(runs.list, is_tied)) TieByOrder(model, runs);
  return runs;
}

}  // namespace fleetprof
