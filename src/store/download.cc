#include "store/download.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/expansion.h"
#include "base/parallel.h"
#include "base/text.h"
#include "store/digests.h"
#include "store/disk_cache.h"
#include "store/local_store.h"
#include "store/unpack.h"

namespace fleetprof {
namespace {

constexpr uint64_t kRangeSize = 8 << 20;
constexpr size_t kRangesAtOnce = 16;
constexpr int kMostAttempts = 3;

class Downloader {
 public:
  Downloader(BucketApi& api, const FileInfo& object, int fd)
      : api_(api), object_(object), fd_(fd) {}

  absl::Status Run() {
    if (ftruncate(fd_, 0) != 0) return CopyError(object_.location);
    // The first reply shows whether the server honours ranges for this object.
    const bool is_small = object_.size <= kRangeSize;
    FP_ASSIGN_OR_RETURN(const ReadResult first, Read(is_small ? std::nullopt : RangeAt(0)));
    if (!is_small && !first.whole) {
      const size_t ranges = (object_.size - 1) / kRangeSize + 1;
      FP_RETURN_IF_ERROR(ReadOtherRanges(ranges));
    }
    if (first.transcoded) return absl::OkStatus();
    FP_ASSIGN_OR_RETURN(const auto stored, ReaderOf(UniqueFd(dup(fd_)), object_.location));
    FP_RETURN_IF_ERROR(Verify(*stored, first));
    return first.gzip ? Unpack(*stored) : absl::OkStatus();
  }

 private:
  std::optional<ByteRange> RangeAt(size_t index) const {
    return ByteRange{index * kRangeSize, std::min(kRangeSize, object_.size - index * kRangeSize)};
  }

  absl::Status ReadOtherRanges(size_t ranges) {
    std::mutex mutex;
    absl::Status status;
    // The size is only the bucket's claim, so a failure must not cost time by the range.
    std::atomic<size_t> next = 1;
    ConcurrentFor(std::min(ranges - 1, kRangesAtOnce), kRangesAtOnce, [&](size_t) {
      for (size_t i = next++; i < ranges; i = next++) {
        const absl::Status read = Read(RangeAt(i)).status();
        if (read.ok()) continue;
        next = ranges;
        const std::lock_guard lock(mutex);
        status.Update(read);
      }
    });
    return status;
  }

  absl::StatusOr<ReadResult> Read(std::optional<ByteRange> range) {
    uint64_t end = 0;
    // Bounds the connections of all downloads together.
    static Slots* const connections = new Slots(64);
    absl::StatusOr<ReadResult> result = [&] {
      const std::lock_guard slot(*connections);
      return api_.Read(object_, range, [&](uint64_t offset, std::string_view bytes) {
        // A server that unpacks on the way sends more than is stored.
        if (offset > limit_ || bytes.size() > limit_ - offset) return TooLarge();
        end = offset + bytes.size();
        // A retry starts again from the first byte.
        if (!range) crc_on_arrival_ = Crc32c(bytes, offset == 0 ? 0 : crc_on_arrival_.value_or(0));
        return WriteAt(offset, bytes);
      });
    }();
    if (!result.ok() || result->transcoded) return result;
    const bool whole = !range || result->whole;
    if (end == (whole ? object_.size : range->offset + range->length)) return result;
    return Corrupt("its size is not what the bucket says");
  }

  absl::Status WriteAt(uint64_t offset, std::string_view bytes) const {
    return WriteCopy(fd_, offset, bytes, object_.location);
  }

  absl::Status Verify(const ByteSource& stored, const ReadResult& expected) const {
    if (expected.crc32c) {
      FP_ASSIGN_OR_RETURN(const uint32_t crc, crc_on_arrival_
                                                  ? absl::StatusOr<uint32_t>(*crc_on_arrival_)
                                                  : Crc32cOf(stored));
      if (crc != expected.crc32c) return Corrupt("its CRC32C checksum does not match");
    } else if (expected.md5) {
      FP_ASSIGN_OR_RETURN(const std::string md5, Md5Of(stored));
      if (md5 != expected.md5) return Corrupt("its MD5 checksum does not match");
    }
    return absl::OkStatus();
  }

  // Unpacks to after the packed bytes, then moves the result to the front of the file.
  absl::Status Unpack(const ByteSource& packed) const {
    const auto damaged = [&] {
      return absl::InvalidArgumentError(fmt::format(
          "damaged: {} is marked as gzip, but does not unpack", object_.location.text()));
    };
    FP_ASSIGN_OR_RETURN(const Packing packing, PackingOf(packed));
    if (packing != Packing::kGzip) return damaged();
    FP_ASSIGN_OR_RETURN(const std::unique_ptr<Unpacker> content, Unpacker::Of(packed));
    std::string out(256 << 10, '\0');
    uint64_t produced = 0;
    for (bool has_more = true; has_more;) {
      const absl::StatusOr<size_t> size = content->Read(out);
      if (absl::IsResourceExhausted(size.status())) return TooLarge();
      if (absl::IsDataLoss(size.status())) return damaged();
      FP_RETURN_IF_ERROR(size.status());
      FP_RETURN_IF_ERROR(WriteAt(packed.size() + produced, {out.data(), *size}));
      produced += *size;
      has_more = *size == out.size();
    }
    if (content->is_cut()) return damaged();
    for (uint64_t moved = 0; moved < produced; moved += out.size()) {
      out.resize(std::min<uint64_t>(out.size(), produced - moved));
      FP_RETURN_IF_ERROR(packed.ReadAt(packed.size() + moved, out));
      FP_RETURN_IF_ERROR(WriteAt(moved, out));
    }
    return ftruncate(fd_, static_cast<off_t>(produced)) == 0 ? absl::OkStatus()
                                                             : CopyError(object_.location);
  }

  absl::Status TooLarge() const {
    return absl::ResourceExhaustedError(
        fmt::format("too large: {} unpacks to over {}, the limit for an object of {}",
                    object_.location.text(), FormatBytes(limit_), FormatBytes(object_.size)));
  }

  absl::Status Corrupt(std::string_view how) const {
    return absl::DataLossError(
        fmt::format("{} keeps arriving corrupted: {}", object_.location.text(), how));
  }

  BucketApi& api_;
  const FileInfo& object_;
  const int fd_;
  const uint64_t limit_ = ExpansionLimit(object_.size);
  std::optional<uint32_t> crc_on_arrival_;  // Of an object that came in one piece.
};

}  // namespace

absl::Status Download(BucketApi& api, const FileInfo& object, int fd) {
  for (int attempt = 1;; ++attempt) {
    absl::Status status = Downloader(api, object, fd).Run();
    if (!absl::IsDataLoss(status) || attempt == kMostAttempts) return status;
  }
}

}  // namespace fleetprof
