#include "import/xplane/xspace_parts.h"

namespace fleetprof::xspace {

std::vector<std::string_view> FieldsOf(std::string_view message, uint32_t key) {
  std::vector<std::string_view> fields;
  protozero::pbf_reader reader = Reader(message);
  while (reader.next(key >> 3, protozero::pbf_wire_type::length_delimited)) {
    fields.push_back(TakeBytes(reader));
  }
  return fields;
}

std::string_view FieldOf(std::string_view message, uint32_t key) {
  const std::vector<std::string_view> fields = FieldsOf(message, key);
  return fields.empty() ? std::string_view() : fields.back();
}

int64_t IntegerOf(std::string_view message, uint32_t key) {
  int64_t value = 0;
  protozero::pbf_reader reader = Reader(message);
  while (reader.next(key >> 3, protozero::pbf_wire_type::varint)) value = reader.get_int64();
  return value;
}

std::optional<int64_t> RecordedTime(std::string_view plane, std::string_view stat_name) {
  if (FieldOf(plane, kPlaneName) != kEnvironmentPlane) return std::nullopt;
  absl::flat_hash_map<uint64_t, std::string_view> names;
  for (const std::string_view entry : FieldsOf(plane, kPlaneStatMetadata)) {
    const Metadata metadata = ParseMetadataEntry(entry);
    names[metadata.id] = metadata.name;
  }
  for (const std::string_view bytes : FieldsOf(plane, kPlaneStat)) {
    const Stat stat = ParseStat(bytes);
    const int64_t time = stat.View({}).Integer().value_or(0);
    if (names[stat.id] == stat_name && time > 0) return time;
  }
  return std::nullopt;
}

}  // namespace fleetprof::xspace
