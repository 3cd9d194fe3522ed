#include "cli/hardware_text.h"
#include <fmt/format.h>
#include <cmath>
#include "base/size.h"
#include "base/text.h"

namespace fleetprof::cli {
namespace {

std::string Percent(double share) {
  return share > 0 && share < 0.0005 ? "under 0.1%" : fmt::format("{:.1f}%", 100 * share);
}

std::string FlopRate(double per_second) {
  const std::string amount = FormatAmount(per_second);
  return amount + (Contains(amount, " ") ? "" : " ") + "FLOP/s";
}

std::string AboutDevices(const Hardware& hardware) {
  const auto all = static_cast<uint64_t>(std::llround(hardware.devices_of_job));
  return fmt::format(
      "{} × {}{}", FormatCount(hardware.devices_used), hardware.chip,
      all > hardware.devices_used ? fmt::format(", of the job's {}", FormatCount(all)) : "");
}

std::string AboutFlops(const Hardware& hardware) {
  if (!hardware.LeastFlopsPerSecond()) return {};
  const std::string_view bound = hardware.IsCountWhole() ? "" : "at least ";
  std::string text =
      fmt::format("{}{} a device", bound, FlopRate(hardware.counted_flops_per_second));
  if (const std::optional<double> peak = hardware.peak_flops_per_second) {
    const double share = hardware.counted_normalized_flops_per_second / *peak;
    text += fmt::format(", {} of the 16-bit peak of {}", Percent(share), FlopRate(*peak));
  }
  return text;
}

std::string AboutThroughput(const Throughput& throughput) {
  std::vector<std::string> parts;
  if (throughput.mfu)
    parts.push_back("MFU " + Percent(*throughput.mfu) +
                    (*throughput.mfu > 1
                         ? " (--model-flops is for one step; 8-bit products can pass 100%)"
                         : ""));
  if (throughput.tokens_per_second)
    parts.push_back(FormatAmount(*throughput.tokens_per_second) + " tokens a second");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string AboutMemory(const Summary& summary) {
  const Hardware& hardware = summary.hardware;
  if (!hardware.memory) return {};
  const auto& [host, peak] = *hardware.memory;
  std::string text = FormatBytes(peak.bytes);
  if (const std::optional<int64_t> capacity = hardware.memory_capacity_bytes; capacity > 0) {
    text += fmt::format(" of {} ({})", FormatBytes(*capacity),
                        Percent(static_cast<double>(peak.bytes) / static_cast<double>(*capacity)));
  }
  return fmt::format(
      "{} at the peak, in {}{}{}", text, peak.allocator,
      summary.hosts.size() > 1 ? " of " + host : "",
      hardware.is_accelerator ? "" : "; a CPU's counts only what is allocated while profiling");
}

}  // namespace

std::vector<Fact> HardwareFacts(const Summary& summary, const ModelWork& work) {
  const Hardware& hardware = summary.hardware;
  std::vector<Fact> facts = {
      {"Devices", hardware.chip.empty() ? "" : AboutDevices(hardware)},
      {"Compute", AboutFlops(hardware)},
      {"Model", AboutThroughput(Throughput(work, hardware, summary.StepLength()))},
      {"Memory", AboutMemory(summary)}};
  std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
  return facts;
}

}  // namespace fleetprof::cli
