#include "capture/collect/framing.h"

#include <algorithm>
#include <array>
#include <optional>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "capture/collect/file_kinds.h"
#include "import/files/json_contents.h"
#include "import/files/profile_names.h"
#include "import/xplane/riegeli_framing.h"
#include "store/archive/archive.h"
#include "store/archive/archive_reader.h"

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

absl::StatusOr<bool> HasWholePacking(const ByteSource& bytes) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<Unpacker> content, Unpacker::Of(bytes));
  const absl::Status read =
      content->ForEachBlock([](std::string_view) { return absl::OkStatus(); });
  if (absl::IsDataLoss(read) || absl::IsResourceExhausted(read)) return true;
  FP_RETURN_IF_ERROR(read);
  return bytes.size() > 0 && !content->is_cut();
}

absl::StatusOr<bool> IsWholeJson(const FileReader& file) {
  FP_ASSIGN_OR_RETURN(const Packing packing, PackingOf(file));
  if (packing != Packing::kNone || file.size() == 0) return HasWholePacking(file);
  FP_ASSIGN_OR_RETURN(const JsonContents contents, ReadJsonContents(file, OutlineDepth::kWhole));
  if (contents.kind != JsonContents::Kind::kUnclear) return !contents.outline.is_cut;
  FP_ASSIGN_OR_RETURN(const bool is_json, HoldsJson(file));
  return !is_json;
}

absl::Status SkipMembers(const ByteSource& archive) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<ArchiveReader> reader, ArchiveReader::Of(archive));
  while (true) {
    FP_ASSIGN_OR_RETURN(const std::optional<ArchiveEntry> entry, reader->Next());
    if (!entry) return absl::OkStatus();
  }
}

}  // namespace

absl::StatusOr<bool> IsWhole(const FileReader& file) {
  const std::string_view name = file.info().location.Name();
  if (IsXSpaceName(name)) return IsPackedName(name) ? HasWholePacking(file) : HasWholeFraming(file);
  if (MayNameJsonTrace(name)) {
    const bool is_trace = KindOf(file.info().location) == FileKind::kTrace || IsJsonTraceName(name);
    return is_trace ? IsWholeJson(file) : true;
  }
  const absl::Status members = IsArchiveName(name) ? SkipMembers(file) : absl::OkStatus();
  if (!IsFaultOfArchive(members)) FP_RETURN_IF_ERROR(members);
  return !absl::IsOutOfRange(members);
}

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
