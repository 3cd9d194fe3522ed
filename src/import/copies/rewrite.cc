#include "import/copies/rewrite.h"
#include <fmt/core.h>
#include "store/disk_cache.h"

namespace fleetprof {

absl::StatusOr<std::unique_ptr<FileReader>> OpenOriginalForm(const FileReader& file,
                                                             TraceWriter writer,
                                                             std::optional<int64_t> part) {
  const auto rewrite = [&](int fd) -> absl::Status {
    FP_ASSIGN_OR_RETURN(const CopyLayout layout, ReadCopyLayout(file, writer, part));
    return layout.is_pytorchs ? WriteAsKineto(file, layout, fd) : WriteAsXSpace(file, layout, fd);
  };
  // The first number changes whenever what is written does.
  const std::string what = fmt::format("original form 1 of part {}", part.value_or(0));
  FP_ASSIGN_OR_RETURN(std::unique_ptr<FileReader> copy,
                      DiskCache::Default().Get(IdentityOf(what, file.info()), rewrite));
  // What is derived from the copy must not pass for another part's.
  FileInfo info = file.info();
  info.version += "\n" + what;
  return AsCopyOf(std::move(info), std::move(copy));
}

}  // namespace fleetprof
