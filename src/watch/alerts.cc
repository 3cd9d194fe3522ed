#include "watch/alerts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "capture/client/failure.h"
#include "present/advice_wording.h"
#include "present/findings.h"

namespace fleetprof::watch {
namespace {

// What explains less of the added time is not its cause.
constexpr double kLeastExplained = 0.5;

std::vector<std::string> InNaturalOrder(const std::set<std::string>& names) {
  std::vector<std::string> list(names.begin(), names.end());
  std::ranges::sort(list, NaturalLess);
  return list;
}

std::string_view Verb(const std::vector<std::string>& hosts, std::string_view one,
                      std::string_view several) {
  return hosts.size() > 1 ? several : one;
}

bool IsAboutStraggler(const Finding& finding) { return finding.kind.ends_with("straggler"); }

// The report's finding that has grown by most of `added_ms` since the baseline.
const Finding* GrownFinding(const Summary& now, const Summary& then, double added_ms) {
  const auto growth = [&](const Finding& finding) {
    const auto old = std::ranges::find_if(then.findings, [&](const Finding& each) {
      return each.kind == finding.kind &&
             (!IsAboutStraggler(each) || each.host() == finding.host());
    });
    // A hang's cost is not a step's.
    if (finding.kind == "hang") return 0.0;
    return finding.cost_ms.value_or(0) -
           (old == then.findings.end() ? 0 : old->cost_ms.value_or(0));
  };
  const auto most = std::ranges::max_element(now.findings, {}, growth);
  return most != now.findings.end() && growth(*most) >= kLeastExplained * added_ms ? &*most
                                                                                   : nullptr;
}

// Compares each host with itself, which needs no collective to be matched. Nothing unless the hosts
// that have changed all did so in one span or op.
std::optional<Finding> GrownSpan(const LoadedJob& now, const LoadedJob& then, double added_ms) {
  std::map<std::string_view, const HostSummary*> earlier;
  for (const HostSummary& host : then.summaries) earlier[host.name] = &host;
  Finding finding{.table = "causes"};
  std::optional<Cause> cause;
  for (const HostSummary& host : now.summaries) {
    const auto old = earlier.find(host.name);
    if (old == earlier.end()) return std::nullopt;
    const std::vector<Cause> changes = CompareWithPeers(host, {&old->second, 1});
    if (changes.empty() || changes[0].ExcessMs() < kLeastExplained * added_ms) continue;
    if (cause && cause->contributor != changes[0].contributor) return std::nullopt;
    if (!cause) cause = changes[0];
    finding.hosts.push_back(host.name);
  }
  if (!cause) return std::nullopt;
  const bool are_all = finding.hosts.size() == now.summaries.size();
  finding.kind = are_all ? "slowdown" : "straggler";
  finding.cause = cause->contributor.name;
  finding.text = fmt::format("{} takes {} a step{}, and took {} in the baseline.", finding.cause,
                             FormatMilliseconds(cause->own_ms),
                             are_all ? "" : " on " + ListOfHosts(finding.hosts),
                             FormatMilliseconds(cause->peers_ms));
  return finding;
}

Finding GrownPart(const Summary& now, const Summary& then) {
  Finding finding{.kind = "slowdown", .text = "No one host or span explains it", .table = "steps"};
  if (now.breakdown && then.breakdown) {
    Breakdown change = now.breakdown->times;
    change.Add(then.breakdown->times, -1);
    const BreakdownPart& part = LargestPart(change);
    finding.text += fmt::format("; {} has grown most, by {}", part.words,
                                FormatMilliseconds(change.*part.time));
  }
  finding.text += ".";
  return finding;
}

Finding CauseOfSlowSteps(const Evidence& evidence, double added_ms) {
  const Summary& now = evidence.latest.summary;
  const LoadedJob* const baseline = evidence.baseline;
  const Summary then =
      baseline ? SummariseSession(Job(baseline->summaries, baseline->clocks)) : Summary();
  const Finding* const grown = GrownFinding(now, then, added_ms);
  if (grown != nullptr && IsAboutStraggler(*grown)) return *grown;
  const std::optional<Finding> span =
      baseline ? GrownSpan(evidence.latest.job, *baseline, added_ms) : std::nullopt;
  if (span && span->kind == "straggler") return *span;
  // With no baseline, what the job has always spent would count as growth.
  const bool is_new = grown != nullptr && (baseline || grown->cost_ms > evidence.usual_ms);
  if (is_new && (!span || grown->cause == span->cause)) return *grown;
  return span ? *span : GrownPart(now, then);
}

// Its cost is against the baseline, and not what a replay says that a fix would gain.
Finding WithPace(Finding finding, const Evidence& evidence) {
  const Reading& reading = evidence.latest.reading;
  finding.cost_ms = reading.step_ms - evidence.usual_ms;
  finding.share = *finding.cost_ms / reading.step_ms;
  finding.text = fmt::format(
      "{} take {}, and usually {}. {}", reading.serves ? "Requests" : "Steps",
      FormatMilliseconds(reading.step_ms), FormatMilliseconds(evidence.usual_ms), finding.text);
  return finding;
}

Alert AboutSlowSteps(const Evidence& evidence) {
  const double added_ms = evidence.latest.reading.step_ms - evidence.usual_ms;
  return {WithPace(CauseOfSlowSteps(evidence, added_ms), evidence), &evidence.latest};
}

// For one that costs too little for the report to advise on.
Finding AboutCompilation(const Window& window) {
  Finding finding = LongestCompilation(window.job.summaries, window.job.clocks);
  finding.hosts.clear();
  for (const HostSummary& host : window.job.summaries) {
    if (!host.compilations.empty()) finding.hosts.push_back(host.name);
  }
  finding.text = fmt::format("{} {} again, for {} of the window{}: keep shapes from changing.",
                             ListOfHosts(finding.hosts), Verb(finding.hosts, "compiles", "compile"),
                             FormatMilliseconds(window.summary.compile_ms),
                             finding.cause.empty() ? "" : ", longest for " + finding.cause);
  return finding;
}

Finding CauseOfStall(const Window& window) {
  const std::vector<Finding>& findings = window.summary.findings;
  const auto named = std::ranges::find(findings, window.reading.stall_kind, &Finding::kind);
  if (named != findings.end()) return *named;
  const std::vector<double>& lengths = window.reading.lengths;
  const double pause_ms = std::ranges::max(lengths) - Median(lengths);
  // A brief compilation does not explain a long pause beside it.
  if (window.reading.stall_kind == "compilation" &&
      (pause_ms < kLeastStallMs || window.summary.compile_ms > kLeastExplained * pause_ms))
    return AboutCompilation(window);
  const StepRange longest{window.longest_step, window.longest_step};
  const Summary why = SummariseSession(Job(window.job.summaries, window.job.clocks, longest));
  Finding finding{.text = "The trace does not show on what.", .table = "steps"};
  if (why.chosen && why.chosen->is_explained) finding = why.findings[0];
  if (finding.kind.empty() || finding.kind == "slow_steps") finding.kind = "stall";
  return finding;
}

Alert AboutStallInside(const Evidence& evidence) {
  const Reading& reading = evidence.latest.reading;
  Finding finding = CauseOfStall(evidence.latest);
  finding.text = fmt::format("The longest takes {}. {}",
                             FormatMilliseconds(std::ranges::max(reading.lengths)), finding.text);
  finding = WithPace(std::move(finding), evidence);
  finding.cost_ms = std::max(*finding.cost_ms, 0.0);
  finding.share = std::max(*finding.share, 0.0);
  return {std::move(finding), &evidence.latest};
}

// For a job that stopped just as the window opened, so that only those who wait recorded anything.
std::optional<Finding> WhoNeverMoved(const Window& window) {
  std::set<std::string> still = window.reading.answered;
  for (const HostSummary& host : window.job.summaries) {
    if (!host.last.span.empty() || !host.self_times.ops.empty()) still.erase(host.name);
  }
  if (still.empty() || 2 * still.size() > window.reading.answered.size()) return std::nullopt;
  Finding finding{.hosts = InNaturalOrder(still)};
  finding.text = fmt::format("{} had stopped before the window opened, and the others wait.",
                             ListOfHosts(finding.hosts));
  return finding;
}

// The hosts that stopped first, if the window in which the job fell silent shows any.
std::optional<Finding> WhoFellBehind(const Window* window) {
  if (window == nullptr) return std::nullopt;
  if (std::optional<Finding> still =
          window->reading.HasSteps() ? std::nullopt : WhoNeverMoved(*window))
    return still;
  const LoadedJob& job = window->job;
  const std::optional<Hang> end = DescribeEnd(job.summaries, job.clocks);
  if (!end || end->behind.empty()) return std::nullopt;
  Finding finding = FindingOf(*end, Job(job.summaries, job.clocks));
  const LastActivity& last = job.summaries[end->behind[0]].last;
  finding.text =
      fmt::format("{} stopped first, and the others wait{}.", ListOfHosts(finding.hosts),
                  last.span.empty() ? ""
                  : last.is_in_span ? "; it is still in " + last.span
                                    : "; the last span that it finished is " + last.span);
  return finding;
}

Alert AboutStallOutside(const Onset& onset, const Evidence& evidence) {
  const std::optional<Finding> behind = WhoFellBehind(evidence.before);
  Finding finding = behind.value_or(Finding());
  finding.kind = "stall";
  finding.table = "steps";
  finding.cost_ms = finding.share = std::nullopt;
  if (onset.steps > 0) {
    finding.cost_ms = onset.lost_ms / onset.steps;
    finding.share = *finding.cost_ms / (*finding.cost_ms + evidence.usual_ms);
  }
  finding.text = fmt::format(
      "The job lost {}{}, and then went on. {}", FormatMilliseconds(onset.lost_ms),
      onset.steps > 0 ? " in " + CountOf(std::llround(onset.steps), "step") : "",
      behind ? behind->text
             : "No window holds the whole pause, so its cause is not known: it may be a "
               "checkpoint, an evaluation or a compilation.");
  return {std::move(finding), evidence.before ? evidence.before : &evidence.latest};
}

// Ranks that wait for a peer do so inside PyTorch, or else at the place where most others are.
std::optional<Finding> WhoIsStuck(const Window* window) {
  if (window == nullptr || window->blocked.empty()) return std::nullopt;
  using Place = std::tuple<bool, std::string, std::string>;
  std::map<Place, std::set<std::string>> hosts_at;
  for (const auto& [host, call] : window->blocked)
    hosts_at[{call.may_wait_for_peers, call.function, call.innermost}].insert(host);
  const auto suspicion = [](const auto& each) {
    return std::pair(std::get<0>(each.first), each.second.size());
  };
  const auto& odd = *std::ranges::min_element(hosts_at, {}, suspicion);
  const auto& common = *std::ranges::max_element(hosts_at, {}, suspicion);
  const auto where = [](const Place& place) {
    const auto& [waits, function, innermost] = place;
    return function == innermost ? function : fmt::format("{}, inside {}", function, innermost);
  };
  const auto as_odd = [&](const auto& each) { return suspicion(each) == suspicion(odd); };
  Finding finding;
  if (hosts_at.size() == 1) {
    finding.cause = std::get<1>(odd.first);
    finding.text = fmt::format("Every rank is in {}.", where(odd.first));
    return finding;
  }
  const auto sentence = [&](const auto& each) {
    const std::vector<std::string> hosts = InNaturalOrder(each.second);
    return fmt::format("{} {} in {}", ListOfHosts(hosts), Verb(hosts, "is", "are"),
                       where(each.first));
  };
  const bool stands_out = std::ranges::count_if(hosts_at, as_odd) == 1;
  finding.text = fmt::format("{}, while {}.", sentence(odd),
                             sentence(&odd == &common ? *hosts_at.rbegin() : common));
  if (stands_out) {
    finding.hosts = InNaturalOrder(odd.second);
    finding.cause = std::get<1>(odd.first);
  }
  return finding;
}

// " (refused)", if the window tells why the first of them did not answer.
std::string ReasonOfLoss(const std::string& host, const Reading& reading) {
  auto missing = std::ranges::find(reading.missing, host, &MissingHost::host);
  // A rank goes missing with its machine.
  if (missing == reading.missing.end()) missing = reading.missing.begin();
  return missing == reading.missing.end() ? "" : fmt::format(" ({})", MessageOf(missing->problem));
}

Finding AboutLostHosts(const Onset& onset, const Reading& reading) {
  Finding finding{.kind = "host_lost", .table = "hosts", .hosts = InNaturalOrder(onset.hosts)};
  finding.text =
      fmt::format("{} no longer {}{}{}.", ListOfHosts(finding.hosts),
                  Verb(finding.hosts, "answers", "answer"), ReasonOfLoss(finding.host(), reading),
                  reading.answered.empty() ? ": the job has ended, or cannot be reached" : "");
  return finding;
}

Alert AboutHang(const Onset& onset, const Evidence& evidence) {
  const Window& latest = evidence.latest;
  const std::optional<Finding> stuck = WhoIsStuck(evidence.stacks);
  const std::optional<Finding> behind = WhoFellBehind(evidence.before);
  Alert alert{.window = evidence.before ? evidence.before : &latest};
  if (!onset.hosts.empty()) {
    alert.finding = AboutLostHosts(onset, latest.reading);
  } else if (stuck && (!stuck->hosts.empty() || !behind)) {
    alert = {*stuck, evidence.stacks};
  } else if (behind) {
    alert.finding = *behind;
  } else if (!latest.summary.top_ops.empty()) {
    alert = {
        {.text = fmt::format("Ops still run, most of all {}.", latest.summary.top_ops[0].id.name)},
        &latest};
  } else {
    alert.finding.text = fmt::format(
        "{}, so no host can be named: a dump of each host's stacks, as by py-spy, would tell.",
        evidence.before ? "No host was seen to stop first" : "It stopped between two windows");
  }
  Finding& finding = alert.finding;
  const bool runs_ops = onset.hosts.empty() && !latest.summary.top_ops.empty();
  finding.kind = runs_ops ? "stall" : "hang";
  finding.table = "steps";
  finding.cost_ms = onset.lost_ms;
  finding.share = 1;
  finding.text = fmt::format("No step has ended for at least {}, where one usually takes {}. {}",
                             FormatMilliseconds(onset.lost_ms),
                             FormatMilliseconds(evidence.usual_ms), finding.text);
  return alert;
}

}  // namespace

Alert DescribeTrouble(const Onset& onset, const Evidence& evidence) {
  switch (onset.trouble) {
    case Trouble::kSlow:
      return AboutSlowSteps(evidence);
    case Trouble::kStall:
      return onset.is_inside ? AboutStallInside(evidence) : AboutStallOutside(onset, evidence);
    case Trouble::kHang:
      return AboutHang(onset, evidence);
    case Trouble::kLostHosts:
      break;
  }
  return {AboutLostHosts(onset, evidence.latest.reading), &evidence.latest};
}

std::string DescribeRecovery(const Recovery& recovery) {
  constexpr std::string_view kWords[] = {"Steps are as fast as usual again",
                                         "The stalls have ended", "The job takes steps again",
                                         "All hosts answer again"};
  return fmt::format("{}, after about {}.", kWords[static_cast<size_t>(recovery.alert.trouble)],
                     FormatMilliseconds(recovery.lasted_ms));
}

}  // namespace fleetprof::watch
