#include "base/subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/time.h"
#include "base/unique_fd.h"

namespace fleetprof {
namespace {

constexpr size_t kLargestOutput = 16 << 20;
constexpr int kPollMilliseconds = 10;

struct Pipe {
  UniqueFd read_end;
  UniqueFd write_end;
};

absl::StatusOr<Pipe> OpenPipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoError("cannot open a pipe", errno);
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::vector<std::string> EnvironmentOf(const Subprocess& subprocess) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : subprocess.environment) {
    const std::string start = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
    entries.push_back(start + value);
  }
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Closes the write ends, so that only the child holds them.
absl::StatusOr<pid_t> Spawn(const Subprocess& subprocess, UniqueFd out, UniqueFd err) {
  std::vector<std::string> arguments = subprocess.arguments;
  std::vector<std::string> environment = EnvironmentOf(subprocess);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // A child would otherwise inherit the signals that this thread blocks or ignores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0].c_str(), &files, &attributes,
                   NullTerminated(arguments).data(), NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return ErrnoError("cannot run " + arguments[0], error);
  return pid;
}

// Whether it read anything. A stream that has ended is polled no more.
bool ReadSome(pollfd& stream, std::string& text) {
  if (stream.revents == 0) return false;
  std::array<char, 16 << 10> block;
  const ssize_t size = read(stream.fd, block.data(), block.size());
  if (size > 0) text.append(block.data(), size);
  if (size == 0 || (size < 0 && errno != EINTR)) stream.fd = -1;
  return size > 0;
}

void Kill(pid_t pid) {
  kill(pid, SIGKILL);
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

absl::StatusOr<SubprocessResult> RunSubprocess(const Subprocess& subprocess) {
  if (subprocess.arguments.empty()) return absl::InvalidArgumentError("the command is empty");
  const std::string& program = subprocess.arguments[0];
  FP_ASSIGN_OR_RETURN(Pipe out, OpenPipe());
  FP_ASSIGN_OR_RETURN(Pipe err, OpenPipe());
  FP_ASSIGN_OR_RETURN(const pid_t pid,
                      Spawn(subprocess, std::move(out.write_end), std::move(err.write_end)));

  const auto deadline = std::chrono::steady_clock::now() + subprocess.timeout;
  std::array<pollfd, 2> streams = {
      {{out.read_end.get(), POLLIN, 0}, {err.read_end.get(), POLLIN, 0}}};
  SubprocessResult result;
  // It waits for the child, not for the pipes, which a daemon that the child started may keep open.
  for (bool ended = false;;) {
    if (poll(streams.data(), streams.size(), ended ? 0 : kPollMilliseconds) < 0 && errno == EINTR) {
      continue;
    }
    const bool read_out = ReadSome(streams[0], result.out);
    const bool read_err = ReadSome(streams[1], result.err);
    if (ended && !read_out && !read_err) return result;
    if (result.out.size() + result.err.size() > kLargestOutput) {
      if (!ended) Kill(pid);
      return absl::ResourceExhaustedError(program + " printed more than 16 MiB");
    }
    if (ended) continue;

    int status = 0;
    const pid_t waited = waitpid(pid, &status, WNOHANG);
    if (waited < 0) return ErrnoError("cannot wait for " + program, errno);
    ended = waited == pid;
    if (ended) {
      result.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (std::chrono::steady_clock::now() > deadline) {
      Kill(pid);
      return absl::DeadlineExceededError(
          fmt::format("{} did not finish within {}", program,
                      FormatMilliseconds(static_cast<double>(subprocess.timeout.count()))));
    }
  }
}

}  // namespace fleetprof
