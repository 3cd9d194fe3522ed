#include "import/files/profile_window.h"

#include "import/files/profile_names.h"
#include "store/archive/archive.h"
#include "store/unpack.h"

namespace fleetprof {

absl::StatusOr<std::optional<CaptureWindow>> ReadProfileWindow(
    std::shared_ptr<const FileReader> file) {
  if (IsPackedName(file->info().location.Name())) {
    FP_ASSIGN_OR_RETURN(file, OpenUnpacked(std::move(file)));
  }
  return ReadCaptureWindow(*file);
}

absl::StatusOr<std::optional<CaptureWindow>> ReadProfileWindow(const FileInfo& file) {
  FP_ASSIGN_OR_RETURN(std::unique_ptr<FileReader> reader,
                      IsPackedName(file.location.Name()) ? OpenListed(file) : OpenInPlace(file));
  absl::StatusOr<std::optional<CaptureWindow>> window = ReadProfileWindow(std::move(reader));
  if (absl::IsUnimplemented(window.status())) return absl::DataLossError(window.status().message());
  return window;
}

}  // namespace fleetprof
