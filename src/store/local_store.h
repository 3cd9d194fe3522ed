#pragma once

#include "store/store.h"

namespace fleetprof {

// Files on a mounted file system. Listings follow symbolic links and visit each folder once.
class LocalStore final : public Store {
 public:
  absl::StatusOr<FileInfo> Stat(const Location& file) override;
  absl::Status List(const Location& folder, std::string_view suffix,
                    const std::function<void(ListPage)>& on_page) override;
  absl::StatusOr<std::unique_ptr<FileReader>> Open(const Location& file) override;
  absl::Status Create(const Location& file, std::span<const std::string_view> parts) override;
  absl::Status Move(const Location& from, const Location& to) override;
  absl::Status Remove(const Location& location) override;
  absl::Status CheckWritable(const Location& folder) override;
};

}  // namespace fleetprof
