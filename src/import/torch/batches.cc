#include "import/torch/batches.h"
#include "import/torch/names.h"
#include "model/tracks.h"

namespace fleetprof::torch {

Serving ReadBatches(const HostSlice& host) {
  Serving serving;
  absl::flat_hash_map<uint32_t, size_t> batch_of_launch;
  std::vector<SpillVector<Interval>> kernels;  // Beside the batches.
  const std::vector<LabelledTrack> tracks = LabelledTracks(host.model);
  for (const LabelledTrack& thread : tracks) {
    const Track& track = *thread.track;
    for (const StepMarker& marker : track.step_markers) {
      const std::optional<ServingStep> step =
          ParseServingStep(thread.plane->types[marker.type].name);
      if (!step) continue;
      const Interval span{marker.start, marker.start + marker.duration};
      const size_t next =
          &marker == &track.step_markers.back()
              ? track.size()
              : std::ranges::lower_bound(track.start, (&marker)[1].start) - track.start.begin();
      for (size_t i = std::ranges::lower_bound(track.start, span.begin) - track.start.begin();
           i < next && track.start[i] < span.end; ++i) {
        if (thread.TypeOf(i).has_correlation_id)
          batch_of_launch[track.correlation_id[i]] = kernels.size();
      }
      serving.batches.push_back(
          {.number = kernels.size(), .span = span, .requests = step->requests});
      kernels.emplace_back();
    }
  }
  const auto computes = [](const Label& label) {
    return label.is_kernel && label.activity == Activity::kCompute;
  };
  for (const LabelledTrack& stream : tracks) {
    ForEachWith(stream, computes, [&](size_t event) {
      const auto batch = batch_of_launch.find(stream.track->correlation_id[event]);
      if (batch != batch_of_launch.end()) kernels[batch->second].push_back(stream.SpanOf(event));
    });
  }
  for (Batch& batch : serving.batches) {
    if (!kernels[batch.number].empty())
      batch.compute = CoveredLength(std::move(kernels[batch.number]));
  }
  std::erase_if(serving.batches, [&](const Batch& batch) {
    return !host.WindowOf(kHostPlane).Holds(batch.span.begin);
  });
  std::ranges::stable_sort(serving.batches, {},
                           [](const Batch& batch) { return batch.span.begin; });
  return serving;
}

}  // namespace fleetprof::torch
