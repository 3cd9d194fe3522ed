#include "capture/collect/framing.h"

#include <algorithm>
#include <array>
#include <optional>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "import/xplane/riegeli_framing.h"

namespace fleetprof {
namespace {

// Moves `next` past a field's header, and returns how many more bytes belong to the field. Nothing
// if the header is malformed or cut off.
std::optional<uint64_t> TakeHeader(const char*& next, const char* end) try {
  using protozero::pbf_wire_type;
  const uint64_t tag = protozero::decode_varint(&next, end);
  if (tag >> 3 == 0) return std::nullopt;
  switch (static_cast<pbf_wire_type>(tag & 7)) {
    case pbf_wire_type::varint:
      protozero::skip_varint(&next, end);
      return 0;
    case pbf_wire_type::fixed64:
      return 8;
    case pbf_wire_type::length_delimited:
      return protozero::decode_varint(&next, end);
    case pbf_wire_type::fixed32:
      return 4;
    default:
      return std::nullopt;
  }
} catch (const protozero::exception&) {
  return std::nullopt;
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
  std::array<char, 2 * size_t{protozero::max_varint_length}> buffer{};
  for (uint64_t offset = 0; offset < bytes.size();) {
    const size_t count = std::min<uint64_t>(buffer.size(), bytes.size() - offset);
    FP_RETURN_IF_ERROR(bytes.ReadAt(offset, {buffer.data(), count}));
    const char* next = buffer.data();
    const std::optional<uint64_t> body = TakeHeader(next, buffer.data() + count);
    offset += next - buffer.data();
    if (!body || *body > bytes.size() - offset) return false;
    offset += *body;
  }
  return bytes.size() > 0;
}

}  // namespace fleetprof
