#include "base/user_folders.h"

#include "base/environment.h"
#include "base/typed_input.h"

namespace fleetprof {
namespace {

std::string OwnFolderIn(const char* variable, const char* usual) {
  const std::string folder = ExpandHome(GetEnvironment(variable).value_or(usual));
  // A container's user may have no home, and must not get a folder called "~".
  return (folder.starts_with('~') ? "/nonexistent" : folder) + "/fleetprof";
}

}  // namespace

std::string CacheFolder() { return OwnFolderIn("XDG_CACHE_HOME", "~/.cache"); }

std::string StateDirectory() { return OwnFolderIn("XDG_STATE_HOME", "~/.local/state"); }

}  // namespace fleetprof
