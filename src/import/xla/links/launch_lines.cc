// A GPU's tracer may number threads differently from the host's, and then puts each thread's
// launches on a line of their own. Only their times tell whose they are.
#include <algorithm>

#include "import/xla/links/find_links.h"

namespace fleetprof {
namespace {

bool IsLaunchLine(const Track& track) { return track.name.starts_with("Host Threads/"); }

using Node = Links::Node;
using LinkedTrack = Links::LinkedTrack;
constexpr Node kNoNode = Links::kNoNode;

Node InnermostAround(const Trace& trace, Links& links, const LinkedTrack& thread, Interval span) {
  constexpr size_t kDeepest = 1000;
  const Track& track = trace.planes[thread.plane].tracks[thread.track];
  const Node begun = std::ranges::upper_bound(track.start, span.begin) - track.start.begin();
  Node node = begun == 0 ? kNoNode : thread.first + begun - 1;
  for (size_t level = 0; node != kNoNode && level < kDeepest; ++level) {
    if (track.end(node - thread.first) >= span.end) return node;
    node = links.parents()[node];
  }
  return kNoNode;
}

// The thread whose events hold the most of a sample of the launches, and hold them most closely.
const LinkedTrack* ThreadOf(const Trace& trace, Links& links, const LinkedTrack& line) {
  constexpr size_t kSamples = 32;
  const Plane& plane = trace.planes[line.plane];
  const Track& launches = plane.tracks[line.track];
  const LinkedTrack* best = nullptr;
  std::pair<size_t, double> best_fit;
  for (const LinkedTrack& thread : links.tracks()) {
    if (thread.plane != line.plane || IsLaunchLine(plane.tracks[thread.track])) continue;
    std::pair<size_t, double> fit;
    for (size_t i = 0; i < launches.size(); i += 1 + launches.size() / kSamples) {
      const Node around =
          InnermostAround(trace, links, thread, {launches.start[i], launches.end(i)});
      if (around == kNoNode) continue;
      ++fit.first;
      fit.second -= static_cast<double>(plane.tracks[thread.track].duration[around - thread.first]);
    }
    if (fit > best_fit) std::tie(best, best_fit) = std::pair(&thread, fit);
  }
  return best;
}

}  // namespace

void NestLaunchLines(const Trace& trace, Links& links) {
  for (const LinkedTrack& line : links.tracks()) {
    const Track& launches = trace.planes[line.plane].tracks[line.track];
    const LinkedTrack* thread = IsLaunchLine(launches) ? ThreadOf(trace, links, line) : nullptr;
    for (size_t i = 0; thread != nullptr && i < launches.size(); ++i) {
      Node& parent = links.parents()[line.first + i];
      if (parent == kNoNode)
        parent = InnermostAround(trace, links, *thread, {launches.start[i], launches.end(i)});
    }
  }
}

}  // namespace fleetprof
