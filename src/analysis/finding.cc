#include "analysis/finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"

namespace fleetprof {
namespace {

double StepLength(const Summary& summary) { return summary.period_ms.value_or(*summary.step_ms); }

std::string LargestPart(const Breakdown& times) {
  const std::pair<double, std::string_view> parts[] = {{times.compute, "compute"},
                                                       {times.collectives, "collectives"},
                                                       {times.input, "waiting for input"},
                                                       {times.copies, "copies"},
                                                       {times.idle, "idle time"}};
  const auto [ms, name] = *std::ranges::max_element(parts);
  return fmt::format("{:.0f}% is {}", times.Total() > 0 ? 100 * ms / times.Total() : 100, name);
}

std::string AboutStraggler(const Summary& summary) {
  const Straggler& worst = summary.stragglers.front();
  std::string text =
      fmt::format("{} holds the job up by {} a step ({:.0f}% of {})", worst.host,
                  FormatMilliseconds(worst.lost_ms), 100 * worst.lost_ms / StepLength(summary),
                  FormatMilliseconds(StepLength(summary)));
  text += worst.cause ? fmt::format(": {} takes {} longer there", worst.cause->name,
                                    FormatMilliseconds(worst.cause->excess_ms))
                      : ", in code that no span covers";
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
  std::string text = fmt::format("{} takes {}", step, FormatMilliseconds(StepLength(summary)));
  if (summary.breakdown && summary.breakdown->per_step) {
    text += ", of which " + LargestPart(summary.breakdown->times);
  }
  return text;
}

std::string AboutSession(const Summary& summary) {
  if (summary.events == 0) return "The capture holds no events";
  if (!summary.stragglers.empty()) return AboutStraggler(summary);
  if (summary.hosts_judged) return "No host is consistently late; a " + AboutSteps(summary);
  if (summary.step_ms) {
    return "A " + AboutSteps(summary) +
           (summary.hosts.size() > 1 ? "; the hosts could not be compared" : "");
  }
  if (summary.breakdown) {
    return fmt::format("The capture has no steps; of its {}, {}",
                       FormatMilliseconds(summary.breakdown->times.Total()),
                       LargestPart(summary.breakdown->times));
  }
  return fmt::format("The capture holds {}, but no steps and no ops",
                     CountOf(summary.events, "event"));
}

}  // namespace

std::string Finding(const Summary& summary, size_t unread_files) {
  if (summary.hosts.empty()) return "No file of this session could be read.";
  if (unread_files == 0) return AboutSession(summary) + ".";
  return fmt::format("{} ({} of {} could not be read).", AboutSession(summary),
                     FormatCount(unread_files),
                     CountOf(unread_files + summary.hosts.size(), "file"));
}

}  // namespace fleetprof
