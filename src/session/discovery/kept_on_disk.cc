#include "session/discovery/kept_on_disk.h"

#include <nlohmann/json.hpp>

#include "store/disk_cache.h"

namespace fleetprof {
namespace {

// One list of the fields serves both ways.
template <typename Contents, typename Visit>
void VisitFields(Contents& contents, const Visit& visit) {
  auto& [writer, rank, world_size, machine, first_ns, last_ns, is_dated, has_parts, parts,
         is_complete, is_cut] = contents.outline;
  [&](auto&... fields) { (visit(fields), ...); }(contents.kind, writer, rank, world_size, machine,
                                                 first_ns, last_ns, is_dated, has_parts, parts,
                                                 is_complete, is_cut);
}

// MessagePack, since names need not be UTF-8.
std::string EncodeContents(const JsonContents& contents) {
  nlohmann::json fields;
  VisitFields(contents, [&]<typename T>(const T& field) {
    nlohmann::json& value = fields.emplace_back();
    if constexpr (std::is_same_v<T, std::optional<int64_t>>) {
      if (field) value = *field;
    } else if constexpr (std::is_same_v<T, std::vector<TracePart>>) {
      for (const TracePart& part : field) value.push_back(std::pair(part.id, part.name));
    } else {
      value = field;
    }
  });
  std::string bytes;
  nlohmann::json::to_msgpack(fields, bytes);
  return bytes;
}

JsonContents DecodeContents(const std::string& bytes) {
  const nlohmann::json fields = nlohmann::json::from_msgpack(bytes);
  JsonContents contents;
  size_t next = 0;
  VisitFields(contents, [&]<typename T>(T& field) {
    const nlohmann::json& value = fields.at(next++);
    if constexpr (std::is_same_v<T, std::optional<int64_t>>) {
      if (!value.is_null()) field = value.get<int64_t>();
    } else if constexpr (std::is_same_v<T, std::vector<TracePart>>) {
      for (const nlohmann::json& part : value) field.push_back({part.at(0), part.at(1)});
    } else {
      value.get_to(field);
    }
  });
  return contents;
}

}  // namespace

absl::StatusOr<JsonContents> JsonContentsKeptOnDisk(const FileInfo& file, OutlineDepth depth) {
  const auto read = [&]() -> absl::StatusOr<std::string> {
    FP_ASSIGN_OR_RETURN(const JsonContents contents, ReadJsonContents(file, depth));
    return EncodeContents(contents);
  };
  const std::string_view what = depth == OutlineDepth::kHead ? "JSON head 1" : "JSON whole 1";
  FP_ASSIGN_OR_RETURN(const std::string bytes,
                      BytesKeptOnDisk(IdentityOf(what, file), file.location, read));
  return DecodeContents(bytes);
}

}  // namespace fleetprof
