#include "present/headline.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/time.h"
#include "present/findings.h"

namespace fleetprof {
namespace {

std::string AboutLargestPart(const Breakdown& times) {
  const BreakdownPart& part = LargestPart(times);
  return fmt::format("{:.0f}% is {}",
                     times.Total() > 0 ? 100 * times.*part.time / times.Total() : 100, part.words);
}

std::string AboutRequests(const Latency& latency) {
  return fmt::format("A request takes {} at the median and {} at the 99th percentile, over {}",
                     FormatMilliseconds(latency.p50_ms), FormatMilliseconds(latency.p99_ms),
                     CountOf(latency.count, "request"));
}

std::string AboutStragglers(const Summary& summary) {
  std::string text = AboutStraggler(summary.stragglers.front());
  if (const size_t others = summary.stragglers.size() - 1; others > 0) {
    text += fmt::format(", and {} {} late too", CountOf(others, "other host"),
                        others == 1 ? "is" : "are");
  }
  return text;
}

// Without its first word's capital.
std::string AboutSteps(const Summary& summary) {
  const std::string step =
      summary.steps_inferred ? fmt::format("step (one run of {})", summary.step_name) : "step";
  if (!summary.breakdown || !summary.breakdown->per_step)
    return fmt::format("{} takes {}", step, FormatMilliseconds(*summary.StepLength()));
  // A lone step's marker also holds the host's wait for the work before it, which its parts do not.
  const Breakdown& times = summary.breakdown->times;
  return fmt::format("{} takes {}, of which {}", step,
                     FormatMilliseconds(summary.period_ms.value_or(times.Total())),
                     AboutLargestPart(times));
}

std::string AboutSession(const Summary& summary) {
  if (summary.events == 0) return "The capture holds no events";
  if (summary.requests) return AboutRequests(*summary.requests);
  if (!summary.stragglers.empty() && summary.step_ms) return AboutStragglers(summary);
  if (summary.hosts_judged && summary.step_ms)
    return "No host is consistently late; a " + AboutSteps(summary);
  if (summary.step_ms) {
    return "A " + AboutSteps(summary) +
           (summary.hosts.size() > 1 ? "; the hosts could not be compared" : "");
  }
  if (summary.breakdown) {
    return fmt::format("The capture has no steps; of its {}, {}",
                       FormatMilliseconds(summary.breakdown->times.Total()),
                       AboutLargestPart(summary.breakdown->times));
  }
  if (summary.compile_ms > 0) {
    return fmt::format("The capture has no steps and no ops, but {} of compilation",
                       FormatMilliseconds(summary.compile_ms));
  }
  return fmt::format("The capture holds {}, but no steps and no ops",
                     CountOf(summary.events, "event"));
}

}  // namespace

std::string Headline(const Summary& summary, size_t unread_files) {
  if (summary.hosts.empty()) return "No file of this session could be read.";
  std::vector<std::string> caveats;
  if (unread_files > 0) {
    caveats.push_back(fmt::format("{} of {} could not be read", FormatCount(unread_files),
                                  CountOf(unread_files + summary.hosts.size(), "file")));
  } else if ((summary.hosts_judged || summary.world.counts_ranks) && summary.world.missing() > 0) {
    caveats.push_back(fmt::format("the session lacks {} of the job's {}",
                                  FormatCount(summary.world.missing()),
                                  CountOf(summary.world.expected, summary.world.noun())));
  }
  if (summary.partial) caveats.emplace_back("events were dropped, so totals are partial");
  if (caveats.empty()) return AboutSession(summary) + ".";
  return fmt::format("{} ({}).", AboutSession(summary), fmt::join(caveats, "; "));
}

}  // namespace fleetprof
