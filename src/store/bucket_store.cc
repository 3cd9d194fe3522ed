#include "store/bucket_store.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "store/disk_cache.h"
#include "store/download.h"

namespace fleetprof {
namespace {

// A cached copy, under the name and version of its object.
class ObjectReader final : public FileReader {
 public:
  ObjectReader(FileInfo object, std::unique_ptr<FileReader> copy)
      : info_(std::move(object)), copy_(std::move(copy)) {
    info_.size = copy_->size();
  }

  const FileInfo& info() const override { return info_; }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    return copy_->ReadAt(offset, out);
  }

 private:
  FileInfo info_;
  std::unique_ptr<FileReader> copy_;
};

bool IsListed(const Location& object, const Location& folder, std::string_view suffix) {
  const std::string_view key = object.key();
  const bool is_placeholder = key.ends_with('/') || key.ends_with("_$folder$");
  return !is_placeholder && EndsWithIgnoringCase(key, suffix) && object.IsWithin(folder) &&
         std::ranges::none_of(Split(object.RelativeTo(folder), "/"), IsPartialName);
}

}  // namespace

absl::StatusOr<FileInfo> BucketStore::Stat(const Location& file) {
  if (file.key().empty()) return absl::NotFoundError(file.text() + " is a bucket");
  return api_->Stat(file);
}

absl::Status BucketStore::List(const Location& folder, std::string_view suffix,
                               const PageVisitor& on_page) {
  for (std::string token;;) {
    FP_ASSIGN_OR_RETURN(ObjectPage page, api_->List(folder, suffix, token));
    std::erase_if(page.objects, [&](const FileInfo& object) {
      return !IsListed(object.location, folder, suffix);
    });
    if (!on_page({.files = std::move(page.objects)}) || page.next_token.empty()) break;
    if (page.next_token == token) {
      return absl::UnavailableError(
          fmt::format("the listing of {} does not end: the server repeats a page", folder.text()));
    }
    token = std::move(page.next_token);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<FileReader>> BucketStore::Open(const Location& file) {
  FP_ASSIGN_OR_RETURN(const FileInfo current, Stat(file));
  return OpenListed(current);
}

absl::StatusOr<std::unique_ptr<FileReader>> BucketStore::OpenListed(const FileInfo& file) {
  constexpr int kMostVersions = 4;
  FileInfo object = file;
  for (int versions = 1;; ++versions) {
    const std::string identity = fmt::format("{}\n{}\n{}\n{}", api_->Endpoint(),
                                             object.location.text(), object.version, object.size);
    absl::StatusOr<std::unique_ptr<FileReader>> copy =
        DiskCache::Default().Get(identity, [&](int fd) { return Download(*api_, object, fd); });
    if (copy.ok()) return std::make_unique<ObjectReader>(std::move(object), *std::move(copy));
    if (!absl::IsAborted(copy.status())) return copy.status();
    if (versions == kMostVersions) {
      return absl::AbortedError(
          fmt::format("still being written: {} was replaced {} times while it was being read",
                      object.location.text(), versions));
    }
    FP_ASSIGN_OR_RETURN(object, Stat(object.location));
  }
}

absl::Status BucketStore::Write(const Location& file, const ByteSource& content,
                                IfExists if_exists) {
  return api_->Write(file, content, if_exists);
}

absl::Status BucketStore::Move(const Location& from, const Location& to) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<FileReader> content, Open(from));
  FP_RETURN_IF_ERROR(Write(to, *content, IfExists::kFail));
  Remove(from).IgnoreError();
  return absl::OkStatus();
}

absl::Status BucketStore::Remove(const Location& location) {
  return location.key().empty() ? absl::OkStatus() : api_->Remove(location);
}

}  // namespace fleetprof
