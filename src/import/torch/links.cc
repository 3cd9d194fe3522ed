#include "import/torch/links.h"

namespace fleetprof::torch {

absl::StatusOr<Links> FindLinks(const Trace& trace, const ProcessFacts& facts) {
  FP_ASSIGN_OR_RETURN(Links links, Links::Over(trace));
  absl::flat_hash_map<uint32_t, Links::Node> launches;
  std::vector<Links::Node> first_nodes(trace.planes[kHostPlane].tracks.size());
  SpillVector<Links::Edge> edges;
  // The threads come first.
  for (const auto& [plane, index, first] : links.tracks()) {
    const Track& track = trace.planes[plane].tracks[index];
    if (plane == kHostPlane) first_nodes[index] = first;
    std::vector<uint32_t> open;
    for (uint32_t i = 0; i < track.size(); ++i) {
      const bool is_linked = trace.planes[plane].types[track.type[i]].has_correlation_id;
      if (plane != kHostPlane) {
        const auto launch = is_linked ? launches.find(track.correlation_id[i]) : launches.end();
        if (launch != launches.end()) edges.emplace_back(launch->second, first + i);
        continue;
      }
      if (is_linked) launches.try_emplace(track.correlation_id[i], first + i);
      while (!open.empty() && track.end(open.back()) < track.end(i)) open.pop_back();
      if (!open.empty()) links.parents()[first + i] = first + open.back();
      open.push_back(i);
    }
  }
  for (const auto& [forward, backward] : facts.forward_to_backward)
    edges.emplace_back(first_nodes[forward.track] + forward.event,
                       first_nodes[backward.track] + backward.event);
  links.SetEdges(std::move(edges));
  return links;
}

}  // namespace fleetprof::torch
