#include "import/xplane/riegeli_xspace.h"

#include <fmt/core.h>

#include "base/expansion.h"
#include "base/text.h"
#include "import/xplane/riegeli_records.h"
#include "import/xplane/xspace_merger.h"
#include "store/disk_cache.h"

namespace fleetprof::xspace {
namespace {

absl::Status WriteMerged(const FileReader& file, int fd) {
  // Merging adds a little to each line, which a made-up file could multiply.
  const uint64_t limit = 2 * ExpansionLimit(file.size());
  uint64_t size = 0;
  const std::unique_ptr<Merger> merger = MakeMerger([&](std::string_view bytes) {
    if (size + bytes.size() > limit) {
      return absl::ResourceExhaustedError(
          fmt::format("too large: its records merge to over {}", FormatBytes(limit)));
    }
    return WriteCopy(fd, std::exchange(size, size + bytes.size()), bytes, file.info().location);
  });
  FP_ASSIGN_OR_RETURN(const std::vector<std::string> losses,
                      riegeli::VisitRecords(file, std::bind_front(&Merger::Add, merger.get())));
  FP_RETURN_IF_ERROR(merger->Finish(losses));
  return file.CheckUnchanged();
}

}  // namespace

absl::StatusOr<std::unique_ptr<FileReader>> OpenMerged(const FileReader& riegeli_file) {
  // The number changes whenever the merger's output does.
  FP_ASSIGN_OR_RETURN(
      std::unique_ptr<FileReader> copy,
      DiskCache::Default().Get(IdentityOf("merged records 1", riegeli_file.info()),
                               [&](int fd) { return WriteMerged(riegeli_file, fd); }));
  return AsCopyOf(riegeli_file.info(), std::move(copy));
}

}  // namespace fleetprof::xspace
