// Debian has no Arrow library. The numbers here are those of Arrow's Schema.fbs, Message.fbs and
// File.fbs, and a table's members are given in the order in which those files declare them.
#include "table/arrow_metadata.h"

#include <flatbuffers/flatbuffers.h>

namespace fleetprof::arrow {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Reference = flatbuffers::Offset<void>;

constexpr int16_t kVersion5 = 4;
constexpr int16_t kLittleEndian = 0;
constexpr int16_t kDoublePrecision = 2;

enum class Header : uint8_t { kSchema = 1, kDictionaryBatch = 2, kRecordBatch = 3 };
enum class Type : uint8_t {
  kNull = 1,
  kInt = 2,
  kFloatingPoint = 3,
  kUtf8 = 5,
  kBool = 6,
  kLargeUtf8 = 20,
};

template <typename Member>
void AddMember(Builder& builder, int position, Member member) {
  const flatbuffers::voffset_t slot = flatbuffers::FieldIndexToOffset(position);
  if constexpr (std::is_enum_v<Member> || std::is_same_v<Member, bool>) {
    builder.AddElement(slot, static_cast<uint8_t>(member));
  } else if constexpr (std::is_integral_v<Member>) {
    builder.AddElement(slot, member);
  } else {
    builder.AddOffset(slot, member);
  }
}

template <typename... Members>
Reference TableOf(Builder& builder, Members... members) {
  const flatbuffers::uoffset_t start = builder.StartTable();
  [[maybe_unused]] int position = 0;
  (AddMember(builder, position++, members), ...);
  return builder.EndTable(start);
}

template <typename Structs>
Reference ListOf(Builder& builder, const Structs& structs) {
  return builder.CreateVectorOfStructs(structs.data(), structs.size()).Union();
}

std::pair<Type, Reference> TypeOf(Builder& builder, const Field& field) {
  switch (field.type) {
    case ValueType::kNull:
      return {Type::kNull, TableOf(builder)};
    case ValueType::kFlag:
      return {Type::kBool, TableOf(builder)};
    case ValueType::kInteger:
    case ValueType::kUnsigned:
      return {Type::kInt, TableOf(builder, int32_t{64}, field.type == ValueType::kInteger)};
    case ValueType::kReal:
      return {Type::kFloatingPoint, TableOf(builder, kDoublePrecision)};
    default:
      return {field.has_long_offsets ? Type::kLargeUtf8 : Type::kUtf8, TableOf(builder)};
  }
}

Reference SchemaOf(Builder& builder, std::span<const Field> fields) {
  std::vector<Reference> described;
  for (const Field& field : fields) {
    const auto name = builder.CreateString(field.name.data(), field.name.size());
    const auto [kind, type] = TypeOf(builder, field);
    Reference dictionary;
    if (field.type == ValueType::kCategory) {
      const Reference code = TableOf(builder, int32_t{8 * field.code_bytes}, /*is_signed=*/true);
      dictionary = TableOf(builder, int64_t{std::ssize(described)}, code);
    }
    const auto children = builder.CreateVector(std::vector<Reference>());
    described.push_back(
        TableOf(builder, name, /*nullable=*/true, kind, type, dictionary, children));
  }
  return TableOf(builder, kLittleEndian, builder.CreateVector(described));
}

std::string Finished(Builder& builder, Reference root) {
  builder.Finish(root);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace

std::string SchemaMessage(std::span<const Field> fields) {
  Builder builder;
  const Reference schema = SchemaOf(builder, fields);
  return Finished(builder, TableOf(builder, kVersion5, Header::kSchema, schema, int64_t{0}));
}

std::string BatchMessage(const Batch& batch, std::optional<int64_t> dictionary_id) {
  Builder builder;
  const Reference nodes = ListOf(builder, batch.nodes);
  Reference header = TableOf(builder, batch.rows, nodes, ListOf(builder, batch.buffers));
  if (dictionary_id) header = TableOf(builder, *dictionary_id, header);
  const Header kind = dictionary_id ? Header::kDictionaryBatch : Header::kRecordBatch;
  return Finished(builder, TableOf(builder, kVersion5, kind, header, batch.body_length));
}

std::string Footer(std::span<const Field> fields, std::span<const Block> dictionaries,
                   const Block& records) {
  Builder builder;
  const Reference schema = SchemaOf(builder, fields);
  const Reference listed = ListOf(builder, dictionaries);
  const Reference batches = ListOf(builder, std::span(&records, 1));
  return Finished(builder, TableOf(builder, kVersion5, schema, listed, batches));
}

}  // namespace fleetprof::arrow
