#include "capture/collect/file_kinds.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "import/files/archive_peek.h"
#include "import/files/json_contents.h"
#include "import/files/profile_names.h"
#include "import/files/trace_names.h"
#include "store/archive/archive.h"

namespace fleetprof {
namespace {

constexpr std::string_view kEmptyProfileSuffix = ".profile-empty";

// This is TensorBoard's own rule.
bool IsEventFile(std::string_view name) { return Contains(name, "tfevents"); }

bool IsLeftByProfiler(const Location& file) {
  const std::string_view name = file.Name();
  return IsInProfileFolder(file.Parent()) && !Contains(name, ".tmp");
}

}  // namespace

std::optional<FileKind> KindOf(const Location& file) {
  const std::string_view name = file.Name();
  if (IsXSpaceName(name)) return FileKind::kTrace;
  if (EndsWithIgnoringCase(name, kEmptyProfileSuffix)) return FileKind::kEvents;
  // Such as the checksums that Hadoop keeps beside every file, and rsync's unfinished copies.
  if (name.starts_with('.')) return std::nullopt;
  if (IsEventFile(name)) return FileKind::kEvents;
  const bool is_of_rank = IsTorchProfilerName(name) || RankInName(StemOf(name));
  if (is_of_rank && MayNameJsonTrace(name)) return FileKind::kTrace;
  if (IsLeftByProfiler(file) || MayNameArchiveOfProfiles(name)) return FileKind::kCompanion;
  if (MayNameJsonTrace(name)) return FileKind::kTrace;
  return std::nullopt;
}

bool IsWorthShipping(const FileInfo& file) {
  const std::string_view name = file.location.Name();
  if (IsProfileName(name) || IsLeftByProfiler(file.location)) return true;
  if (IsArchiveName(name)) {
    const auto archive = OpenListed(file);
    const auto peek = archive.ok() ? PeekAtArchive(**archive, kLocalPeekBytes) : archive.status();
    return peek.ok() && *peek == Peek::kHoldsProfiles;
  }
  if (!MayNameJsonTrace(name)) return true;
  const absl::StatusOr<JsonContents> head = ReadJsonContents(file, OutlineDepth::kHead);
  return head.ok() ? head->kind == JsonContents::Kind::kTrace : SuggestsProfile(name);
}

std::string NumberedName(std::string_view name, int number) {
  if (number == 1) return std::string(name);
  size_t stem = std::min(StemOf(name).size(), name.size() - ArchiveSuffixOf(name).size());
  const bool keeps_its_end = !IsEventFile(name) || EndsWithIgnoringCase(name, kEmptyProfileSuffix);
  if (stem == name.size() && keeps_its_end) stem = std::min(stem, name.rfind('.'));
  return fmt::format("{}_{}{}", name.substr(0, stem), number, name.substr(stem));
}

}  // namespace fleetprof
