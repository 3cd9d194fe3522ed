#include "table/arrow.h"

#include "base/bytes_of.h"
#include "base/parallel.h"
#include "table/arrow_buffers.h"

namespace fleetprof {
namespace arrow {
namespace {

constexpr std::string_view kMagic = "ARROW1";
constexpr int64_t kAlignment = 64;

int64_t Aligned(int64_t offset) { return (offset + kAlignment - 1) / kAlignment * kAlignment; }

std::string Word(int64_t number) { return std::string(BytesOf(static_cast<int32_t>(number))); }

// Keeps the first error, and writes nothing after it.
class FileWriter {
 public:
  explicit FileWriter(const TextSink& sink) : sink_(sink) {}

  const absl::Status& Write(std::string_view bytes) {
    position_ += std::ssize(bytes);
    if (status_.ok() && !bytes.empty()) status_ = sink_(bytes);
    return status_;
  }

  // An empty message ends the stream.
  void WriteMessage(std::string_view message) {
    const int64_t begin = position_ + 8;
    const int64_t length = message.empty() ? 0 : Aligned(begin + std::ssize(message)) - begin;
    Write(Word(-1) + Word(length));
    Write(message);
    PadTo(begin + length);
  }

  Block WriteBatch(size_t rows, std::span<const Array* const> arrays,
                   std::optional<int64_t> dictionary_id = {}) {
    Batch batch{static_cast<int64_t>(rows)};
    for (const Array* array : arrays) {
      batch.nodes.push_back(array->node);
      for (const LazyBuffer& buffer : array->buffers) {
        batch.buffers.push_back({batch.body_length, static_cast<int64_t>(buffer.bytes)});
        batch.body_length += Aligned(batch.buffers.back().length);
      }
    }
    const int64_t begin = position_;
    WriteMessage(BatchMessage(batch, dictionary_id));
    const Block block{begin, position_ - begin, batch.body_length};
    for (const Array* array : arrays) {
      for (const LazyBuffer& buffer : array->buffers) {
        status_.Update(buffer.write([this](std::string_view bytes) { return Write(bytes); }));
        PadTo(Aligned(position_));
      }
    }
    return block;
  }

 private:
  void PadTo(int64_t position) { Write(std::string(position - position_, '\0')); }

  const TextSink& sink_;
  int64_t position_ = 0;
  absl::Status status_;
};

}  // namespace
}  // namespace arrow

absl::Status WriteArrow(const ColumnarTable& table, const TextSink& sink) {
  std::vector<arrow::ColumnLayout> layouts(table.columns.size());
  ParallelFor(layouts.size(),
              [&](size_t c) { layouts[c] = arrow::LayOut(table.columns[c], table.rows); });
  std::vector<arrow::Field> fields;
  std::vector<const arrow::Array*> values;
  for (const arrow::ColumnLayout& layout : layouts) {
    fields.push_back(layout.field);
    values.push_back(&layout.values);
  }

  arrow::FileWriter file(sink);
  file.Write(std::string(arrow::kMagic).append(2, '\0'));
  file.WriteMessage(arrow::SchemaMessage(fields));
  std::vector<arrow::Block> dictionaries;
  for (int64_t c = 0; c < std::ssize(layouts); ++c) {
    if (fields[c].type != ValueType::kCategory) continue;
    const arrow::Array* texts = &layouts[c].dictionary;
    dictionaries.push_back(file.WriteBatch(texts->node.length, {&texts, 1}, c));
  }
  const arrow::Block records = file.WriteBatch(table.rows, values);
  file.WriteMessage("");
  const std::string footer = arrow::Footer(fields, dictionaries, records);
  return file.Write(footer + arrow::Word(std::ssize(footer)).append(arrow::kMagic));
}

}  // namespace fleetprof
