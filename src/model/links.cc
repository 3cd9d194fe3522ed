#include "model/links.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/spill.h"
#include "import/xla/links/contexts.h"
#include "model/labels.h"

namespace fleetprof {
namespace {

using Edges = SpillVector<std::pair<uint32_t, uint32_t>>;

constexpr std::string_view kProgramLine = "XLA Modules";

bool IsLinked(const Plane& plane, const Track& track) {
  if (plane.kind == Plane::Kind::kTpu) return track.name == kProgramLine;
  return plane.kind == Plane::Kind::kHost || IsOpLine(plane, track);
}

enum class Nesting : uint8_t { kPlain, kStartsRegion, kStopsRegion, kExecutor };

std::vector<Nesting> NestingOfTypes(const Plane& plane) {
  std::vector<Nesting> kinds(plane.types.size(), Nesting::kPlain);
  for (size_t i = 0; i < kinds.size(); ++i) {
    const std::string_view name = plane.types[i].long_name;
    if (name == "ThreadpoolListener::StartRegion") kinds[i] = Nesting::kStartsRegion;
    if (name == "ThreadpoolListener::StopRegion") kinds[i] = Nesting::kStopsRegion;
    if (name == "ExecutorState::Process") kinds[i] = Nesting::kExecutor;
  }
  return kinds;
}

// When each task of a thread pool ends, in the order of their starts. One that the capture cut
// short holds nothing.
SpillVector<Picos> RegionEnds(const Track& track, std::span<const Nesting> kinds) {
  SpillVector<Picos> ends;
  std::vector<size_t> open;
  for (size_t i = 0; i < track.size(); ++i) {
    if (kinds[track.type[i]] == Nesting::kStartsRegion) {
      open.push_back(ends.size());
      ends.push_back(track.end(i));
    } else if (kinds[track.type[i]] == Nesting::kStopsRegion && !open.empty()) {
      ends[open.back()] = track.end(i);
      open.pop_back();
    }
  }
  return ends;
}

void Nest(const Track& track, std::span<const Nesting> kinds, const std::vector<bool>& is_async,
          uint32_t first_node, std::span<uint32_t> parents) {
  struct Open {
    uint32_t event;
    Picos end;
  };
  const SpillVector<Picos> region_ends = RegionEnds(track, kinds);
  size_t next_region = 0;
  std::vector<Open> open;
  for (uint32_t i = 0; i < track.size(); ++i) {
    const Nesting kind = kinds[track.type[i]];
    const Picos end = kind == Nesting::kStartsRegion ? region_ends[next_region++] : track.end(i);
    if (is_async[i]) continue;
    while (!open.empty() && open.back().end < end) open.pop_back();
    // The executor names the run that it works for, which need not be the one that woke it.
    if (!open.empty() && (kind != Nesting::kExecutor ||
                          kinds[track.type[open.back().event]] != Nesting::kStartsRegion)) {
      parents[first_node + i] = first_node + open.back().event;
    }
    open.push_back({i, end});
  }
}

// The executor has many spans for one run, of which the last to begin before an op started it.
template <typename StartOf>
void JoinToLatest(std::span<LinkEnd> producers, std::span<const LinkEnd> consumers,
                  const StartOf& start_of, Edges& edges) {
  std::ranges::stable_sort(producers, {}, start_of);
  for (const LinkEnd& consumer : consumers) {
    const auto later = std::ranges::upper_bound(producers, start_of(consumer), {}, start_of);
    if (later != producers.begin()) edges.emplace_back((later - 1)->node, consumer.node);
  }
}

void JoinAll(std::span<const LinkEnd> producers, std::span<const LinkEnd> consumers, Edges& edges) {
  // An id that is used this often on both sides identifies nothing.
  constexpr size_t kAmbiguous = 64;
  if (producers.size() >= kAmbiguous && consumers.size() >= kAmbiguous) return;
  for (const LinkEnd& producer : producers) {
    for (const LinkEnd& consumer : consumers) {
      if (producer.node != consumer.node) edges.emplace_back(producer.node, consumer.node);
    }
  }
}

template <typename StartOf>
Edges Join(SpillVector<LinkEnd> ends, const StartOf& start_of) {
  std::ranges::sort(ends);
  Edges edges;
  for (auto first = ends.begin(); first != ends.end();) {
    const auto last = std::find_if(
        first, ends.end(), [&](const LinkEnd& end) { return end.context != first->context; });
    const auto middle = std::ranges::find(first, last, true, &LinkEnd::is_consumer);
    if (first->context.kind != Context::kExecutor) {
      JoinAll({first, middle}, {middle, last}, edges);
    } else if (middle != last) {
      JoinToLatest({first, middle}, {middle, last}, start_of, edges);
    }
    first = last;
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  edges.shrink_to_fit();
  return edges;
}

}  // namespace

absl::StatusOr<Links> Links::Build(const Trace& trace) {
  Links links;
  links.trace_ = &trace;
  FP_RETURN_IF_ERROR(links.NumberEvents());

  std::vector<ContextReader> readers;
  std::vector<std::vector<Nesting>> nesting;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    readers.emplace_back(trace, p);
    nesting.push_back(NestingOfTypes(trace.planes[p]));
  }
  std::vector<SpillVector<LinkEnd>> ends_by_track(links.tracks_.size());
  FP_RETURN_IF_ERROR(ParallelForUntilError(links.tracks_.size(), [&](size_t i) -> absl::Status {
    const auto [plane, track, first] = links.tracks_[i];
    FP_ASSIGN_OR_RETURN(TrackMarks marks, readers[plane].Read(track, first));
    if (trace.planes[plane].kind == Plane::Kind::kHost) {
      Nest(trace.planes[plane].tracks[track], nesting[plane], marks.is_async, first,
           links.parents_);
    }
    ends_by_track[i] = std::move(marks.ends);
    return absl::OkStatus();
  }));

  links.NestLaunchLines();

  SpillVector<LinkEnd> ends;
  for (SpillVector<LinkEnd>& some : ends_by_track) {
    ends.insert(ends.end(), some.begin(), some.end());
    some = SpillVector<LinkEnd>();
  }
  links.effects_ = Join(std::move(ends), [&](const LinkEnd& end) {
    return SpanOf(trace, links.EventOf(end.node)).begin;
  });
  links.causes_ = links.effects_;
  for (auto& [from, to] : links.causes_) std::swap(from, to);
  std::ranges::sort(links.causes_);
  return links;
}

absl::Status Links::NumberEvents() {
  uint64_t count = 0;
  for (uint32_t p = 0; p < trace_->planes.size(); ++p) {
    const Plane& plane = trace_->planes[p];
    first_nodes_.emplace_back(plane.tracks.size(), kNoNode);
    for (uint32_t t = 0; t < plane.tracks.size(); ++t) {
      if (plane.tracks[t].size() == 0 || !IsLinked(plane, plane.tracks[t])) continue;
      first_nodes_[p][t] = count;
      tracks_.push_back({p, t, first_nodes_[p][t]});
      count += plane.tracks[t].size();
    }
  }
  if (count >= kNoNode - 1) return absl::OutOfRangeError("too many events to link: over 4 billion");
  parents_.assign(count, kNoNode);
  return absl::OkStatus();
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
  const Track* programs = plane.kind == Plane::Kind::kTpu ? plane.FindTrack(kProgramLine) : nullptr;
  if (programs == nullptr) return std::nullopt;
  const Interval span = SpanOf(*trace_, op);
  const uint32_t begun =
      std::ranges::upper_bound(programs->start, span.begin) - programs->start.begin();
  if (begun == 0 || programs->end(begun - 1) < span.end) return std::nullopt;
  return EventRef{op.plane, static_cast<uint32_t>(programs - plane.tracks.data()), begun - 1};
}

}  // namespace fleetprof
