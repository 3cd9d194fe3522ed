#include "cli/output_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "import/files/profile_names.h"
#include "store/archive/archive.h"
#include "store/pending_file.h"

namespace fleetprof::cli {

absl::StatusOr<Location> FileToReplace(std::string_view typed, const ListedSession& session,
                                       const OutputWords& words) {
  FP_ASSIGN_OR_RETURN(const Location file, ParseFileToWrite(typed));
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format("{} {}: {}", words.flag, file.text(), why));
  };
  if (file.InBucket()) return refuse("only a local file can be written");
  std::error_code ignored;
  const auto is_output = [&](const HostFile& host) {
    return std::filesystem::equivalent(StoredFileOf(host.file).location.text(), file.text(),
                                       ignored);
  };
  // A name like a trace's is refused only where the output is no trace itself.
  const bool is_other_trace = MayNameJsonTrace(file.Name()) && !MayNameJsonTrace(words.good_name);
  if (IsXSpaceName(file.Name()) || is_other_trace ||
      std::ranges::any_of(session.files, is_output)) {
    return refuse(fmt::format("that is a profile's name; use one like {}", words.good_name));
  }
  // Renaming would replace a device or a link as well.
  const std::filesystem::file_status status = std::filesystem::symlink_status(file.text(), ignored);
  if (exists(status) && !is_regular_file(status)) {
    return refuse(fmt::format(
        "it is not a plain file; name one, or give {} - and redirect the output", words.flag));
  }
  FP_RETURN_IF_ERROR(PendingFile::Start(file.Parent()).status());
  return file;
}

}  // namespace fleetprof::cli
