// The one place where `fleetprof run`, and PyTorch on its orders, write.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/unique_fd.h"

namespace fleetprof::run {

// A new folder that only this user may enter, removed with this object. It holds the sockets,
// Kineto's configuration, and the traces of a capture until they are sent.
class PrivateFolder {
 public:
  // Under $TMPDIR, or under /tmp if Kineto could not use that path.
  static absl::StatusOr<std::unique_ptr<PrivateFolder>> Make();

  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() { Remove(); }

  void Remove() const;

  const std::string& path() const { return path_; }
  std::string SocketPath() const { return path_ + "/dynolog"; }
  std::string TraceFolder() const { return path_ + "/traces"; }

  // The variables that make PyTorch poll the socket.
  std::vector<std::pair<std::string, std::string>> JobEnvironment() const;

 private:
  explicit PrivateFolder(std::string path) : path_(std::move(path)) {}

  std::string ConfigurationPath() const { return path_ + "/kineto.conf"; }

  const std::string path_;
  UniqueFd lock_;
};

}  // namespace fleetprof::run
