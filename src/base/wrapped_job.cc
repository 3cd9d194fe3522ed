#include "base/wrapped_job.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

namespace fleetprof {
namespace {

// Schedulers announce preemption with the last two.
constexpr std::array kForwarded = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

std::atomic<pid_t> running_job;

void Forward(int signal_number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const pid_t job = running_job;
  // The terminal sends Ctrl-C to the whole process group, and many jobs take a second as an order
  // to skip their clean-up.
  const bool job_has_it =
      info->si_code == SI_KERNEL && signal_number != SIGHUP && getpgid(job) == getpgrp();
  if (job > 0 && !job_has_it) kill(job, signal_number);
  errno = saved_errno;
}

// Returns 0 or an errno value.
int Spawn(std::vector<std::string>& command, const sigset_t& blocked, pid_t& pid) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  // This process ignores it, and that would be inherited.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&pid, arguments[0], nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  return error;
}

}  // namespace

absl::StatusOr<std::unique_ptr<WrappedJob>> WrappedJob::Start(std::vector<std::string> command) {
  // Signals wait until there is a job to pass them to.
  sigset_t forwarded;
  sigset_t blocked_before;
  sigemptyset(&forwarded);
  for (const int signal_number : kForwarded) sigaddset(&forwarded, signal_number);
  pthread_sigmask(SIG_BLOCK, &forwarded, &blocked_before);
  std::unique_ptr<WrappedJob> job(new WrappedJob);
  const int error = Spawn(command, blocked_before, job->pid_);
  if (error == 0) running_job = job->pid_;
  pthread_sigmask(SIG_SETMASK, &blocked_before, nullptr);
  if (error != 0) return ErrnoError("cannot run " + command[0], error);
  return job;
}

WrappedJob::WrappedJob() {
  struct sigaction forward{};
  forward.sa_sigaction = Forward;
  forward.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal_number : kForwarded) {
    struct sigaction& previous = previous_[signal_number];
    sigaction(signal_number, nullptr, &previous);
    // What `nohup` ignores stays ignored, for the job too.
    if (previous.sa_handler != SIG_IGN) sigaction(signal_number, &forward, nullptr);
  }
  // If it were ignored, the kernel would discard the job's exit status.
  struct sigaction by_default{};
  by_default.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &by_default, &previous_[SIGCHLD]);
}

WrappedJob::~WrappedJob() {
  running_job = 0;
  for (const auto& [signal_number, action] : previous_) sigaction(signal_number, &action, nullptr);
}

bool WrappedJob::HasEnded() {
  Reap(WNOHANG);
  return status_.has_value();
}

int WrappedJob::Wait() {
  while (!status_) Reap(0);
  return *status_;
}

void WrappedJob::Reap(int options) {
  if (status_) return;
  // The job keeps its process id until no signal can be forwarded to that id any more.
  siginfo_t ended{};
  if (waitid(P_PID, pid_, &ended, WEXITED | WNOWAIT | options) != 0 || ended.si_pid == 0) return;
  running_job = 0;
  waitpid(pid_, nullptr, 0);
  status_ = ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
  for (const int signal_number : {SIGINT, SIGTERM}) {
    sigaction(signal_number, &previous_[signal_number], nullptr);
  }
}

}  // namespace fleetprof
