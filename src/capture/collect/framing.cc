#include "capture/collect/framing.h"

#include <algorithm>
#include <array>
#include <optional>

#include "store/riegeli_framing.h"

namespace fleetprof {
namespace {

constexpr size_t kLongestVarint = 10;

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < std::min(bytes.size(), kLongestVarint); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return value;
    }
  }
  return std::nullopt;
}

// Takes a field's header, and returns how many more bytes belong to the field.
std::optional<uint64_t> TakeHeader(std::string_view& bytes) {
  enum WireType { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };
  const std::optional<uint64_t> tag = TakeVarint(bytes);
  if (!tag || *tag >> 3 == 0) return std::nullopt;
  switch (*tag & 7) {
    case kVarint:
      return TakeVarint(bytes) ? std::optional<uint64_t>(0) : std::nullopt;
    case kFixed64:
      return 8;
    case kLengthDelimited:
      return TakeVarint(bytes);
    case kFixed32:
      return 4;
    default:
      return std::nullopt;
  }
}

// Damage is no reason to wait or to hide the file: readers skip it.
absl::StatusOr<bool> HasWholeChunks(const ByteSource& bytes) {
  for (uint64_t offset = 0; offset < bytes.size();) {
    const absl::StatusOr<riegeli::Chunk> chunk = riegeli::ChunkAt(bytes, offset);
    if (absl::IsOutOfRange(chunk.status())) return false;
    if (absl::IsDataLoss(chunk.status())) return true;
    FP_RETURN_IF_ERROR(chunk.status());
    offset = chunk->end;
  }
  return true;
}

}  // namespace

absl::StatusOr<bool> HasWholeFraming(const ByteSource& bytes) {
  FP_ASSIGN_OR_RETURN(const bool is_riegeli, riegeli::HasSignature(bytes));
  if (is_riegeli) return HasWholeChunks(bytes);
  std::array<char, 2 * kLongestVarint> buffer{};
  for (uint64_t offset = 0; offset < bytes.size();) {
    const size_t count = std::min<uint64_t>(buffer.size(), bytes.size() - offset);
    FP_RETURN_IF_ERROR(bytes.ReadAt(offset, {buffer.data(), count}));
    std::string_view unread(buffer.data(), count);
    const std::optional<uint64_t> body = TakeHeader(unread);
    offset += count - unread.size();
    if (!body || *body > bytes.size() - offset) return false;
    offset += *body;
  }
  return bytes.size() > 0;
}

}  // namespace fleetprof
