#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "model/column.h"
#include "store/store.h"

namespace fleetprof {

// A range of bytes in a file.
struct Extent {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
};

// DATA_LOSS, for bytes near `offset` that are not what the format says.
absl::Status DamagedAt(uint64_t offset);

// The bytes of `extent`. They stay valid until this thread's next call.
absl::StatusOr<std::string_view> ReadIntoScratch(const FileReader& file, Extent extent);

// Walks the fields of a protobuf message that lies in a file, holding only a window of it. Unlike
// an in-memory parser it takes any size, and skips a field without reading it.
class FieldCursor {
 public:
  FieldCursor(const FileReader& file, Extent message, size_t window_size = 64 << 10);

  // Moves to the next field. False at the message's end or on an error: see status().
  bool Next();

  // Passes over the fields from here on that have this one-byte key of a length-delimited field and
  // start before `until`, as far as that is quick. Returns how many. Next finds whatever follows.
  size_t SkipRun(uint32_t key, uint64_t until);

  // OUT_OF_RANGE if a field runs past the end of the message; payload() then tells how far.
  const absl::Status& status() const { return status_; }

  uint32_t key() const { return key_; }  // The field's number and wire type.
  uint64_t varint() const { return varint_; }
  Extent payload() const { return payload_; }
  // Where the next field starts.
  uint64_t position() const { return payload_.end; }

  // The field's payload, valid until the next call. Empty on an error, which ends the walk.
  std::string_view ReadPayload();

 private:
  // At least `size` bytes from `offset`, or null after setting the status.
  const char* Load(uint64_t offset, uint64_t size);
  bool Stop(absl::Status status);

  const FileReader& file_;
  const uint64_t end_;
  const size_t window_size_;
  Column<char> buffer_;
  Extent buffered_;

  uint32_t key_ = 0;
  uint64_t varint_ = 0;
  Extent payload_;
  absl::Status status_;
};

}  // namespace fleetprof
