// What profiles are called, and where profilers put them.
#pragma once

#include <string_view>

#include "store/store.h"

namespace fleetprof {

inline Suffixes ProfileSuffixes() { return {".xplane.pb", ".xplane.riegeli"}; }

inline bool IsProfileName(std::string_view name) {
  static const Suffixes* const suffixes = new Suffixes(ProfileSuffixes());
  return HasAnySuffix(name, *suffixes);
}

// Whether `folder` lies right in a plugins/profile folder, where profilers put their sessions.
inline bool IsInProfileFolder(const Location& folder) {
  return folder.Parent().text().ends_with("/plugins/profile");
}

}  // namespace fleetprof
