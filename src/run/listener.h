// The child process that answers Kineto and serves captures. All that can go wrong in `fleetprof
// run` is in there, away from the process whose end a scheduler would take for the job's.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "run/daemon_socket.h"
#include "run/private_folder.h"

namespace fleetprof::run {

struct ListenOptions {
  std::string address;  // HOST:PORT.
  std::chrono::seconds warm_up{1};
};

// It is forked, so this process must have one thread. It has none of this one's streams, and takes
// no signal but SIGKILL. If this process is killed, it serves on until the last process that has
// imported PyTorch ends, and then removes the folder.
class Listener {
 public:
  // Returns once it listens.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(ListenOptions options);

  // Also removes the folder.
  ~Listener() { Stop(); }

  // Ends it, within ten seconds even if it is stuck. Returns whether a rank had ended in the middle
  // of a capture.
  bool Stop();

  const PrivateFolder& folder() const { return *folder_; }
  pid_t pid() const { return pid_; }

  // Starts another, once the caller has waited for `pid`. It takes a second or two. If it cannot
  // have the port it still answers polls, since PyTorch would log each one that fails.
  absl::Status Restart();

 private:
  Listener(ListenOptions options, std::unique_ptr<PrivateFolder> folder, DaemonSocket socket)
      : options_(std::move(options)), folder_(std::move(folder)), socket_(std::move(socket)) {}

  absl::Status Fork(std::chrono::milliseconds settling);
  [[noreturn]] void Serve(int line, std::chrono::milliseconds settling) const noexcept;

  const ListenOptions options_;
  const std::unique_ptr<PrivateFolder> folder_;
  const DaemonSocket socket_;  // Held here, so that polls queue between one child and the next.
  pid_t pid_ = 0;
  UniqueFd line_;  // The child says how its start went, and is told when to end.
};

}  // namespace fleetprof::run
