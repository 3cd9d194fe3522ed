#include "deploy/local/records.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/small_file.h"
#include "base/text.h"
#include "base/time.h"
#include "base/url.h"
#include "base/user_folders.h"
#include "store/json_node.h"
#include "store/schemes/store_for.h"

namespace fleetprof::deploy {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kVersion = 1;
constexpr std::array<std::string_view, 3> kPlatforms = {"local", "compute", "kubernetes"};

// Each text of a record, under its key in the file.
template <typename RecordType>
auto TextsOf(RecordType& record) {
  return std::array{std::pair("name", &record.instance.name),
                    std::pair("log_directory", &record.instance.log_directory),
                    std::pair("url", &record.instance.url),
                    std::pair("zone", &record.instance.zone),
                    std::pair("scope", &record.scope),
                    std::pair("start", &record.process.start),
                    std::pair("boot", &record.process.boot),
                    std::pair("host", &record.process.host)};
}

// The end of a log, on one line.
std::string LastWords(std::string_view log) {
  constexpr size_t kLines = 6;
  // When ssh fails, gcloud buries the cause under a page of advice.
  log = log.substr(0, log.find("\nRecommendation: "));
  std::vector<std::string_view> lines = Split(log, "\r\n");
  if (lines.size() > kLines) lines.erase(lines.begin(), lines.end() - kLines);
  return lines.empty() ? "it printed nothing" : fmt::format("{}", fmt::join(lines, " "));
}

}  // namespace

Records::Records(const std::string& kind, ProviderContext context)
    : folder_(StateDirectory() + "/" + kind), context_(std::move(context)) {}

std::string Records::PathOf(const Record& record, std::string_view ending) const {
  return fmt::format("{}/{}{}", folder_, record.key, ending);
}

Record Records::Read(const std::string& key) const {
  Record record{.key = key};
  const JsonNode json = JsonNode::Parse(ReadSmallFile(PathOf(record, ".json")));
  const auto* const platform = std::ranges::find(kPlatforms, json["platform"].Text());
  record.readable = json["version"].Count() == kVersion && platform != kPlatforms.end();
  if (!record.readable) return record;
  record.instance.platform = static_cast<Platform>(platform - kPlatforms.begin());
  record.process.pid = static_cast<pid_t>(json["pid"].Count().value_or(0));
  for (const auto& [name, text] : TextsOf(record)) *text = DecodeParameter(json[name].Text());
  return record;
}

// Texts are percent-encoded, since a path need not be UTF-8.
absl::Status Records::Write(const Record& record) const {
  std::string json =
      fmt::format(R"({{"version": {}, "platform": "{}", "pid": {})", kVersion,
                  kPlatforms[static_cast<size_t>(record.instance.platform)], record.process.pid);
  for (const auto& [name, text] : TextsOf(record)) {
    json += fmt::format(R"(, "{}": "{}")", name, PercentEncode(*text, "/: "));
  }
  FP_ASSIGN_OR_RETURN(const Location file, Location::Parse(PathOf(record, ".json")));
  const std::array<std::string_view, 2> parts = {json, "}\n"};
  return StoreFor(file).Write(file, MemorySource(parts), IfExists::kReplace);
}

absl::StatusOr<std::vector<Record>> Records::All() const {
  std::vector<Record> records;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".json") records.push_back(Read(entry->path().stem()));
  }
  if (!error || error == std::errc::no_such_file_or_directory) return records;
  return ErrnoError("cannot read " + folder_, error.value());
}

absl::StatusOr<Record> Records::Start(Record record, const Subprocess& command) const {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) {
    return ErrnoError(
        fmt::format("set XDG_STATE_HOME to a writable folder: cannot make {}", folder_),
        error.value());
  }
  // Two commands must not both find a key free. Some file systems have no locks.
  const UniqueFd lock(open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  if (const Record old = Read(record.key);
      old.process.IsRunning() || (old.readable && old.process.IsElsewhere())) {
    return absl::AlreadyExistsError(record.key + " is in use");
  }

  fs::remove(PathOf(record, ".log"), error);
  context_.tools.TraceCommand(command);
  FP_ASSIGN_OR_RETURN(const pid_t pid, StartDetached(command, PathOf(record, ".log")));
  const absl::Status recorded = [&]() -> absl::Status {
    FP_ASSIGN_OR_RETURN(record.process, ProcessIdentity::Of(pid));
    return Write(record);
  }();
  if (recorded.ok()) return record;
  kill(-pid, SIGKILL);  // It has not been waited for, so the id is still its own.
  return recorded;
}

absl::Status Records::Await(Record& record, const Subprocess& command,
                            std::chrono::milliseconds timeout, const Readiness& is_up) const {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!context_.interrupted()) {
    const bool running = record.process.IsRunning();
    const std::string log = ReadSmallFile(PathOf(record, ".log"));
    if (!running) {
      int status = 0;
      kill(-record.process.pid, SIGKILL);  // Whatever it started. The id is its own until the wait.
      waitpid(record.process.pid, &status, 0);
      const bool misused = WIFEXITED(status) && WEXITSTATUS(status) == 2;
      return {misused ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kUnknown,
              LastWords(log)};
    }
    FP_ASSIGN_OR_RETURN(const bool up, is_up(log, record));
    if (up) return Write(record);
    if (std::chrono::steady_clock::now() > deadline) {
      return absl::DeadlineExceededError(fmt::format(
          "{} was not ready within {} (--timeout allows more): {}", command.arguments[0],
          FormatMilliseconds(static_cast<double>(timeout.count())), LastWords(log)));
    }
    std::this_thread::sleep_for(20ms);
  }
  return absl::CancelledError("interrupted");
}

absl::StatusOr<Record> Records::Launch(Record record, const Subprocess& command,
                                       std::chrono::milliseconds timeout,
                                       const Readiness& is_up) const {
  if (context_.dry_run) {
    context_.show_plan(CommandText(command.arguments));
    return record;
  }
  FP_ASSIGN_OR_RETURN(Record started, Start(std::move(record), command));
  const absl::Status status = Await(started, command, timeout, is_up);
  context_.tools.TraceOutput(ReadSmallFile(PathOf(started, ".log")));
  if (status.ok()) return started;
  const absl::Status removed = Remove(started);
  if (!removed.ok()) context_.progress->PrintLine(MessageOf(removed));
  return status;
}

absl::Status Records::Remove(const Record& record) const {
  if (context_.dry_run) {
    const bool running = record.process.IsRunning();
    context_.show_plan((running ? fmt::format("kill {}; ", record.process.pid) : "") +
                       CommandText({"rm", PathOf(record, ".log"), PathOf(record, ".json")}));
    return absl::OkStatus();
  }
  FP_RETURN_IF_ERROR(StopSession(record.process));
  for (const std::string& path : {PathOf(record, ".log"), PathOf(record, ".json")}) {
    std::error_code error;
    fs::remove(path, error);
    if (error) return ErrnoError("cannot remove " + path, error.value());
  }
  return absl::OkStatus();
}

}  // namespace fleetprof::deploy
