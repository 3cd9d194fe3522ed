#include "store/bucket_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "store/disk_cache.h"
#include "store/download.h"

namespace fleetprof {
namespace {

// Asks the bucket for each range, and a little more for the next read.
class RangeReader final : public FileReader {
 public:
  RangeReader(BucketApi& api, FileInfo object) : api_(api), object_(std::move(object)) {}

  const FileInfo& info() const override { return object_; }

  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    constexpr uint64_t kLeastRead = 8 << 10;
    if (offset + out.size() > size()) return absl::AbortedError("read past the end");
    if (out.empty()) return absl::OkStatus();
    const std::lock_guard lock(mutex_);
    if (offset < held_from_ || offset + out.size() > held_from_ + held_.size()) {
      const uint64_t length = std::min(std::max<uint64_t>(out.size(), kLeastRead), size() - offset);
      FP_ASSIGN_OR_RETURN(held_, Fetch({offset, length}));
      held_from_ = offset;
    }
    held_.copy(out.data(), out.size(), offset - held_from_);
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::string> Fetch(ByteRange range) const {
    const auto only_whole = [&] {
      return absl::UnimplementedError(object_.location.text() + " cannot be read in parts");
    };
    std::string bytes;
    const BodySink sink = [&](uint64_t at, std::string_view piece) {
      // This ends the download of a server that ignores the range.
      if (at < range.offset || at + piece.size() > range.offset + range.length) return only_whole();
      bytes.resize(at - range.offset);
      bytes += piece;
      return absl::OkStatus();
    };
    FP_ASSIGN_OR_RETURN(const ReadResult result, api_.Read(object_, range, sink));
    if (result.gzip || result.transcoded || bytes.size() != range.length) return only_whole();
    return bytes;
  }

  BucketApi& api_;
  const FileInfo object_;
  mutable std::mutex mutex_;
  mutable std::string held_;
  mutable uint64_t held_from_ = 0;
};

bool IsListed(const Location& object, const Location& folder, const Suffixes& suffixes) {
  const std::string_view key = object.key();
  const bool is_placeholder = key.ends_with('/') || key.ends_with("_$folder$");
  return !is_placeholder && HasAnySuffix(key, suffixes) && object.IsWithin(folder) &&
         std::ranges::none_of(Split(object.RelativeTo(folder), "/"), IsPartialName);
}

}  // namespace

absl::StatusOr<FileInfo> BucketStore::Stat(const Location& file) {
  if (file.key().empty()) return absl::NotFoundError(file.text() + " is a bucket");
  return api_->Stat(file);
}

absl::Status BucketStore::List(const Location& folder, const Suffixes& suffixes,
                               const PageVisitor& on_page) {
  for (std::string token;;) {
    FP_ASSIGN_OR_RETURN(ObjectPage page, api_->List(folder, suffixes, token));
    std::erase_if(page.objects, [&](const FileInfo& object) {
      return !IsListed(object.location, folder, suffixes);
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
    if (copy.ok()) return AsCopyOf(std::move(object), *std::move(copy));
    if (!absl::IsAborted(copy.status())) return copy.status();
    if (versions == kMostVersions) {
      return absl::AbortedError(
          fmt::format("still being written: {} was replaced {} times while it was being read",
                      object.location.text(), versions));
    }
    FP_ASSIGN_OR_RETURN(object, Stat(object.location));
  }
}

absl::StatusOr<std::unique_ptr<FileReader>> BucketStore::OpenInPlace(const FileInfo& file) {
  return std::make_unique<RangeReader>(*api_, file);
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
