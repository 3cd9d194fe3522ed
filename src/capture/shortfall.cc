#include "capture/shortfall.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "capture/client/failure.h"

namespace fleetprof {
namespace {

// In the words of XLA's GPU tracers and of fleetprof's own. XLA also warns of single events that it
// drops for a bad timestamp, which leaves the window whole.
bool SaysABufferFilled(std::string_view warning) {
  return ContainsIgnoringCase(warning, "events reaches max") ||
         ContainsIgnoringCase(warning, "reached its memory limit");
}

absl::Status Incomplete(const std::string& cause) {
  return HostError(HostFailure::kIncomplete, cause);
}

}  // namespace

bool IsCutShort(std::chrono::duration<double> recorded, std::chrono::milliseconds window) {
  constexpr double kLeastShare = 0.9;
  return recorded < kLeastShare * window;
}

absl::Status ShortfallOf(const TraceFacts& facts, std::chrono::milliseconds window) {
  // A GPU tracer that CUPTI turns away after its start reports it here, and records no device.
  if (!facts.errors.empty()) {
    return Incomplete("the profiler recorded an error: " + facts.errors.front());
  }
  for (const std::string& warning : facts.warnings) {
    if (SaysABufferFilled(warning)) return Incomplete("the profiler dropped events: " + warning);
  }
  if (!facts.window) return absl::OkStatus();
  const std::chrono::duration<double, std::milli> recorded =
      facts.window->stop - facts.window->start;
  if (!IsCutShort(recorded, window)) return absl::OkStatus();
  return Incomplete(fmt::format("the trace covers {} of the {} that were asked for",
                                FormatMilliseconds(recorded.count()),
                                FormatMilliseconds(window.count())));
}

}  // namespace fleetprof
