#include "import/xplane/riegeli_framing.h"

#include <fmt/core.h>
#include <highwayhash/c_bindings.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace fleetprof::riegeli {
namespace {

constexpr uint64_t kBlockHeaderSize = 24;
constexpr uint64_t kUsableBlockSize = kBlockSize - kBlockHeaderSize;
constexpr uint64_t kChunkHeaderSize = 40;

uint64_t WordAt(std::string_view bytes, size_t index) {
  uint64_t word = 0;
  for (size_t i = 8; i-- > 0;) word = word << 8 | static_cast<uint8_t>(bytes[8 * index + i]);
  return word;
}

// Both kinds of header start with the checksum of their other bytes.
bool IsIntact(std::string_view header) { return WordAt(header, 0) == Hash(header.substr(8)); }

// The offset that lies `size` bytes of a chunk after `begin`.
uint64_t Advance(uint64_t begin, uint64_t size) {
  const uint64_t headers = (size + (begin + kUsableBlockSize - 1) % kBlockSize) / kUsableBlockSize;
  return begin + size + headers * kBlockHeaderSize;
}

// No chunk begins inside a block header, or right after one.
uint64_t RoundUpToBoundary(uint64_t offset) {
  const uint64_t in_block = offset % kBlockSize;
  return in_block == 0 || in_block > kBlockHeaderSize ? offset
                                                      : offset - in_block + kBlockHeaderSize + 1;
}

// The first `size` bytes of the chunk at `begin`, in one read and less the block headers.
absl::StatusOr<std::string> ReadChunkBytes(const ByteSource& file, uint64_t begin, uint64_t size) {
  std::string bytes(Advance(begin, size) - begin, '\0');
  FP_RETURN_IF_ERROR(file.ReadAt(begin, bytes));
  size_t kept = 0;
  for (size_t at = 0; at < bytes.size();) {
    if ((begin + at) % kBlockSize == 0) at += kBlockHeaderSize;
    const size_t count = std::min(bytes.size() - at, kBlockSize - (begin + at) % kBlockSize);
    std::memmove(&bytes[kept], &bytes[at], count);
    kept += count;
    at += count;
  }
  bytes.resize(kept);
  return bytes;
}

absl::Status CutOff(const ByteSource& file, uint64_t needed) {
  return absl::OutOfRangeError(
      fmt::format("it has {} of at least {} bytes", FormatCount(file.size()), FormatCount(needed)));
}

absl::Status ChecksumFails(uint64_t offset) {
  return absl::DataLossError(fmt::format("a checksum fails at offset {}", FormatCount(offset)));
}

}  // namespace

uint64_t Hash(std::string_view bytes) {
  // "Riegeli/records\n", twice.
  alignas(32) static constexpr HHKey kKey = {0x2f696c6567656952, 0x0a7364726f636572,
                                             0x2f696c6567656952, 0x0a7364726f636572};
  return HighwayHash64(kKey, bytes.data(), bytes.size());
}

absl::StatusOr<bool> HasSignature(const ByteSource& file) {
  std::string head(kBlockHeaderSize + 8, '\0');
  FP_RETURN_IF_ERROR(file.ReadAt(0, {head.data(), std::min<uint64_t>(head.size(), file.size())}));
  // The checksums of the first block header and of the first chunk's header.
  return WordAt(head, 0) == 0x3f4a880dd170af83 || WordAt(head, 3) == 0xa9e187923cc2ba91;
}

absl::StatusOr<Chunk> ChunkAt(const ByteSource& file, uint64_t begin) {
  if (RoundUpToBoundary(begin) != begin) return ChecksumFails(begin);
  const uint64_t header_end = Advance(begin, kChunkHeaderSize);
  if (header_end > file.size()) return CutOff(file, header_end);
  FP_ASSIGN_OR_RETURN(const std::string header, ReadChunkBytes(file, begin, kChunkHeaderSize));
  constexpr uint64_t kImpossibleSize = uint64_t{1} << 56;
  if (!IsIntact(header) || WordAt(header, 1) >= kImpossibleSize) return ChecksumFails(begin);

  Chunk chunk{.begin = begin,
              .data_size = WordAt(header, 1),
              .data_hash = WordAt(header, 2),
              .type = header[24],
              .records = WordAt(header, 3) >> 8,
              .decoded_size = WordAt(header, 4)};
  // A chunk is padded to have at least a byte for each record.
  chunk.end = std::max(Advance(begin, kChunkHeaderSize + chunk.data_size),
                       RoundUpToBoundary(begin + chunk.records));
  if (chunk.end > file.size()) return CutOff(file, chunk.end);
  return chunk;
}

absl::StatusOr<std::string> ReadData(const ByteSource& file, const Chunk& chunk) {
  FP_ASSIGN_OR_RETURN(std::string data,
                      ReadChunkBytes(file, chunk.begin, kChunkHeaderSize + chunk.data_size));
  data.erase(0, kChunkHeaderSize);
  if (Hash(data) != chunk.data_hash) return ChecksumFails(chunk.begin);
  return data;
}

absl::StatusOr<Chunk> ChunkAround(const ByteSource& file, uint64_t block_begin) {
  if (block_begin + kBlockHeaderSize > file.size()) return ChecksumFails(block_begin);
  std::string header(kBlockHeaderSize, '\0');
  FP_RETURN_IF_ERROR(file.ReadAt(block_begin, header));
  const uint64_t back = WordAt(header, 1);
  const uint64_t ahead = WordAt(header, 2);
  if (!IsIntact(header) || back > block_begin || ahead == 0) return ChecksumFails(block_begin);
  return Chunk{.begin = block_begin - back,
               .end = block_begin + std::min(ahead, file.size() - block_begin)};
}

absl::StatusOr<uint64_t> NextKnownChunk(const ByteSource& file, uint64_t offset) {
  for (uint64_t block = offset - offset % kBlockSize; block < file.size(); block += kBlockSize) {
    const absl::StatusOr<Chunk> around = ChunkAround(file, block);
    if (absl::IsDataLoss(around.status())) continue;
    FP_RETURN_IF_ERROR(around.status());
    if (around->end > offset) return around->begin > offset ? around->begin : around->end;
  }
  return file.size();
}

}  // namespace fleetprof::riegeli
