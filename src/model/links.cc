#include "model/links.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/spill.h"

namespace fleetprof {

absl::StatusOr<Links> Links::Over(const Trace& trace) {
  Links links;
  links.trace_ = &trace;
  uint64_t count = 0;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    const TrackRole linked =
        plane.kind == Plane::Kind::kTpu ? TrackRole::kPrograms : TrackRole::kOps;
    links.first_nodes_.emplace_back(plane.tracks.size(), kNoNode);
    for (uint32_t t = 0; t < plane.tracks.size(); ++t) {
      const Track& track = plane.tracks[t];
      if (track.size() == 0 || (plane.kind != Plane::Kind::kHost && track.role != linked)) continue;
      links.first_nodes_[p][t] = count;
      links.tracks_.push_back({p, t, links.first_nodes_[p][t]});
      count += track.size();
    }
  }
  if (count >= kNoNode - 1) return absl::OutOfRangeError("too many events to link: over 4 billion");
  links.parents_.assign(count, kNoNode);
  return links;
}

void Links::SetEdges(SpillVector<Edge> edges) {
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  edges.shrink_to_fit();
  effects_ = edges;
  for (auto& [from, to] : edges) std::swap(from, to);
  std::ranges::sort(edges);
  causes_ = std::move(edges);
}

std::optional<EventRef> Links::Parent(EventRef event) const {
  const Node node = NodeOf(event);
  if (node == kNoNode) return ProgramAround(event);
  return parents_[node] == kNoNode ? std::nullopt : std::optional(EventOf(parents_[node]));
}

std::vector<EventRef> Links::Causes(EventRef event) const { return Ends(causes_, event); }

std::vector<EventRef> Links::Effects(EventRef event) const { return Ends(effects_, event); }

size_t Links::MemoryBytes() const {
  return parents_.size() * sizeof(Node) + (effects_.size() + causes_.size()) * sizeof(Edge);
}

std::span<const Links::Edge> Links::EdgesOf(const SpillVector<Edge>& edges, Node node) {
  const auto first = std::ranges::lower_bound(edges, node, {}, &Edge::first);
  return {first, std::ranges::upper_bound(first, edges.end(), node, {}, &Edge::first)};
}

Links::Node Links::NodeOf(EventRef event) const {
  const Node first = first_nodes_[event.plane][event.track];
  return first == kNoNode ? kNoNode : first + event.event;
}

EventRef Links::EventOf(Node node) const {
  const LinkedTrack& track =
      *(std::ranges::upper_bound(tracks_, node, {}, &LinkedTrack::first) - 1);
  return {track.plane, track.track, node - track.first};
}

std::vector<EventRef> Links::Ends(const SpillVector<Edge>& edges, EventRef event) const {
  std::vector<EventRef> ends;
  for (const Edge& edge : EdgesOf(edges, NodeOf(event))) ends.push_back(EventOf(edge.second));
  return ends;
}

std::optional<EventRef> Links::ProgramAround(EventRef op) const {
  const Plane& plane = trace_->planes[op.plane];
  const Track* programs =
      plane.kind == Plane::Kind::kTpu ? plane.FindTrack(TrackRole::kPrograms) : nullptr;
  if (programs == nullptr) return std::nullopt;
  const Interval span = SpanOf(*trace_, op);
  const uint32_t begun =
      std::ranges::upper_bound(programs->start, span.begin) - programs->start.begin();
  if (begun == 0 || programs->end(begun - 1) < span.end) return std::nullopt;
  return EventRef{op.plane, static_cast<uint32_t>(programs - plane.tracks.data()), begun - 1};
}

}  // namespace fleetprof
