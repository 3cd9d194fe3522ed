#include "run/private_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/un.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "base/environment.h"
#include "base/small_file.h"
#include "base/text.h"
#include "run/window_plan.h"

namespace fleetprof::run {
namespace {

constexpr std::string_view kFolderPattern = "/fleetprof-run-XXXXXX";

// Each process binds FOLDER/dynoconfigclientUUID, and overruns its own memory if that is too long
// for an address. Kineto also reads paths from lines of settings, and refuses one with "..".
bool SuitsKineto(const std::string& parent) {
  constexpr size_t kClientName = std::string_view("/dynoconfigclient").size() + 36;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-").find(c) != std::string_view::npos;
  };
  return parent.starts_with('/') && !Contains(parent, "..") &&
         std::ranges::all_of(parent, is_plain) &&
         parent.size() + kFolderPattern.size() + kClientName < sizeof(sockaddr_un::sun_path);
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateFolder>> PrivateFolder::Make() {
  std::string parent = GetEnvironment("TMPDIR").value_or("");
  if (!SuitsKineto(parent)) parent = "/tmp";
  std::string path = parent + std::string(kFolderPattern);
  if (mkdtemp(path.data()) == nullptr)
    return ErrnoError("cannot make a folder in " + parent, errno);
  std::unique_ptr<PrivateFolder> folder(new PrivateFolder(path));
  // systemd's cleaner of old temporary files spares a locked folder, and jobs run for weeks.
  folder->lock_ = UniqueFd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(folder->lock_.get(), LOCK_SH);

  // Kineto reads one file, in which the last value of a key holds.
  const std::string own =
      ReadSmallFile(GetEnvironment("KINETO_CONFIG").value_or("/etc/libkineto.conf"));
  std::ofstream file(folder->ConfigurationPath());
  file << fmt::format("{}\nON_DEMAND_CONFIG_UPDATE_INTERVAL_SECS={}\n", own, kPollInterval.count());
  if (!file.flush()) return ErrnoError("cannot write " + folder->ConfigurationPath(), errno);
  return folder;
}

void PrivateFolder::Remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<std::pair<std::string, std::string>> PrivateFolder::JobEnvironment() const {
  return {{"KINETO_USE_DAEMON", "1"},
          {"KINETO_IPC_SOCKET_DIR", path_},
          {"KINETO_ONDEMAND_TRACE_DIR", path_},
          {"KINETO_CONFIG", ConfigurationPath()}};
}

}  // namespace fleetprof::run
