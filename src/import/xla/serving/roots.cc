#include "import/xla/serving/roots.h"

#include <algorithm>

namespace fleetprof {
namespace {

// TensorFlow's layers, from the outermost in. Each calls those after it, perhaps on another
// thread, so only the first that a trace has gives its requests.
constexpr std::string_view kLayers[] = {"BatchingSessionRun", "TfrtModelRun", "ServingModelRun",
                                        "SessionRun", "RunGraph"};

size_t LayerOf(const EventType& type) {
  return std::ranges::find(kLayers, type.long_name) - std::begin(kLayers);
}

bool IsMarkedRequest(const EventType& type) {
  return type.marks_request || type.long_name.starts_with("ModelServerRequest_");
}

bool IsBatch(const EventType& type) {
  return type.long_name == "ProcessBatch" || type.long_name == "OrbaxServing::ProcessBatch";
}

enum class Root : uint8_t { kNone, kMarkedRequest, kLayerRequest, kBatch };

std::vector<Root> RootsOfTypes(const Plane& plane) {
  size_t outermost = std::size(kLayers) - 1;
  for (const EventType& type : plane.types) outermost = std::min(outermost, LayerOf(type));
  std::vector<Root> roots(plane.types.size(), Root::kNone);
  for (size_t i = 0; i < roots.size(); ++i) {
    if (LayerOf(plane.types[i]) == outermost) roots[i] = Root::kLayerRequest;
    if (IsMarkedRequest(plane.types[i])) roots[i] = Root::kMarkedRequest;
    if (IsBatch(plane.types[i])) roots[i] = Root::kBatch;
  }
  return roots;
}

void AddThread(const Track& track, std::span<const Root> kinds, EventRef ref, ServingRoots& roots) {
  Picos busy_until = -kMaxPicos;
  for (ref.event = 0; ref.event < track.size(); ++ref.event) {
    const Root kind = kinds[track.type[ref.event]];
    if (kind == Root::kNone || track.duration[ref.event] == 0) continue;
    // A marked request inside another is its own: under asyncio one thread serves many at once.
    if (kind == Root::kLayerRequest && track.end(ref.event) <= busy_until) continue;
    (kind == Root::kBatch ? roots.batches : roots.requests).push_back(ref);
    busy_until = std::max(busy_until, track.end(ref.event));
  }
}

}  // namespace

bool IsRequestOrBatch(const EventType& type) {
  return IsMarkedRequest(type) || IsBatch(type) || LayerOf(type) < std::size(kLayers);
}

ServingRoots FindServingRoots(const Trace& trace) {
  ServingRoots roots;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    if (plane.kind != Plane::Kind::kHost || std::ranges::none_of(plane.types, IsRequestOrBatch)) {
      continue;
    }
    const std::vector<Root> kinds = RootsOfTypes(plane);
    for (uint32_t t = 0; t < plane.tracks.size(); ++t) {
      AddThread(plane.tracks[t], kinds, {p, t, 0}, roots);
    }
  }
  const auto times = [&](EventRef ref) {
    const Interval span = SpanOf(trace, ref);
    return std::pair(span.begin, span.end);
  };
  std::ranges::stable_sort(roots.requests, {}, times);
  std::ranges::stable_sort(roots.batches, {}, times);
  return roots;
}

}  // namespace fleetprof
