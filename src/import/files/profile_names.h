// What profiles are called, and where profilers put them. Letter case never counts.
#pragma once

#include <optional>
#include <string_view>

#include "store/store.h"

namespace fleetprof {

// The ends of names that only profiles have.
const Suffixes& ProfileSuffixes();

// Lists all that may be a profile, and the files that UnreadFormOf knows.
Suffixes CandidateSuffixes();
// The same for the members of an archive.
Suffixes MemberSuffixes();

// Whether it ends in .gz or .zst.
bool IsPackedName(std::string_view name);

// An XSpace or Riegeli file, packed or not.
bool IsXSpaceName(std::string_view name);

// JSON, packed or not, whose name does not rule out a trace as config.json does.
bool MayNameJsonTrace(std::string_view name);
// One that a profiler named, such as HOST.pt.trace.json.gz. If it is empty, a trace is missing.
bool IsJsonTraceName(std::string_view name);

// One that only torch.profiler gives: *.pt.trace.json.
bool IsTorchProfilerName(std::string_view name);

inline bool IsProfileName(std::string_view name) {
  return IsXSpaceName(name) || IsJsonTraceName(name);
}

// Weaker than that: it also takes such names as rank0.json and my_trace.json.
bool SuggestsProfile(std::string_view name);

// `name` less an end such as .xplane.pb.gz, .pt.trace.json or .json.zst.
std::string_view StemOf(std::string_view name);

// Whether a path, taken from where a search began, is a system's by-product: macOS's `._NAME` and
// `__MACOSX`, a trash folder, and the like. Such files have the names of profiles, and are none.
bool IsSystemLitter(std::string_view relative_path);

// Whether such a path leads through installed packages or a repository's own data, whose many JSON
// files and archives are not worth a look.
bool IsAmongPackages(std::string_view relative_path);

// A file that looks like a profile, and is not read.
struct UnreadForm {
  std::string_view host;  // The start of the file's name.
  std::string_view why;
  bool is_xspace;  // It holds a host's profile, or part of one, that could otherwise be read.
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
