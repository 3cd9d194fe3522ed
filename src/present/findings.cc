#include "present/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "present/gaps.h"

namespace fleetprof {
namespace {

// The share of a step from which each is worth a reader's time.
constexpr double kLeastCompile = 0.01;
constexpr double kLeastInput = 0.05;
constexpr double kLeastCopies = 0.05;
constexpr double kLeastSlowSteps = 0.05;
constexpr double kLeastOccasionalLateness = 0.05;
constexpr double kLeastMovingLateness = 0.10;
constexpr double kLeastCommunication = 0.10;
constexpr double kLeastIdle = 0.10;
constexpr double kLeastOp = 0.25;

constexpr size_t kMostStragglers = 3;
// A step is slow if it takes this many times the median.
constexpr double kSlowStepFactor = 1.5;

class Advisor {
 public:
  Advisor(const Summary& summary, const Job& job)
      : summary_(summary), job_(job), per_step_(summary.step_count > 0) {
    whole_ms_ = summary.breakdown && summary.breakdown->per_step == per_step_
                    ? summary.breakdown->times.Total()
                    : summary.StepLength().value_or(summary.duration_ms.value_or(0));
    // What a straggler loses is its own finding, so the rest is judged on the hosts that are on
    // time.
    for (size_t h = 0; h < summary.hosts.size(); ++h) {
      const HostRow& host = summary.hosts[h];
      const bool is_late = std::ranges::count(summary.stragglers, host.name, &Straggler::host) > 0;
      const bool tells = host.breakdown && host.breakdown->per_step == per_step_ &&
                         job.hosts[h].steps.inferred == summary.steps_inferred;
      if (tells && (!is_late || summary.hosts.size() == 1)) punctual_.push_back(h);
    }
    for (const size_t h : punctual_) {
      times_.Add(summary.hosts[h].breakdown->times, 1.0 / punctual_.size());
    }
  }

  std::vector<Finding> Advise() && {
    if (whole_ms_ <= 0) return {};
    AdviseOnLateness();
    AdviseOnCompilation();
    if (!punctual_.empty()) {
      AdviseOnInput();
      AdviseOnCommunication();
      AdviseOnIdleTime();
      AdviseOnSlowSteps();
      AdviseOnTopOp();
    }
    std::ranges::stable_sort(findings_, std::greater(), &Finding::cost_ms);
    return std::move(findings_);
  }

 private:
  // `step_ms` is for a finding about devices that may keep a pace of their own.
  void Offer(double least_share, Finding finding, std::optional<double> step_ms = std::nullopt) {
    finding.share = finding.cost_ms / step_ms.value_or(whole_ms_);
    if (finding.share >= least_share) findings_.push_back(std::move(finding));
  }

  std::string Cost(double ms) const {
    return FormatMilliseconds(ms) + (per_step_ ? " a step" : " of the capture");
  }

  // The counted step of a punctual host that has the most of a part, as that host and its moment.
  Finding WorstStep(Finding finding, double Breakdown::* part) const {
    double most = 0;
    for (const size_t h : punctual_) {
      const HostSummary& host = job_.hosts[h];
      for (size_t i = 0; i < host.steps.list.size(); ++i) {
        const double ms = host.breakdown->steps[i].*part;
        if (ms <= most || !job_.counted[h].Holds(host.steps.list[i])) continue;
        most = ms;
        finding.host = host.name;
        finding.example = job_.clocks[h].MomentOf(host.steps.list[i].window);
      }
    }
    return finding;
  }

  // ", most of it in NAME", if one span or op holds most of `ms` on the first punctual host.
  template <typename Predicate>
  std::string MostOfIt(double ms, const Predicate& is_candidate) const {
    const Contributor* most = nullptr;
    double most_ms = ms / 2;
    for (const auto& [contributor, own_ms] : job_.hosts[punctual_[0]].self_times.contributors) {
      if (!is_candidate(contributor) || own_ms <= most_ms) continue;
      most = &contributor;
      most_ms = own_ms;
    }
    return most == nullptr ? "" : ", most of it in " + most->name;
  }

  void AdviseOnLateness() {
    const size_t named = std::min(summary_.stragglers.size(), kMostStragglers);
    for (const Straggler& late : std::span(summary_.stragglers).first(named)) {
      const std::string text = fmt::format("{}. That happens in {:.0f}% of the steps.",
                                           AboutStraggler(late), 100 * late.late_share);
      findings_.push_back({"straggler", text, late.lost_ms, late.lost_ms / late.step_ms,
                           "stragglers", late.host, late.example});
    }
    const std::optional<MovingLateness>& moving = summary_.moving_lateness;
    if (moving && moving->occasional) return AdviseOnOccasionalStraggler(*moving);
    if (!moving || moving->late_ranks < 2) return;
    const std::string_view kind = moving->among_hosts ? "host" : "device";
    Offer(kLeastMovingLateness,
          {"moving_lateness",
           fmt::format("The others wait {} for whichever {} is last, and {} take turns at that: "
                       "look for uneven batches, garbage collection or shared cores.",
                       Cost(moving->lost_ms), kind, CountOf(moving->late_ranks, kind)),
           moving->lost_ms, 0, "stragglers", "", moving->example},
          moving->step_ms);
  }

  void AdviseOnOccasionalStraggler(const MovingLateness& lateness) {
    const auto [device, late_share] = *lateness.occasional;
    const HostSummary& host = job_.hosts[device.host];
    const std::string who = lateness.among_hosts ? host.name : host.unit_names[device.unit];
    Offer(kLeastOccasionalLateness,
          {"occasional_straggler",
           fmt::format("{} is late in {:.0f}% of the steps, which costs {}.", who, 100 * late_share,
                       Cost(lateness.lost_ms)),
           lateness.lost_ms, 0, "stragglers", host.name, lateness.example},
          lateness.step_ms);
  }

  void AdviseOnCompilation() {
    Finding finding{.kind = "compilation", .table = "compilations"};
    const Compilation* longest = nullptr;
    double step_ms = whole_ms_;
    for (size_t h = 0; h < job_.hosts.size(); ++h) {
      const HostRow& row = summary_.hosts[h];
      // On any host, since the others then wait for it.
      if (per_step_ && row.breakdown && row.breakdown->per_step &&
          row.breakdown->times.compile > finding.cost_ms) {
        finding.cost_ms = row.breakdown->times.compile;
        step_ms = std::max(whole_ms_, row.breakdown->times.Total());
      }
      for (const Compilation& each : job_.hosts[h].compilations) {
        if (longest != nullptr && each.span.length() <= longest->span.length()) continue;
        longest = &each;
        finding.host = row.name;
        finding.example = job_.clocks[h].MomentOf(each.span);
      }
    }
    if (longest == nullptr) return;
    if (!per_step_) finding.cost_ms = summary_.compile_ms;
    finding.text = fmt::format(
        "Compilation takes {}{}: capture after the warm-up, or keep shapes from changing.",
        Cost(finding.cost_ms),
        longest->function.empty() ? "" : ", longest for " + longest->function);
    Offer(kLeastCompile, std::move(finding), step_ms);
  }

  void AdviseOnInput() {
    const std::string where = MostOfIt(
        times_.input, [](const Contributor& each) { return each.activity == Activity::kInput; });
    Offer(kLeastInput,
          WorstStep({"input",
                     fmt::format("Waiting for input takes {}{}: prefetch, or load in parallel.",
                                 Cost(times_.input), where),
                     times_.input, 0, "steps"},
                    &Breakdown::input));
  }

  // The mean time a step that a punctual device waits for any other.
  double WaitMs() const {
    std::vector<double> waits;
    for (const SyncDomain& domain : job_.domains) {
      for (size_t d = 0; d < domain.devices.size(); ++d) {
        if (!std::ranges::binary_search(punctual_, domain.devices[d].host)) continue;
        for (const SyncDomain::SharedStep& step : domain.steps) waits.push_back(step.wait_ms[d]);
      }
    }
    return waits.empty() ? 0 : Mean(waits);
  }

  void AdviseOnCommunication() {
    const double exposed = times_.collectives - WaitMs();
    const bool is_transfer = summary_.devices_judged && summary_.world.missing() == 0;
    Offer(kLeastCommunication,
          {"collectives",
           fmt::format("Collectives that no compute hides take {}{}.", Cost(exposed),
                       is_transfer
                           ? ", not counting waits: overlap them with compute, or send less"
                           : ", which may include waiting for devices that were not compared"),
           exposed, 0, "collectives"});
    Offer(kLeastCopies,
          WorstStep({"device_to_device",
                     fmt::format("Sends, receives and copies between devices take {}.",
                                 Cost(times_.device_to_device)),
                     times_.device_to_device, 0, "transfers"},
                    &Breakdown::device_to_device));
    Offer(kLeastCopies,
          WorstStep(
              {"copies", fmt::format("Copies that no compute hides take {}.", Cost(times_.copies)),
               times_.copies, 0, "transfers"},
              &Breakdown::copies));
  }

  // A server idles between requests, and dropped events look like idle time.
  void AdviseOnIdleTime() {
    if (summary_.requests || summary_.partial) return;
    const auto is_ahead = [&](size_t h) { return job_.hosts[h].idles_with_work_launched; };
    if (2 * std::ranges::count_if(punctual_, is_ahead) > std::ssize(punctual_)) {
      const std::string text = fmt::format(
          "No op runs for {}, though the next is launched: the GPU waits for another device, or "
          "runs work that the trace lacks.",
          Cost(times_.idle));
      return Offer(kLeastIdle,
                   WorstStep({"idle", text, times_.idle, 0, "device_gaps"}, &Breakdown::idle));
    }
    const std::string where = MostOfIt(times_.idle, [](const Contributor& each) {
      return each.place == Contributor::Place::kStepThread && each.activity == Activity::kOther &&
             each.name.find("::") == std::string::npos && each.name.find('(') == std::string::npos;
    });
    Offer(kLeastIdle,
          WorstStep({"idle",
                     fmt::format("No op runs for {}{}: the host does not keep its devices busy.",
                                 Cost(times_.idle), where),
                     times_.idle, 0, "steps"},
                    &Breakdown::idle));
  }

  void AdviseOnSlowSteps() {
    const size_t h = punctual_[0];
    const HostSummary& host = job_.hosts[h];
    std::vector<const Step*> steps;
    std::vector<double> lengths;
    for (size_t i = 0; i < host.steps.list.size(); ++i) {
      const Step& step = host.steps.list[i];
      // Compilation is a finding of its own.
      if (!job_.counted[h].Holds(step) || !step.has_period || host.breakdown->steps[i].compile > 0)
        continue;
      steps.push_back(&step);
      lengths.push_back(ToMs(step.window.length()));
    }
    if (steps.size() < kFewestStepsToJudge) return;
    const double usual = Median(lengths);
    double excess = 0;
    size_t slow = 0;
    for (const double length : lengths) {
      if (length < kSlowStepFactor * usual) continue;
      excess += length - usual;
      ++slow;
    }
    const Step& slowest = *steps[std::ranges::max_element(lengths) - lengths.begin()];
    Offer(kLeastSlowSteps,
          {"slow_steps",
           fmt::format("{} of {} {} far longer than the usual {}; step {} takes {}.", slow,
                       CountOf(steps.size(), "step"), slow == 1 ? "is" : "are",
                       FormatMilliseconds(usual), slowest.number,
                       FormatMilliseconds(ToMs(slowest.window.length()))),
           excess / host.steps.Count(host.steps.Measured().Within(job_.counted[h])), 0, "steps",
           host.name, job_.clocks[h].MomentOf(slowest.window)});
  }

  void AdviseOnTopOp() {
    const auto& contributors = job_.hosts[punctual_[0]].self_times.contributors;
    const auto compute_ms = [](const auto& entry) {
      return entry.first.activity == Activity::kCompute ? entry.second : 0;
    };
    const auto top = std::ranges::max_element(contributors, {}, compute_ms);
    if (top == contributors.end()) return;
    // Ops on several threads add up to more than the time that passes.
    const double ms = std::min(compute_ms(*top), times_.compute);
    const std::map<Op, OpTime>& ops = job_.hosts[punctual_[0]].self_times.ops;
    // Outside a compiled program, a CPU runs a framework's ops.
    const bool is_framework_op = ops.contains({Op::Place::kHost, top->first.name}) ||
                                 (job_.hosts[punctual_[0]].devices == 0 &&
                                  ops.contains({Op::Place::kDevice, top->first.name}));
    Offer(kLeastOp, {"op", fmt::format("One op, {}, takes {}.", top->first.name, Cost(ms)), ms, 0,
                     is_framework_op ? "framework_ops" : "hlo_ops"});
  }

  const Summary& summary_;
  const Job& job_;
  const bool per_step_;
  double whole_ms_;
  std::vector<size_t> punctual_;
  Breakdown times_;  // The mean of the punctual hosts'.
  std::vector<Finding> findings_;
};

}  // namespace

Summary SummariseSession(const Job& job) {
  Summary summary = SummariseJob(job);
  if (job.hosts.empty()) return summary;
  summary.findings = Advisor(summary, job).Advise();
  summary.not_measured = ExplainGaps(summary, job);
  return summary;
}

std::string AboutStraggler(const Straggler& straggler) {
  const std::vector<std::string>& devices = straggler.devices;
  const std::string who = devices.empty()
                              ? straggler.host
                              : fmt::format("{} of {}", fmt::join(devices, ", "), straggler.host);
  const std::string text = fmt::format(
      "{} {} the job up by {} a step ({:.0f}% of {})", who, devices.size() > 1 ? "hold" : "holds",
      FormatMilliseconds(straggler.lost_ms), 100 * straggler.lost_ms / straggler.step_ms,
      FormatMilliseconds(straggler.step_ms));
  if (!straggler.cause) return text + ", in code that no span covers";
  return fmt::format("{}: {} takes {} longer there", text, straggler.cause->contributor.name,
                     FormatMilliseconds(straggler.cause->ExcessMs()));
}

}  // namespace fleetprof
