#include "timeline/derived/epochs.h"

#include <map>

#include "model/numbers.h"

namespace fleetprof {

Epochs::Epochs(const Trace& trace, uint32_t plane, std::span<const LabelledTrack> tracks,
               const Steps& steps, const OpOrigins& origins)
    : plane_(trace.planes[plane]),
      steps_(steps),
      recorded_runs_(plane_.IsAccelerator() ? plane_.FindTrack(TrackRole::kPrograms) : nullptr),
      parts_(origins.size(), Part::kOfNoRun) {
  if (plane_.kind == Plane::Kind::kGpu && recorded_runs_ == nullptr) {
    FindFirstKernels(tracks, origins);
  }
}

void Epochs::FindFirstKernels(std::span<const LabelledTrack> tracks, const OpOrigins& origins) {
  std::vector<double> counts(origins.size());
  // The origins of each program, in the order in which they first ran.
  std::map<std::pair<std::string_view, std::optional<uint64_t>>, std::vector<uint32_t>> programs;
  const auto any = [](const Label&) { return true; };
  ForEachInOrder(tracks, any, [&](const LabelledTrack& labelled, uint32_t event) {
    if (labelled.track->Continues(event)) return;
    const OpId index = labelled.LabelOf(event).op;
    if (++counts[index] == 1 && !origins[index].program.empty()) {
      programs[{origins[index].program, origins[index].program_id}].push_back(index);
    }
  });

  for (const auto& [program, members] : programs) {
    const uint32_t first =
        *std::ranges::min_element(members, {}, [&](uint32_t index) { return origins[index].turn; });
    std::vector<double> usual;
    for (const uint32_t index : members) usual.push_back(counts[index]);
    // A kernel that runs more often than most is in a loop, or serves several ops.
    if (counts[first] > Median(std::move(usual)) + 1) continue;
    for (const uint32_t index : members) parts_[index] = Part::kOfRun;
    parts_[first] = Part::kBeginsRun;
  }
}

Epochs::Part Epochs::PartOf(Picos start, uint32_t origin) {
  if (recorded_runs_ == nullptr) return parts_[origin];
  const size_t before = runs_begun_;
  while (runs_begun_ < recorded_runs_->size() && recorded_runs_->start[runs_begun_] <= start) {
    ++runs_begun_;
  }
  if (runs_begun_ == 0 || start > recorded_runs_->end(runs_begun_ - 1)) return Part::kOfNoRun;
  return runs_begun_ > before ? Part::kBeginsRun : Part::kOfRun;
}

Epochs::Epoch Epochs::Next(Picos start, uint32_t origin, bool continues) {
  Part part = PartOf(start, origin);
  if (continues && recorded_runs_ == nullptr) part = std::min(part, Part::kOfRun);
  const bool stays = step_ && steps_.list[*step_].window.Holds(start);
  const std::optional<size_t> step = stays ? step_ : steps_.At(start);
  if (part == Part::kBeginsRun || (part == Part::kOfNoRun && step != step_)) ++number_;
  step_ = step;
  return {number_, part != Part::kOfNoRun || (step && plane_.IsAccelerator())};
}

}  // namespace fleetprof
