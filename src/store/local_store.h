#pragma once

#include "base/unique_fd.h"
#include "store/store.h"

namespace fleetprof {

// Files on a mounted file system. Listings follow symbolic links and visit each folder once.
class LocalStore final : public Store {
 public:
  absl::StatusOr<FileInfo> Stat(const Location& file) override;
  absl::Status List(const Location& folder, const Suffixes& suffixes,
                    const PageVisitor& on_page) override;
  absl::StatusOr<std::unique_ptr<FileReader>> Open(const Location& file) override;
  absl::Status Write(const Location& file, const ByteSource& content, IfExists if_exists) override;
  absl::Status Move(const Location& from, const Location& to) override;
  absl::Status Remove(const Location& location) override;
  absl::StatusOr<std::string> Identity() override;
};

// Reads an open local file, which errors call `location`.
absl::StatusOr<std::unique_ptr<FileReader>> ReaderOf(UniqueFd fd, const Location& location);

}  // namespace fleetprof
