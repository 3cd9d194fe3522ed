// Lays a column out as Arrow's buffers. Only its nulls are worked out ahead: the values are read
// while they are written, since touching new memory costs more than reading them twice.
#pragma once

#include "table/arrow_metadata.h"
#include "table/export.h"

namespace fleetprof::arrow {

struct LazyBuffer {
  size_t bytes = 0;
  std::function<absl::Status(const TextSink&)> write = [](const TextSink&) {
    return absl::OkStatus();
  };
};

struct Array {
  FieldNode node{};
  std::vector<LazyBuffer> buffers;
};

struct ColumnLayout {
  Field field;
  Array values;
  // Of a category: its dictionary, and the column of texts that the dictionary is read from.
  Array dictionary;
  std::unique_ptr<const TypedColumn> distinct;
};

// `column` must outlive the result.
ColumnLayout LayOut(const TypedColumn& column, size_t rows);

}  // namespace fleetprof::arrow
