#include "capture/collect/file_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "import/xplane/profile_names.h"

namespace fleetprof {
namespace {

struct KnownSuffix {
  size_t size;
  FileKind kind;
};

std::optional<KnownSuffix> SuffixOf(std::string_view name) {
  static const auto* const kinds = new std::map<FileKind, Suffixes>{
      {FileKind::kTrace, ProfileSuffixes()},
      {FileKind::kCompanion, Suffixes{".trace.json.gz"}},
      {FileKind::kEvents, Suffixes{".profile-empty"}},
  };
  for (const auto& [kind, suffixes] : *kinds) {
    for (const std::string_view suffix : suffixes) {
      if (EndsWithIgnoringCase(name, suffix)) return KnownSuffix{suffix.size(), kind};
    }
  }
  return std::nullopt;
}

// This is TensorBoard's own rule.
bool IsEventFile(std::string_view name) { return name.find("tfevents") != name.npos; }

}  // namespace

std::optional<FileKind> KindOf(const Location& file) {
  const std::string_view name = file.Name();
  if (const std::optional<KnownSuffix> known = SuffixOf(name)) return known->kind;
  // Such as the checksums that Hadoop keeps beside every file, and rsync's unfinished copies.
  if (name.starts_with('.')) return std::nullopt;
  if (IsEventFile(name)) return FileKind::kEvents;
  const bool awaits_renaming = name.find(".tmp") != name.npos;
  if (IsInProfileFolder(file.Parent()) && !awaits_renaming) return FileKind::kCompanion;
  return std::nullopt;
}

std::string NumberedName(std::string_view name, int number) {
  if (number == 1) return std::string(name);
  size_t stem = name.size();
  if (const std::optional<KnownSuffix> known = SuffixOf(name)) {
    stem -= known->size;
  } else if (!IsEventFile(name)) {
    stem = std::min(stem, name.rfind('.'));
  }
  return fmt::format("{}_{}{}", name.substr(0, stem), number, name.substr(stem));
}

}  // namespace fleetprof
