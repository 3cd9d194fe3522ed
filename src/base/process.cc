#include "base/process.h"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>
#include <vector>

#include "base/small_file.h"
#include "base/text.h"
#include "base/this_machine.h"
#include "base/unique_fd.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;

// A viewer may take 23 seconds to store the captures that are under way.
constexpr auto kGrace = 30s;

struct ProcessState {
  bool ended;
  std::string session;
  std::string start;
};

std::optional<ProcessState> StateOf(pid_t pid) {
  const std::string text = ReadSmallFile(fmt::format("/proc/{}/stat", pid));
  // Fields are numbered as in proc(5). The second, the name, may hold spaces and brackets.
  const auto fields = Split(std::string_view(text).substr(text.rfind(')') + 1), " ");
  const auto field = [&](size_t number) { return std::string(fields[number - 3]); };
  if (fields.size() < 20) return std::nullopt;
  // The first thread is a zombie while others still hold the process's files.
  const bool ended = (field(3) == "Z" || field(3) == "X") && std::atoi(field(20).c_str()) <= 1;
  return ProcessState{.ended = ended, .session = field(6), .start = field(22)};
}

std::vector<ProcessIdentity> MembersOf(const ProcessIdentity& leader) {
  std::vector<ProcessIdentity> members;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const pid_t pid = std::atoi(entry->path().filename().c_str());
    const std::optional<ProcessState> state = pid > 0 ? StateOf(pid) : std::nullopt;
    if (state && (pid == leader.pid || state->session == std::to_string(leader.pid))) {
      members.push_back({pid, state->start, leader.boot});
    }
  }
  // Only now is it certain that the session was the leader's all along.
  return leader.IsRunning() ? members : std::vector<ProcessIdentity>();
}

// The descriptor pins the process between the check and the signal. Old kernels have none.
void Signal(const ProcessIdentity& process, int signal_number) {
  const UniqueFd pinned(static_cast<int>(syscall(SYS_pidfd_open, process.pid, 0)));
  if (!process.IsRunning()) return;
  if (pinned.valid()) {
    syscall(SYS_pidfd_send_signal, pinned.get(), signal_number, nullptr, 0);
  } else {
    kill(process.pid, signal_number);
  }
}

}  // namespace

absl::StatusOr<ProcessIdentity> ProcessIdentity::Of(pid_t pid) {
  const std::optional<ProcessState> state = StateOf(pid);
  if (!state) return absl::NotFoundError(fmt::format("/proc does not show process {}", pid));
  return ProcessIdentity{pid, state->start, BootId(), MachineName()};
}

bool ProcessIdentity::IsRunning() const {
  const std::optional<ProcessState> state = pid > 0 ? StateOf(pid) : std::nullopt;
  return state && !state->ended && state->start == start && boot == BootId();
}

bool ProcessIdentity::IsElsewhere() const { return boot != BootId() && host != MachineName(); }

absl::Status StopSession(const ProcessIdentity& leader) {
  const std::vector<ProcessIdentity> members = MembersOf(leader);
  for (const int signal_number : {SIGTERM, SIGKILL}) {
    for (const ProcessIdentity& member : members) Signal(member, signal_number);
    const auto deadline = std::chrono::steady_clock::now() + kGrace;
    while (std::chrono::steady_clock::now() < deadline) {
      if (std::ranges::none_of(members, &ProcessIdentity::IsRunning)) return absl::OkStatus();
      std::this_thread::sleep_for(10ms);
    }
  }
  return absl::DeadlineExceededError(
      fmt::format("process {} does not end, even when killed", leader.pid));
}

}  // namespace fleetprof
