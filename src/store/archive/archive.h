// A zip or tar archive as a folder. Its members lie under its own location, as in
// logs.zip/run/host.xplane.pb, and no file is ever made under a member's name.
#pragma once

#include <memory>
#include <mutex>

#include "store/store.h"

namespace fleetprof {

// Lists the files that IsArchiveName takes, and a few more.
inline Suffixes ArchiveSuffixes() { return {".zip", ".tar*", ".tgz", ".txz", ".tbz2", ".tzst"}; }

// The end of `name` that makes it an archive's, such as ".tar.gz". Empty for any other name.
std::string_view ArchiveSuffixOf(std::string_view name);
inline bool IsArchiveName(std::string_view name) { return !ArchiveSuffixOf(name).empty(); }

// The archive that `place` is, or lies in. NOT_FOUND if there is none; a folder that is called like
// one is none.
absl::StatusOr<FileInfo> FindArchiveAround(const Location& place);

// One version of an archive. One pass over it copies the wanted members into one entry of the disk
// cache. Thread-safe.
class Archive {
 public:
  // The members whose names end in one of `suffixes`, which are literals. Links are not followed,
  // and of two members with one path the later counts. Damage is a problem of the member or the
  // archive that it hit; an error means that the archive's bytes could not be had.
  static absl::StatusOr<ListPage> List(const FileInfo& file, const Suffixes& suffixes);

  Archive(FileInfo file, Suffixes suffixes);

  const FileInfo& file() const { return file_; }
  // Of a member that List gave.
  absl::StatusOr<std::unique_ptr<FileReader>> Open(const FileInfo& member) const;

 private:
  absl::StatusOr<std::shared_ptr<const FileReader>> Copy() const;
  std::string Identity(std::string_view what) const;

  const FileInfo file_;
  const Suffixes suffixes_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const FileReader> copy_;
};

// As the Store functions of these names, for a file of any store or archive.
absl::StatusOr<std::unique_ptr<FileReader>> OpenListed(const FileInfo& file);
absl::StatusOr<std::unique_ptr<FileReader>> OpenInPlace(const FileInfo& file);

// The file that a store holds: `file` itself, or the archive around it.
inline const FileInfo& StoredFileOf(const FileInfo& file) {
  return file.archive != nullptr ? file.archive->file() : file;
}

}  // namespace fleetprof
