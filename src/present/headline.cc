#include "present/headline.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/time.h"
#include "present/advice_wording.h"

namespace fleetprof {
namespace {

constexpr std::string_view kWhyNothingRan =
    ": the job was idle, hung, or inside one call for all of it";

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

// Without its first word's capital.
std::string AboutSteps(const Summary& summary) {
  const std::string step =
      summary.steps_inferred ? fmt::format("step (one run of {})", summary.step_name) : "step";
  const std::string length = FormatMilliseconds(*summary.StepLength());
  if (!summary.breakdown || !summary.breakdown->per_step)
    return fmt::format("{} takes {}", step, length);
  return fmt::format("{} takes {}, of which {}", step, length,
                     AboutLargestPart(summary.breakdown->times));
}

std::string WithoutFullStop(const std::string& sentence) {
  return sentence.substr(0, sentence.size() - 1);
}

// For a job with no finding. It is healthy only as far as all of it could be replayed.
std::string AboutHealth(const Summary& summary) {
  const bool is_whole = summary.breakdown && !summary.partial && summary.world.missing() == 0;
  return is_whole ? ". The job looks healthy: no fix would gain 5%" : "";
}

std::string AboutChosenSteps(const Summary& summary) {
  const Summary::ChosenSteps& chosen = *summary.chosen;
  const std::string text = fmt::format(
      "{} take{} {}{}, and a typical step {}", NameOfSteps(chosen.range),
      chosen.range.first == chosen.range.last ? "s" : "", FormatMilliseconds(chosen.step_ms),
      summary.hosts.size() > 1 ? " on " + chosen.host : "", FormatMilliseconds(chosen.typical_ms));
  return chosen.is_explained ? text + ": " + WithoutFullStop(summary.findings[0].text)
                             : text + ": nothing in it stands out";
}

std::string AboutSession(const Summary& summary) {
  if (summary.events == 0) return fmt::format("The capture holds no events{}", kWhyNothingRan);
  if (!summary.findings.empty() && summary.findings[0].kind == "out_of_memory")
    return WithoutFullStop(summary.findings[0].text);
  if (summary.requests) return AboutRequests(*summary.requests);
  if (summary.chosen) return AboutChosenSteps(summary);
  if (!summary.findings.empty() && (summary.step_ms || summary.findings[0].kind == "hang"))
    return WithoutFullStop(summary.findings[0].text);
  if (summary.hosts_judged && summary.step_ms)
    return "No host is consistently late; a " + AboutSteps(summary) + AboutHealth(summary);
  if (summary.step_ms) {
    return "A " + AboutSteps(summary) +
           (summary.hosts.size() > 1 ? "; the hosts could not be compared" : AboutHealth(summary));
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
  return fmt::format("The capture holds {}, but no steps and no ops{}",
                     CountOf(summary.events, "event"), kWhyNothingRan);
}

// A framework returns from a step before its work is done, and only ops show when that is.
bool MayTimeOnlyLaunches(const Summary& summary) {
  if (summary.breakdown || !summary.step_ms || summary.chosen || summary.requests) return false;
  const auto steps = static_cast<double>(summary.step_count + summary.cut_steps);
  return 2 * steps * *summary.StepLength() < summary.duration_ms.value_or(0);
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
  if (summary.step_count > 0 && summary.step_count <= kFewestStepsToJudge && !summary.chosen &&
      !summary.requests)
    caveats.push_back(
        fmt::format("from only {}; capture more to be sure", CountOf(summary.step_count, "step")));
  if (summary.hosts.size() > 1 && summary.step_ms && !summary.hosts_judged &&
      !summary.findings.empty())
    caveats.emplace_back("the hosts could not be compared");
  if (MayTimeOnlyLaunches(summary)) {
    caveats.emplace_back(
        "that may be only the time to launch it, since the steps fill under half of the capture: "
        "host tracer level 2 records the ops");
  }
  if (summary.partial) caveats.emplace_back("events were dropped, so totals are partial");
  if (caveats.empty()) return AboutSession(summary) + ".";
  return fmt::format("{} ({}).", AboutSession(summary), fmt::join(caveats, "; "));
}

}  // namespace fleetprof
