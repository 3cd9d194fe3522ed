#include "present/gaps.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace fleetprof {
namespace {

// Empty if no host lacks the figure.
template <typename Predicate>
std::string HostsLacking(const std::vector<HostRow>& rows, const Predicate& lacks) {
  const size_t count = std::ranges::count_if(rows, lacks);
  if (count == 0) return {};
  if (count == rows.size()) return "the capture";
  const std::string& first = std::ranges::find_if(rows, lacks)->name;
  return count == 1 ? first : fmt::format("each of {} and {}", first, CountOf(count - 1, "other"));
}

std::string WhyNoPeak(const Hardware& hardware) {
  if (hardware.chip.empty()) return "the capture has no ops";
  return fmt::format("the profile does not tell the peak FLOP/s of its {}", hardware.chip);
}

std::string WhyNoUtilization(const Hardware& hardware) {
  if (!hardware.peak_flops_per_second) return WhyNoPeak(hardware);
  if (hardware.unknown_share == 0) return "no op is of a kind whose FLOPs are counted";
  return fmt::format(
      "FLOPs are not known for {:.0f}% of the ops' time; they need the HLO, a kernel's own "
      "estimate, or PyTorch's record_shapes=True outside CUDA graphs",
      100 * hardware.unknown_share);
}

void ExplainHardwareGaps(const Hardware& hardware, std::vector<NotMeasured>& gaps) {
  if (!hardware.FlopsUtilization())
    gaps.push_back({"flops_utilization", WhyNoUtilization(hardware)});
  if (!hardware.memory)
    gaps.push_back({"peak_memory_bytes",
                    hardware.chip.empty()
                        ? "the capture has no ops"
                        : "no allocator recorded its use; PyTorch's need profile_memory=True, and "
                          "the table memory_use has XLA's plan"});
}

}  // namespace

std::string WhyNoOneIsCompared(const Job& job) {
  const bool has_one_host = job.hosts.size() == 1;
  if (has_one_host && job.domains.empty()) return "the session has one host";
  if (job.groups.empty()) return "no host ran a collective";
  std::optional<size_t> shared_steps;
  for (const SyncDomain& domain : job.domains) {
    if (!domain.SpansHosts() && !has_one_host) continue;
    shared_steps = std::max(shared_steps.value_or(0), domain.steps.size());
  }
  const std::string_view who = has_one_host ? "devices" : "hosts";
  if (!shared_steps) return "no two hosts recorded the same collective at the same time";
  if (shared_steps == 0)
    return fmt::format("there is no step whose collectives all {} recorded", who);
  return fmt::format("no two {} have the same role", who);
}

std::vector<NotMeasured> ExplainGaps(const Summary& summary, const Job& job) {
  std::vector<NotMeasured> gaps;
  const auto explain = [&](std::initializer_list<const char*> figures, const std::string& who,
                           std::string_view reason) {
    if (who.empty()) return;
    for (const char* figure : figures) gaps.push_back({figure, fmt::format("{}{}", who, reason)});
  };
  const std::vector<HostRow>& rows = summary.hosts;
  const std::string stepless = HostsLacking(rows, [](auto& row) { return row.steps == 0; });
  const std::string opless = HostsLacking(rows, [](auto& row) { return !row.breakdown; });
  explain({"steps"}, summary.requests ? "" : stepless,
          " has no step markers and no repeated program; wrap each step in "
          "jax.profiler.StepTraceAnnotation or tf.profiler.experimental.Trace, give torch.profiler "
          "a schedule and call its step(), or capture for longer");
  if (summary.requests) explain({"steps"}, stepless, " serves requests and takes no steps");
  if (summary.step_ms && !summary.period_ms) explain({"period_ms"}, "the capture", " has one step");
  explain({"breakdown", "collective_ms"}, opless, " has no ops");
  if (opless.empty()) explain({"collective_ms"}, stepless, " has no steps");

  const std::string unaligned = HostsLacking(rows, [](auto& row) { return !row.clock.offset; });
  explain({"clock_offset_ms"}, unaligned,
          " shares no collective with the other hosts that is known to end together, so it is "
          "placed by its recorded start time");
  const bool has_one_host = rows.size() == 1;
  const std::string why = WhyNoOneIsCompared(job);
  const std::string waitless =
      HostsLacking(rows, [](auto& row) { return !row.collective_wait_ms; });
  if (waitless == "the capture") {
    explain({"collective_wait_ms"}, has_one_host ? "the session has one host" : why, "");
  } else {
    explain({"collective_wait_ms"}, waitless, " shares no step's collectives with the other hosts");
  }
  if (!(has_one_host ? summary.devices_judged : summary.hosts_judged))
    explain({"stragglers"}, why, "");
  if (const WorldSize& devices = summary.world; devices.missing() > 0) {
    gaps.push_back(
        {"stragglers",
         fmt::format(
             "the session holds {} of the job's {}, and waiting for the others looks like transfer",
             FormatCount(devices.present), CountOf(devices.expected, devices.noun()))});
  }
  ExplainHardwareGaps(summary.hardware, gaps);
  return gaps;
}

std::vector<NotMeasured> ExplainGaps(const Summary& summary, const ModelWork& work) {
  std::vector<NotMeasured> gaps = summary.not_measured;
  const Throughput throughput(work, summary.hardware, summary.StepLength());
  const std::string stepless = "the capture has no steps";
  if (work.flops && !throughput.mfu)
    gaps.push_back({"mfu", summary.StepLength() ? WhyNoPeak(summary.hardware) : stepless});
  if (work.tokens && !throughput.tokens_per_second) gaps.push_back({"tokens_per_second", stepless});
  return gaps;
}

}  // namespace fleetprof
