#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/capture_flags.h"
#include "cli/commands.h"
#include "cli/doctor_checks.h"
#include "cli/flag_values.h"
#include "session/json.h"

namespace fleetprof::cli {
namespace {

using Verdict = Check::Verdict;

struct DoctorFlags {
  std::string path;
  HostFlags hosts;
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(5);
  std::chrono::milliseconds list_time = std::chrono::seconds(10);
  bool json = false;
};

std::string_view NameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"ok", "note", "failed", "untested"};
  return kNames[static_cast<int>(verdict)];
}

void PrintRow(std::string_view mark, std::string_view name, std::string_view text) {
  fmt::print("{:6}  {:8}  {}\n", mark, name, ToPrintable(text));
}

void PrintChecks(const std::vector<Check>& checks) {
  constexpr std::string_view kMarks[] = {"ok", "note", "FAILED", "-"};
  std::set<std::string_view> explained = {""};  // A remedy is given once, however many need it.
  for (const Check& check : checks) {
    PrintRow(kMarks[static_cast<int>(check.verdict)], check.name, check.message);
    if (explained.insert(check.remedy).second) PrintRow("", "", "  " + check.remedy);
  }
}

void PrintSkipped(const Survey& survey) {
  for (const bool may_hide_profiles : {true, false}) {
    for (const auto& [reason, files] : survey.skipped) {
      if (files.may_hide_profiles != may_hide_profiles) continue;
      PrintRow(may_hide_profiles ? "note" : "ok", "skipped",
               fmt::format("{} ({})", reason, FormatCount(files.count)));
      for (const std::string& example : files.examples) PrintRow("", "", "  " + example);
    }
  }
}

std::string AsJson(const Location& path, const std::vector<Check>& checks,
                   const std::optional<Survey>& survey) {
  Json json = {{"location", ToValidUtf8(path.text())},
               {"checks", Json::array()},
               {"found", nullptr},
               {"skipped", nullptr}};
  for (const Check& check : checks) {
    json["checks"].push_back({{"name", check.name},
                              {"status", NameOf(check.verdict)},
                              {"message", ToValidUtf8(check.message)},
                              {"remedy", TextJson(ToValidUtf8(check.remedy))}});
  }
  if (!survey) return Dump(json, 2);
  json["found"] = {{"sessions", survey->sessions.size()},
                   {"profiles", survey->profiles},
                   {"hosts", survey->hosts.size()},
                   {"bytes", survey->profile_bytes},
                   {"complete", survey->saw_all_profiles}};
  json["skipped"] = Json::array();
  for (const auto& [reason, files] : survey->skipped) {
    Json examples = Json::array();
    for (const std::string& example : files.examples) examples.push_back(ToValidUtf8(example));
    json["skipped"].push_back({{"reason", reason}, {"count", files.count}, {"examples", examples}});
  }
  return Dump(json, 2);
}

Exit RunDoctor(const DoctorFlags& flags) {
  const absl::StatusOr<Location> path = Location::Parse(flags.path);
  if (!path.ok()) return Fail(path.status(), Exit::kUsage);
  const absl::StatusOr<std::vector<Address>> addresses = flags.hosts.Addresses();
  if (!addresses.ok()) return Fail(addresses.status(), Exit::kUsage);

  Progress progress;
  const PathDiagnosis diagnosis = DiagnosePath(*path, flags.list_time, progress);
  progress.Clear();
  if (!flags.json) {
    fmt::print("{}\n", ToPrintable(path->text()));
    PrintChecks(diagnosis.checks);
    if (diagnosis.survey) PrintSkipped(*diagnosis.survey);
  }
  const std::vector<Check> hosts = DiagnoseHosts(*addresses, flags.connect_timeout);
  std::vector<Check> checks = diagnosis.checks;
  checks.insert(checks.end(), hosts.begin(), hosts.end());
  if (flags.json) {
    fmt::print("{}\n", AsJson(*path, checks, diagnosis.survey));
  } else {
    PrintChecks(hosts);
  }

  if (!diagnosis.usable) return Exit::kFailed;
  return std::ranges::count(checks, Verdict::kFailed, &Check::verdict) == 0 ? Exit::kDone
                                                                            : Exit::kPartial;
}

}  // namespace

Command DoctorCommand() {
  const auto flags = std::make_shared<DoctorFlags>();
  return {
      .name = "doctor",
      .summary = "Check access to a path, what is in it, and whether hosts answer",
      .example = "fleetprof doctor gs://bucket/run1 -n worker0 worker1",
      .flags =
          {
              {"PATH", "", "A folder, gs:// or s3://", &flags->path, true},
              flags->hosts.ListFlag(),
              flags->hosts.FileFlag(),
              flags->hosts.PortFlag(),
              {"--connect-timeout", "TIME", "How long a host may take to answer (default 5s)",
               PositiveDuration(&flags->connect_timeout)},
              {"--list-time", "TIME", "Cut a listing short after this long (default 10s)",
               PositiveDuration(&flags->list_time)},
              {"--json", "", "Print the result as JSON", &flags->json},
          },
      .run = [flags] { return RunDoctor(*flags); },
  };
}

}  // namespace fleetprof::cli
