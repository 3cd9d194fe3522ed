#include "tracer/trace_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/this_machine.h"
#include "base/unique_fd.h"
#include "tracer/timed_window.h"

namespace fleetprof::tracer {
namespace {

// On failure, errno says why.
bool WriteAll(int fd, std::initializer_list<std::string_view> parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written = write(fd, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return false;
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
  return fsync(fd) == 0 || errno == EINVAL;
}

}  // namespace

absl::StatusOr<TraceFile> TraceFile::Prepare(const std::string& root, const std::string& session,
                                             std::string host) {
  if (const size_t scheme_end = root.find("://"); scheme_end != std::string::npos) {
    return absl::UnimplementedError(
        fmt::format("File system scheme '{}' is not implemented: write to a local folder, and ship "
                    "it with fleetprof collect",
                    root.substr(0, scheme_end)));
  }
  for (const std::string& name : {session, host}) {
    if (name == ".." || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      return absl::InvalidArgumentError("a session's or a host's name must not be a path");
    }
  }
  if (host.empty()) host = MachineName();
  std::ranges::replace(host, ':', '_');

  // Absolute, since the process may change its directory during the window.
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::absolute(std::filesystem::path(root) / session, error);
  if (!error) std::filesystem::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    return ErrnoError("cannot write to " + folder.string(), error ? error.value() : errno);
  }
  return TraceFile(folder.string(), std::move(host));
}

absl::StatusOr<std::string> TraceFile::Write(std::initializer_list<std::string_view> parts) const {
  for (int attempt = 1;; ++attempt) {
    const std::string name = attempt == 1 ? host_ : fmt::format("{}_{}", host_, attempt);
    const std::string path = fmt::format("{}/{}.xplane.pb", folder_, name);
    // Whoever makes this file has the name, also against processes that finish at the same instant.
    const std::string partial = fmt::format("{}/.{}.partial", folder_, name);
    const UniqueFd file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file.valid() && errno == EEXIST) continue;
    if (!file.valid()) return ErrnoError("cannot write " + path, errno);

    const bool is_taken = access(path.c_str(), F_OK) == 0;
    if (!is_taken && WriteAll(file.get(), parts) && rename(partial.c_str(), path.c_str()) == 0) {
      return path;
    }
    const int error = errno;
    unlink(partial.c_str());
    if (!is_taken) return ErrnoError("cannot write " + path, error);
  }
}

}  // namespace fleetprof::tracer
