#include "session/stored/derived_files.h"

#include <fmt/core.h>

#include <cstdlib>
#include <ctime>
#include <deque>

#include "base/spill.h"
#include "store/archive/archive.h"
#include "store/digests.h"
#include "store/disk_cache.h"
#include "store/schemes/store_for.h"

namespace fleetprof::stored {
namespace {

std::string_view NameOf(Kind kind) {
  constexpr std::string_view kNames[] = {"summary", "tracks", "derived"};
  return kNames[static_cast<size_t>(kind)];
}

// What is kept, and of which host of a file that holds several.
std::string NameOf(Kind kind, const HostFile& host) {
  return host.part ? fmt::format("{}.{}", *host.part, NameOf(kind)) : std::string(NameOf(kind));
}

// Nothing can be written into an archive, so its index lies beside it.
Location FolderOf(const FileInfo& source) { return StoredFileOf(source).location.Parent(); }

// Without the folder's path, since machines may reach one folder by several.
std::string_view NameInFolder(const FileInfo& source) {
  return source.location.RelativeTo(FolderOf(source));
}

std::string IndexKey(Kind kind, const HostFile& host) {
  return Encode(NameOf(kind, host), NameInFolder(host.file), host.file.version, host.file.size);
}

// Holds the index of the profiles in `folder`, for this build.
Location IndexFolderOf(const Location& folder) {
  return folder.Child(fmt::format(".fleetprof-index/v{}-{}", kFormatVersion, BuildId()));
}

// A hash has a bounded length, and never looks like a profile's name.
Location IndexFileOf(Kind kind, const HostFile& host) {
  const std::string hash = ToHex(Sha256(NameInFolder(host.file))).substr(0, 32);
  return IndexFolderOf(FolderOf(host.file)).Child(fmt::format("{}.{}", hash, NameOf(kind, host)));
}

std::string EntryFor(const std::string& key) { return fmt::format("{}\n{}", BuildId(), key); }

File::Source SourceOf(const std::shared_ptr<const FileReader>& file) {
  return {file->size(), [file](uint64_t at, std::string& out) { return file->ReadAt(at, out); }};
}

// Each read has a reader of its own, so that many can be under way at once.
File::Source SourceInBucket(const FileInfo& object) {
  return {object.size, [object](uint64_t at, std::string& out) -> absl::Status {
            FP_ASSIGN_OR_RETURN(const auto reader, StoreFor(object.location).OpenInPlace(object));
            return reader->ReadAt(at, out);
          }};
}

}  // namespace

std::shared_ptr<const File> FindInCache(const std::string& key) {
  std::unique_ptr<FileReader> entry = DiskCache::Default().Find(EntryFor(key));
  if (entry == nullptr) return nullptr;
  File::Source source = SourceOf(std::move(entry));
  source.on_damage = [key] { DiskCache::Default().Forget(EntryFor(key)); };
  return File::Open(std::move(source), key);
}

void KeepInCache(const std::string& key, const Content& content) {
  const auto fill = [&](int fd) {
    return WriteFile(key, content, [fd](uint64_t offset, std::string_view bytes) {
      return WriteCopy(fd, offset, bytes, Location());
    });
  };
  DiskCache::Default().Keep(EntryFor(key), fill);
}

std::string CacheKey(Kind kind, const HostFile& host) {
  return IdentityOf(NameOf(kind, host), host.file);
}

bool HasSettled(const FileInfo& profile) {
  const FileInfo& source = StoredFileOf(profile);
  constexpr int64_t kSecond = 1'000'000'000;
  return source.location.InBucket() || source.modified_unix_ns % kSecond != 0 ||
         std::abs(std::time(nullptr) - source.modified_unix_ns / kSecond) > 2;
}

std::shared_ptr<const File> DerivedFiles::Find(Kind kind, const HostFile& host) {
  std::shared_ptr<const File> cached = FindInCache(CacheKey(kind, host));
  return cached != nullptr ? cached : FindInIndex(kind, host);
}

std::shared_ptr<const File> DerivedFiles::FindInIndex(Kind kind, const HostFile& host) {
  const Location file = IndexFileOf(kind, host);
  const std::string key = IndexKey(kind, host);
  if (file.InBucket()) {
    // An archive that is given as the path is found without a listing, and so without the mark.
    const FileInfo* object = host.beside_index || host.file.archive ? FindListed(file) : nullptr;
    return object != nullptr ? File::Open(SourceInBucket(*object), key) : nullptr;
  }
  absl::StatusOr<std::unique_ptr<FileReader>> opened = StoreFor(file).Open(file);
  return opened.ok() ? File::Open(SourceOf(*std::move(opened)), key) : nullptr;
}

absl::Status DerivedFiles::AddToIndex(Kind kind, const HostFile& host, const Content& content) {
  FP_RETURN_IF_ERROR(MarkAsIndexed(FolderOf(host.file)));
  std::deque<SpillString> pieces;
  FP_RETURN_IF_ERROR(
      WriteFile(IndexKey(kind, host), content, [&](uint64_t offset, std::string_view bytes) {
        pieces.emplace(offset == 0 ? pieces.begin() : pieces.end(), bytes);
        return absl::OkStatus();
      }));
  const std::vector<std::string_view> views(pieces.begin(), pieces.end());
  const Location file = IndexFileOf(kind, host);
  FP_ASSIGN_OR_RETURN(const auto profile, OpenInPlace(StoredFileOf(host.file)));
  return StoreFor(file).Write(file, MemorySource(views, profile->permissions()),
                              IfExists::kReplace);
}

const FileInfo* DerivedFiles::FindListed(const Location& file) {
  const std::lock_guard lock(mutex_);
  const auto [listing, is_new] = listings_.try_emplace(file.Parent());
  std::map<Location, FileInfo>& files = listing->second;
  const auto add = [&](const ListPage& page) {
    for (const FileInfo& each : page.files) files[each.location] = each;
    return true;
  };
  if (is_new) StoreFor(file).List(file.Parent(), {}, add).IgnoreError();
  const auto found = files.find(file);
  return found != files.end() ? &found->second : nullptr;
}

absl::Status DerivedFiles::MarkAsIndexed(const Location& folder) {
  if (!folder.InBucket()) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  const auto [marked, is_new] = marked_.try_emplace(folder);
  const Location mark = folder.Child(kIndexMark);
  if (is_new && !StoreFor(mark).Stat(mark).ok()) {
    const std::string_view text[] = {"This folder has an index in .fleetprof-index.\n"};
    const absl::Status created = StoreFor(mark).Create(mark, text);
    if (!absl::IsAlreadyExists(created)) marked->second = created;
  }
  return marked->second;
}

}  // namespace fleetprof::stored
