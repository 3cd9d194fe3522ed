#include "store/archive/archive.h"

#include <fmt/format.h>

#include "base/text.h"
#include "store/archive/archive_copy.h"
#include "store/disk_cache.h"
#include "store/forwarding_reader.h"
#include "store/schemes/store_for.h"

namespace fleetprof {

std::string_view ArchiveSuffixOf(std::string_view name) {
  for (const std::string_view suffix : {".zip", ".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst",
                                        ".tar.xz", ".txz", ".tar.bz2", ".tbz2"}) {
    if (EndsWithIgnoringCase(name, suffix)) return name.substr(name.size() - suffix.size());
  }
  return {};
}

absl::StatusOr<FileInfo> FindArchiveAround(const Location& place) {
  if (place == place.Parent()) return absl::NotFoundError("it is in no archive");
  absl::StatusOr<FileInfo> outer = FindArchiveAround(place.Parent());
  if (!absl::IsNotFound(outer.status()) || !IsArchiveName(place.Name())) return outer;
  return StoreFor(place).Stat(place);
}

Archive::Archive(FileInfo file, Suffixes suffixes)
    : file_(std::move(file)), suffixes_(std::move(suffixes)) {}

absl::StatusOr<ListPage> Archive::List(const FileInfo& file, const Suffixes& suffixes) {
  const auto archive = std::make_shared<const Archive>(file, suffixes);
  // The table is an entry of its own, since opening the copy reads all of it for its checksum.
  const auto read_table = [&]() -> absl::StatusOr<std::string> {
    FP_ASSIGN_OR_RETURN(const auto copy, archive->Copy());
    return TableOfCopy(*copy);
  };
  FP_ASSIGN_OR_RETURN(const std::string table,
                      BytesKeptOnDisk(archive->Identity("contents"), file.location, read_table));

  ListPage page;
  for (const auto& [path, member] : DecodeArchiveContents(table)) {
    const Location location = path.empty() ? file.location : file.location.Child(path);
    if (!member.problem.empty()) {
      page.problems.push_back({location.text(), member.problem});
      continue;
    }
    page.files.push_back({.location = location,
                          .size = member.size,
                          .modified_unix_ns = member.modified_unix_ns,
                          .version = file.version,
                          .archive = archive,
                          .offset_in_copy = member.offset});
  }
  return page;
}

absl::StatusOr<std::unique_ptr<FileReader>> Archive::Open(const FileInfo& member) const {
  FP_ASSIGN_OR_RETURN(std::shared_ptr<const FileReader> copy, Copy());
  return std::make_unique<ForwardingReader>(member, std::move(copy), member.offset_in_copy);
}

absl::StatusOr<std::shared_ptr<const FileReader>> Archive::Copy() const {
  const auto fill = [&](int fd) -> absl::Status {
    FP_ASSIGN_OR_RETURN(const auto reader, OpenListed(file_));
    if (reader->info().version != file_.version) {
      return absl::AbortedError(
          fmt::format("still being written: {} has changed", file_.location.text()));
    }
    return WriteArchiveCopy(*reader, suffixes_, fd);
  };
  const std::lock_guard lock(mutex_);
  if (copy_ == nullptr) {
    FP_ASSIGN_OR_RETURN(copy_, DiskCache::Default().Get(Identity("members"), fill));
  }
  return copy_;
}

std::string Archive::Identity(std::string_view what) const {
  return IdentityOf(
      fmt::format("archive {} {} {}", what, kArchiveCopyVersion, fmt::join(suffixes_, " ")), file_);
}

absl::StatusOr<std::unique_ptr<FileReader>> OpenListed(const FileInfo& file) {
  return file.archive ? file.archive->Open(file) : StoreFor(file.location).OpenListed(file);
}

absl::StatusOr<std::unique_ptr<FileReader>> OpenInPlace(const FileInfo& file) {
  return file.archive ? file.archive->Open(file) : StoreFor(file.location).OpenInPlace(file);
}

}  // namespace fleetprof
