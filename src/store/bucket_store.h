#pragma once

#include <memory>

#include "store/bucket_api.h"
#include "store/store.h"

namespace fleetprof {

// Objects in buckets. Opening one downloads it, in parallel ranges of one version and with its
// checksum verified, into the disk cache; an unchanged object is never downloaded again.
class BucketStore final : public Store {
 public:
  explicit BucketStore(std::unique_ptr<BucketApi> api) : api_(std::move(api)) {}

  absl::StatusOr<FileInfo> Stat(const Location& file) override;
  absl::Status List(const Location& folder, const Suffixes& suffixes,
                    const PageVisitor& on_page) override;
  absl::StatusOr<std::unique_ptr<FileReader>> Open(const Location& file) override;
  absl::StatusOr<std::unique_ptr<FileReader>> OpenListed(const FileInfo& file) override;
  absl::StatusOr<std::unique_ptr<FileReader>> OpenInPlace(const FileInfo& file) override;
  absl::Status Write(const Location& file, const ByteSource& content, IfExists if_exists) override;
  absl::Status Move(const Location& from, const Location& to) override;
  absl::Status Remove(const Location& location) override;
  absl::StatusOr<std::string> Identity() override { return api_->Identity(); }

 private:
  const std::unique_ptr<BucketApi> api_;
};

}  // namespace fleetprof
