#include "import/xplane/profile_names.h"

#include <algorithm>

#include "base/text.h"

namespace fleetprof {
namespace {

// macOS keeps a file's attributes under this prefix, on any file system but its own.
constexpr std::string_view kAppleDoublePrefix = "._";

}  // namespace

bool IsProfileName(std::string_view name) {
  static const Suffixes* const suffixes = new Suffixes(ProfileSuffixes());
  return HasAnySuffix(name, *suffixes);
}

bool IsSystemLitter(std::string_view relative_path) {
  constexpr std::string_view kFolders[] = {"__MACOSX",  ".AppleDouble", "@eaDir",
                                           ".snapshot", "$RECYCLE.BIN", ".ipynb_checkpoints"};
  return std::ranges::any_of(Split(relative_path, "/"), [&](std::string_view part) {
    return part.starts_with(kAppleDoublePrefix) || part.starts_with(".Trash") ||
           std::ranges::count(kFolders, part) > 0;
  });
}

std::optional<UnreadForm> UnreadFormOf(std::string_view name) {
  if (IsProfileName(name) || name.starts_with('.')) return std::nullopt;
  if (HasAnySuffix(name, {".md5", ".sha256", ".crc", ".dvc"})) return std::nullopt;
  const std::string lower = ToLower(name);
  if (const size_t at = lower.find(".xplane"); at != lower.npos) {
    UnreadForm form{.host = name.substr(0, at), .is_xspace = true};
    if (lower.ends_with(".incomplete")) {
      form.why = "it was cut off when it was collected";
    } else if (HasAnySuffix(name, {".gz", ".zst", ".zip", ".xz", ".bz2", ".tar", ".tgz"})) {
      form.why = "it is packed. Unpack it";
    } else {
      form.why = "a profile's name ends in .xplane.pb or .xplane.riegeli";
      form.is_xspace = false;
    }
    return form;
  }
  if (const size_t at = lower.find(".trace.json"); at != lower.npos) {
    return UnreadForm{.host = name.substr(0, at),
                      .why = "Chrome trace JSON is not a format that fleetprof reads",
                      .is_companion = true};
  }
  if (lower.ends_with(".pftrace")) {
    return UnreadForm{.why = "Perfetto's traces are not a format that fleetprof reads"};
  }
  if (lower.ends_with(".nsys-rep")) {
    return UnreadForm{.why = "Nsight's reports are not a format that fleetprof reads"};
  }
  return std::nullopt;
}

bool IsNamedByClock(const Location& folder) {
  return std::ranges::equal(folder.Name(), std::string_view("0000_00_00_00_00_00"), {},
                            [](char c) { return c >= '0' && c <= '9' ? '0' : c; });
}

}  // namespace fleetprof
