#include "cli/doctor_checks.h"

#include <fmt/core.h>

#include <map>
#include <span>

#include "base/text.h"
#include "base/time.h"
#include "capture/client/failure.h"
#include "capture/probe_hosts.h"
#include "capture/write_probe.h"
#include "store/schemes/store_for.h"

namespace fleetprof::cli {
namespace {

using Verdict = Check::Verdict;

Check Failed(std::string name, const absl::Status& status) {
  return {std::move(name), Verdict::kFailed, MessageOf(status)};
}

Check ListCheck(const Survey& survey, std::chrono::milliseconds list_time) {
  if (survey.saw_all_files) return {"list", Verdict::kOk, CountOf(survey.files, "file")};
  return {"list", Verdict::kNote,
          fmt::format("at least {}: stopped after {}", CountOf(survey.files, "file"),
                      FormatMilliseconds(list_time.count())),
          "To see all, give a folder further down, or raise --list-time."};
}

Check ReadCheck(const std::optional<FileInfo>& sample) {
  constexpr uint64_t kLargestDownload = 1 << 20;
  if (!sample) return {"read", Verdict::kUntested, "there is no file to read"};
  const Location& file = sample->location;
  Store& store = StoreFor(file);
  // Both services ask the same permission for an object's metadata as for its content.
  const bool metadata_only = file.InBucket() && sample->size > kLargestDownload;
  const absl::Status read = metadata_only ? store.Stat(file).status() : store.Open(file).status();
  if (!read.ok()) return Failed("read", read);
  return {"read", Verdict::kOk,
          fmt::format("{} {}", metadata_only ? "read the metadata of" : "opened", file.Name())};
}

Check WriteCheck(const Location& folder, bool readable) {
  const Location existing = folder.InBucket() ? folder : NearestExisting(folder);
  const absl::StatusOr<WriteProbe> probe = ProbeWriting(existing);
  if (!probe.ok()) {
    Check check = Failed("write", probe.status());
    if (readable)
      check.remedy = "Read-only: sessions, report and serve work here; capture and collect do not.";
    return check;
  }
  if (!probe->removed.ok()) {
    return {"write", Verdict::kNote,
            "files can be created but not deleted: " + MessageOf(probe->removed),
            "That is enough for capture and collect. The small test file remains, hidden from "
            "listings."};
  }
  return {"write", Verdict::kOk,
          existing == folder ? "created a test file, and removed it"
                             : "the folder can be created in " + existing.text()};
}

Check FoundCheck(const Location& path, const Survey& survey) {
  if (survey.profiles > 0) {
    return {
        "found", Verdict::kOk,
        fmt::format("{}{} with {} of {} ({})", survey.saw_all_profiles ? "" : "at least ",
                    CountOf(survey.sessions.size(), "session"), CountOf(survey.profiles, "profile"),
                    CountOf(survey.hosts.size(), "host"), FormatBytes(survey.profile_bytes))};
  }
  if (!survey.saw_all_profiles) {
    return {"found", Verdict::kNote, "no profiles in the part that was listed",
            "To search all of it, run: fleetprof sessions " + ShellQuote(path.text())};
  }
  return {
      "found", Verdict::kNote,
      survey.skipped.empty() ? "no profiles: it is empty"
                             : "no profiles (*.xplane.pb, *.xplane.riegeli, *.trace.json) that can "
                               "be read, at any depth",
      fmt::format("Capture one with: fleetprof capture -l {} -n HOST", ShellQuote(path.text()))};
}

// Every other request would fail in the same way, and perhaps as slowly.
bool BarsAllAccess(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsUnavailable(status) ||
         absl::IsFailedPrecondition(status);
}

void AddUntested(std::initializer_list<const char*> names, std::vector<Check>& checks) {
  for (const char* name : names) checks.push_back({name, Verdict::kUntested, "not tried"});
}

std::string WhyClockIsUnread(const absl::Status& status) {
  if (FailureOf(status) != HostFailure::kCannotWrite) return MessageOf(status);
  return "this server tells its time only in a trace that it writes";
}

// A row for each clock that is off, one for each reason why some are unread, and one for the rest.
void AddClockChecks(std::span<const Address> hosts, std::chrono::milliseconds timeout,
                    std::vector<Check>& checks) {
  const std::vector<absl::StatusOr<ClockOffset>> clocks = ReadClocks(hosts, timeout);
  size_t agreeing = 0;
  std::map<std::string, std::vector<std::string>> unread;  // Addresses, by the reason.
  for (size_t i = 0; i < hosts.size(); ++i) {
    const std::string address = hosts[i].ToString();
    if (!clocks[i].ok()) {
      unread[WhyClockIsUnread(clocks[i].status())].push_back(address);
    } else if (clocks[i]->IsNotable()) {
      checks.push_back({"clock", Verdict::kNote,
                        fmt::format("{}: its clock is {}", address, clocks[i]->ToString()),
                        "A capture allows for that, but each trace is dated by its host's clock. "
                        "Check NTP there and here."});
    } else {
      ++agreeing;
    }
  }
  for (const auto& [reason, addresses] : unread) {
    const size_t others = addresses.size() - 1;
    checks.push_back(
        {"clock", Verdict::kUntested,
         fmt::format("{}{}: not read: {}", addresses.front(),
                     others == 0 ? "" : " and " + CountOf(others, "other host"), reason)});
  }
  if (agreeing == 0) return;
  checks.push_back({"clock", Verdict::kOk,
                    fmt::format("{} within {} s of this machine", CountOf(agreeing, "host"),
                                ClockOffset::kNotable.count())});
}

}  // namespace

PathDiagnosis DiagnosePath(const Location& path, std::chrono::milliseconds list_time,
                           Progress& progress) {
  Store& store = StoreFor(path);
  PathDiagnosis diagnosis;
  std::vector<Check>& checks = diagnosis.checks;
  const absl::StatusOr<std::string> identity = store.Identity();
  if (!identity.ok()) {
    checks.push_back(Failed("identity", identity.status()));
    AddUntested({"list", "read", "write"}, checks);
    return diagnosis;
  }
  checks.push_back({"identity", Verdict::kOk, *identity});

  const absl::StatusOr<FileInfo> file = store.Stat(path);
  absl::StatusOr<Survey> survey =
      file.ok() ? SurveyFile(*file) : absl::StatusOr<Survey>(file.status());
  if (!file.ok() && !absl::IsUnavailable(file.status())) {
    survey = SurveyFolder(path, list_time, progress);
  }
  if (!survey.ok()) {
    checks.push_back(Failed("list", survey.status()));
    AddUntested({"read"}, checks);
    if (BarsAllAccess(survey.status())) {
      AddUntested({"write"}, checks);
    } else {
      checks.push_back(WriteCheck(path, false));
      diagnosis.usable = path.InBucket() && checks.back().verdict != Verdict::kFailed;
    }
    return diagnosis;
  }

  checks.push_back(ListCheck(*survey, list_time));
  checks.push_back(ReadCheck(survey->sample));
  const bool readable = checks.back().verdict != Verdict::kFailed;
  checks.push_back(WriteCheck(file.ok() ? path.Parent() : path, readable));
  checks.push_back(FoundCheck(path, *survey));
  diagnosis.survey = *std::move(survey);
  diagnosis.usable = true;
  return diagnosis;
}

std::vector<Check> DiagnoseHosts(std::vector<Address> hosts, std::chrono::milliseconds timeout) {
  if (hosts.empty()) return {};
  RemoveDuplicates(hosts);
  const absl::StatusOr<std::vector<absl::Status>> answers = ProbeHosts(hosts, timeout);
  if (!answers.ok()) return {Failed("host", answers.status())};
  std::vector<Check> checks;
  std::vector<Address> answering;
  for (size_t i = 0; i < hosts.size(); ++i) {
    const absl::Status& answer = (*answers)[i];
    const std::string address = hosts[i].ToString();
    if (answer.ok()) {
      checks.push_back({"host", Verdict::kOk, address + " answers as a profiler service"});
      answering.push_back(hosts[i]);
      continue;
    }
    const HostFailure failure = FailureOf(answer);
    checks.push_back({"host", Verdict::kFailed,
                      fmt::format("{}: {}: {}", address, NameOf(failure), MessageOf(answer)),
                      std::string(RemedyFor(failure))});
  }
  AddClockChecks(answering, timeout, checks);
  return checks;
}

}  // namespace fleetprof::cli
