#include "import/xplane/field_cursor.h"

#include <fmt/core.h>

#include <algorithm>
#include <protozero/varint.hpp>

#include "base/text.h"

namespace fleetprof {

absl::Status DamagedAt(uint64_t offset) {
  return absl::DataLossError(
      fmt::format("damaged: the bytes near offset {} do not decode", FormatCount(offset)));
}

absl::StatusOr<std::string_view> ReadIntoScratch(const FileReader& file, Extent extent) {
  // One buffer a thread stays in its cache. An unusually large one is not kept for long.
  constexpr size_t kKeptSize = 1 << 20;
  thread_local Column<char> scratch;
  const size_t wanted = std::max<size_t>(extent.size(), kKeptSize);
  if (scratch.size() != wanted) scratch = Column<char>(wanted);
  FP_RETURN_IF_ERROR(file.ReadAt(extent.begin, {scratch.begin(), extent.size()}));
  return std::string_view(scratch.begin(), extent.size());
}

FieldCursor::FieldCursor(const FileReader& file, Extent message, size_t window_size)
    : file_(file),
      end_(message.end),
      window_size_(window_size),
      payload_{message.begin, message.begin} {}

bool FieldCursor::Next() {
  const uint64_t start = position();
  if (start >= end_ || !status_.ok()) return false;
  const uint64_t header_limit = std::min<uint64_t>(2 * protozero::max_varint_length, end_ - start);
  const char* const header = Load(start, header_limit);
  if (header == nullptr) return false;

  const char* next = header;
  uint64_t size = 0;
  try {
    const uint64_t key = protozero::decode_varint(&next, header + header_limit);
    if (key < 8 || key > UINT32_MAX) return Stop(DamagedAt(start));
    key_ = static_cast<uint32_t>(key);
    switch (key & 7) {
      case 0:
        varint_ = protozero::decode_varint(&next, header + header_limit);
        break;
      case 1:
        size = 8;
        break;
      case 2:
        size = protozero::decode_varint(&next, header + header_limit);
        break;
      case 5:
        size = 4;
        break;
      default:
        return Stop(DamagedAt(start));
    }
  } catch (const protozero::end_of_buffer_exception&) {
    next = header + header_limit;
    size = 1;
  } catch (const protozero::exception&) {
    return Stop(DamagedAt(start));
  }

  constexpr uint64_t kImpossibleSize = uint64_t{1} << 48;
  if (size >= kImpossibleSize) return Stop(DamagedAt(start));
  payload_.begin = start + (next - header);
  payload_.end = payload_.begin + size;
  if (payload_.end > end_) return Stop(absl::OutOfRangeError(DamagedAt(start).message()));
  return true;
}

size_t FieldCursor::SkipRun(uint32_t key, uint64_t until) {
  constexpr uint64_t kHeader = 3;  // The key, and a length of up to two bytes.
  uint64_t at = position();
  if (at < buffered_.begin || buffered_.size() < kHeader) return 0;
  until = std::min(until, buffered_.end - kHeader + 1);
  const char* const buffer = buffer_.begin();
  const uint64_t first = buffered_.begin;
  size_t count = 0;
  for (; at < until; ++count) {
    const auto* header = reinterpret_cast<const uint8_t*>(buffer + (at - first));
    if (header[0] != key) break;
    uint64_t next = at + 2 + header[1];
    if (header[1] >= 0x80) {
      if (header[2] >= 0x80) break;
      next = at + kHeader + ((header[1] & 0x7f) | header[2] << 7);
    }
    if (next > end_) break;
    at = next;
  }
  if (count > 0) payload_ = {at, at};
  return count;
}

std::string_view FieldCursor::ReadPayload() {
  if (payload_.size() == 0) return {};
  const char* bytes = Load(payload_.begin, payload_.size());
  return bytes == nullptr ? std::string_view() : std::string_view(bytes, payload_.size());
}

const char* FieldCursor::Load(uint64_t offset, uint64_t size) {
  if (offset < buffered_.begin || offset + size > buffered_.end) {
    const uint64_t wanted = std::min(std::max<uint64_t>(size, window_size_), end_ - offset);
    if (buffer_.size() < wanted) buffer_ = Column<char>(wanted);
    status_ = file_.ReadAt(offset, {buffer_.begin(), wanted});
    if (!status_.ok()) return nullptr;
    buffered_ = {offset, offset + wanted};
  }
  return buffer_.begin() + (offset - buffered_.begin);
}

bool FieldCursor::Stop(absl::Status status) {
  status_ = std::move(status);
  return false;
}

}  // namespace fleetprof
