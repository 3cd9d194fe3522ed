#include "run/listener.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <optional>
#include <thread>
#include <utility>

#include "run/roster.h"
#include "run/service.h"

namespace fleetprof::run {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kListening = "listening";
constexpr std::string_view kRankEnded = "a rank ended";
constexpr std::chrono::milliseconds kChildPatience = 10s;
constexpr std::chrono::milliseconds kNoLimit = -1ms;

void Tell(int line, std::string_view text) { send(line, text.data(), text.size(), MSG_NOSIGNAL); }

// Empty once the other side has ended, and nothing if it is silent for `patience`.
std::optional<std::string> Hear(int line, std::chrono::milliseconds patience) {
  pollfd readable{.fd = line, .events = POLLIN, .revents = 0};
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, static_cast<int>(patience.count()))) == 0) {
    return std::nullopt;
  }
  std::array<char, 1024> text{};
  return std::string(text.data(), std::max<ssize_t>(recv(line, text.data(), text.size(), 0), 0));
}

void StandApartFromTheJob() {
  setsid();
  prctl(PR_SET_NAME, "fleetprof-run");
  // If memory runs out, the kernel should take this process and not a rank.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const UniqueFd nowhere(open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), stream);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(ListenOptions options) {
  // A stream that was closed would lend its number to a socket, which the child then loses.
  // The job finds it closed all the same.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
  FP_ASSIGN_OR_RETURN(std::unique_ptr<PrivateFolder> folder, PrivateFolder::Make());
  FP_ASSIGN_OR_RETURN(DaemonSocket socket, DaemonSocket::Bind(folder->SocketPath()));
  std::unique_ptr<Listener> listener(
      new Listener(std::move(options), std::move(folder), std::move(socket)));
  FP_RETURN_IF_ERROR(listener->Fork(0ms));
  return listener;
}

bool Listener::Stop() {
  if (pid_ <= 0) return false;
  Tell(line_.get(), "end");
  // The line closes when the child ends.
  std::string last;
  for (std::string said; !(said = Hear(line_.get(), kChildPatience).value_or("")).empty();) {
    last = said;
  }
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
  return last == kRankEnded;
}

absl::Status Listener::Restart() {
  pid_ = 0;
  // One that cannot live must not spin.
  std::this_thread::sleep_for(100ms);
  // A capture that came before every rank had polled again would miss some.
  return Fork(kPollInterval + 200ms);
}

absl::Status Listener::Fork(std::chrono::milliseconds settling) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return ErrnoError("cannot start the listener", errno);
  }
  line_ = UniqueFd(ends[0]);
  {
    const UniqueFd childs_end(ends[1]);
    // Schedulers signal every process of a job, and the child must not run this one's handlers.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_ = fork();
    if (pid_ == 0) {
      line_ = UniqueFd();
      Serve(childs_end.get(), settling);
    }
    const int error = errno;
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (pid_ < 0) return ErrnoError("cannot start the listener", error);
  }
  const std::string said = Hear(line_.get(), kChildPatience).value_or("");
  if (said == kListening) return absl::OkStatus();
  return absl::UnavailableError(said.empty() ? "the listener did not start" : said);
}

void Listener::Serve(int line, std::chrono::milliseconds settling) const noexcept {
  StandApartFromTheJob();
  Roster roster(socket_, folder_->path());
  std::this_thread::sleep_for(settling);
  Service service(roster, folder_->TraceFolder(), options_.warm_up);
  const absl::Status listening = service.Listen(options_.address);
  Tell(line, listening.ok() ? std::string(kListening) : MessageOf(listening));
  const bool orphaned = Hear(line, kNoLimit).value_or("").empty();
  while (orphaned && !roster.Pollers().empty()) std::this_thread::sleep_for(kPollInterval);
  if (service.Finish()) Tell(line, kRankEnded);
  folder_->Remove();
  _exit(0);
}

}  // namespace fleetprof::run
