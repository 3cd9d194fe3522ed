#include "store/unpack.h"
#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <algorithm>
#include <array>
#include <utility>
#include "base/expansion.h"
#include "base/text.h"
#include "store/disk_cache.h"

namespace fleetprof {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";

class PlainReader final : public Unpacker {
 public:
  explicit PlainReader(const ByteSource& source) : source_(source) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    const size_t size = std::min<uint64_t>(out.size(), source_.size() - offset_);
    if (size > 0) FP_RETURN_IF_ERROR(source_.ReadAt(offset_, out.first(size)));
    offset_ += size;
    return size;
  }

 private:
  const ByteSource& source_;
  uint64_t offset_ = 0;
};

// Feeds a decoder, and holds what comes out to the limit. A file may hold several streams in a row.
class Decoder : public Unpacker {
 public:
  explicit Decoder(const ByteSource& source)
      : packed_(source), size_(source.size()), buffer_(std::min<uint64_t>(size_, 64 << 10), '\0') {}

  absl::StatusOr<size_t> Read(std::span<char> out) final {
    std::span<char> room = out;
    while (!room.empty()) {
      if (input_.empty()) {
        FP_ASSIGN_OR_RETURN(const size_t size, packed_.Read(buffer_));
        input_ = std::span(buffer_).first(size);
      }
      if (is_between_streams_ && input_.empty()) break;
      // A tar that writes to a pipe pads its last block with zeros.
      if (is_between_streams_ && input_.front() == '\0') {
        input_ = input_.subspan(1);
        continue;
      }
      const size_t before = input_.size() + room.size();
      FP_ASSIGN_OR_RETURN(is_between_streams_, Decode(input_, room));
      if (input_.size() + room.size() == before && !is_between_streams_) break;
    }
    const size_t size = out.size() - room.size();
    if ((produced_ += size) <= ExpansionLimit(size_)) return size;
    return absl::ResourceExhaustedError(
        fmt::format("too large: it unpacks to over {}, the limit for a file of {}",
                    FormatBytes(ExpansionLimit(size_)), FormatBytes(size_)));
  }

  bool is_cut() const final { return !is_between_streams_; }

 private:
  // Takes what it uses off both spans, and returns whether a stream has ended.
  virtual absl::StatusOr<bool> Decode(std::span<char>& input, std::span<char>& room) = 0;

  PlainReader packed_;
  const uint64_t size_;
  std::string buffer_;
  std::span<char> input_;
  bool is_between_streams_ = false;
  uint64_t produced_ = 0;
};

class GzipDecoder final : public Decoder {
 public:
  explicit GzipDecoder(const ByteSource& source) : Decoder(source) { BeginStream(); }

 private:
  void BeginStream() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  absl::StatusOr<bool> Decode(std::span<char>& input, std::span<char>& room) override {
    const size_t offered = std::min<size_t>(room.size(), 1 << 30);
    state_.next_in = reinterpret_cast<uint8_t*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(room.data());
    state_.avail_out = offered;
    if (isal_inflate(&state_) != ISAL_DECOMP_OK)
      return absl::DataLossError("damaged: its gzip packing does not unpack");
    input = input.last(state_.avail_in);
    room = room.subspan(offered - state_.avail_out);
    if (state_.block_state != ISAL_BLOCK_FINISH) return false;
    BeginStream();
    return true;
  }

  inflate_state state_;
};

class ZstdDecoder final : public Decoder {
 public:
  using Decoder::Decoder;

 private:
  absl::StatusOr<bool> Decode(std::span<char>& input, std::span<char>& room) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t left = ZSTD_decompressStream(stream_.get(), &out, &in);
    if (ZSTD_isError(left)) {
      return absl::DataLossError(
          fmt::format("damaged: its zstd packing does not unpack: {}", ZSTD_getErrorName(left)));
    }
    input = input.subspan(in.pos);
    room = room.subspan(out.pos);
    return left == 0;
  }

  const std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(),
                                                                         ZSTD_freeDStream};
};

absl::Status WriteUnpacked(const FileReader& file, IfCut if_cut, int fd) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<Unpacker> content, Unpacker::Of(file));
  uint64_t written = 0;
  FP_RETURN_IF_ERROR(content->ForEachBlock([&](std::string_view block) {
    return WriteCopy(fd, std::exchange(written, written + block.size()), block,
                     file.info().location);
  }));
  FP_RETURN_IF_ERROR(file.CheckUnchanged());
  if (!content->is_cut() || if_cut == IfCut::kKeepTheStart) return absl::OkStatus();
  return absl::DataLossError(
      "cut off: its packing ends early. It was truncated in a copy, or its writer has not "
      "finished");
}

}  // namespace

absl::StatusOr<Packing> PackingOf(const ByteSource& source) {
  std::array<char, kZstdMagic.size()> bytes{};
  FP_ASSIGN_OR_RETURN(const size_t size, PlainReader(source).Read(bytes));
  const std::string_view head(bytes.data(), size);
  if (head.starts_with(kGzipMagic)) return Packing::kGzip;
  return head == kZstdMagic ? Packing::kZstd : Packing::kNone;
}

absl::StatusOr<std::unique_ptr<Unpacker>> Unpacker::Of(const ByteSource& source) {
  FP_ASSIGN_OR_RETURN(const Packing packing, PackingOf(source));
  if (packing == Packing::kGzip) return std::make_unique<GzipDecoder>(source);
  if (packing == Packing::kZstd) return std::make_unique<ZstdDecoder>(source);
  return std::make_unique<PlainReader>(source);
}

absl::Status Unpacker::ForEachBlock(const std::function<absl::Status(std::string_view)>& visit) {
  std::string block(256 << 10, '\0');
  while (true) {
    FP_ASSIGN_OR_RETURN(const size_t size, Read(block));
    FP_RETURN_IF_ERROR(visit({block.data(), size}));
    if (size < block.size()) return absl::OkStatus();
  }
}

absl::StatusOr<std::string> StartOfContent(const ByteSource& source, size_t size) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<Unpacker> content, Unpacker::Of(source));
  std::string start(size, '\0');
  FP_ASSIGN_OR_RETURN(size, content->Read(start));
  start.resize(size);
  return start;
}

absl::StatusOr<std::shared_ptr<const FileReader>> OpenUnpacked(
    std::shared_ptr<const FileReader> file, IfCut if_cut) {
  FP_ASSIGN_OR_RETURN(const Packing packing, PackingOf(*file));
  if (packing == Packing::kNone) return file;
  const std::string_view what = if_cut == IfCut::kFail ? "unpacked 1" : "unpacked start 1";
  FP_ASSIGN_OR_RETURN(std::unique_ptr<FileReader> copy,
                      DiskCache::Default().Get(IdentityOf(what, file->info()), [&](int fd) {
                        return WriteUnpacked(*file, if_cut, fd);
                      }));
  return AsCopyOf(file->info(), std::move(copy));
}

}  // namespace fleetprof
