// The FlatBuffers messages that describe the data in an Arrow IPC file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/columnar.h"

namespace fleetprof::arrow {

struct Field {
  std::string_view name;
  ValueType type;
  bool has_long_offsets = false;  // Its texts take more than 2 GiB.
  int code_bytes = 0;             // Of a category, whose dictionary's id is the field's position.
};

// These three have the layout of Arrow's structs of the same names.
struct FieldNode {
  int64_t length;
  int64_t null_count;
};
struct Buffer {
  int64_t offset;  // In the message's body.
  int64_t length;
};
struct Block {
  int64_t offset;           // In the file.
  int64_t metadata_length;  // Arrow has 32 bits and then padding, which is the same.
  int64_t body_length;
};

struct Batch {
  int64_t rows = 0;
  std::vector<FieldNode> nodes;
  std::vector<Buffer> buffers;
  int64_t body_length = 0;
};

std::string SchemaMessage(std::span<const Field> fields);
// A dictionary batch if it has an id, and otherwise a record batch.
std::string BatchMessage(const Batch& batch, std::optional<int64_t> dictionary_id);
std::string Footer(std::span<const Field> fields, std::span<const Block> dictionaries,
                   const Block& records);

}  // namespace fleetprof::arrow
