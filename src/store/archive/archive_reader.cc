#include "store/archive/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>

#include "base/expansion.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// libarchive converts names to the thread's character set, and loses those that it cannot.
class Utf8Names {
 public:
  Utf8Names() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(utf8);
  }
  ~Utf8Names() { uselocale(before_); }

 private:
  locale_t before_;
};

std::string RelativePath(const char* stored) {
  std::vector<std::string_view> parts = Split(stored != nullptr ? stored : "", "/");
  std::erase(parts, ".");
  std::ranges::replace(parts, std::string_view(".."), std::string_view("__"));
  return fmt::format("{}", fmt::join(parts, "/"));
}

ArchiveEntry Describe(archive_entry* header) {
  using Type = ArchiveEntry::Type;
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t modified = std::clamp<int64_t>(archive_entry_mtime(header), 0, UINT32_MAX);
  ArchiveEntry entry{.path = RelativePath(archive_entry_pathname(header)),
                     .same_as = RelativePath(archive_entry_hardlink(header)),
                     .modified_unix_ns = modified * kSecond};
  if (archive_entry_filetype(header) == AE_IFREG) entry.type = Type::kFile;
  if (archive_entry_filetype(header) == AE_IFLNK) entry.type = Type::kSymbolicLink;
  if (!entry.same_as.empty()) entry.type = Type::kHardLink;
  return entry;
}

absl::Status CutOffArchive() {
  return absl::OutOfRangeError(
      "cut off: the archive ends early. It was truncated in a copy, or its writer has not "
      "finished");
}

}  // namespace

ArchiveReader::ArchiveReader(const ByteSource& source)
    : source_(source), archive_(archive_read_new()), block_(16 << 10, '\0') {
  if (archive_ == nullptr) throw std::bad_alloc();
}

ArchiveReader::~ArchiveReader() { archive_read_free(archive_); }

absl::StatusOr<std::unique_ptr<ArchiveReader>> ArchiveReader::Of(const ByteSource& source) {
  std::unique_ptr<ArchiveReader> reader(new ArchiveReader(source));
  archive* const handle = reader->archive_;
  archive_read_support_format_tar(handle);
  archive_read_support_format_zip(handle);
  archive_read_support_filter_xz(handle);
  archive_read_support_filter_bzip2(handle);
  // Reading on to the very end is what verifies the checksum of the packing.
  archive_read_set_format_option(handle, "tar", "read_concatenated_archives", "1");

  archive_read_set_callback_data(handle, reader.get());
  archive_read_set_read_callback(handle, [](archive*, void* data, const void** block) {
    auto& self = *static_cast<ArchiveReader*>(data);
    const absl::StatusOr<size_t> size = self.ReadBlock();
    self.failure_.Update(size.status());
    *block = self.block_.data();
    return size.ok() ? static_cast<la_ssize_t>(*size) : ARCHIVE_FATAL;
  });
  FP_ASSIGN_OR_RETURN(const Packing packing, PackingOf(source));
  if (packing != Packing::kNone) {
    FP_ASSIGN_OR_RETURN(reader->unpacker_, Unpacker::Of(source));
  } else {
    archive_read_set_skip_callback(handle, [](archive*, void* data, la_int64_t wanted) {
      auto& self = *static_cast<ArchiveReader*>(data);
      const uint64_t skipped = std::min<uint64_t>(wanted, self.source_.size() - self.offset_);
      self.offset_ += skipped;
      return static_cast<la_int64_t>(skipped);
    });
    archive_read_set_seek_callback(handle, [](archive*, void* data, la_int64_t by, int whence) {
      auto& self = *static_cast<ArchiveReader*>(data);
      const uint64_t size = self.source_.size();
      const uint64_t to = (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.offset_ : size) + by;
      if (to > size) return la_int64_t{ARCHIVE_FATAL};
      return static_cast<la_int64_t>(self.offset_ = to);
    });
  }
  if (archive_read_open1(handle) == ARCHIVE_OK) return reader;
  // The search for a format may have met the end of a short file, which says nothing.
  reader->saw_end_ = reader->unpacker_ && reader->saw_end_ && reader->unpacker_->is_cut();
  return reader->Failure();
}

absl::StatusOr<size_t> ArchiveReader::ReadBlock() {
  size_t size = std::min<uint64_t>(block_.size(), source_.size() - offset_);
  if (unpacker_ != nullptr) {
    const absl::StatusOr<size_t> unpacked = unpacker_->Read(block_);
    if (absl::IsResourceExhausted(unpacked.status())) FP_RETURN_IF_ERROR(CheckGrowth(UINT64_MAX));
    FP_ASSIGN_OR_RETURN(size, unpacked);
  } else if (size > 0) {
    FP_RETURN_IF_ERROR(source_.ReadAt(offset_, {block_.data(), size}));
    offset_ += size;
  }
  saw_end_ = size == 0;
  return size;
}

absl::StatusOr<std::optional<ArchiveEntry>> ArchiveReader::Next() {
  FP_RETURN_IF_ERROR(failure_);
  const Utf8Names names;
  archive_entry* header = nullptr;
  const int result = archive_read_next_header(archive_, &header);
  if (result == ARCHIVE_EOF) {
    FP_RETURN_IF_ERROR(failure_);
    if (unpacker_ != nullptr && unpacker_->is_cut()) return CutOffArchive();
    FP_RETURN_IF_ERROR(source_.CheckUnchanged());
    return std::nullopt;
  }
  if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return Failure();
  ArchiveEntry entry = Describe(header);
  FP_RETURN_IF_ERROR(CheckGrowth(entry_bytes_ += entry.path.size()));
  if (is_one_stream()) {
    // An entry that is skipped must be unpacked too.
    const uint64_t claimed = std::max<int64_t>(archive_entry_size(header), 0);
    FP_RETURN_IF_ERROR(CheckGrowth(archive_filter_bytes(archive_, 0) + claimed));
  }
  return entry;
}

absl::StatusOr<size_t> ArchiveReader::Read(std::span<char> out) {
  const la_ssize_t size = archive_read_data(archive_, out.data(), out.size());
  if (size == ARCHIVE_FATAL && (saw_end_ || is_one_stream())) failure_.Update(Failure());
  if (size < 0) return Failure();
  FP_RETURN_IF_ERROR(CheckGrowth(entry_bytes_ += size));
  return size;
}

bool ArchiveReader::is_one_stream() const {
  return unpacker_ != nullptr || archive_filter_count(archive_) > 1;
}

absl::Status ArchiveReader::CheckGrowth(uint64_t bytes) {
  const uint64_t limit = ExpansionLimit(source_.size());
  if (bytes <= limit) return absl::OkStatus();
  return failure_ = absl::InvalidArgumentError(
             fmt::format("too large: the archive unpacks to over {}, the limit for one of {}",
                         FormatBytes(limit), FormatBytes(source_.size())));
}

absl::Status ArchiveReader::Failure() {
  FP_RETURN_IF_ERROR(failure_);
  FP_RETURN_IF_ERROR(source_.CheckUnchanged());
  if (saw_end_) return CutOffArchive();
  const char* const cause = archive_error_string(archive_);
  return absl::DataLossError(fmt::format("the archive cannot be read: {}",
                                         Trim(cause != nullptr ? cause : "it is damaged")));
}

}  // namespace fleetprof
