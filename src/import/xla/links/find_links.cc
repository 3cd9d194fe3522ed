#include "import/xla/links/find_links.h"

#include <algorithm>

#include "base/parallel.h"
#include "import/xla/links/contexts.h"

namespace fleetprof {
namespace {

using Edges = SpillVector<std::pair<uint32_t, uint32_t>>;

enum class Enclosure : uint8_t { kPlain, kStartsRegion, kStopsRegion, kExecutor };

std::vector<Enclosure> EnclosuresOfTypes(const Plane& plane) {
  std::vector<Enclosure> kinds(plane.types.size(), Enclosure::kPlain);
  for (size_t i = 0; i < kinds.size(); ++i) {
    const std::string_view name = plane.types[i].long_name;
    if (name == "ThreadpoolListener::StartRegion") kinds[i] = Enclosure::kStartsRegion;
    if (name == "ThreadpoolListener::StopRegion") kinds[i] = Enclosure::kStopsRegion;
    if (name == "ExecutorState::Process") kinds[i] = Enclosure::kExecutor;
  }
  return kinds;
}

// When each task of a thread pool ends, in the order of their starts. One that the capture cut
// short holds nothing.
SpillVector<Picos> RegionEnds(const Track& track, std::span<const Enclosure> kinds) {
  SpillVector<Picos> ends;
  std::vector<size_t> open;
  for (size_t i = 0; i < track.size(); ++i) {
    if (kinds[track.type[i]] == Enclosure::kStartsRegion) {
      open.push_back(ends.size());
      ends.push_back(track.end(i));
    } else if (kinds[track.type[i]] == Enclosure::kStopsRegion && !open.empty()) {
      ends[open.back()] = track.end(i);
      open.pop_back();
    }
  }
  return ends;
}

void Nest(const Track& track, std::span<const Enclosure> kinds, const std::vector<bool>& is_async,
          uint32_t first_node, std::span<uint32_t> parents) {
  struct Open {
    uint32_t event;
    Picos end;
  };
  const SpillVector<Picos> region_ends = RegionEnds(track, kinds);
  size_t next_region = 0;
  std::vector<Open> open;
  for (uint32_t i = 0; i < track.size(); ++i) {
    const Enclosure kind = kinds[track.type[i]];
    const Picos end = kind == Enclosure::kStartsRegion ? region_ends[next_region++] : track.end(i);
    if (is_async[i]) continue;
    while (!open.empty() && open.back().end < end) open.pop_back();
    // The executor names the run that it works for, which need not be the one that woke it.
    if (!open.empty() && (kind != Enclosure::kExecutor ||
                          kinds[track.type[open.back().event]] != Enclosure::kStartsRegion)) {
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
  return edges;
}

}  // namespace

absl::StatusOr<Links> FindLinks(const Trace& trace) {
  FP_ASSIGN_OR_RETURN(Links links, Links::Over(trace));
  std::vector<ContextReader> readers;
  std::vector<std::vector<Enclosure>> nesting;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    readers.emplace_back(trace, p);
    nesting.push_back(EnclosuresOfTypes(trace.planes[p]));
  }
  std::vector<SpillVector<LinkEnd>> ends_by_track(links.tracks().size());
  FP_RETURN_IF_ERROR(ParallelForUntilError(links.tracks().size(), [&](size_t i) -> absl::Status {
    const auto [plane, track, first] = links.tracks()[i];
    FP_ASSIGN_OR_RETURN(TrackMarks marks, readers[plane].Read(track, first));
    if (trace.planes[plane].kind == Plane::Kind::kHost) {
      Nest(trace.planes[plane].tracks[track], nesting[plane], marks.is_async, first,
           links.parents());
    }
    ends_by_track[i] = std::move(marks.ends);
    return absl::OkStatus();
  }));

  NestLaunchLines(trace, links);

  SpillVector<LinkEnd> ends;
  for (SpillVector<LinkEnd>& some : ends_by_track) {
    ends.insert(ends.end(), some.begin(), some.end());
    some = SpillVector<LinkEnd>();
  }
  links.SetEdges(Join(std::move(ends), [&](const LinkEnd& end) {
    return SpanOf(trace, links.EventOf(end.node)).begin;
  }));
  return links;
}

}  // namespace fleetprof
