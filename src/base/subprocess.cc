#include "base/subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/time.h"

namespace fleetprof {
namespace {

constexpr size_t kLargestOutput = 256 << 20;
constexpr std::chrono::milliseconds kPollInterval{10};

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

// A file, not a pipe, so that no size blocks the writer.
absl::StatusOr<UniqueFd> InputOf(const Subprocess& subprocess) {
  UniqueFd file(memfd_create("input", MFD_CLOEXEC));
  const std::string& input = subprocess.input;
  if (!file.valid() || pwrite(file.get(), input.data(), input.size(), 0) != std::ssize(input)) {
    return ErrnoError("cannot hold a program's input", errno);
  }
  return file;
}

struct Placement {
  std::array<int, 3> streams;  // Its standard input, output and error.
  std::optional<pid_t> group;  // 0 for a new one.
  bool new_session = false;
};

absl::StatusOr<pid_t> Spawn(const Subprocess& subprocess, const Placement& placement) {
  if (subprocess.arguments.empty()) return absl::InvalidArgumentError("the command is empty");
  std::vector<std::string> arguments = subprocess.arguments;
  std::vector<std::string> environment = EnvironmentOf(subprocess);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int stream = 0; stream < 3; ++stream) {
    posix_spawn_file_actions_adddup2(&files, placement.streams[stream], stream);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // A child would otherwise inherit the signals that this thread blocks or ignores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, placement.group.value_or(0));
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (placement.group ? POSIX_SPAWN_SETPGROUP : 0) |
                                            (placement.new_session ? POSIX_SPAWN_SETSID : 0));

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0].c_str(), &files, &attributes,
                   NullTerminated(arguments).data(), NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return ErrnoError("cannot run " + arguments[0], error);
  return pid;
}

// Whether it read anything. A stream that has ended is closed.
bool ReadSome(const pollfd& polled, UniqueFd& stream, std::string& text) {
  if (polled.revents == 0) return false;
  std::array<char, 64 << 10> block;
  const ssize_t size = read(stream.get(), block.data(), block.size());
  if (size > 0) text.append(block.data(), size);
  if (size == 0 || (size < 0 && errno != EINTR)) stream = UniqueFd();
  return size > 0;
}

void WaitFor(pid_t pid) {
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(const Subprocess& subprocess) {
  std::unique_ptr<ChildProcess> child(
      new ChildProcess(subprocess.arguments.empty() ? "" : subprocess.arguments[0]));
  FP_ASSIGN_OR_RETURN(const UniqueFd input, InputOf(subprocess));
  FP_ASSIGN_OR_RETURN(Pipe out, OpenPipe());
  FP_ASSIGN_OR_RETURN(Pipe err, OpenPipe());
  const int output = subprocess.output_fd >= 0 ? subprocess.output_fd : out.write_end.get();
  Placement placement{.streams = {input.get(), output, err.write_end.get()}};
  if (subprocess.contained) {
    FP_RETURN_IF_ERROR(child->StartKeeper());
    placement.group = child->keeper_;
  }
  FP_ASSIGN_OR_RETURN(child->pid_, Spawn(subprocess, placement));
  child->out_ = std::move(out.read_end);
  child->err_ = std::move(err.read_end);
  return child;
}

// A parent-death signal would reach no grandchild, such as the ssh under gcloud.
absl::Status ChildProcess::StartKeeper() {
  FP_ASSIGN_OR_RETURN(Pipe lifeline, OpenPipe());
  const int end = lifeline.read_end.get();
  const Subprocess keeper{
      .arguments = {"/bin/sh", "-c", "trap '' HUP TTIN TTOU; read -r _; kill -s KILL 0"}};
  FP_ASSIGN_OR_RETURN(keeper_, Spawn(keeper, {.streams = {end, end, end}, .group = 0}));
  lifeline_ = std::move(lifeline.write_end);
  return absl::OkStatus();
}

ChildProcess::~ChildProcess() {
  // Neither id can have been reused: no one has waited for it.
  if (keeper_ != 0) kill(-keeper_, SIGKILL);
  if (pid_ != 0) kill(pid_, SIGKILL);
  if (keeper_ != 0) WaitFor(keeper_);
  if (pid_ != 0) WaitFor(pid_);
}

absl::Status ChildProcess::CheckForEnd() {
  int status = 0;
  const pid_t waited = waitpid(pid_, &status, WNOHANG | WUNTRACED);
  if (waited < 0) return ErrnoError("cannot wait for " + program_, errno);
  if (waited == 0) return absl::OkStatus();
  if (!WIFSTOPPED(status)) {
    pid_ = 0;
    result_.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  } else if (keeper_ != 0 && (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU)) {
    return absl::FailedPreconditionError(
        program_ +
        " asks for input on the terminal. Log in first, or give the key's passphrase to ssh-add");
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> ChildProcess::Poll(std::chrono::milliseconds wait) {
  const auto deadline = std::chrono::steady_clock::now() + wait;
  // It waits for the child, not for the pipes, which a daemon that the child started may keep open.
  while (true) {
    if (pid_ != 0) FP_RETURN_IF_ERROR(CheckForEnd());
    const bool ended = pid_ == 0;
    const bool last = std::chrono::steady_clock::now() >= deadline;
    std::array<pollfd, 2> streams = {{{out_.get(), POLLIN, 0}, {err_.get(), POLLIN, 0}}};
    const int pause = ended || last ? 0 : static_cast<int>(std::min(wait, kPollInterval).count());
    if (poll(streams.data(), streams.size(), pause) < 0 && errno == EINTR) continue;

    const bool read_out = ReadSome(streams[0], out_, result_.out);
    const bool read_err = ReadSome(streams[1], err_, result_.err);
    if (result_.out.size() + result_.err.size() > kLargestOutput) {
      return absl::ResourceExhaustedError(program_ + " printed more than 256 MiB");
    }
    if (ended ? !read_out && !read_err : last) return ended;
  }
}

absl::StatusOr<SubprocessResult> RunSubprocess(const Subprocess& subprocess) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<ChildProcess> child, ChildProcess::Start(subprocess));
  const std::string& program = subprocess.arguments[0];
  const auto deadline = std::chrono::steady_clock::now() + subprocess.timeout;
  while (true) {
    FP_ASSIGN_OR_RETURN(const bool ended, child->Poll(kPollInterval));
    if (ended) return std::move(child->result());
    if (subprocess.cancelled && subprocess.cancelled()) return absl::CancelledError("interrupted");
    if (std::chrono::steady_clock::now() > deadline) {
      return absl::DeadlineExceededError(
          fmt::format("{} did not finish within {}", program,
                      FormatMilliseconds(static_cast<double>(subprocess.timeout.count()))));
    }
  }
}

absl::StatusOr<pid_t> StartDetached(const Subprocess& subprocess, const std::string& log) {
  FP_ASSIGN_OR_RETURN(const UniqueFd input, InputOf(subprocess));
  const UniqueFd output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!output.valid()) return ErrnoError("cannot write " + log, errno);
  return Spawn(subprocess,
               {.streams = {input.get(), output.get(), output.get()}, .new_session = true});
}

}  // namespace fleetprof
