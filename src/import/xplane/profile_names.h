// What profiles are called, and where profilers put them.
#pragma once

#include <optional>
#include <string_view>

#include "store/store.h"

namespace fleetprof {

inline Suffixes ProfileSuffixes() { return {".xplane.pb", ".xplane.riegeli"}; }

// Lists profiles together with the files that UnreadFormOf knows.
inline Suffixes ProfileAndUnreadSuffixes() {
  return {".xplane*", ".trace.json*", ".pftrace", ".nsys-rep"};
}

bool IsProfileName(std::string_view name);

// Whether a path, taken from where a search began, is a system's by-product: macOS's `._NAME` and
// `__MACOSX`, a trash folder, and the like. Such files have the names of profiles, and are none.
bool IsSystemLitter(std::string_view relative_path);

// A file that looks like a profile, and is not read.
struct UnreadForm {
  std::string_view host;  // The start of the file's name.
  std::string_view why;
  bool is_xspace;     // It holds a host's profile, or part of one, that could otherwise be read.
  bool is_companion;  // A profiler writes it beside the profile of that host.
};

// Nothing for a profile, and for a file that does not look like one.
std::optional<UnreadForm> UnreadFormOf(std::string_view name);

// Whether `folder` lies right in a plugins/profile folder, where profilers put their sessions.
inline bool IsInProfileFolder(const Location& folder) {
  return folder.Parent().text().ends_with("/plugins/profile");
}

// Whether it is called like 2026_12_25_10_00_00, as a framework names a session by its own clock.
bool IsNamedByClock(const Location& folder);

}  // namespace fleetprof
