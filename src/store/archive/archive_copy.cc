#include "store/archive/archive_copy.h"

#include <cstring>

#include "base/bytes_of.h"
#include "store/archive/archive_reader.h"
#include "store/disk_cache.h"

namespace fleetprof {
namespace {

// Its path and its problem follow it.
struct MemberRecord {
  uint64_t offset;
  uint64_t size;
  int64_t modified_unix_ns;
  uint64_t path_size;
  uint64_t problem_size;
};

class Copier {
 public:
  Copier(const FileReader& archive, const Suffixes& suffixes, int fd)
      : archive_(archive), suffixes_(suffixes), fd_(fd) {}

  absl::Status Run() {
    const absl::Status status = CopyMembers();
    // Reading the same bytes again would end the same way, so that verdict is kept too.
    if (!status.ok() && !IsFaultOfArchive(status)) return status;
    if (absl::IsDataLoss(status) && reader_ && reader_->is_one_stream()) contents_.clear();
    if (!status.ok()) contents_[""].problem = MessageOf(status);

    std::string table;
    for (const auto& [path, member] : contents_) {
      table += BytesOf(MemberRecord{member.offset, member.size, member.modified_unix_ns,
                                    path.size(), member.problem.size()});
      table.append(path).append(member.problem);
    }
    table += BytesOf(size_);
    return Append(table);
  }

 private:
  absl::Status CopyMembers() {
    FP_ASSIGN_OR_RETURN(reader_, ArchiveReader::Of(archive_));
    while (true) {
      FP_ASSIGN_OR_RETURN(const std::optional<ArchiveEntry> entry, reader_->Next());
      if (!entry) return absl::OkStatus();
      const bool is_wanted = entry->type != ArchiveEntry::Type::kOther && !entry->path.empty() &&
                             HasAnySuffix(entry->path, suffixes_);
      if (!is_wanted) continue;
      FP_ASSIGN_OR_RETURN(CopiedMember member, Copy(*entry));
      contents_[entry->path] = std::move(member);
    }
  }

  absl::StatusOr<CopiedMember> Copy(const ArchiveEntry& entry) {
    if (const auto original = contents_.find(entry.same_as); original != contents_.end()) {
      return original->second;
    }
    if (entry.type != ArchiveEntry::Type::kFile) {
      return CopiedMember{.problem = "is a link in an archive, which is not followed"};
    }
    const uint64_t offset = size_;
    while (true) {
      const absl::StatusOr<size_t> size = reader_->Read(block_);
      if (IsFaultOfArchive(size.status())) return CopiedMember{.problem = MessageOf(size.status())};
      FP_RETURN_IF_ERROR(size.status());
      if (*size == 0) return CopiedMember{offset, size_ - offset, entry.modified_unix_ns};
      FP_RETURN_IF_ERROR(Append({block_.data(), *size}));
    }
  }

  absl::Status Append(std::string_view bytes) {
    return WriteCopy(fd_, std::exchange(size_, size_ + bytes.size()), bytes,
                     archive_.info().location);
  }

  const FileReader& archive_;
  const Suffixes& suffixes_;
  const int fd_;
  std::unique_ptr<ArchiveReader> reader_;
  std::string block_ = std::string(256 << 10, '\0');
  uint64_t size_ = 0;
  ArchiveContents contents_;
};

}  // namespace

absl::Status WriteArchiveCopy(const FileReader& archive, const Suffixes& suffixes, int fd) {
  return Copier(archive, suffixes, fd).Run();
}

absl::StatusOr<std::string> TableOfCopy(const ByteSource& copy) {
  uint64_t begin = 0;
  const uint64_t end = copy.size() - sizeof begin;
  FP_RETURN_IF_ERROR(copy.ReadAt(end, {reinterpret_cast<char*>(&begin), sizeof begin}));
  std::string table(end - begin, '\0');
  FP_RETURN_IF_ERROR(copy.ReadAt(begin, table));
  return table;
}

ArchiveContents DecodeArchiveContents(std::string_view table) {
  const auto take = [&](size_t size) {
    return std::exchange(table, table.substr(size)).substr(0, size);
  };
  ArchiveContents contents;
  while (!table.empty()) {
    MemberRecord record{};
    std::memcpy(&record, take(sizeof record).data(), sizeof record);
    const std::string path(take(record.path_size));
    contents[path] = {record.offset, record.size, record.modified_unix_ns,
                      std::string(take(record.problem_size))};
  }
  return contents;
}

}  // namespace fleetprof
