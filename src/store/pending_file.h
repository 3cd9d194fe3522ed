#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "store/store.h"

namespace fleetprof {

// A local file that is written under a hidden name and appears under its own only when whole.
// Dropping it before Publish removes it.
class PendingFile {
 public:
  // Makes `folder` if need be, and starts a file in it.
  static absl::StatusOr<PendingFile> Start(const Location& folder);

  PendingFile(PendingFile&& other) noexcept;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  absl::Status Append(std::string_view bytes);

  // Flushes the file to disk and gives it `name` in its folder.
  absl::Status Publish(std::string_view name, IfExists if_exists);

 private:
  PendingFile(Location folder, std::string path, UniqueFd fd);

  absl::Status WriteError() const;

  Location folder_;
  std::string path_;  // Empty once there is nothing to remove.
  UniqueFd fd_;
};

// Flushes a file that another program wrote, and renames it. ALREADY_EXISTS if `to` is taken.
absl::Status MoveDurably(const Location& from, const Location& to);

}  // namespace fleetprof
