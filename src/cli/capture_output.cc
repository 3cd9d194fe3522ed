#include "cli/capture_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "capture/client/failure.h"
#include "capture/host_json.h"
#include "session/json.h"

namespace fleetprof::cli {
namespace {

std::string_view ServerCallOf(std::string_view framework) {
  if (framework == "jax") return "jax.profiler.start_server(PORT)";
  if (framework == "tensorflow") return "tf.profiler.experimental.server.start(PORT)";
  return "torch_xla.debug.profiler.start_server(PORT) and keeps the object that it returns. "
         "Start plain PyTorch with fleetprof run, which other machines reach only with --listen";
}

// "3 of 4 ranks", or "4 ranks" for all.
std::string PartOf(size_t part, size_t all, std::string_view noun) {
  return (part < all ? FormatCount(part) + " of " : "") + CountOf(all, noun);
}

std::string StoredRanks(const HostOutcome& host) {
  if (host.ranks.empty()) return "";
  const auto is_stored = [](const RankOutcome& rank) { return rank.file.has_value(); };
  return "  " + PartOf(std::ranges::count_if(host.ranks, is_stored), host.ranks.size(), "rank");
}

}  // namespace

void TerminalObserver::OnHostDone(const HostOutcome& host) {
  const absl::Status problem = host.Problem();
  if (!problem.ok()) Explain(host.address.ToString(), problem);
}

void TerminalObserver::Explain(const std::string& host, const absl::Status& problem) {
  const HostFailure failure = FailureOf(problem);
  progress_.PrintLine(fmt::format("{}: {}: {}", host, NameOf(failure), MessageOf(problem)));
  if (!explained_.insert(failure).second) return;
  if (failure == HostFailure::kRefused && !framework_.empty()) {
    progress_.PrintLine(
        fmt::format("  Check the port, and that the workload calls {}.", ServerCallOf(framework_)));
  } else if (!RemedyFor(failure).empty()) {
    progress_.PrintLine(fmt::format("  {}", RemedyFor(failure)));
  }
}

std::string CaptureAsText(const CaptureOutcome& outcome) {
  size_t width = 0;
  for (const HostOutcome& host : outcome.hosts) width = std::max(width, host.name.size());

  std::string text;
  for (const HostOutcome& host : outcome.hosts) {
    const absl::StatusOr<uint64_t>& bytes = host.stored_bytes;
    text += bytes.ok()
                ? fmt::format("{:{}}  stored  {}{}{}\n", host.name, width, FormatBytes(*bytes),
                              StoredRanks(host), host.shortfall.ok() ? "" : "  INCOMPLETE")
                : fmt::format("{:{}}  FAILED  {}\n", host.name, width,
                              NameOf(FailureOf(bytes.status())));
  }
  const size_t stored = outcome.StoredCount();
  if (stored == 0) return text + "Nothing was stored.\n";
  return text + fmt::format("Stored {} in {}\n", PartOf(stored, outcome.hosts.size(), "host"),
                            ToPrintable(outcome.session.text()));
}

std::string SavedLine(const CaptureOutcome& outcome) {
  if (outcome.StoredCount() == 0) return "";
  const Location above_plugins = outcome.session.Parent().Parent().Parent();
  return fmt::format("Profile saved to {} and session id is {}.\n",
                     ToPrintable(above_plugins.text()), outcome.session.Name());
}

std::string CaptureAsJson(const CaptureOutcome& outcome) {
  Json json = {{"session", nullptr},
               {"location", nullptr},
               {"attempts", outcome.attempts},
               {"interrupted", outcome.interrupted},
               {"hosts", Json::array()}};
  if (outcome.StoredCount() > 0) {
    json["session"] = outcome.session.Name();
    json["location"] = ToValidUtf8(outcome.session.text());
  }
  for (const HostOutcome& host : outcome.hosts)
    json["hosts"].push_back(HostAsJson(host, SettingNames::kFlags));
  return Dump(json, 2) + "\n";
}

}  // namespace fleetprof::cli
