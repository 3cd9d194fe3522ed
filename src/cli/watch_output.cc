#include "cli/watch_output.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/subprocess.h"
#include "base/text.h"
#include "base/time.h"
#include "watch/alerts.h"

namespace fleetprof::cli {
namespace {

std::string FiguresOf(const watch::Record& record) {
  const watch::Reading& reading = record.reading;
  if (reading.gave_way) return "gave way to another profiler";
  if (reading.answered.empty()) return "no host answers";
  std::vector<std::string> parts;
  parts.push_back(reading.HasSteps()
                      ? fmt::format("{} a {}", FormatMilliseconds(reading.step_ms),
                                    reading.serves ? "request" : "step")
                      : "no whole step in " + FormatMilliseconds(reading.duration_ms));
  if (record.usual_ms) parts.push_back("usually " + FormatMilliseconds(*record.usual_ms));
  parts.push_back(CountOf(reading.answered.size(), "host"));
  if (!reading.missing.empty()) parts.push_back(FormatCount(reading.missing.size()) + " missing");
  if (record.cost) {
    parts.push_back(fmt::format("watching costs {}{:.2f}%", record.cost_is_measured ? "" : "about ",
                                100 * *record.cost));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string WindowAsText(const watch::Record& record) {
  std::string text =
      fmt::format("{}  {:<11}  {}{}{}\n",
                  absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixNanos(record.unix_ns()),
                                   absl::LocalTimeZone()),
                  NameOf(record.state), FiguresOf(record), record.notes.empty() ? "" : ". ",
                  ToPrintable(fmt::format("{}", fmt::join(record.notes, " "))));
  const auto add = [&](std::string_view label, const std::string& line) {
    text += fmt::format("  {:<10} {}\n", label, ToPrintable(line));
  };
  for (const watch::Recovery& each : record.recovered)
    add("Recovered", fmt::format("{}: {}", each.alert.kind, watch::DescribeRecovery(each)));
  if (record.alert) add("ALERT", fmt::format("{}: {}", record.alert->kind, record.alert->text));
  if (!record.session) return text;
  const std::string session = ShellQuote(record.session->text());
  if (!record.alert) {
    add("Baseline", record.session->text());
  } else if (record.baseline && record.reading.HasSteps() && record.alert->kind != "stall") {
    add("Kept", fmt::format("fleetprof diff {} {}", ShellQuote(record.baseline->text()), session));
  } else {
    add("Kept", "fleetprof report " + session);
  }
  return text;
}

void MissingHostNotices::Add(const watch::Reading& reading) {
  constexpr size_t kMostExplained = 10;
  if (reading.gave_way) return;
  std::set<std::string> missing;
  size_t fresh = 0;
  for (const auto& [host, problem] : reading.missing) {
    missing.insert(host);
    if (!missing_.contains(host) && ++fresh <= kMostExplained) terminal_.Explain(host, problem);
  }
  if (fresh > kMostExplained)
    terminal_.OnNotice(fmt::format("So are {} more.", FormatCount(fresh - kMostExplained)));
  missing_ = std::move(missing);
}

Hooks::~Hooks() {
  if (last_.valid()) last_.wait();
}

void Hooks::Run(std::string flag, std::string command, const Json& input) {
  if (command.empty()) return;
  const Subprocess call{.arguments = {"sh", "-c", std::move(command)},
                        .input = Dump(input) + "\n",
                        .timeout = std::chrono::minutes(1)};
  last_ = std::async(std::launch::async, [this, call, flag = std::move(flag),
                                          earlier = std::move(last_)]() mutable {
    if (earlier.valid()) earlier.get();
    const absl::StatusOr<SubprocessResult> ran = RunSubprocess(call);
    if (!ran.ok()) return progress_.PrintLine(fmt::format("{}: {}", flag, MessageOf(ran.status())));
    // Standard output is for the windows' lines alone.
    const std::string output = ran->out + ran->err;
    for (const std::string_view line : Split(output, "\n")) progress_.PrintLine(line);
    if (ran->exit_status != 0)
      progress_.PrintLine(fmt::format("{}: it ended with status {}", flag, ran->exit_status));
  });
}

Response MetricsService::Answer(const Request& request) {
  if (request.Path() != "/metrics") return ErrorResponse(404, "there is only /metrics");
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics_.Text()};
}

}  // namespace fleetprof::cli
