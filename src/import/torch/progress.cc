#include "import/torch/progress.h"

#include <algorithm>

#include "base/text.h"
#include "import/torch/span_meanings.h"

namespace fleetprof::torch {
namespace {

// Those of the main thread that last through the capture, from the outermost in. Threads that
// called nothing meanwhile share one track, where each stack follows the last.
std::vector<std::string_view> LastingFrames(const Trace& trace, const ProcessFacts& facts) {
  std::vector<std::string_view> frames;
  for (const Track& track : trace.planes[kHostPlane].tracks) {
    for (size_t i = 0; i < track.size(); ++i) {
      if (facts.KindOnHost(track.type[i]).category != Category::kPython) continue;
      const std::string_view name = trace.planes[kHostPlane].types[track.type[i]].name;
      if (frames.empty() && !name.ends_with(": <module>")) continue;
      const bool lasts = track.end(i) - track.start[i] > (trace.end - trace.begin) / 10 * 9;
      if (!lasts || name.ends_with(": _bootstrap")) break;
      frames.push_back(name);
    }
    if (!frames.empty()) break;
  }
  return frames;
}

// A rank also waits inside PyTorch for its loader and for its disk, but then not for its peers.
bool MayWaitForPeers(std::string_view frame) {
  const bool is_own_work = Contains(frame, "torch/utils/data/") ||
                           MeaningOfSpan(Category::kPython, frame).kind.has_value();
  return !is_own_work && (frame.starts_with("torch/") || Contains(frame, "-packages/torch/"));
}

}  // namespace

SpillVector<ProgressMark> ReadProgress(const Trace& trace, const ProcessFacts& facts) {
  SpillVector<ProgressMark> marks;
  for (const auto& [forward, backward] : facts.forward_to_backward) {
    if (forward.track != facts.forward_to_backward[0].first.track) continue;
    const Track& thread = trace.planes[kHostPlane].tracks[forward.track];
    marks.push_back({thread.start[forward.event], thread.correlation_id[forward.event]});
  }
  std::ranges::sort(marks, {}, &ProgressMark::time);
  return marks;
}

std::optional<BlockedCall> FindBlockedCall(const Trace& trace, const ProcessFacts& facts) {
  const std::vector<std::string_view> frames = LastingFrames(trace, facts);
  if (frames.empty()) return std::nullopt;
  BlockedCall call{.function = std::string(frames[0]),
                   .innermost = std::string(frames.back()),
                   .may_wait_for_peers = MayWaitForPeers(frames.back())};
  for (const std::string_view frame : frames) {
    if (MeaningOfSpan(Category::kPython, frame).author != Author::kLibrary) call.function = frame;
  }
  return call;
}

}  // namespace fleetprof::torch
