#include "store/confinement.h"

#include <algorithm>
#include <filesystem>

namespace fleetprof {
namespace {

namespace fs = std::filesystem;

std::vector<Location>& Folders() {
  static auto* const folders = new std::vector<Location>;
  return *folders;
}

bool IsConfined(const Location& location) {
  return std::ranges::any_of(Folders(), [&](const auto& each) { return location.IsWithin(each); });
}

bool LiesInside(const fs::path& real) {
  return std::ranges::any_of(Folders(), [&](const Location& folder) {
    std::error_code error;
    const fs::path top = fs::weakly_canonical(folder.text(), error);
    return !error && std::ranges::mismatch(top, real).in1 == top.end();
  });
}

}  // namespace

void ConfineLinksTo(std::vector<Location> folders) { Folders() = std::move(folders); }

bool LeadsOutside(const Location& location) {
  if (!IsConfined(location)) return false;
  std::error_code error;
  const fs::path real = fs::weakly_canonical(location.text(), error);
  // What cannot be resolved cannot be opened either, and that error says more.
  return !error && !LiesInside(real);
}

bool LedOutside(const Location& location, int fd) {
  if (!IsConfined(location)) return false;
  std::error_code error;
  const fs::path opened = fs::read_symlink("/proc/self/fd/" + std::to_string(fd), error);
  if (error) return LeadsOutside(location);
  return !LiesInside(opened);
}

}  // namespace fleetprof
