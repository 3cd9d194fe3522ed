#include "import/xplane/riegeli_records.h"

#include <brotli/decode.h>
#include <fmt/core.h>
#include <snappy-c.h>
#include <zstd.h>

#include <algorithm>
#include <optional>
#include <protozero/varint.hpp>

#include "base/expansion.h"
#include "base/parallel.h"
#include "base/text.h"
#include "import/xplane/riegeli_framing.h"
#include "model/column.h"

namespace fleetprof::riegeli {
namespace {

constexpr char kSimpleChunk = 'r';
constexpr char kTransposedChunk = 't';

// Throws protozero::exception.
uint64_t TakeVarint(std::string_view& bytes) {
  const char* next = bytes.begin();
  const uint64_t value = protozero::decode_varint(&next, bytes.end());
  bytes = {next, bytes.end()};
  return value;
}

// Whether `packed` unpacks to exactly the size of `out`.
bool Decompress(char compression, std::string_view packed, Column<char>& out) {
  size_t size = out.size();
  switch (compression) {
    case 'b':
      return BrotliDecoderDecompress(packed.size(), reinterpret_cast<const uint8_t*>(packed.data()),
                                     &size, reinterpret_cast<uint8_t*>(out.begin())) ==
                 BROTLI_DECODER_RESULT_SUCCESS &&
             size == out.size();
    case 'z':
      return ZSTD_decompress(out.begin(), size, packed.data(), packed.size()) == size;
    case 's':
      return snappy_uncompress(packed.data(), packed.size(), out.begin(), &size) == SNAPPY_OK &&
             size == out.size();
    default:
      return false;
  }
}

// One of a simple chunk's two buffers, unless it is malformed or over `limit` bytes.
std::optional<Column<char>> UnpackBuffer(char compression, std::string_view stored,
                                         uint64_t limit) {
  const uint64_t size = compression == 0 ? stored.size() : TakeVarint(stored);
  if (size > limit) return std::nullopt;
  Column<char> bytes(size);
  if (compression == 0) {
    std::ranges::copy(stored, bytes.begin());
  } else if (size > 0 && !Decompress(compression, stored, bytes)) {
    return std::nullopt;
  }
  return bytes;
}

struct Records {
  Column<char> bytes;
  std::vector<std::string_view> each;
};

std::optional<Records> ParseSimpleChunk(std::string_view data, const Chunk& chunk) {
  if (data.empty()) return std::nullopt;
  const char compression = data[0];
  data.remove_prefix(1);
  const uint64_t split = TakeVarint(data);
  if (split > data.size()) return std::nullopt;
  const std::optional<Column<char>> sizes = UnpackBuffer(
      compression, data.substr(0, split), chunk.records * protozero::max_varint_length);
  std::optional<Column<char>> values =
      UnpackBuffer(compression, data.substr(split), chunk.decoded_size);
  if (!sizes || !values) return std::nullopt;

  Records records{.bytes = *std::move(values)};
  std::string_view sizes_left(sizes->begin(), sizes->size());
  std::string_view left(records.bytes.begin(), records.bytes.size());
  for (uint64_t i = 0; i < chunk.records; ++i) {
    const uint64_t size = TakeVarint(sizes_left);
    if (size > left.size()) return std::nullopt;
    records.each.push_back(left.substr(0, size));
    left.remove_prefix(size);
  }
  if (!left.empty()) return std::nullopt;
  return records;
}

absl::StatusOr<Records> Unpack(const ByteSource& file, const Chunk& chunk) {
  FP_ASSIGN_OR_RETURN(const std::string data, ReadData(file, chunk));
  std::optional<Records> records;
  try {
    records = ParseSimpleChunk(data, chunk);
  } catch (const protozero::exception&) {
    records.reset();
  }
  if (records) return *std::move(records);
  return absl::DataLossError(
      fmt::format("the chunk at offset {} does not unpack", FormatCount(chunk.begin)));
}

// Unpacks chunks a batch at a time, on all cores, and keeps count of what was lost.
class RecordReader {
 public:
  RecordReader(const ByteSource& file, const RecordVisitor& visit)
      : file_(file), visit_(visit), allowance_(ExpansionLimit(file.size())) {}

  // Reads from the chunk at `offset` until `wanted` chunks with records have been met, or the file
  // ends. Returns where it stopped.
  absl::StatusOr<uint64_t> Read(uint64_t offset, uint64_t wanted, uint64_t largest_chunk) {
    while (offset < file_.size() && wanted > 0) {
      const absl::StatusOr<Chunk> chunk = ChunkAt(file_, offset);
      if (!chunk.ok()) {
        FP_RETURN_IF_ERROR(Flush());
        FP_ASSIGN_OR_RETURN(offset, Skip(offset, chunk.status()));
        continue;
      }
      offset = chunk->end;
      // Signatures, metadata and padding.
      if (chunk->records == 0) continue;
      --wanted;
      if (chunk->data_size <= largest_chunk) FP_RETURN_IF_ERROR(Queue(*chunk));
    }
    FP_RETURN_IF_ERROR(Flush());
    return offset;
  }

  absl::StatusOr<std::vector<std::string>> Warnings() const {
    if (records_ == 0) {
      if (!damage_.ok()) return WithContext("damaged", damage_);
      return cut_.ok() ? absl::DataLossError("empty: it is a Riegeli file with no records") : cut_;
    }
    const std::string kept =
        fmt::format("Totals cover only the {} read", CountOf(records_, "whole record"));
    std::vector<std::string> warnings;
    if (!damage_.ok()) {
      warnings.push_back(fmt::format("damaged: {}, and {} had to be skipped. {}",
                                     MessageOf(damage_), FormatBytes(damaged_bytes_), kept));
    }
    if (!cut_.ok()) warnings.push_back(fmt::format("cut off: {}. {}", MessageOf(cut_), kept));
    return warnings;
  }

 private:
  // Where to go on after a chunk whose header cannot be used.
  absl::StatusOr<uint64_t> Skip(uint64_t offset, const absl::Status& cause) {
    if (absl::IsOutOfRange(cause)) {
      cut_ = cause;
      return file_.size();
    }
    if (!absl::IsDataLoss(cause)) return cause;
    FP_ASSIGN_OR_RETURN(const uint64_t next, NextKnownChunk(file_, offset));
    damage_.Update(cause);
    damaged_bytes_ += next - offset;
    return next;
  }

  absl::Status Queue(const Chunk& chunk) {
    if (chunk.type != kSimpleChunk) {
      return absl::UnimplementedError(fmt::format(
          "not supported: it has {}, which XProf does not write. Write it again with the Riegeli "
          "options brotli:6",
          chunk.type == kTransposedChunk ? "transposed chunks" : "chunks of an unknown type"));
    }
    if (chunk.decoded_size > allowance_) {
      return absl::ResourceExhaustedError(
          fmt::format("too large: it claims to unpack to over {}, the limit for a file of {}",
                      FormatBytes(ExpansionLimit(file_.size())), FormatBytes(file_.size())));
    }
    allowance_ -= chunk.decoded_size;
    constexpr uint64_t kBatchBytes = 32 << 20;
    if (batch_.size() == 2 * ThreadCount() || batch_bytes_ + chunk.decoded_size > kBatchBytes) {
      FP_RETURN_IF_ERROR(Flush());
    }
    batch_.push_back(chunk);
    batch_bytes_ += chunk.decoded_size;
    return absl::OkStatus();
  }

  absl::Status Flush() {
    const std::vector<Chunk> chunks = std::exchange(batch_, {});
    batch_bytes_ = 0;
    std::vector<absl::StatusOr<Records>> unpacked(chunks.size());
    ParallelFor(chunks.size(), [&](size_t i) { unpacked[i] = Unpack(file_, chunks[i]); });
    for (size_t i = 0; i < chunks.size(); ++i) {
      if (absl::IsDataLoss(unpacked[i].status())) {
        damage_.Update(unpacked[i].status());
        damaged_bytes_ += chunks[i].end - chunks[i].begin;
        continue;
      }
      FP_RETURN_IF_ERROR(unpacked[i].status());
      for (const std::string_view record : unpacked[i]->each) FP_RETURN_IF_ERROR(visit_(record));
      records_ += chunks[i].records;
    }
    return absl::OkStatus();
  }

  const ByteSource& file_;
  const RecordVisitor& visit_;
  uint64_t allowance_;
  std::vector<Chunk> batch_;
  uint64_t batch_bytes_ = 0;

  uint64_t records_ = 0;
  absl::Status damage_;  // The first.
  uint64_t damaged_bytes_ = 0;
  absl::Status cut_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> VisitRecords(const ByteSource& file,
                                                      const RecordVisitor& visit) {
  RecordReader reader(file, visit);
  FP_RETURN_IF_ERROR(reader.Read(0, UINT64_MAX, UINT64_MAX).status());
  return reader.Warnings();
}

absl::Status VisitOuterRecords(const ByteSource& file, uint64_t largest_chunk,
                               const RecordVisitor& visit) {
  RecordReader reader(file, visit);
  FP_ASSIGN_OR_RETURN(uint64_t offset, reader.Read(0, 1, largest_chunk));
  // The last block may be all padding, and the one before it may end in padding.
  if (const uint64_t blocks = file.size() / kBlockSize; blocks > 2) {
    const absl::StatusOr<Chunk> late = ChunkAround(file, (blocks - 2) * kBlockSize);
    if (!late.ok()) return absl::IsDataLoss(late.status()) ? absl::OkStatus() : late.status();
    offset = std::max(offset, late->begin);
  }
  return reader.Read(offset, UINT64_MAX, largest_chunk).status();
}

}  // namespace fleetprof::riegeli
